/* What a recording says about its events and its machine. Readers fill it; writers take it. */
#pragma once

#include "base/build_id.h"
#include "base/hash.h"
#include "base/intern.h"
#include "perfdata/format/format.h"

struct recorded_event {
	struct event_attr attr;
	const char *name; /* never NULL once the event's first record is read */
	u64_vec ids;
	size_t index;           /* in recording_info.events */
	size_t leader;          /* its own index outside a group */
	const char *group_name; /* on a leader; may be NULL */
	const char *unit;       /* may be NULL */
	double scale;           /* 0: none */
};

struct recorded_build_id {
	const char *path;
	struct build_id id;
	int32_t pid;     /* -1: the host */
	uint8_t cpumode; /* PERF_RECORD_MISC_KERNEL, _USER... */
};

struct recorded_pmu {
	const char *name;
	uint32_t type;
};

/* One core PMU of a hybrid machine. */
struct recorded_core_type {
	const char *pmu;
	const char *cpus; /* as "0-3,8" */
};

struct recorded_node {
	uint32_t node;
	uint64_t total_kib, free_kib;
	const char *cpus;
};

/* Physical addresses [start, end) lie on this node. */
struct recorded_memory_range {
	uint64_t start, end;
	uint32_t node;
};

struct recorded_cpu {
	int32_t core, die, socket;
};

/* A feature section's bytes as they were read, in the recording's byte order. */
struct feature_bytes {
	const void *bytes;
	size_t size;
	bool present;
};

/* All zeros is an empty one. Strings are NULL where unknown, and live in the arena or longer. */
struct recording_info {
	VEC(struct recorded_event *) events;
	const char *hostname, *osrelease, *version, *arch, *cpu_description, *cpuid;
	uint32_t cpus_available, cpus_online;
	uint64_t memory_kib;
	string_vec command_line;
	const char *metric_definitions; /* as profile/metrics/bound.h reads them */
	VEC(struct recorded_build_id) build_ids;
	VEC(struct recorded_pmu) pmus;
	VEC(struct recorded_core_type) core_types;
	VEC(struct recorded_node) nodes;
	VEC(struct recorded_memory_range) memory_ranges;         /* sorted, once read */
	string_vec socket_siblings, die_siblings, core_siblings; /* CPU lists */
	VEC(struct recorded_cpu) cpus;                           /* by CPU number */
	uint64_t first_sample_time, last_sample_time;
	uint64_t ends_at;    /* the last sample's time, where that is not all or not read; else 0 */
	u64_vec part_starts; /* of several files: the first_sample_time that each has in its header
			      */
	/* One moment on the wall clock and on the samples' clock; 0 if that is not known. */
	uint64_t wall_clock_ns, sample_clock_ns;
	int32_t clockid;      /* -1: the kernel's own for events */
	bool is_of_wall_time; /* made with --wall, where the recording says so */
	bool swapped;         /* written in the other byte order */
	struct feature_bytes features[FEATURE_LIMIT];
	struct map event_by_id;
	struct arena arena;
};

/* The event keeps its address while the info lives. `name` is copied, and may be NULL. */
MUST_CHECK struct tacho_error *recording_info_add_event(struct recording_info *info,
							const struct event_attr *attr,
							const char *name,
							struct recorded_event **event);
MUST_CHECK struct tacho_error *recording_info_add_id(struct recording_info *info,
						     struct recorded_event *event, uint64_t id);

/* NULL if no event has that id. */
static inline struct recorded_event *recording_info_event(const struct recording_info *info,
							  uint64_t id)
{
	const uint32_t *index = map_find(&info->event_by_id, id);

	return index ? info->events.items[*index] : NULL;
}

/* The name of the PMU that counted the event, or NULL if the recording does not say. */
const char *recording_info_pmu_name(const struct recording_info *info,
				    const struct recorded_event *event);

void recording_info_free(struct recording_info *info);
