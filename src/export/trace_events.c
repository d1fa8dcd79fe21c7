/* Chrome's trace-event JSON, as Perfetto opens it: each thread's states, and arrows for wake-ups.
 */
#include "export/export.h"

#include "base/json_out.h"
#include "stream/interval_filter.h"

struct trace_event_writer {
	struct json_out json;
	struct wall_time *wall;
	struct out text;
	uint64_t arrows;
};

static void put_time(struct json_out *json, const char *key, uint64_t ns)
{
	json_out_key(json, key);
	out_u64(json->out, ns / NS_PER_US, 0);
	out_char(json->out, '.');
	out_zero_padded(json->out, ns % NS_PER_US, 3);
}

static void begin_event(struct trace_event_writer *writer, const char *phase, const char *name,
			size_t thread)
{
	const struct tracked_thread *tracked = chronicle_tracked(&writer->wall->chronicle, thread);
	struct json_out *json = &writer->json;

	json_out_begin_object(json, NULL);
	json_out_string(json, "ph", phase);
	json_out_string(json, "name", name);
	json_out_i64(json, "pid", tracked->pid > 0 ? tracked->pid : tracked->tid);
	json_out_i64(json, "tid", tracked->tid);
}

static void put_name(struct trace_event_writer *writer, const char *kind, size_t thread,
		     const char *name)
{
	begin_event(writer, "M", kind, thread);
	json_out_begin_object(&writer->json, "args");
	json_out_string(&writer->json, "name", name ? name : UNKNOWN_NAME);
	json_out_end_object(&writer->json);
	json_out_end_object(&writer->json);
}

static void put_stack(struct trace_event_writer *writer, const char *key, uint32_t stack)
{
	const struct frames *all = &writer->wall->chronicle.reader.stream->frames;
	size_t depth;
	const uint32_t *frames = wall_time_stack(writer->wall, stack, &depth);

	writer->text.length = 0;
	for (size_t i = 0; i < depth; i++) {
		out_text(&writer->text, i ? " <- " : "");
		function_label(frame_function(all, frames[i]), &writer->text);
	}
	if (depth)
		json_out_string(&writer->json, key, out_string(&writer->text));
}

static struct tacho_error *put_state(struct trace_event_writer *writer, size_t thread,
				     const struct stretch *stretch, uint32_t stack,
				     struct time_range part)
{
	const char *waker = wall_time_waker(writer->wall, stretch->waker), *state;
	struct json_out *json = &writer->json;
	struct stack_meaning meaning = {0};

	TRY(wall_time_state(writer->wall, stretch, &state));
	if (stack != NO_STACK)
		TRY(stack_meaning_of(&writer->wall->chronicle.meanings, stack, &meaning));
	begin_event(writer, "X", state, thread);
	json_out_string(json, "cat", span_state_name(stretch->state));
	put_time(json, "ts", part.start);
	put_time(json, "dur", part.end - part.start);
	json_out_begin_object(json, "args");
	if (meaning.function)
		json_out_string(json, "function", meaning.function);
	if (stretch->state != SPAN_RUNNABLE)
		put_stack(writer, "stack", stack);
	if (waker && stretch->state == SPAN_BLOCKED) {
		json_out_string(json, "woken_by", waker);
		if (stretch->waker.kind == WAKER_THREAD)
			put_stack(writer, "waker_stack", stretch->waker.stack);
	}
	json_out_end_object(json);
	json_out_end_object(json);
	return NULL;
}

/* From the waker's slice to the one that the woken thread starts then. */
static void put_arrow(struct trace_event_writer *writer, size_t thread, struct waker waker,
		      uint64_t time)
{
	struct json_out *json = &writer->json;
	uint64_t inside;

	if ((waker.kind != WAKER_THREAD && waker.kind != WAKER_PARENT) ||
	    waker.thread == NO_THREAD || !wall_time_shows(writer->wall, waker.thread) ||
	    !interval_filter_clip(&writer->wall->filter, time, time, &inside))
		return;
	writer->arrows++;
	for (int is_head = 0; is_head <= 1; is_head++) {
		begin_event(writer, is_head ? "f" : "s",
			    waker.kind == WAKER_PARENT ? "fork" : "wake-up",
			    is_head ? thread : waker.thread);
		json_out_string(json, "cat", "wakeup");
		json_out_u64(json, "id", writer->arrows);
		if (is_head)
			json_out_string(json, "bp", "e");
		/* Each end binds to the slice around it, so neither may lie between two. */
		put_time(json, "ts", is_head ? time + 1 : time - 1);
		json_out_end_object(json);
	}
}

static struct tacho_error *put_thread(struct trace_event_writer *writer, size_t thread)
{
	const struct chronicle *chronicle = &writer->wall->chronicle;
	const struct thread_story *story = &chronicle->threads.items[thread];
	size_t next_sample = 0;
	struct time_range part;

	put_name(writer, "thread_name", thread, story->comm);
	put_name(writer, "process_name", thread,
		 chronicle->threads.items[chronicle_leader(chronicle, thread)].comm);
	VEC_FOREACH(stretch, &story->stretches) {
		uint32_t stack = stretch->state == SPAN_RUNNING ? NO_STACK : stretch->stack;

		for (; next_sample < story->samples.count &&
		       story->samples.items[next_sample].time <= stretch->end;
		     next_sample++)
			if (stretch->state == SPAN_RUNNING)
				stack = story->samples.items[next_sample].stack;
		for (uint64_t from = stretch->start;
		     interval_filter_next(&writer->wall->filter, from, stretch->end, &part);
		     from = part.end)
			TRY(put_state(writer, thread, stretch, stack, part));
		if (stretch->state == SPAN_RUNNABLE)
			put_arrow(writer, thread, stretch->waker, stretch->start);
		out_char(writer->json.out, '\n');
	}
	return NULL;
}

struct tacho_error *export_trace_events(struct out *out, const struct stack_profile *stacks,
					UNUSED bool inverted)
{
	struct trace_event_writer writer = {
		.json = {.out = out}, .wall = stacks->wall, .text = OUT_MEMORY};
	struct tacho_error *error = NULL;

	json_out_begin_object(&writer.json, NULL);
	json_out_string(&writer.json, "displayTimeUnit", "ms");
	json_out_begin_array(&writer.json, "traceEvents");
	for (size_t i = 0; !error && i < stacks->wall->chronicle.threads.count; i++)
		if (wall_time_shows(stacks->wall, i))
			error = put_thread(&writer, i);
	json_out_end_array(&writer.json);
	json_out_end_object(&writer.json);
	out_char(out, '\n');
	error = error_first(error, out_flush(&writer.text));
	out_free(&writer.text);
	return error;
}
