#include "perfdata/read/read_ahead.h"

#include <string.h>

/* A batch ends with the round that fills it, or else when it holds that much memory. */
#define BATCH_SIZE (512 * KIB)
#define BATCH_LIMIT (16 * MIB)

static struct tacho_error *read_batch(struct read_ahead *ahead, struct input *input)
{
	const struct recording_info *info = ahead->info;
	struct order *order = ahead->order;

	for (size_t size = 0;;) {
		struct record record = {.header = input_next_ready(input, info)}, identified;

		if (!record.header)
			TRY(input_next(input, info, &record));
		size += record.header ? record.header->size : 0;
		if (record.header && (size < BATCH_LIMIT || order_memory(order) < BATCH_LIMIT) &&
		    record_identify(info, record.header, &identified) &&
		    can_be_ordered(&identified)) {
			TRY(add_to_order(order, input, &identified));
		} else if (record.header &&
			   memcmp(record.header, &round_mark, sizeof(round_mark)) == 0) {
			TRY(VEC_PUSH(
				&ahead->new_rounds,
				(struct round_end){.latest_time = MAX(ahead->latest_before,
								      order_latest_time(order)),
						   .offset = input->record_offset}));
			if (size >= BATCH_SIZE)
				return NULL;
		} else {
			ahead->has_stopped = true;
			ahead->stopped_at = record;
			return NULL;
		}
	}
}

/* On a copy of the input, which shares no cache line with what the caller uses. */
static struct tacho_error *run(void *context, UNUSED void *batch)
{
	struct read_ahead *ahead = context;
	struct input input = *ahead->input;
	struct tacho_error *error = read_batch(ahead, &input);

	*ahead->input = input;
	return error;
}

static struct tacho_error *begin_batch(struct read_ahead *ahead, struct order *order)
{
	order_give_spare_memory(order, ahead->order);
	ahead->latest_before = order_latest_time(order);
	ahead->new_rounds.count = 0;
	ahead->has_stopped = false;
	ahead->stopped_at = (struct record){0};
	ahead->is_reading = true;
	ahead->relay.stage = run;
	ahead->relay.context = ahead;
	return relay_pass(&ahead->relay);
}

static struct tacho_error *take_batch(struct read_ahead *ahead, struct order *order)
{
	round_end_vec used = ahead->rounds;

	ahead->is_reading = false;
	TRY(relay_wait(&ahead->relay));
	TRY(order_absorb(order, ahead->order));
	ahead->rounds = ahead->new_rounds;
	ahead->rounds_taken = 0;
	ahead->new_rounds = used;
	return ahead->has_stopped ? NULL : begin_batch(ahead, order);
}

struct tacho_error *read_ahead_begin(struct read_ahead *ahead, struct input *input,
				     const struct recording_info *info, struct order *order)
{
	if (!ahead->order)
		TRY(order_create(info, &ahead->order));
	ahead->input = input;
	ahead->info = info;
	ahead->is_active = true;
	return begin_batch(ahead, order);
}

struct tacho_error *read_ahead_next(struct read_ahead *ahead, struct order *order,
				    struct record *record)
{
	if (ahead->rounds_taken == ahead->rounds.count && ahead->is_reading)
		TRY(take_batch(ahead, order));
	ahead->is_active = ahead->rounds_taken < ahead->rounds.count;
	if (!ahead->is_active) {
		*record = ahead->stopped_at;
		return NULL;
	}
	const struct round_end *round = &ahead->rounds.items[ahead->rounds_taken++];

	order_end_round_at(order, round->latest_time);
	ahead->offset = round->offset;
	*record = (struct record){.header = &round_mark};
	return NULL;
}

void read_ahead_free(struct read_ahead *ahead)
{
	relay_free(&ahead->relay);
	order_destroy(ahead->order);
	VEC_FREE(&ahead->rounds);
	VEC_FREE(&ahead->new_rounds);
}
