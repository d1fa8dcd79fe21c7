#include "view/call_latency/latency_tables.h"

#include "base/escape.h"
#include "base/text.h"

#include <inttypes.h>

enum { BAR_WIDTH = 40 };

const char *duration_text(struct arena *arena, uint64_t nanoseconds)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	AUTO_OUT struct out text = OUT_MEMORY;
	double value = (double)nanoseconds;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	out_fixed(&text, value, 0, !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
	return arena_format(arena, "%s %s", out_string(&text), units[unit]);
}

static struct cell duration_cell(struct arena *arena, uint64_t nanoseconds, bool is_known)
{
	return is_known ? COUNT_CELL(nanoseconds, .shown = duration_text(arena, nanoseconds))
			: (struct cell){.kind = CELL_UNKNOWN};
}

static int compare_totals(const void *left, const void *right, void *context)
{
	const struct function_times *times = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return COMPARE(times[b].durations.sum, times[a].durations.sum) ?: COMPARE(a, b);
}

struct tacho_error *latency_order(const struct timing_session *session, u32_vec *order)
{
	struct function_times *times = session->pairing.times;

	for (uint32_t i = 0; i < session->function_count; i++)
		if (times[i].durations.count || times[i].unreturned || times[i].dropped ||
		    !session->plan.functions.items[i].by_glob)
			TRY(VEC_PUSH(order, i));
	if (order->count)
		qsort_r(order->items, order->count, sizeof(*order->items), compare_totals, times);
	return NULL;
}

struct tacho_error *latency_histogram(const struct function_times *times, struct arena *arena,
				      struct table **table)
{
	static const struct table_column columns[] = {
		{.name = "from", .header = "From", .width = 9, .gap = 2},
		{.name = "below", .header = "Below", .width = 9, .gap = 1},
		{.name = "calls", .header = "Calls", .width = 9, .gap = 1, .fits_cells = true},
		{.header = "Share", .width = -1, .gap = 2}};
	static const char bar[BAR_WIDTH + 1] = "########################################";
	size_t first = DURATION_POWERS, end = 0;
	uint64_t most = 1;

	for (size_t i = 0; i < DURATION_POWERS; i++) {
		if (!times->by_power[i])
			continue;
		first = MIN(first, i);
		end = i + 1;
		most = MAX(most, times->by_power[i]);
	}
	TRY_ALLOC(*table = TABLE_NEW(arena, columns));
	for (size_t i = first; i < end; i++)
		TRY(TABLE_ADD(*table, duration_cell(arena, i ? UINT64_C(1) << i : 0, true),
			      duration_cell(arena, UINT64_C(2) << i, true),
			      COUNT_CELL(times->by_power[i]),
			      TEXT_CELL(bar + BAR_WIDTH -
					(times->by_power[i] * BAR_WIDTH + most - 1) / most)));
	return NULL;
}

static double float_of(uint64_t bits, unsigned size)
{
	union {
		uint64_t bits;
		double wide;
	} whole = {.bits = bits};
	union {
		uint32_t bits;
		float narrow;
	} half = {.bits = (uint32_t)bits};

	return size == sizeof(float) ? half.narrow : whole.wide;
}

static struct cell text_cell(struct arena *arena, struct fetched_value fetched)
{
	const char *text = arena_format(arena, "%.*s%s", (int)fetched.text_size, fetched.text,
					fetched.is_cut ? "..." : "");
	const char *start =
		arena_copy(arena, fetched.text, MIN(fetched.text_size, LONGEST_SHOWN_TEXT));
	AUTO_OUT struct out quoted = OUT_MEMORY;

	out_char(&quoted, '"');
	for (const char *at = start ?: ""; *at; at++) {
		const char *special = strchr("\"\\\n\t", *at);

		out_repeat(&quoted, '\\', special != NULL);
		out_char(&quoted, *at == '\n' ? 'n' : *at == '\t' ? 't' : *at);
	}
	out_text(&quoted,
		 fetched.is_cut || fetched.text_size > LONGEST_SHOWN_TEXT ? "\"..." : "\"");
	return TEXT_CELL(text, .shown = arena_string(arena, out_string(&quoted)));
}

