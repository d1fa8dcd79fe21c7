#include "doctor/checks.h"

#include "base/file.h"
#include "base/out.h"
#include "base/text.h"
#include "catalog/layers.h"
#include "machine/permissions.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

/* Other architectures have no flag for it, so the firmware's maker has to tell. */
static bool is_virtual(const struct machine *machine)
{
	static const char *const files[] = {"hypervisor/type", "class/dmi/id/product_name",
					    "class/dmi/id/sys_vendor",
					    "firmware/devicetree/base/compatible"};
	static const char *const signs[] = {"xen",     "qemu",       "kvm",           "vmware",
					    "virtual", "dummy-virt", "google compute"};
	char text[256];

#if defined(__x86_64__) || defined(__i386__)
	enum { HYPERVISOR_BIT = 31 };
	unsigned a, b, c, d;

	if (__get_cpuid(1, &a, &b, &c, &d) && c >> HYPERVISOR_BIT)
		return true;
#endif
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (!machine_read(machine, text, sizeof(text), "%s", files[i]))
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(signs); j++)
			if (strcasestr(text, signs[j]))
				return true;
	}
	return false;
}

static struct tacho_error *check_cpu(struct machine *machine, struct diagnosis *diagnosis)
{
	bool in_container = access("/.dockerenv", F_OK) == 0 ||
			    access("/run/.containerenv", F_OK) == 0 ||
			    access("/run/systemd/container", F_OK) == 0;
	struct cpu_list cpus;
	const char *cpuid;

	TRY(machine_online_cpus(machine, &cpus));
	TRY(machine_cpuid(machine, NULL, &cpuid));
	TRY(add_finding(diagnosis, "cpu", NULL, "%s, %zu online", *cpuid ? cpuid : "unknown",
			cpus.count));
	return add_finding(diagnosis, "virtualisation", NULL, "%s%s",
			   in_container ? "a container; " : "",
			   is_virtual(machine) ? "a virtual machine" : "no hypervisor was found");
}

static struct tacho_error *check_core_pmu(struct pmu *pmu, struct diagnosis *diagnosis)
{
	const char *cpus = cpu_list_format(&diagnosis->arena, pmu->cpus);
	uint64_t precise = 0, branches = 0;
	char reason[128];
	int failure = diagnosis->can_measure
			      ? try_event(pmu, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)
			      : 0;

	TRY_ALLOC(cpus);
	if (failure)
		return add_finding(diagnosis, "core PMU",
				   "sudo dmesg | grep -iE 'pmu|perf'  # tells why",
				   "%s cannot count cycles: %s", pmu->name,
				   strerror_r(failure, reason, sizeof(reason)));
	pmu_capability(pmu, "max_precise", &precise);
	pmu_capability(pmu, "branches", &branches);
	return add_finding(diagnosis, "core PMU", NULL, "%s counts on %s%s%s%s", pmu->name,
			   *cpus ? "CPUs " : "every CPU", cpus,
			   precise ? ", samples precisely" : "",
			   branches ? ", records branches" : "");
}

static struct tacho_error *check_core_pmus(struct machine *machine, struct diagnosis *diagnosis)
{
	const pmu_vec *cores;

	TRY(machine_core_pmus(machine, &cores));
	VEC_FOREACH(pmu, cores)
		TRY(check_core_pmu(*pmu, diagnosis));
	if (cores->count)
		return NULL;
	return add_finding(
		diagnosis, "core PMU",
		is_virtual(machine)
			? "have the host pass its PMU through (QEMU: -cpu host,pmu=on), or "
			  "choose a cloud instance that has one"
			: "sudo dmesg | grep -iE 'pmu|perf'  # tells why no driver took it",
		"none, so there are no hardware counters; software events and sampling "
		"by the CPU clock need none");
}

/* Boxes of one kind are named once, with their number. */
static struct tacho_error *check_other_pmus(struct machine *machine, struct diagnosis *diagnosis)
{
	AUTO_OUT struct out names = OUT_MEMORY;
	const pmu_vec *pmus;

