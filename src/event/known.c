#include "event/known.h"

#include "base/text.h"
#include "event/open.h"

#include <stdio.h>
#include <strings.h>

#define HARDWARE(id, name, alias, text)                                                   \
	{                                                                                 \
		KNOWN_HARDWARE, name, alias, text, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id \
	}
#define SOFTWARE(id, name, alias, text)                                                   \
	{                                                                                 \
		KNOWN_SOFTWARE, name, alias, text, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id \
	}
#define TOOL(id, name, text)                               \
	{                                                  \
		KNOWN_TOOL, name, NULL, text, 0, TOOL_##id \
	}

static const struct known_event named_events[] = {
	HARDWARE(CPU_CYCLES, "cpu-cycles", "cycles", "Clock cycles while the core is not halted"),
	HARDWARE(INSTRUCTIONS, "instructions", NULL, "Instructions retired"),
	HARDWARE(CACHE_REFERENCES, "cache-references", NULL, "Cache accesses, usually last-level"),
	HARDWARE(CACHE_MISSES, "cache-misses", NULL, "Cache misses, usually last-level"),
	HARDWARE(BRANCH_INSTRUCTIONS, "branch-instructions", "branches", "Branches retired"),
	HARDWARE(BRANCH_MISSES, "branch-misses", NULL, "Branches that were mispredicted"),
	HARDWARE(BUS_CYCLES, "bus-cycles", NULL, "Cycles of the bus clock"),
	HARDWARE(STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend", "idle-cycles-frontend",
		 "Cycles in which the front end delivered nothing"),
	HARDWARE(STALLED_CYCLES_BACKEND, "stalled-cycles-backend", "idle-cycles-backend",
		 "Cycles in which the back end accepted nothing"),
	HARDWARE(REF_CPU_CYCLES, "ref-cycles", NULL,
		 "Cycles at a fixed rate, whatever the frequency"),
	SOFTWARE(CPU_CLOCK, "cpu-clock", NULL, "Time by the CPU's high-resolution timer"),
	SOFTWARE(TASK_CLOCK, "task-clock", NULL, "Time that the task was running"),
	SOFTWARE(PAGE_FAULTS, "page-faults", "faults", "Page faults, minor and major"),
	SOFTWARE(CONTEXT_SWITCHES, "context-switches", "cs", "Switches from one task to another"),
	SOFTWARE(CPU_MIGRATIONS, "cpu-migrations", "migrations", "Moves of a task to another CPU"),
	SOFTWARE(PAGE_FAULTS_MIN, "minor-faults", NULL, "Page faults that needed no I/O"),
	SOFTWARE(PAGE_FAULTS_MAJ, "major-faults", NULL, "Page faults that needed I/O"),
	SOFTWARE(ALIGNMENT_FAULTS, "alignment-faults", NULL,
		 "Unaligned accesses fixed by the kernel"),
	SOFTWARE(EMULATION_FAULTS, "emulation-faults", NULL, "Instructions emulated by the kernel"),
	SOFTWARE(DUMMY, "dummy", NULL, "Counts nothing; carries records about tasks and mappings"),
	SOFTWARE(BPF_OUTPUT, "bpf-output", NULL, "Carries what BPF programs write"),
	SOFTWARE(CGROUP_SWITCHES, "cgroup-switches", NULL, "Switches to a task of another cgroup"),
	TOOL(DURATION_TIME, "duration_time", "Wall-clock time in nanoseconds"),
	TOOL(USER_TIME, "user_time", "CPU time in user space, in nanoseconds"),
	TOOL(SYSTEM_TIME, "system_time", "CPU time in the kernel, in nanoseconds"),
	TOOL(HAS_PMEM, "has_pmem", "1 if there is persistent memory"),
	TOOL(NUM_CORES, "num_cores", "Number of cores"),
	TOOL(NUM_CPUS, "num_cpus", "Number of logical CPUs"),
	TOOL(NUM_CPUS_ONLINE, "num_cpus_online", "Number of logical CPUs that are online"),
	TOOL(NUM_DIES, "num_dies", "Number of dies"),
	TOOL(NUM_PACKAGES, "num_packages", "Number of packages"),
	TOOL(SLOTS, "slots", "Pipeline slots per cycle, where the PMU tells"),
	TOOL(SMT_ON, "smt_on", "1 if cores run several threads"),
	TOOL(SYSTEM_TSC_FREQ, "system_tsc_freq", "Time-stamp counter ticks per second"),
	TOOL(CORE_WIDE, "core_wide", "1 if whole cores are measured"),
	TOOL(TARGET_CPU, "target_cpu", "1 if CPUs are measured, and 0 for tasks"),
};

enum { SPELLINGS = 5, LOAD = 1, STORE = 2, PREFETCH = 4, ANY_OPERATION = 7 };

