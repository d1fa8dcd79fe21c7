/* What 'mem record' and 'c2c record' share: 'record' with the machine's memory events. */
#pragma once

#include "cli/commands/record/record_command.h"
#include "sample/memory_events.h"

/* All zeros is the default. */
struct memory_record_arguments {
	struct record_arguments record;
	struct memory_request request;
	const char *types;
	bool for_contention;
};

/* With offsets in that struct. They go before record_options, whose letters they take. */
extern const struct option memory_record_options[];

#define MEMORY_RECORD_OVERRIDES "-e --event -u --all-user -k --all-kernel"

/* Parses the words and records. */
MUST_CHECK struct tacho_error *memory_record_run(struct invocation *call,
						 struct memory_record_arguments *arguments);
void memory_record_arguments_free(struct memory_record_arguments *arguments);
