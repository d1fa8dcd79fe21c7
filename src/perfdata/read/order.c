/*
 * A ring's records are already in order, so the window is a heap of such runs, not of records.
 * Runs lie in blocks, which are reused once their last run is read, or else still in the file,
 * from where a second thread fetches them shortly before they are due.
 */
#include "perfdata/read/order.h"

#include "base/file.h"
#include "base/relay.h"

#include <errno.h>
#include <string.h>

#define FETCHED_AHEAD (10 * CACHE_LINE)
#define BLOCK_SIZE (128 * KIB)
/* Past this, as in a huge file that marks no rounds, records leave the window early. */
#define WINDOW_LIMIT (1024 * MIB)
/* Past this, reading records twice costs less than the fresh memory to hold them. */
#define COPY_LIMIT (2 * MIB)

#define LOAD_SIZE MIB

enum { SKIMMED_IDS = 64 };

struct entry {
	uint64_t time;
	const struct recorded_event *event;
	struct perf_event_header header; /* and the rest of the record */
};

struct order_block {
	struct order_block *next_spare;
	size_t users; /* runs, and the order itself while it fills the block */
	bool is_loaders;
	_Alignas(struct entry) char bytes[BLOCK_SIZE];
};

struct run {
	uint64_t time;     /* of the entry at `next` */
	uint64_t sequence; /* keeps equal times in file order */
	char *next, *end;
	struct order_block *block;
	/* Of a run that was left in the file; `room` is what it takes in a block. */
	uint64_t offset;
	uint32_t size, room;
};

typedef VEC(struct run) run_heap;

struct run_loader {
	struct relay relay;
	run_heap asked; /* sorted; the stage's, with the rest, until they are taken */
	struct order *filled;
	char bare[BLOCK_SIZE];
};

struct order {
	const struct recording_info *info;
	int fd, failure;
	struct run left; /* in the file, and being added to */
	uint64_t left_last_time;
	run_heap heap, in_file;
	struct run_loader *loader;
	uint64_t
		skimmed_ids[SKIMMED_IDS]; /* by their remainders: some that are known to be valid */
	struct run open; /* being added to, and not in the heap; room is reserved there */
	uint64_t open_last_time;
	bool opens_with_loss; /* and has nothing else yet */
	struct order_block *spare, *loaders_spare, *held, *held_before;
	bool holds;
	size_t blocks_in_use;
	uint64_t latest, latest_of_last_round, ready_until;
	uint64_t loaded_until;  /* no run in the file starts before this */
	char apart[CACHE_LINE]; /* from an order that another thread fills */
};

struct tacho_error *order_create(const struct recording_info *info, struct order **order)
{
	TRY_ALLOC(*order = calloc(1, sizeof(**order)));
	(*order)->info = info;
	return NULL;
}

static void put_aside(struct order *order, struct order_block *block)
{
	struct order_block **list = order->holds        ? &order->held
				    : block->is_loaders ? &order->loaders_spare
							: &order->spare;

	block->next_spare = *list;
	*list = block;
}

static void release(struct order *order, struct order_block *block)
{
	if (block && !--block->users) {
		put_aside(order, block);
		order->blocks_in_use--;
	}
}

static void let_go(struct order *order, struct order_block *block)
{
	order->holds = false;
	for (struct order_block *next; block; block = next) {
		next = block->next_spare;
		put_aside(order, block);
	}
}

void order_hold(struct order *order, bool holds)
{
	let_go(order, TAKE(order->held_before));
	if (!holds)
		let_go(order, TAKE(order->held));
	order->held_before = TAKE(order->held);
	order->holds = holds;
}