static struct cell value_cell(struct arena *arena, const struct probe_value *value,
			      struct fetched_value fetched)
{
	const char *enumerator = value_enumerator(value, fetched.number);
	AUTO_OUT struct out text = OUT_MEMORY;

	if (!fetched.is_known)
		return (struct cell){.kind = CELL_UNKNOWN, .shown = "?"};
	if (fetched.text)
		return text_cell(arena, fetched);
	switch (value->kind) {
	case VALUE_SIGNED:
		return INTEGER_CELL((int64_t)fetched.number, .shown = enumerator);
	case VALUE_BOOL:
		return FLAG_CELL(fetched.number != 0, .shown = fetched.number ? "true" : "false");
	case VALUE_FLOAT:
		out_significant(&text, float_of(fetched.number, value->size), 6);
		return NUMBER_CELL(float_of(fetched.number, value->size),
				   .shown = arena_string(arena, out_string(&text)));
	case VALUE_POINTER:
		return ADDRESS_CELL(
			fetched.number,
			.shown = fetched.number ? arena_format(arena, "0x%" PRIx64, fetched.number)
						: "NULL");
	default:
		return COUNT_CELL(fetched.number, .shown = enumerator);
	}
}

static void write_cell(struct out *out, const struct cell *cell)
{
	AUTO(cell_scratch_free) struct cell_scratch scratch = CELL_SCRATCH;

	out_text(out, cell->shown ?: cell_text(cell, &scratch));
}

/* Also writes them as people see them. */
static struct tacho_error *make_arguments(const struct call_pairing *pairing,
					  const struct timed_call *call, struct arena *arena,
					  struct out *text, struct table **table)
{
	const struct timed_function *function = &pairing->plan->functions.items[call->function];
	size_t count = function->arguments.count;
	struct table_column *columns = arena_array(arena, count + 1, sizeof(*columns));
	struct cell *cells = arena_array(arena, count + 1, sizeof(*cells));

	TRY_ALLOC(columns && cells);
	out_text(text, function->is_described ? "(" : "(...");
	for (size_t i = 0; i < count; i++) {
		const struct probe_value *value = &function->arguments.items[i];

		columns[i].name = value->name;
		cells[i] = value_cell(arena, value, call_argument(pairing, call, i));
		out_printf(text, "%s%s=", i ? ", " : "", value->name);
		write_cell(text, &cells[i]);
	}
	out_char(text, ')');
	TRY_ALLOC(*table = table_new(arena, columns, count + 1));
	(*table)->shape = TABLE_OF_ONE_ROW;
	return table_add(*table, cells, count);
}

struct tacho_error *latency_callers(struct timing_session *session, const struct timed_call *call,
				    struct arena *arena, string_vec *callers)
{
	struct frames *frames = &session->stream->frames;
	AUTO_OUT struct out text = OUT_MEMORY;
	struct source_frame source;

	VEC_FOREACH(frame, &call->callers) {
		text.length = 0;
		TRY(frame_source(frames, *frame, &source));
		const struct function *function = frame_function(frames, *frame);

		if (function->name)
			out_text(&text, function->name);
		else
			function_label(function, &text);
		if (source.file)
			out_printf(&text, " (%s:%" PRIu32 ")", path_base_name(source.file),
				   source.line);
		else if (function->image)
			out_printf(&text, " (%s)", function->image->short_name);
		const char *copy = arena_string(arena, out_string(&text));

		TRY(out_flush(&text));
		TRY_ALLOC(copy);
		TRY(VEC_PUSH(callers, copy));
	}
	return NULL;
}

static struct tacho_error *add_call(struct timing_session *session, const struct timed_call *call,
				    struct arena *arena, struct table *table)
{
	const struct timed_function *function = &session->plan.functions.items[call->function];
	struct table *arguments, *stack = table_of_values(arena);
	AUTO_OUT struct out text = OUT_MEMORY;
	AUTO_VEC string_vec callers = {0};
	struct cell result = NO_CELL;

