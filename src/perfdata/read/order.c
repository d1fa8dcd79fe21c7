/*
 * A ring's records are already in order, so the window is a heap of such runs, not of records.
 * Runs lie in blocks, which are reused once their last run is read.
 */
#include "perfdata/read/order.h"

#include <string.h>

#define FETCHED_AHEAD (10 * CACHE_LINE)
#define BLOCK_SIZE (128 * KIB)
/* Past this, as in a huge file that marks no rounds, records leave the window early. */
#define WINDOW_LIMIT (1024 * MIB)

struct entry {
	uint64_t time;
	const struct recorded_event *event;
	struct perf_event_header header; /* and the rest of the record */
};

struct order_block {
	struct order_block *next_spare;
	size_t users; /* runs, and the order itself while it fills the block */
	char bytes[BLOCK_SIZE];
};

struct run {
	uint64_t time;     /* of the entry at `next` */
	uint64_t sequence; /* keeps equal times in file order */
	char *next, *end;
	struct order_block *block;
};

struct order {
	VEC(struct run) heap;
	struct run open; /* being added to, and not in the heap; room is reserved there */
	uint64_t open_last_time;
	struct order_block *spare;
	size_t blocks_in_use;
	uint64_t latest, latest_of_last_round, ready_until;
	char apart[CACHE_LINE]; /* from an order that another thread fills */
};

struct tacho_error *order_create(UNUSED const struct recording_info *info, struct order **order)
{
	TRY_ALLOC(*order = calloc(1, sizeof(**order)));
	return NULL;
}

static void release(struct order *order, struct order_block *block)
{
	if (block && !--block->users) {
		block->next_spare = order->spare;
		order->spare = block;
		order->blocks_in_use--;
	}
}

void order_destroy(struct order *order)
{
	if (!order)
		return;
	VEC_FOREACH(run, &order->heap)
		release(order, run->block);
	release(order, order->open.block);
	for (struct order_block *block = order->spare, *next; block; block = next) {
		next = block->next_spare;
		free(block);
	}
	VEC_FREE(&order->heap);
	free(order);
}

static inline bool is_earlier(const struct run *a, const struct run *b)
{
	return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

static void push_run(struct order *order, const struct run *run)
{
	struct run *heap = order->heap.items;
	size_t place = order->heap.count++;

	for (; place && is_earlier(run, &heap[(place - 1) / 2]); place = (place - 1) / 2)
		heap[place] = heap[(place - 1) / 2];
	heap[place] = *run;
}

OUT_OF_LINE static void close_run(struct order *order)
{
	struct run *open = &order->open;

	if (!open->block || open->next == open->end)
		return;
	push_run(order, open);
	open->block->users++;
	open->next = open->end;
	open->sequence++;
}

OUT_OF_LINE static struct tacho_error *start_block(struct order *order)
{
	struct order_block *block = order->spare ? order->spare : malloc(sizeof(*block));

	TRY_ALLOC(block);
	order->spare = order->spare ? block->next_spare : NULL;
	block->users = 1;
	order->blocks_in_use++;
	close_run(order);
	release(order, order->open.block);
	order->open.block = block;
	order->open.next = order->open.end = block->bytes;
	return NULL;
}

static inline size_t entry_size(const struct perf_event_header *header)
{
	return offsetof(struct entry, header) + align_up(header->size, 8);
}

struct tacho_error *order_add(struct order *order, const struct record *record)
{
	struct run *open = &order->open;
	size_t size = entry_size(record->header);

	if (!open->block || size > (size_t)(open->block->bytes + BLOCK_SIZE - open->end))
		TRY(start_block(order));
	if (record->time < order->open_last_time)
		close_run(order);
	if (open->next == open->end) {
		TRY(VEC_RESERVE(&order->heap, 1));
		open->time = record->time;
	}
	struct entry *entry = (struct entry *)open->end;
	entry->time = order->open_last_time = record->time;
	entry->event = record->event;
	memcpy(open->end + offsetof(struct entry, header), record->header, record->header->size);
	open->end += size;
	order->latest = MAX(order->latest, record->time);
	return NULL;
}

void order_give_spare_memory(struct order *order, struct order *to)
{
	while (order->spare) {
		struct order_block *block = order->spare;

		order->spare = block->next_spare;
		block->next_spare = to->spare;
		to->spare = block;
	}
}

struct tacho_error *order_absorb(struct order *order, struct order *later)
{
	close_run(order);
	close_run(later);
	TRY(VEC_RESERVE(&order->heap, later->heap.count));
	VEC_FOREACH(run, &later->heap) {
		run->sequence += order->open.sequence;
		push_run(order, run);
	}
	order->open.sequence += later->open.sequence;
	order->latest = MAX(order->latest, later->latest);
	release(later, later->open.block);
	order->blocks_in_use += later->blocks_in_use;
	order_give_spare_memory(later, order);
	later->heap.count = later->blocks_in_use = 0;
	later->open = (struct run){0};
	return NULL;
}

uint64_t order_latest_time(const struct order *order)
{
	return order->latest;
}

void order_end_round_at(struct order *order, uint64_t latest_time)
{
	close_run(order);
	order->ready_until = order->latest_of_last_round;
	order->latest_of_last_round = latest_time;
}

void order_end_round(struct order *order)
{
	order_end_round_at(order, order->latest);
}

void order_drain(struct order *order)
{
	close_run(order);
	order->ready_until = order->latest_of_last_round = order->latest;
}

static void sift_down(struct run *heap, size_t count)
{
	for (size_t place = 0, child; (child = 2 * place + 1) < count; place = child) {
		child += child + 1 < count && is_earlier(&heap[child + 1], &heap[child]);
		if (!is_earlier(&heap[child], &heap[place]))
			return;
		struct run moved = heap[place];
		heap[place] = heap[child];
		heap[child] = moved;
	}
}

/* Far enough for a fetch from memory to end in time. */
const struct perf_event_header *order_upcoming(const struct run_rest *rest)
{
	enum { RECORDS = 3 };
	const struct entry *entry = (const struct entry *)rest->next;

	if (rest->next == rest->end)
		return NULL;
	for (int i = 1; i < RECORDS && (const char *)entry + entry_size(&entry->header) < rest->end;
	     i++)
		entry = (const struct entry *)((const char *)entry + entry_size(&entry->header));
	return &entry->header;
}

bool order_next(struct order *order, struct record *record)
{
	struct run *first = order->heap.items;

	if (!order->heap.count ||
	    (first->time > order->ready_until && order->blocks_in_use < WINDOW_LIMIT / BLOCK_SIZE))
		return false;
	const struct entry *entry = (const struct entry *)first->next;
	*record = (struct record){
		.header = &entry->header, .event = entry->event, .time = entry->time};
	first->next += entry_size(&entry->header);
	if (first->next < first->end) {
		first->time = ((const struct entry *)first->next)->time;
		record->rest = (struct run_rest){.next = first->next, .end = first->end};
		prefetch(first->next + FETCHED_AHEAD);
		prefetch(first->next + FETCHED_AHEAD + CACHE_LINE);
	} else {
		release(order, first->block);
		*first = order->heap.items[--order->heap.count];
	}
	sift_down(order->heap.items, order->heap.count);
	return true;
}
