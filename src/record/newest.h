/* The newest records, up to a size: a flight recorder's ring for samples that were unwound. */
#pragma once

#include "perfdata/format/own_records.h"
#include "sample/sink.h"

/* Set the limit and `entries`, which is a memory buffer, and zero the rest. */
struct newest_records {
	size_t limit; /* of the records' own bytes */
	struct out entries;
	size_t first, held;
};

/* `stacks` says how the record's stack ended, and is forgotten with it. */
MUST_CHECK struct tacho_error *newest_add(struct newest_records *newest,
					  const struct record *record,
					  const struct stack_counts *stacks);
/* Hands over all of them, oldest first, and adds up their `stacks`. */
MUST_CHECK struct tacho_error *newest_take(struct newest_records *newest,
					   const struct record_sink *sink,
					   struct stack_counts *stacks);
