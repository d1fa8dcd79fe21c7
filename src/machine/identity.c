/* Which CPU this is. */
#include "base/file.h"
#include "base/text.h"
#include "machine/pmu.h"

#include <stdio.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

static void read_host_identity(char *text, size_t size)
{
	unsigned highest = 0, signature = 0, unused, vendor[4] = {0};

	__get_cpuid(0, &highest, &vendor[0], &vendor[2], &vendor[1]);
	__get_cpuid(1, &signature, &unused, &unused, &unused);
	unsigned family = signature >> 8 & 0xf, model = signature >> 4 & 0xf;
	if (family >= 6)
		model |= signature >> 12 & 0xf0;
	if (family == 0xf)
		family += signature >> 20 & 0xff;
	snprintf(text, size, "%s-%u-%X-%X", (const char *)vendor, family, model, signature & 0xf);
}

static double advertised_frequency(void)
{
	enum { FIRST_BRAND_LEAF = 0x2, BRAND_LEAVES = 3 };
	unsigned words[4 * BRAND_LEAVES + 1] = {0};

	for (unsigned leaf = 0, *word = words; leaf < BRAND_LEAVES; leaf++, word += 4)
		__get_cpuid(0x80000000U + FIRST_BRAND_LEAF + leaf, word, word + 1, word + 2,
			    word + 3);
	const char *at = strchr((const char *)words, '@');
	return at ? scan_double(at + 1, NULL) * 1e9 : 0;
}

double machine_tsc_frequency(void)
{
	unsigned denominator = 0, numerator = 0, crystal = 0, unused;

	__get_cpuid(0x15, &denominator, &numerator, &crystal, &unused);
	return denominator && numerator && crystal ? (double)crystal * numerator / denominator
						   : advertised_frequency();
}
#else
static void read_host_identity(char *text, UNUSED size_t size)
{
	*text = '\0';
}

double machine_tsc_frequency(void)
{
	return 0;
}
#endif

static struct tacho_error *read_identity(struct machine *machine, int cpu, const char **cpuid)
{
	const char *given = getenv("PERF_CPUID");
	char text[64];

	if (!given || !*given) {
		if (!machine_read(machine, text, sizeof(text),
				  "devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu))
			read_host_identity(text, sizeof(text));
		given = text;
	}
	TRY_ALLOC(*cpuid = arena_string(&machine->arena, given));
	return NULL;
}

struct tacho_error *machine_cpuid(struct machine *machine, const struct pmu *pmu,
				  const char **cpuid)
{
	struct cpu_list online;

	if (pmu && pmu->kind == PMU_CORE && pmu->cpus.count)
		return read_identity(machine, pmu->cpus.items[0], cpuid);
	if (!machine->cpuid) {
		TRY(machine_online_cpus(machine, &online));
		TRY(read_identity(machine, online.items[0], &machine->cpuid));
	}
	*cpuid = machine->cpuid;
	return NULL;
}

const char *cpuid_architecture(const char *cpuid)
{
	enum { MIDR_LENGTH = 18 };

	if (!text_starts_with(cpuid, "0x"))
		return strchr(cpuid, '-') ? "x86" : "";
	if (strchr(cpuid, '-'))
		return "riscv";
	return strlen(cpuid) == MIDR_LENGTH || cpuid[2] != '0' ? "arm64" : "powerpc";
}