	TRY(make_arguments(&session->pairing, call, arena, &text, &arguments));
	if (function->has_result) {
		result = value_cell(arena, &function->result, call_result(&session->pairing, call));
		out_text(&text, " = ");
		write_cell(&text, &result);
	}
	out_text(&text, call->stage == CALL_JUMPED ? " [up to a jump]" : "");
	TRY(latency_callers(session, call, arena, &callers));
	TRY_ALLOC(stack);
	VEC_FOREACH(caller, &callers)
		TRY(TABLE_ADD(stack, TEXT_CELL(*caller)));
	const char *shown = out_string(&text);

	TRY(out_flush(&text));
	return TABLE_ADD(table, duration_cell(arena, call_duration(call), true),
			 duration_cell(arena, call->states[SPAN_RUNNING], call->has_states),
			 duration_cell(arena, call->states[SPAN_RUNNABLE], call->has_states),
			 duration_cell(arena, call->states[SPAN_BLOCKED], call->has_states),
			 INTEGER_CELL(call->pid), INTEGER_CELL(call->tid), TEXT_CELL(shown),
			 TABLE_CELL(arguments), result, FLAG_CELL(call->stage == CALL_JUMPED),
			 TABLE_CELL(stack));
}

struct tacho_error *latency_slowest(struct timing_session *session, uint32_t function,
				    struct arena *arena, struct table **table)
{
	static const struct table_column columns[] = {
		{.name = "duration", .header = "Slowest", .width = 9, .gap = 2},
		{.name = "running", .header = "Running", .width = 9, .gap = 1},
		{.name = "runnable", .header = "Runnable", .width = 9, .gap = 1},
		{.name = "blocked", .header = "Blocked", .width = 9, .gap = 1},
		{.name = "pid"},
		{.name = "tid", .header = "Thread", .width = 7, .gap = 1},
		{.header = "Arguments and result", .width = -1, .gap = 2},
		{.name = "arguments"},
		{.name = "result"},
		{.name = "ends_at_jump"},
		{.name = "stack"}};

	TRY_ALLOC(*table = TABLE_NEW(arena, columns));
	VEC_FOREACH(call, &session->pairing.times[function].slowest)
		TRY(add_call(session, call, arena, *table));
	return NULL;
}

struct tacho_error *latency_summary(struct timing_session *session, struct arena *arena,
				    const u32_vec *order, bool details, struct table **table)
{
	static const struct table_column columns[] = {
		{.name = "calls", .header = "Calls", .width = 9, .gap = 2, .fits_cells = true},
		{.name = "p50", .header = "Median", .width = 9, .gap = 1},
		{.name = "p99", .header = "99%", .width = 9, .gap = 1},
		{.name = "max", .header = "Maximum", .width = 9, .gap = 1},
		{.name = "total", .header = "Total", .width = 9, .gap = 1},
		{.name = "unreturned", .header = "Unreturned", .width = 1, .gap = 2},
		{.name = "name"},
		{.name = "file"},
		{.header = "Function", .width = -1, .gap = 2},
		{.name = "ended_at_jump"},
		{.name = "dropped"},
		{.name = "histogram"},
		{.name = "slowest"}};

	TRY_ALLOC(*table = TABLE_NEW(arena, columns));
	VEC_FOREACH(index, order) {
		const struct timed_function *function = &session->plan.functions.items[*index];
		struct function_times *times = &session->pairing.times[*index];
		struct distribution *durations = &times->durations;
		struct table *histogram = NULL, *slowest = NULL;
		bool was_timed = durations->count > 0;

		if (details) {
			TRY(latency_histogram(times, arena, &histogram));
			TRY(latency_slowest(session, *index, arena, &slowest));
		}
		TRY(TABLE_ADD(
			*table, COUNT_CELL(durations->count),
			duration_cell(arena, distribution_percentile(durations, 50), was_timed),
			duration_cell(arena, distribution_percentile(durations, 99), was_timed),
			duration_cell(arena, durations->most, was_timed),
			duration_cell(arena, durations->sum, true), COUNT_CELL(times->unreturned),
			TEXT_CELL(function->function.name), TEXT_CELL(function->program->path),
			TEXT_CELL(arena_format(arena, "%s (%s)", function->function.name,
					       path_base_name(function->program->path))),
			COUNT_CELL(times->jumped), COUNT_CELL(times->dropped),
			details ? TABLE_CELL(histogram) : NO_CELL,
			details ? TABLE_CELL(slowest) : NO_CELL));
	}
	return NULL;
}
