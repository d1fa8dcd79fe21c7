/*
 * A ring's records are already in order, so the window is a heap of such runs, not of records.
 * Runs lie in blocks, which are reused once their last run is read, or else still in the file.
 */
#include "perfdata/read/order.h"

#include "base/file.h"

#include <errno.h>
#include <string.h>

#define FETCHED_AHEAD (10 * CACHE_LINE)
#define BLOCK_SIZE (128 * KIB)
/* Past this, as in a huge file that marks no rounds, records leave the window early. */
#define WINDOW_LIMIT (1024 * MIB)
/* Past this, reading records twice costs less than the fresh memory to hold them. */
#define COPY_LIMIT (4 * MIB)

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
	/* Of a run that was left in the file, which gets a block of bare records when it is due. */
	uint64_t offset;
	size_t size;
	const struct recorded_event *event; /* of the record at `next` */
};

struct order {
	const struct recording_info *info;
	int fd, failure;
	struct run left; /* in the file, and being added to */
	uint64_t left_last_time;
	VEC(struct run) heap;
	struct run open; /* being added to, and not in the heap; room is reserved there */
	uint64_t open_last_time;
	struct order_block *spare;
	size_t blocks_in_use;
	uint64_t latest, latest_of_last_round, ready_until;
	char apart[CACHE_LINE]; /* from an order that another thread fills */
};

struct tacho_error *order_create(const struct recording_info *info, struct order **order)
{
	TRY_ALLOC(*order = calloc(1, sizeof(**order)));
	(*order)->info = info;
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

	if (order->left.size) {
		order->left.sequence = open->sequence++;
		push_run(order, &order->left);
		order->left.size = 0;
	}
	if (!open->block || open->next == open->end)
		return;
	push_run(order, open);
	open->block->users++;
	open->next = open->end;
	open->sequence++;
}

static struct order_block *take_block(struct order *order)
{
	struct order_block *block = order->spare ? order->spare : malloc(sizeof(*block));

	if (!block)
		return NULL;
	order->spare = order->spare ? block->next_spare : NULL;
	block->users = 1;
	order->blocks_in_use++;
	return block;
}

OUT_OF_LINE static struct tacho_error *start_block(struct order *order)
{
	struct order_block *block = take_block(order);

	TRY_ALLOC(block);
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
	if (record->time < order->open_last_time || order->left.size)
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

struct tacho_error *order_add_from_file(struct order *order, const struct record *record, int fd,
					uint64_t offset)
{
	struct run *left = &order->left;
	size_t size = record->header->size;

	if (order->blocks_in_use < COPY_LIMIT / BLOCK_SIZE || size % 8)
		return order_add(order, record);
	if (!left->size || offset != left->offset + left->size || left->size + size > BLOCK_SIZE ||
	    record->time < order->left_last_time) {
		close_run(order);
		TRY(VEC_RESERVE(&order->heap, 1));
		*left = (struct run){.time = record->time, .offset = offset};
		order->fd = fd;
	}
	left->size += size;
	order->left_last_time = record->time;
	order->latest = MAX(order->latest, record->time);
	return NULL;
}

struct tacho_error *order_failure(const struct order *order)
{
	if (order->failure == ENOMEM)
		return error_no_memory();
	if (order->failure == ESTALE)
		return error_new("the recording changed while it was being read");
	return order->failure ? error_from_errno(order->failure, "cannot read the recording")
			      : NULL;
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
		order->fd = run->size ? later->fd : order->fd;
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

size_t order_memory(const struct order *order)
{
	return order->blocks_in_use * BLOCK_SIZE;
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

static inline bool identify_next(struct order *order, struct run *run)
{
	const struct perf_event_header *header = (const struct perf_event_header *)run->next;
	struct record record;

	if (header->size < sizeof(*header) || header->size % 8 ||
	    header->size > run->end - run->next || !record_identify(order->info, header, &record) ||
	    !record.event) {
		order->failure = ESTALE;
		return false;
	}
	run->time = record.time;
	run->event = record.event;
	return true;
}

OUT_OF_LINE static bool load_run(struct order *order, struct run *run)
{
	if (!(run->block = take_block(order))) {
		order->failure = ENOMEM;
		return false;
	}
	ssize_t size = read_fully(order->fd, run->block->bytes, run->size, (off_t)run->offset);
	if (size != (ssize_t)run->size) {
		order->failure = size < 0 ? errno : ESTALE;
		return false;
	}
	run->next = run->block->bytes;
	run->end = run->next + run->size;
	return identify_next(order, run);
}

static bool next_from_file(struct order *order, struct record *record)
{
	struct run *first = order->heap.items;

	if (order->failure || (!first->block && !load_run(order, first)))
		return false;
	*record = (struct record){.header = (const struct perf_event_header *)first->next,
				  .event = first->event,
				  .time = first->time};
	first->next += record->header->size;
	if (first->next == first->end) {
		release(order, first->block);
		*first = order->heap.items[--order->heap.count];
	} else if (!identify_next(order, first)) {
		return false;
	}
	sift_down(order->heap.items, order->heap.count);
	return true;
}

bool order_next(struct order *order, struct record *record)
{
	struct run *first = order->heap.items;

	if (!order->heap.count ||
	    (first->time > order->ready_until && order->blocks_in_use < WINDOW_LIMIT / BLOCK_SIZE))
		return false;
	if (first->size)
		return next_from_file(order, record);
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
