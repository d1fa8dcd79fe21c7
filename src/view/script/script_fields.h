/* Which fields 'script' prints for each event. */
#pragma once

#include "perfdata/format/info.h"

enum script_field {
	FIELD_COMM,
	FIELD_PID,
	FIELD_TID,
	FIELD_CPU,
	FIELD_MISC,
	FIELD_TOD,
	FIELD_TIME,
	FIELD_PERIOD,
	FIELD_EVENT,
	FIELD_TRACE,
	FIELD_ADDR,
	FIELD_DATA_SRC,
	FIELD_WEIGHT,
	FIELD_INS_LAT,
	FIELD_RETIRE_LAT,
	FIELD_CGROUP,
	FIELD_IP,
	FIELD_SYM,
	FIELD_SYMOFF,
	FIELD_DSO,
	FIELD_DSOFF,
	FIELD_SRCLINE,
	FIELD_IREGS,
	FIELD_UREGS,
	FIELD_BRSTACK,
	FIELD_BRSTACKSYM,
	FIELD_BRSTACKOFF,
	FIELD_PHYS_ADDR,
	FIELD_DATA_PAGE_SIZE,
	FIELD_CODE_PAGE_SIZE,
	FIELD_METRIC,
	FIELD_INSNLEN,
	FIELD_INSN,
	FIELD_DISASM,
	FIELD_COUNT,
};

#define FIELD_BIT(name) (UINT64_C(1) << FIELD_##name)

struct field_choice {
	bool replaces; /* false: it changes the default */
	uint64_t added, removed;
};

enum { FIELD_EVENT_TYPES = PERF_TYPE_BREAKPOINT + 2 };

/* All zeros is the default. */
struct field_request {
	struct field_choice by_type[FIELD_EVENT_TYPES]; /* the last is for every other PMU */
};

/* Takes one -F: "comm,ip", "+pid,-period" or "trace:time,trace". */
MUST_CHECK struct tacho_error *field_request_parse(struct field_request *request, const char *text);

/* Fails if a field was asked for that no event of the recording has. */
MUST_CHECK struct tacho_error *field_request_check(const struct field_request *request,
						   const struct recording_info *info);

uint64_t fields_of_event(const struct field_request *request, const struct recorded_event *event,
			 bool with_stack);
