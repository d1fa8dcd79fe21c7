/* What 'why' says of a recording of wall time, and each thread's states. */
#include "export/page/page_parts.h"

#include "view/why/why_view.h"

/* Beyond so many, the shortest stretches are joined. */
enum { STRETCH_LIMIT = 200000 };

struct wall_writer {
	struct json_out *json;
	const struct timeline *timeline;
	struct wall_time *wall;
	uint64_t shortest; /* that stands alone */
	struct interner texts;
};

static void writer_free(struct wall_writer *writer)
{
	interner_free(&writer->texts);
}

/* Its index among the page's threads, or -1. */
static int64_t page_thread(const struct wall_writer *writer, uint32_t thread)
{
	const uint32_t *index = thread == NO_THREAD ? NULL
						    : map_find(&writer->timeline->thread_by_serial,
							       UINT64_MAX - thread);

	return index ? (int64_t)*index : -1;
}

static void write_interval(const struct wall_writer *writer, uint64_t start, uint64_t end)
{
	json_out_i64(writer->json, NULL, (int64_t)(start - writer->timeline->first_time));
	json_out_u64(writer->json, NULL, end - start);
}

static struct tacho_error *write_text_number(struct wall_writer *writer, const char *text)
{
	uint32_t id;

	TRY(intern_string(&writer->texts, text ? text : "", &id));
	json_out_u64(writer->json, NULL, id);
	return NULL;
}

static uint64_t shortest_stretch(const struct chronicle *chronicle)
{
	size_t by_bits[65] = {0}, kept = 0;

	VEC_FOREACH(thread, &chronicle->threads)
		VEC_FOREACH(stretch, &thread->stretches)
			by_bits[64 - __builtin_clzll((stretch->end - stretch->start) | 1)]++;
	for (int bits = 63; bits; bits--)
		if ((kept += by_bits[bits]) > STRETCH_LIMIT)
			return UINT64_C(1) << bits;
	return 0;
}

static struct tacho_error *write_stretch(struct wall_writer *writer, const struct stretch *stretch,
					 uint64_t end)
{
	bool is_joined = end != stretch->end;
	bool is_wait = stretch->state == SPAN_BLOCKED && !is_joined;
	bool is_by_thread = is_wait && stretch->waker.kind == WAKER_THREAD;
	struct stack_meaning waker = {0};

	if (is_by_thread)
		TRY(stack_meaning_of(&writer->wall->chronicle.meanings, stretch->waker.stack,
				     &waker));
	write_interval(writer, stretch->start, end);
	TRY(write_text_number(writer, is_joined ? "mixed" : span_state_name(stretch->state)));
	json_out_i64(writer->json, NULL,
		     is_wait && stretch->wait < writer->wall->why.waits.count
			     ? (int64_t)stretch->wait
			     : -1);
	json_out_i64(writer->json, NULL,
		     is_by_thread ? page_thread(writer, stretch->waker.thread) : -1);
	TRY(write_text_number(writer,
			      is_wait ? wall_time_waker(writer->wall, stretch->waker) : NULL));
	return write_text_number(writer, waker.label);
}

static struct tacho_error *write_life(struct wall_writer *writer, uint32_t index)
{
	const struct chronicle *chronicle = &writer->wall->chronicle;
	const struct thread_story *story = &chronicle->threads.items[index];
	const struct stretch *all = story->stretches.items;

	json_out_begin_object(writer->json, NULL);
	json_out_i64(writer->json, "thread", page_thread(writer, index));
	json_out_string(writer->json, "command",
			chronicle->threads.items[chronicle_leader(chronicle, index)].command);
	json_out_begin_array(writer->json, "stretches");
	for (size_t first = 0, last; first < story->stretches.count; first = last + 1) {
		last = first;
		while (last + 1 < story->stretches.count &&
		       all[last].end - all[last].start < writer->shortest &&
		       all[last + 1].end - all[last + 1].start < writer->shortest)
			last++;
		TRY(write_stretch(writer, &all[first], all[last].end));
	}
	json_out_end_array(writer->json);
	json_out_end_object(writer->json);
	return NULL;
}

static void write_path(const struct wall_writer *writer)
{
	json_out_begin_array(writer->json, "path");
	VEC_FOREACH(leg, &writer->wall->chronicle.path) {
		if (leg->end - leg->start < writer->shortest)
			continue;
		json_out_begin_array(writer->json, NULL);
		write_interval(writer, leg->start, leg->end);
		json_out_i64(writer->json, NULL, page_thread(writer, leg->thread));
		json_out_end_array(writer->json);
	}
	json_out_end_array(writer->json);
}

struct tacho_error *page_write_wall(struct json_out *json, const struct stack_profile *stacks)
{
	AUTO(writer_free)
	struct wall_writer writer = {
		.json = json, .timeline = &stacks->timeline, .wall = stacks->wall};

	if (!stacks->wall || !stacks->timeline.samples.count)
		return NULL;
	struct chronicle *chronicle = &stacks->wall->chronicle;

	chronicle->range = stacks->wall->filter.times.count == 1
				   ? stacks->wall->filter.times.items[0]
				   : (struct time_range){.end = UINT64_MAX};
	TRY(chronicle_explain(chronicle, &(struct why_options){0}));
	writer.shortest = shortest_stretch(chronicle);
	json_out_begin_object(json, "wall");
	TRY(json_out_why(json, &stacks->wall->why));
	json_out_begin_array(json, "lives");
	for (uint32_t i = 0; i < chronicle->threads.count; i++)
		if (page_thread(&writer, i) >= 0)
			TRY(write_life(&writer, i));
	json_out_end_array(json);
	write_path(&writer);
	json_out_begin_array(json, "texts");
	VEC_FOREACH(text, &writer.texts.keys)
		json_out_string(json, NULL, text->bytes);
	json_out_end_array(json);
	json_out_end_object(json);
	return NULL;
}
