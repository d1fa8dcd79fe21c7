/* What lies at a sample's data address: an object, a variable, and a node's physical memory. */
#pragma once

#include "debuginfo/types/access.h"
#include "stream/stream.h"

struct data_place {
	const struct mapping *mapping; /* valid until the next record; NULL: nothing is mapped */
	struct image *image;           /* the file, also for the anonymous part of its .bss */
	const struct symbol *variable; /* may be NULL */
	uint64_t linked_address;       /* in the file's own addresses */
	bool is_linked;                /* false: that is unknown */
};

/* Page faults and clocks have the field too, with nothing in it. */
static inline bool event_has_data_source(const struct recorded_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_DATA_SRC &&
	       event->attr.type != PERF_TYPE_SOFTWARE;
}

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

MUST_CHECK struct tacho_error *data_place_find(struct process_table *table,
					       const struct thread *thread, uint64_t address,
					       struct data_place *place);

/* Whether the sampled instruction is the one that caused the sample, and not a later one. */
bool sample_ip_is_exact(const struct sample *sample);

/* The image may be NULL. */
MUST_CHECK struct tacho_error *instruction_access(struct process_table *table, struct image *image,
						  uint64_t position, struct data_access *access);

/* Whether a sample's address in a global variable says more than its instruction. */
static inline bool access_needs_address(const struct data_access *access)
{
	return access->is_global || access->kind == DATA_UNKNOWN ||
	       access->kind == DATA_UNDESCRIBED;
}

/* Replaces such an access with what lies at a linked address of the image. */
MUST_CHECK struct tacho_error *access_by_address(struct process_table *table, struct image *image,
						 uint64_t linked_address,
						 struct data_access *access);

/* "anon" for anonymous memory, as perf has it. */
const char *data_place_object_name(const struct data_place *place);

/* The recorded machine's; 64 if the recording does not say. */
unsigned cache_line_size(const struct recording_info *info);

enum { NO_NODE = -1 };

/* NULL if the recording's header has no range with this address. */
const struct recorded_memory_range *physical_range(const struct recording_info *info,
						   uint64_t physical_address);
/* NO_NODE for an address of 0, which means that there is none. */
int physical_node(const struct recording_info *info, uint64_t physical_address);