/* Each table is in the order of the ABI's numbers, and the first spelling is the usual one. */
static const char *const caches[][SPELLINGS] = {
	{"L1-dcache", "l1-d", "l1d", "L1-data"},
	{"L1-icache", "l1-i", "l1i", "L1-instruction"},
	{"LLC", "L2"},
	{"dTLB", "d-tlb", "Data-TLB"},
	{"iTLB", "i-tlb", "Instruction-TLB"},
	{"branch", "branches", "bpu", "btb", "bpc"},
	{"node"},
};
static const char *const operations[][SPELLINGS] = {
	{"load", "loads", "read"},
	{"store", "stores", "write"},
	{"prefetch", "prefetches", "speculative-read", "speculative-load"},
};
static const char *const results[][SPELLINGS] = {
	{"refs", "reference", "ops", "access"},
	{"misses", "miss"},
};
static const unsigned cache_operations[] = {
	ANY_OPERATION, LOAD | PREFETCH, ANY_OPERATION, ANY_OPERATION, LOAD, LOAD, ANY_OPERATION,
};

static bool make_cache_event(size_t cache, size_t operation, size_t miss, struct known_event *event)
{
	if (!(cache_operations[cache] >> operation & 1))
		return false;
	*event = (struct known_event){.kind = KNOWN_CACHE,
				      .type = PERF_TYPE_HW_CACHE,
				      .config = cache | operation << 8 | miss << 16};
	snprintf(event->name, sizeof(event->name), "%s-%s%s", caches[cache][0],
		 operations[operation][!miss], miss ? "-misses" : "");
	return true;
}

bool known_event_at(size_t index, struct known_event *event)
{
	if (index < ARRAY_SIZE(named_events)) {
		*event = named_events[index];
		return true;
	}
	index -= ARRAY_SIZE(named_events);
	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++)
		for (size_t kind = 0; kind < 2 * ARRAY_SIZE(operations); kind++)
			if (make_cache_event(cache, kind / 2, kind % 2, event) && !index--)
				return true;
	return false;
}

/* Moves past a word of the table and the dash after it. */
static bool take_word(const char **text, const char *const table[][SPELLINGS], size_t rows,
		      size_t *row)
{
	for (size_t i = 0; i < rows * SPELLINGS; i++) {
		const char *word = table[i / SPELLINGS][i % SPELLINGS];

		if (!word || strncasecmp(*text, word, strlen(word)) != 0)
			continue;
		const char *rest = *text + strlen(word);
		if (!*rest || (*rest == '-' && rest[1])) {
			*text = rest + (*rest == '-');
			*row = i / SPELLINGS;
			return true;
		}
	}
	return false;
}

static bool find_cache_event(const char *name, struct known_event *event)
{
	size_t cache, operation = 0, miss = 0;

	if (!take_word(&name, caches, ARRAY_SIZE(caches), &cache))
		return false;
	bool has_operation = take_word(&name, operations, ARRAY_SIZE(operations), &operation);
	take_word(&name, results, ARRAY_SIZE(results), &miss);
	if (!has_operation)
		take_word(&name, operations, ARRAY_SIZE(operations), &operation);
	return !*name && make_cache_event(cache, operation, miss, event);
}

bool known_event_find(const char *name, struct known_event *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(named_events); i++) {
		const struct known_event *named = &named_events[i];

		if (text_equal_nocase(named->name, name) ||
		    (named->alias && text_equal_nocase(named->alias, name))) {
			*event = *named;
			return true;
		}
	}
	return find_cache_event(name, event);
}

uint64_t generic_config(const struct pmu *pmu, uint64_t config)
{
	bool hybrid = pmu && pmu->machine->core_pmus.count > 1;

	return hybrid ? config | (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT : config;
}

bool generic_own_code(const struct pmu *core, uint32_t type, uint64_t config, uint64_t *code)
{
	/* In the order of the ABI's numbers. The first name that the PMU has counts. */
	static const char *const hardware[][2] = {
		{"cpu_cycles", "cycles"},
		{"inst_retired", "instructions"},
		{"l1d_cache"},
		{"l1d_cache_refill"},
		{"br_retired", "pc_write_retired"},
		{"br_mis_pred"},
		{"bus_cycles"},
		{"stall_frontend"},
		{"stall_backend"},
	};
	/* Each cache's loads, and their misses. */
	static const char *const loads[][2] = {
		{"l1d_cache", "l1d_cache_refill"},   {"l1i_cache", "l1i_cache_refill"},
		{"ll_cache_rd", "ll_cache_miss_rd"}, {"l1d_tlb", "l1d_tlb_refill"},
		{"l1i_tlb", "l1i_tlb_refill"},       {"br_pred", "br_mis_pred"},
	};
	uint32_t event = (uint32_t)config, miss = event >> 16 & 1, cache = event & ~(miss << 16);

	if (type == PERF_TYPE_HW_CACHE)
		return cache < ARRAY_SIZE(loads) && pmu_event_code(core, loads[cache][miss], code);
	for (size_t i = 0; event < ARRAY_SIZE(hardware) && i < 2 && hardware[event][i]; i++)
		if (pmu_event_code(core, hardware[event][i], code))
			return true;
	return false;
}

bool known_event_supported(const struct known_event *event, struct pmu *pmu)
{
	return !try_event(pmu, event->type, event->config);
}
