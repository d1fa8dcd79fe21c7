/* tacho's own records for what a recording lacks, other than samples. */
#pragma once

#include "perfdata/format/own_records.h"

#include <inttypes.h>

#define TAG_LOST_RECORDS UINT64_C(0x3174736c68636174) /* "tachlst1" */
#define TAG_LEFT_OUT UINT64_C(0x3174756f68636174)     /* "tachout1" */

struct lost_records {
	uint64_t of_processes; /* mappings, forks, exits and names */
	uint64_t of_switches;
	uint64_t among_samples; /* those of both that PERF_RECORD_LOST counts too */
	/* The times between which names may be wrong. An end of 0: there is no such span. */
	uint64_t doubt_start, doubt_end;
};

/* Covers what was lost since the last such record. */
struct lost_records_record {
	struct own_record own;
	struct lost_records lost;
	uint64_t padding[3];
};

/* The processes of -p had children when the recording began, which were not sampled. */
struct left_out_record {
	struct own_record own;
	uint64_t children;
	uint64_t padding[7];
};

/* Takes that number. */
#define LEFT_OUT_NOTE                                      \
	"the children that were already running (%" PRIu64 \
	") are left out; add --with-children to sample them too"
