#include "base/parallel.h"
#include "base/thread.h"
#include "perfdata/read/read_ahead.h"
#include "stream/stream.h"

/* The stream and its reader keep two CPUs busy already. A turn must be worth a thread. */
enum { PIPELINE_THREADS = 2, RECORDS_PER_TURN = 256, TURN_LIMIT = 64, FIRST_SKIP = 4096 };

struct foreseen_record {
	struct record record;
	bool is_settled; /* a sample whose process does not change before it, within the batch */
	struct begun_stack begun;
	size_t begun_at; /* in its lookout's `walks`, if it has a copy of the stack */
};

struct lookout {
	struct out walks;
	struct address_space *view;
	struct map seen;
	wanted_place_vec places;
};

struct sighting {
	const struct stream *stream;
	struct lookout *lookout;
	struct place place;
};

void look_ahead_start(struct stream *stream)
{
	const struct stream_needs *needs = &stream->needs;
	bool is_worth_it = stream->reader && reader_holds(stream->reader) &&
			   !reader_progress(stream->reader)->is_pipe && !needs->without_code &&
			   !needs->leaves_unnamed && !needs->records_as_they_are &&
			   needs->detail != DETAIL_OBJECT;
	size_t cpus = is_worth_it ? MIN(usable_cpus(), TURN_LIMIT) : 0;

	stream->ahead.cpus = cpus > PIPELINE_THREADS ? cpus - 1 : 0;
}

static struct tacho_error *sight(struct sighting *sighting, uint64_t address)
{
	struct lookout *lookout = sighting->lookout;
	struct place *place = &sighting->place;

	place->address = address;
	place->mapping = address_space_find(lookout->view, address);
	if (!place->mapping || place->mapping->image->key.kind != OBJECT_FILE ||
	    frames_know(&sighting->stream->frames, place))
		return NULL;
	struct wanted_place wanted = {.image = place->mapping->image,
				      .position = place_position(place) - place->is_return,
				      .with_inlines = place->with_inlines};
	uint64_t key = hash_mix(wanted.image->index, wanted.position);

	if (map_find(&lookout->seen, key))
		return NULL;
	TRY(map_put(&lookout->seen, key, 0));
	return VEC_PUSH(&lookout->places, wanted);
}

/* The kernel's symbols are being read already. */
static struct tacho_error *sight_chain(struct sighting *sighting, const struct sample *sample)
{
	size_t depth = sighting->stream->needs.stacks ? sample->callchain_length : 0, first = 0;

	while (first < depth && sample->callchain[first++] != PERF_CONTEXT_USER)
		continue;
	if (!depth && sample->cpumode == PERF_RECORD_MISC_USER)
		return sight(sighting, sample->ip);
	for (size_t i = first; i < depth; i++) {
		sighting->place.is_return = i > first;
		TRY(sight(sighting, sample->callchain[i]));
	}
	return NULL;
}

static struct tacho_error *look_at(struct stream *stream, size_t turn,
				   struct foreseen_record *foreseen)
{
	struct lookout *lookout = stream->ahead.lookouts.items[turn];
	struct sighting sighting = {
		.stream = stream,
		.lookout = lookout,
		.place = {.cpumode = PERF_RECORD_MISC_USER,
			  .with_inlines = stream->needs.stacks && stream->options.inlines}};
	const struct thread *thread;
	struct sample sample;

	if (!record_decode_sample(&foreseen->record, &sample) ||
	    !(thread = process_table_known_thread(stream->table, sample.pid, sample.tid)) ||
	    !filter_covers(&stream->filter, &sample) ||
	    !filter_accepts_thread(&stream->filter, &sample, thread->comm))
		return NULL;
	TRY(address_space_view(thread->space, &lookout->view));
	if (!stream->needs.stacks || !sample.stack_room)
		return sight_chain(&sighting, &sample);
	struct crew_member *member = stream->ahead.crew.members.items[turn];

	foreseen->begun_at = lookout->walks.length;
	foreseen->begun = (struct begun_stack){
		.copy = sample.stack, .space_version = address_space_version(thread->space)};
	TRY(unwind_begin(member->unwinder, thread, &sample, &member->stack, &lookout->walks));
	for (size_t i = 0; i < MIN(member->stack.count, stream->options.max_stack ?: SIZE_MAX); i++)
		TRY(sight(&sighting, member->stack.addresses[i] - (i > 0)));
	return NULL;
}

static struct tacho_error *take_turn(void *context, size_t turn)
{
	struct stream *stream = context;
	const struct look_ahead *ahead = &stream->ahead;
	const struct record_batch *batch = &ahead->current;
	struct foreseen_record *first =
		batch->records.items + batch->records.count * turn / ahead->turns;
	struct foreseen_record *end =
		batch->records.items + batch->records.count * (turn + 1) / ahead->turns;
	struct lookout *lookout = ahead->lookouts.items[turn];

	lookout->walks.length = lookout->places.count = 0;
	map_free(&lookout->seen);
	for (struct foreseen_record *foreseen = first; foreseen < end; foreseen++)
		TRY(foreseen->is_settled ? look_at(stream, turn, foreseen) : NULL);
	for (struct foreseen_record *foreseen = first; foreseen < end; foreseen++)
		if (foreseen->begun.copy)
			foreseen->begun.walk = lookout->walks.bytes + foreseen->begun_at;
	return NULL;
}

