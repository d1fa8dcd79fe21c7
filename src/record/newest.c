#include "record/newest.h"

/* The record's bytes follow. */
struct newest_entry {
	const struct recorded_event *event;
	uint64_t time;
	struct stack_counts stacks;
};

static const struct newest_entry *take_oldest(struct newest_records *newest, struct record *record)
{
	const struct newest_entry *entry = (const void *)(newest->entries.bytes + newest->first);

	*record = (struct record){
		.header = (const void *)(entry + 1), .event = entry->event, .time = entry->time};
	newest->first += sizeof(*entry) + record->header->size;
	newest->held -= record->header->size;
	return entry;
}

struct tacho_error *newest_add(struct newest_records *newest, const struct record *record,
			       const struct stack_counts *stacks)
{
	struct newest_entry entry = {
		.event = record->event, .time = record->time, .stacks = *stacks};
	struct out *entries = &newest->entries;
	struct record dropped;

	out_bytes(entries, &entry, sizeof(entry));
	out_bytes(entries, record->header, record->header->size);
	TRY_ALLOC(!entries->failure);
	for (newest->held += record->header->size; newest->held > newest->limit;)
		take_oldest(newest, &dropped);
	if (newest->first > entries->length / 4) {
		entries->length -= newest->first;
		memmove(entries->bytes, entries->bytes + newest->first, entries->length);
		newest->first = 0;
	}
	return NULL;
}

struct tacho_error *newest_take(struct newest_records *newest, const struct record_sink *sink,
				struct stack_counts *stacks)
{
	struct record record;

	while (newest->held) {
		stack_counts_add(stacks, &take_oldest(newest, &record)->stacks);
		TRY(sink->add(sink->context, &record));
	}
	return NULL;
}
