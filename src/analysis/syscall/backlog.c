#include "analysis/syscall/backlog.h"

/* No thread goes to another CPU, makes a call there and comes back in less. */
#define SHORTEST_ROUND_TRIP (5 * NS_PER_US)

struct tacho_error *backlog_add(struct backlog *backlog, struct trace_entry *entry)
{
	TRY(VEC_PUSH(&backlog->batches[backlog->newest], *entry));
	memset(entry->files, 0, sizeof(entry->files));
	memset(entry->texts, 0, sizeof(entry->texts));
	entry->target = NULL;
	entry->stack = NULL;
	return NULL;
}

static struct tacho_error *hand_over(const struct entry_sink *sink, const struct trace_entry *entry)
{
	TRY(sink->take(sink->context, entry));
	if (entry->state != CALL_UNPAIRED_ENTRY || !entry->end)
		return NULL;
	/* It was whole until a loss came to light. */
	return sink->take(sink->context, &(struct trace_entry){.state = CALL_UNPAIRED_EXIT,
							       .signature = entry->signature,
							       .comm = entry->comm,
							       .pid = entry->pid,
							       .tid = entry->tid,
							       .cpu = entry->cpu,
							       .end = entry->end,
							       .result = entry->result});
}

struct tacho_error *backlog_advance(struct backlog *backlog)
{
	backlog->newest = (backlog->newest + 1) % BACKLOG_BATCHES;
	VEC_FOREACH(entry, &backlog->batches[backlog->newest]) {
		TRY(hand_over(&backlog->sink, entry));
		backlog->handed_until = MAX(backlog->handed_until, entry->end);
		entry_free(entry);
	}
	backlog->batches[backlog->newest].count = 0;
	return NULL;
}

void backlog_doubt(struct backlog *backlog, uint64_t time)
{
	for (size_t i = 0; i < BACKLOG_BATCHES; i++) {
		/* Entries are in the order of their ends, where they have any. */
		for (size_t k = backlog->batches[i].count; k--;) {
			struct trace_entry *entry = &backlog->batches[i].items[k];

			if (entry->end && entry->end <= time)
				break;
			if (entry->start > time)
				entry_drop_files(entry);
			if (entry->kind == ENTRY_CALL && entry->state == CALL_WHOLE &&
			    (entry->has_moved || entry->end - entry->start >= SHORTEST_ROUND_TRIP))
				entry->state = CALL_UNPAIRED_ENTRY;
		}
	}
}

void backlog_free(struct backlog *backlog)
{
	for (size_t i = 0; i < BACKLOG_BATCHES; i++) {
		VEC_FOREACH(entry, &backlog->batches[i])
			entry_free(entry);
		VEC_FREE(&backlog->batches[i]);
	}
}