	TRY(machine_pmus(machine, &pmus));
	for (size_t first = 0, end; first < pmus->count; first = end) {
		const char *name = pmus->items[first]->name;
		size_t length = pmu_family_length(name);

		for (end = first + 1; end < pmus->count; end++)
			if (pmu_family_length(pmus->items[end]->name) != length ||
			    strncmp(pmus->items[end]->name, name, length) != 0)
				break;
		if (pmus->items[first]->kind == PMU_CORE)
			continue;
		out_text(&names, names.length ? ", " : "");
		if (end - first > 1)
			out_printf(&names, "%.*s (%zu)", (int)length, name, end - first);
		else
			out_text(&names, name);
	}
	TRY(out_flush(&names));
	return add_finding(diagnosis, "other PMUs", NULL, "%s",
			   names.length ? out_string(&names) : "none");
}

static struct tacho_error *check_watchdog(struct machine *machine, struct diagnosis *diagnosis)
{
	const pmu_vec *cores;

	TRY(machine_core_pmus(machine, &cores));
	if (!nmi_watchdog_enabled())
		return add_finding(diagnosis, "NMI watchdog", NULL, "off");
	if (!cores->count)
		return add_finding(diagnosis, "NMI watchdog", NULL, "on, with no counter to take");
	return add_finding(diagnosis, "NMI watchdog", "sudo sysctl kernel.nmi_watchdog=0",
			   "on: it holds a counter of each CPU, so more events must take turns");
}

struct catalog_size {
	size_t events, metrics;
	bool knows_cpu;
};

static struct tacho_error *measure_catalog(struct machine *machine, struct catalog_size *size)
{
	AUTO(catalog_close_p) struct catalog *catalog = NULL;
	AUTO_VEC catalog_event_vec events = {0};
	const pmu_vec *cores;

	TRY(machine_core_pmus(machine, &cores));
	TRY(catalog_open(machine, NULL, &catalog));
	VEC_FOREACH(pmu, cores)
		TRY(catalog_list_events(catalog, *pmu, &events));
	for (size_t i = 0; i < MAX(cores->count, 1); i++) {
		AUTO_VEC catalog_metric_vec metrics = {0};

		TRY(catalog_list_metrics(catalog, cores->count ? cores->items[i] : NULL, NULL,
					 &metrics));
		size->metrics = MAX(size->metrics, metrics.count);
	}
	size->events = events.count;
	return catalog_knows_cpu(catalog, &size->knows_cpu);
}

static struct tacho_error *check_catalog(struct machine *machine, struct diagnosis *diagnosis)
{
	struct catalog_size size = {0};
	struct tacho_error *fault = measure_catalog(machine, &size), *error;
	AUTO_FREE char *version = NULL;
	const pmu_vec *cores;

	if (error_is_no_memory(fault))
		return fault;
	if (fault) {
		const char *hint = tacho_error_hint(fault);

		error = add_finding(diagnosis, "catalog", hint ? hint : "tacho catalog check FILE",
				    "%s", tacho_error_message(fault));
		tacho_error_free(fault);
		return error;
	}
	TRY(machine_core_pmus(machine, &cores));
	TRY(catalog_version(&version));
	return add_finding(diagnosis, "catalog",
			   cores->count && !size.knows_cpu ? "tacho catalog update" : NULL,
			   "%s%s: %zu core events and %zu metrics%s",
			   version ? version : "built in only",
			   !version         ? ""
			   : size.knows_cpu ? ", which knows this CPU"
					    : ", which does not know this CPU",
			   size.events, size.metrics, cores->count ? "" : "; most need a core PMU");
}

struct tacho_error *check_hardware(struct machine *machine, struct diagnosis *diagnosis)
{
	TRY(check_cpu(machine, diagnosis));
	TRY(check_core_pmus(machine, diagnosis));
	TRY(check_other_pmus(machine, diagnosis));
	TRY(check_watchdog(machine, diagnosis));
	return check_catalog(machine, diagnosis);
}
