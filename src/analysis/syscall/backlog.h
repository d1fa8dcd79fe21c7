/*
 * Entries wait here for what is learnt later: a ring reports a loss only with its next record, and
 * a name from /proc counts only once the events have caught up with it.
 */
#pragma once

#include "analysis/syscall/entry.h"

enum { BACKLOG_BATCHES = 3 };

/* Set the sink, and zero the rest. */
struct backlog {
	struct entry_sink sink;
	VEC(struct trace_entry) batches[BACKLOG_BATCHES];
	size_t newest;
	uint64_t handed_until;
};

/* Moves the entry in, and leaves it owning nothing. */
MUST_CHECK struct tacho_error *backlog_add(struct backlog *backlog, struct trace_entry *entry);
/* Hands the oldest batch to the sink, and starts a new one. */
MUST_CHECK struct tacho_error *backlog_advance(struct backlog *backlog);
/* Events were lost from that time on: takes back what may rest on them. */
void backlog_doubt(struct backlog *backlog, uint64_t time);
void backlog_free(struct backlog *backlog);

static inline size_t backlog_newest_count(const struct backlog *backlog)
{
	return backlog->batches[backlog->newest].count;
}
