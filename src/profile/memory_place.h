/* What lies at a sample's data address: an object, a variable, and a node's physical memory. */
#pragma once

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
