#include "view/call_latency/latency_view.h"

#include "base/escape.h"
#include "base/text.h"
#include "table/json.h"
#include "table/text.h"
#include "view/call_latency/latency_tables.h"

#include <inttypes.h>

enum { DETAILED_FUNCTION_LIMIT = 10, SHOWN_CALLER_LIMIT = 8, STACK_INDENT = 13 };

struct stack_printer {
	struct timing_session *session;
	const timed_call_vec *calls;
};

static bool have_same_callers(const struct timed_call *a, const struct timed_call *b)
{
	return a->callers.count == b->callers.count &&
	       memcmp(a->callers.items, b->callers.items, a->callers.count * sizeof(uint32_t)) == 0;
}

static struct tacho_error *print_stack(const struct table *table, size_t row, struct out *out)
{
	const struct stack_printer *printer = table->context;
	const struct timed_call *call = &printer->calls->items[row];
	AUTO_VEC string_vec callers = {0};

	if (row && call->callers.count && have_same_callers(call, call - 1)) {
		out_repeat(out, ' ', STACK_INDENT);
		out_text(out, "<- the same callers\n");
		return NULL;
	}
	TRY(latency_callers(printer->session, call, table->arena, &callers));
	for (size_t i = 0; i < callers.count; i++) {
		out_repeat(out, ' ', STACK_INDENT);
		out_text(out, "<- ");
		if (i == SHOWN_CALLER_LIMIT) {
			out_printf(out, "%zu more, which --json has\n", callers.count - i);
			break;
		}
		out_terminal_text(out, callers.items[i], 0);
		out_char(out, '\n');
		if (text_starts_with(callers.items[i], "main ("))
			break;
	}
	return NULL;
}

static struct tacho_error *print_function(struct out *out, struct timing_session *session,
					  uint32_t index, struct arena *arena)
{
	const struct function_times *times = &session->pairing.times[index];
	struct stack_printer printer = {.session = session, .calls = &times->slowest};
	struct table *table;

	if (!times->durations.count)
		return NULL;
	out_char(out, '\n');
	out_terminal_text(out, session->plan.functions.items[index].function.name, 0);
	out_text(out, ":\n");
	TRY(latency_histogram(times, arena, &table));
	TRY(table_print(out, table, &(struct text_style){0}));
	if (!times->slowest.count)
		return NULL;
	out_char(out, '\n');
	TRY(latency_slowest(session, index, arena, &table));
	table->context = &printer;
	return table_print(out, table, &(struct text_style){.after_row = print_stack});
}

struct tacho_error *latency_print_text(struct out *out, struct timing_session *session)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC u32_vec order = {0};
	struct table *summary;

	TRY(latency_order(session, &order));
	TRY(latency_summary(session, &arena, &order, false, &summary));
	TRY(table_print(out, summary, &(struct text_style){0}));
	if (order.count < session->function_count)
		out_printf(out, "  %zu of the %zu functions that match had no call.\n",
			   session->function_count - order.count, session->function_count);
	for (size_t i = 0; i < MIN(order.count, DETAILED_FUNCTION_LIMIT); i++)
		TRY(print_function(out, session, order.items[i], &arena));
	if (order.count > DETAILED_FUNCTION_LIMIT)
		out_text(out, "\n--json has the histograms and the slowest calls of the others.\n");
	const char *cost = duration_text(&arena, session->probe_cost);

	TRY_ALLOC(cost);
	out_printf(
		out,
		"\nThe probes cost about %s a call. These times include part of that, and all of "
		"it for\neach timed call within another.\n",
		cost);
	return NULL;
}

struct tacho_error *latency_print_json(struct out *out, struct timing_session *session)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC u32_vec order = {0};
	struct json_out json = {.out = out};
	struct table *summary;

	TRY(latency_order(session, &order));
	TRY(latency_summary(session, &arena, &order, true, &summary));
	json_out_begin_object(&json, NULL);
	TRY(json_out_table(&json, "functions", summary));
	json_out_u64(&json, "probe_cost", session->probe_cost);
	json_out_u64(&json, "lost_records", session->lost_records);
	json_out_end_object(&json);
	out_char(out, '\n');
	return NULL;
}

/* The first function that a remark is about, and how many there are. */
struct remarked {
	const char *name;
	size_t count;
};

static void remark_if(bool applies, struct remarked *remarked,
		      const struct timed_function *function)
{
	if (applies && !remarked->count++)
		remarked->name = function->function.name;
}

static void state(const struct notes *notes, struct remarked remarked, const char *text)
{
	if (remarked.count > 1)
		note(notes, "%s and %zu more: %s", remarked.name, remarked.count - 1, text);
	else if (remarked.count)
		note(notes, "%s: %s", remarked.name, text);
}

void latency_state_limits(const struct timing_session *session, const struct notes *notes)
{
	struct remarked jumped = {0}, undescribed = {0}, in_go = {0}, stackless = {0},
			blocked = {0};

	for (size_t i = 0; i < session->function_count; i++) {
		const struct timed_function *function = &session->plan.functions.items[i];
		const struct function_times *times = &session->pairing.times[i];
		bool lacks_stack = false, was_blocked = false;

		VEC_FOREACH(call, &times->slowest) {
			lacks_stack |= !call->callers.count;
			was_blocked |= call->has_states && call->states[SPAN_BLOCKED];
		}
		remark_if(times->jumped, &jumped, function);
		remark_if(times->slowest.count && !function->is_described, &undescribed, function);
		remark_if(times->slowest.count && function->is_go, &in_go, function);
		remark_if(lacks_stack && session->lost_stacks, &stackless, function);
		remark_if(was_blocked && !session->has_wakes, &blocked, function);
	}
	if (session->lost_records)
		note(notes,
		     "%" PRIu64 " records were lost, so calls are missing or count as unreturned; "
		     "time fewer functions, or "
		     "add --slowest 0 or a larger -m",
		     session->lost_records);
	state(notes, jumped,
	      "some calls end by jumping to code that is chosen at run time, and are timed only up "
	      "to that jump; -fno-optimize-sibling-calls keeps a compiler from that");
	state(notes, undescribed,
	      "arguments and results need debug information: build with -g, install the debug "
	      "package, or set DEBUGINFOD_URLS");
	state(notes, in_go, "the kernel does not know when a goroutine runs or waits");
	state(notes, stackless,
	      "calls came too fast to keep every stack; lower --stack-size, or raise -m");
	state(notes, blocked,
	      "blocked time includes the wait for a CPU after it, since sched:sched_waking cannot "
	      "be followed here");
}