/* A batch ends early where most of it would be left to the stream. */
static struct tacho_error *extend_batch(struct stream *stream)
{

	struct record_batch *batch = &stream->ahead.next;
	struct sample sample;

	TRY(VEC_PUSH(&batch->records, (struct foreseen_record){0}));
	struct foreseen_record *foreseen = &batch->records.items[batch->records.count - 1];
	struct record *record = &foreseen->record;

	TRY(reader_next(stream->reader, record));
	record->rest = (struct run_rest){0};
	if (record->header && memcmp(record->header, &round_mark, sizeof(round_mark)) == 0) {
		record->header = &round_mark;
	} else if (!record->header || !record->event || !can_be_ordered(record) ||
		   !reader_holds(stream->reader)) {
		batch->ends_with_loan = true;
	} else if (record->header->type != PERF_RECORD_SAMPLE) {
		TRY(map_put(&batch->changed, (uint32_t)process_changed_by(record), 0));
	} else {
		foreseen->is_settled =
			!batch->changed.count || (record_decode_sample(record, &sample) &&
						  !map_find(&batch->changed, (uint32_t)sample.pid));
		*(foreseen->is_settled ? &batch->settled : &batch->unsettled) += 1;
		batch->has_copies |= stream->needs.stacks &&
				     record->event->attr.sample_type & PERF_SAMPLE_STACK_USER;
	}
	batch->is_closed = batch->ends_with_loan || batch->unsettled > batch->settled ||
			   batch->records.count == stream->ahead.cpus * RECORDS_PER_TURN;
	return NULL;
}

static struct tacho_error *turn_batches(struct stream *stream)
{
	struct look_ahead *ahead = &stream->ahead;
	struct record_batch used = ahead->current;

	if (!ahead->next.records.count)
		reader_hold(stream->reader, true);
	while (!ahead->next.is_closed)
		TRY(extend_batch(stream));
	reader_hold(stream->reader, true);
	map_free(&ahead->next.changed);
	ahead->current = ahead->next;
	ahead->next = (struct record_batch){.records = used.records};
	ahead->next.records.count = ahead->taken = 0;
	return NULL;
}

static struct tacho_error *add_lookouts(struct look_ahead *ahead)
{
	while (ahead->lookouts.count < ahead->turns) {
		TRY(VEC_RESERVE(&ahead->lookouts, 1));
		struct lookout *lookout = malloc(sizeof(*lookout));

		TRY_ALLOC(lookout);
		*lookout = (struct lookout){.walks = OUT_MEMORY};
		ahead->lookouts.items[ahead->lookouts.count++] = lookout;
	}
	return NULL;
}

static struct tacho_error *look_at_batch(struct stream *stream)
{
	struct look_ahead *ahead = &stream->ahead;
	AUTO_VEC wanted_place_vec places = {0};
	size_t settled = ahead->current.settled;
	bool has_copies = ahead->current.has_copies;
	if (!settled)
		return NULL;
	ahead->turns = has_copies ? (settled + RECORDS_PER_TURN - 1) / RECORDS_PER_TURN : 1;
	TRY(add_lookouts(ahead));
	TRY(has_copies ? unwind_crew_grow(&ahead->crew, stream->table, stream->info->arch,
					  ahead->turns)
		       : NULL);
	TRY(parallel_for(ahead->turns, take_turn, stream));
	for (size_t i = 0; i < ahead->turns; i++)
		VEC_FOREACH(place, &ahead->lookouts.items[i]->places)
			TRY(VEC_PUSH(&places, *place));
	TRY(preload_places(&stream->frames, &places));
	/* Without walks, a batch pays only while new code keeps coming, as it does at first. */
	if (!has_copies && settled >= RECORDS_PER_TURN)
		ahead->skips = ahead->last_skips = 2 * ahead->last_skips + FIRST_SKIP;
	return NULL;
}

struct tacho_error *look_ahead_next(struct stream *stream)
{
	struct look_ahead *ahead = &stream->ahead;

	if (ahead->taken == ahead->current.records.count && ahead->skips) {
		if (ahead->skips-- == ahead->last_skips)
			reader_hold(stream->reader, false);
		stream->builder.begun.copy = NULL;
		return reader_next(stream->reader, &stream->record);
	}
	if (ahead->taken == ahead->current.records.count) {
		TRY(turn_batches(stream));
		TRY(look_at_batch(stream));
	}
	if (!ahead->skips && !ahead->current.ends_with_loan && !ahead->next.is_closed)
		TRY(extend_batch(stream));
	const struct foreseen_record *next = &ahead->current.records.items[ahead->taken++];

	stream->record = next->record;
	stream->builder.begun = next->begun;
	return NULL;
}

void look_ahead_free(struct look_ahead *ahead)
{
	VEC_FOREACH(lookout, &ahead->lookouts) {
		out_free(&(*lookout)->walks);
		free((*lookout)->view);
		map_free(&(*lookout)->seen);
		VEC_FREE(&(*lookout)->places);
		free(*lookout);
	}
	VEC_FREE(&ahead->lookouts);
	VEC_FREE(&ahead->current.records);
	VEC_FREE(&ahead->next.records);
	map_free(&ahead->next.changed);
	unwind_crew_free(&ahead->crew);
}
