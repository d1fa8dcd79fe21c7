/*
 * The CPUs of the machine that tacho runs on. Each fact is read on first need and lasts as long as
 * the machine, which is for one thread at a time. SYSFS_PATH replaces /sys and PERF_CPUID the CPU's
 * identity.
 */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

/* Sorted. Someone else owns the numbers. */
struct cpu_list {
	const int *items;
	size_t count;
};

bool cpu_list_has(struct cpu_list list, int cpu);
/* From text such as "0-3,8". Empty text is an empty list. */
MUST_CHECK struct tacho_error *cpu_list_parse(struct arena *arena, const char *text,
					      struct cpu_list *list);
/* The reverse. NULL when memory runs out. */
char *cpu_list_format(struct arena *arena, struct cpu_list list);

/* Where a CPU sits. What sysfs does not tell is 0. */
struct cpu_place {
	int cpu, core, cluster, die, socket, node;
};

static inline bool cpu_places_share_core(const struct cpu_place *a, const struct cpu_place *b)
{
	return a->core == b->core && a->cluster == b->cluster && a->die == b->die &&
	       a->socket == b->socket;
}

struct topology {
	const struct cpu_place *cpus; /* the online ones, in order */
	size_t count;
	size_t cores, dies, sockets;
	bool smt;
};

typedef VEC(struct pmu *) pmu_vec;

/* Only src/machine looks inside. */
struct machine {
	const char *sysfs;
	struct arena arena;
	struct cpu_list online;
	struct topology topology;
	const char *cpuid;
	string_vec pmu_names;
	pmu_vec loaded_pmus, all_pmus, core_pmus;
	bool has_pmu_names, has_all_pmus, has_core_pmus;
	const char *tracefs;
	struct tracepoint_maker *tracepoint_maker; /* may be NULL */
};

MUST_CHECK struct tacho_error *machine_create(struct machine **machine);
void machine_destroy(struct machine *machine);
DEFINE_AUTO(struct machine, machine_destroy)

enum { SYSFS_VALUE_LIMIT = 4096 };

/* Reads a small file, whose path is relative to /sys, as file_read_value does. */
bool machine_read(const struct machine *machine, char *buffer, size_t size, const char *format, ...)
	PRINTF_LIKE(4);

MUST_CHECK struct tacho_error *machine_online_cpus(struct machine *machine, struct cpu_list *cpus);
MUST_CHECK struct tacho_error *machine_topology(struct machine *machine,
						const struct topology **topology);
/* NULL for a CPU that is offline. */
const struct cpu_place *topology_find(const struct topology *topology, int cpu);

/* Finds the CPU's data or unified cache of *level (0: the last, which is then stored there). */
bool machine_cache_id(const struct machine *machine, int cpu, int *level, int *id);

/*
 * The identity that the kernel's mapfile.csv matches, such as "GenuineIntel-6-8F-8" or
 * "0x00000000410fd4f0"; "" if there is none. On Arm each core PMU has its own; `pmu` may be NULL.
 */
MUST_CHECK struct tacho_error *machine_cpuid(struct machine *machine, const struct pmu *pmu,
					     const char **cpuid);
/* "x86", "arm64", "powerpc" or "riscv", judged by the identity; "" for others. */
const char *cpuid_architecture(const char *cpuid);
/* In Hz; 0 if the CPU does not tell. */
double machine_tsc_frequency(void);