static void free_blocks(struct order_block *block)
{
	for (struct order_block *next; block; block = next) {
		next = block->next_spare;
		free(block);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): a loader's order has no loader. */
void order_destroy(struct order *order)
{
	if (!order)
		return;
	if (order->loader) {
		relay_free(&order->loader->relay);
		order_destroy(order->loader->filled);
		VEC_FREE(&order->loader->asked);
		free(order->loader);
	}
	VEC_FOREACH(run, &order->heap)
		release(order, run->block);
	release(order, order->open.block);
	order_hold(order, false);
	free_blocks(order->spare);
	free_blocks(order->loaders_spare);
	VEC_FREE(&order->in_file);
	VEC_FREE(&order->heap);
	free(order);
}

static inline bool is_earlier(const struct run *a, const struct run *b)
{
	return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

static void push_run(run_heap *runs, const struct run *run)
{
	struct run *heap = runs->items;
	size_t place = runs->count++;

	for (; place && is_earlier(run, &heap[(place - 1) / 2]); place = (place - 1) / 2)
		heap[place] = heap[(place - 1) / 2];
	heap[place] = *run;
}

OUT_OF_LINE static void close_run(struct order *order)
{
	struct run *open = &order->open;

	order->opens_with_loss = false;
	if (order->left.size) {
		order->left.sequence = open->sequence++;
		push_run(&order->in_file, &order->left);
		order->loaded_until = MIN(order->loaded_until, order->left.time);
		order->left.size = 0;
	}
	if (!open->block || open->next == open->end)
		return;
	push_run(&order->heap, open);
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
	block->is_loaders = false;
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

/*
 * A ring reports a loss along with its next record, but the report gets the later time. By that
 * time the record would seem to follow on from those before the gap.
 */
OUT_OF_LINE static void put_loss_before(struct order *order, const struct record *next)
{
	struct entry *loss = (struct entry *)order->open.next;
	struct sample reporter, origin;

	if (next->time < loss->time &&
	    record_decode_sample(&(struct record){.header = &loss->header, .event = loss->event},
				 &reporter) &&
	    record_decode_sample(next, &origin) && origin.cpu == reporter.cpu &&
	    origin.tid == reporter.tid)
		order->open_last_time = order->open.time = loss->time = next->time;
}

struct tacho_error *order_add(struct order *order, const struct record *record)
{
	struct run *open = &order->open;
	size_t size = entry_size(record->header);
	bool is_loss = record->header->type == PERF_RECORD_LOST;

	if (UNLIKELY(order->opens_with_loss))
		put_loss_before(order, record);
	if (!open->block || size > (size_t)(open->block->bytes + BLOCK_SIZE - open->end))
		TRY(start_block(order));
	if (record->time < order->open_last_time || order->left.size || is_loss)
		close_run(order);
	order->opens_with_loss = is_loss;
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

	if (order->blocks_in_use < COPY_LIMIT / BLOCK_SIZE || size % 8 ||
	    record->header->type == PERF_RECORD_LOST || order->opens_with_loss)
		return order_add(order, record);
	if (!left->size || offset != left->offset + left->size ||
	    left->room + entry_size(record->header) > BLOCK_SIZE ||
	    record->time < order->left_last_time) {
		close_run(order);
		TRY(VEC_RESERVE(&order->in_file, 1));
		*left = (struct run){.time = record->time, .offset = offset};
		order->fd = fd;
	}
	left->size += (uint32_t)size;
	left->room += (uint32_t)entry_size(record->header);
	order->left_last_time = record->time;
	order->latest = MAX(order->latest, record->time);
	return NULL;
}

size_t order_skim(struct order *order, const struct record *record, const char *end)
{
	const struct perf_event_header *header = record->header;
	const char *start = (const char *)header + header->size, *next = start;
	uint64_t time = record->time, *ids = order->skimmed_ids;
	struct run *left = &order->left;
	size_t room = left->room;

	if (!left->size || header->type != PERF_RECORD_SAMPLE || header->size < USUAL_SAMPLE_LEAST)
		return 0;
	struct sample_words at = usual_sample_words(order->info, record->event);
	const uint64_t *words = (const uint64_t *)header;

	if (!at.time)
		return 0;
	ids[words[at.id] % SKIMMED_IDS] = words[at.id];
	for (; end - next >= USUAL_SAMPLE_LEAST; next += header->size) {
		header = (const struct perf_event_header *)next;
		words = (const uint64_t *)next;
		if (header->type != PERF_RECORD_SAMPLE || header->size < USUAL_SAMPLE_LEAST ||
		    header->size % 8 || header->size > end - next || !words[at.id] ||
		    ids[words[at.id] % SKIMMED_IDS] != words[at.id] || words[at.time] < time ||
		    words[at.time] == UINT64_MAX || room + entry_size(header) > BLOCK_SIZE)
			break;
		time = words[at.time];
		room += entry_size(header);
	}
	left->size += (uint32_t)(next - start);
	left->room = (uint32_t)room;
	order->left_last_time = time;
	order->latest = MAX(order->latest, time);
	return (size_t)(next - start);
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
	TRY(VEC_RESERVE(&order->in_file, later->in_file.count));
	VEC_FOREACH(run, &later->heap) {
		run->sequence += order->open.sequence;
		push_run(&order->heap, run);
	}
	VEC_FOREACH(run, &later->in_file) {
		run->sequence += order->open.sequence;
		order->fd = later->fd;
		order->loaded_until = 0;
		push_run(&order->in_file, run);
	}
	later->in_file.count = 0;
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

void order_pass_time(struct order *order, uint64_t time)
{
	order->latest = MAX(order->latest, time);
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

void order_release_until(struct order *order, uint64_t time)
{
	close_run(order);
	order->ready_until = order->latest_of_last_round = time;
}

void order_drain(struct order *order)
{
	order_release_until(order, order->latest);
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

/* Returns 0 or an errno. */
static int load_run(struct run_loader *loader, struct run run)
{
	struct order *order = loader->filled;
	struct run *open = &order->open;
	ssize_t size = read_fully(order->fd, loader->bare, run.size, (off_t)run.offset);
	struct record record;

	if (size != (ssize_t)run.size)
		return size < 0 ? errno : ESTALE;
	if (!open->block || run.room > (size_t)(open->block->bytes + BLOCK_SIZE - open->end)) {
		release(order, open->block);
		if (!(open->block = take_block(order)))
			return ENOMEM;
		open->block->is_loaders = true;
		open->end = open->block->bytes;
	}
	run.next = run.end = open->end;
	for (const char *next = loader->bare, *end = next + size; next < end;
	     next += record.header->size) {
		const struct perf_event_header *header = (const struct perf_event_header *)next;
		struct entry *entry = (struct entry *)run.end;

		if (header->size < sizeof(*header) || header->size % 8 ||
		    header->size > end - next ||
		    run.end + entry_size(header) > run.next + run.room ||
		    !record_identify(order->info, header, &record) || !record.event)
			return ESTALE;
		entry->time = record.time;
		entry->event = record.event;
		memcpy(run.end + offsetof(struct entry, header), header, header->size);
		run.end += entry_size(header);
	}
	run.block = open->block;
	run.block->users++;
	open->next = open->end = run.end;
	push_run(&order->heap, &run);
	return 0;
}

static struct tacho_error *load_runs(void *context, UNUSED void *batch)
{
	struct run_loader *loader = context;
	struct order *order = loader->filled;

	TRY(VEC_RESERVE(&order->heap, loader->asked.count));
	for (size_t i = 0; i < loader->asked.count && !order->failure; i++)
		order->failure = load_run(loader, loader->asked.items[i]);
	release(order, TAKE(order->open.block));
	return NULL;
}

static struct tacho_error *ask_for_runs(struct order *order)
{
	run_heap *in_file = &order->in_file;

	if (!order->loader) {
		TRY_ALLOC(order->loader = calloc(1, sizeof(*order->loader)));
		order->loader->relay = (struct relay){.stage = load_runs, .context = order->loader};
		TRY(order_create(order->info, &order->loader->filled));
	}
	struct run_loader *loader = order->loader;

	for (size_t size = 0; in_file->count && size < LOAD_SIZE;) {
		TRY(VEC_PUSH(&loader->asked, in_file->items[0]));
		size += in_file->items[0].size;
		in_file->items[0] = in_file->items[--in_file->count];
		sift_down(in_file->items, in_file->count);
	}
	loader->filled->fd = order->fd;
	if (!loader->filled->spare)
		loader->filled->spare = TAKE(order->loaders_spare);
	return relay_pass(&loader->relay);
}

static bool is_loading(const struct order *order)
{
	return order->loader && order->loader->asked.count;
}

static struct tacho_error *take_loaded_runs(struct order *order)
{
	struct order *filled = order->loader->filled;

	TRY(relay_wait(&order->loader->relay));
	/* One more for the run that is open. */
	TRY(VEC_RESERVE(&order->heap, filled->heap.count + 1));
	VEC_FOREACH(run, &filled->heap)
		push_run(&order->heap, run);
	order->blocks_in_use += filled->blocks_in_use;
	order->failure = filled->failure;
	order->loaded_until = 0;
	order->loader->asked.count = filled->heap.count = filled->blocks_in_use = 0;
	return NULL;
}

struct tacho_error *order_rest(struct order *order)
{
	return is_loading(order) ? take_loaded_runs(order) : NULL;
}

static const struct run *first_unloaded(const struct order *order)
{
	const struct run *asked = is_loading(order) ? order->loader->asked.items : NULL;
	const struct run *other = order->in_file.count ? order->in_file.items : NULL;

	return asked && (!other || is_earlier(asked, other)) ? asked : other;
}

/* Returns whether the heap's first run is the earliest of all. */
OUT_OF_LINE static bool load_what_is_due(struct order *order)
{
	for (const struct run *first; !order->failure;) {
		first = first_unloaded(order);
		order->loaded_until = first ? first->time : UINT64_MAX;
		if (!first || (order->heap.count && is_earlier(order->heap.items, first)))
			return order->heap.count;
		if (first->time > order->ready_until &&
		    order->blocks_in_use < WINDOW_LIMIT / BLOCK_SIZE)
			return false;
		struct tacho_error *error = order_rest(order);

		if (!error && !order->failure && order->in_file.count)
			error = ask_for_runs(order);
		order->failure = error ? ENOMEM : order->failure;
		tacho_error_free(error);
	}
	order->loaded_until = 0;
	return false;
}

bool order_next(struct order *order, struct record *record)
{
	if (UNLIKELY(!order->heap.count || order->heap.items->time >= order->loaded_until) &&
	    !load_what_is_due(order))
		return false;
	struct run *first = order->heap.items;

	if (first->time > order->ready_until && order->blocks_in_use < WINDOW_LIMIT / BLOCK_SIZE)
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
