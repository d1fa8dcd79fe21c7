/* An entry as a line in perf's layout. */
#include "base/escape.h"
#include "view/trace/call_text.h"
#include "view/trace/trace_view.h"

enum { TIME_WIDTH = 10, DURATION_WIDTH = 6, RESULT_COLUMN = 103, STACK_INDENT = 39 };

static void write_milliseconds(struct out *out, uint64_t nanoseconds, int width)
{
	enum { PER_MS = 1000, DECIMALS = 3 };
	uint64_t microseconds =
		nanoseconds / NS_PER_US + (nanoseconds % NS_PER_US >= NS_PER_US / 2);
	unsigned part = (unsigned)(microseconds % PER_MS);

	out_u64(out, microseconds / PER_MS, width - DECIMALS - 1);
	out_bytes(out,
		  (char[]){'.', (char)('0' + part / 100), (char)('0' + part / 10 % 10),
			   (char)('0' + part % 10)},
		  DECIMALS + 1);
}

static void write_head(const struct trace_view *view, struct out *out,
		       const struct trace_entry *entry)
{
	uint64_t origin =
		view->options.absolute_times ? 0 : tracer_totals(view->tracer)->first_time;

	if (call_has_entry(entry))
		write_milliseconds(out, entry->start - MIN(origin, entry->start), TIME_WIDTH);
	else
		out_padded(out, "?", TIME_WIDTH);
	if (view->options.shows_cpu)
		out_printf(out, " [%03d]", entry->cpu);
	if (entry->state == CALL_WHOLE && entry->kind != ENTRY_TRACEPOINT) {
		out_text(out, " (");
		write_milliseconds(out, entry->end - entry->start, DURATION_WIDTH);
		out_text(out, " ms): ");
	} else {
		out_text(out, " (         ): ");
	}
	if (!view->options.hides_comm) {
		out_terminal_text(out, entry->comm, 0);
		out_char(out, '/');
	}
	out_i64(out, entry->tid, 0);
	out_char(out, ' ');
}

static void write_call(struct out *line, const struct trace_entry *call)
{
	bool is_continued = call->has_waited || !call_has_entry(call);

	if (is_continued)
		out_text(line, " ... [continued]: ");
	out_terminal_text(line, call->signature->name, 0);
	out_char(line, '(');
	call_write_arguments(line, call);
	out_char(line, ')');
	out_repeat(line, ' ', MAX(RESULT_COLUMN - (long)line->length, 1));
	if (call->state == CALL_WAITING) {
		out_text(line, "...");
		return;
	}
	out_text(line, "= ");
	call_write_result(line, call);
	if (call->state >= CALL_UNPAIRED_ENTRY)
		out_text(line, " [unpaired: events were lost]");
}

static void write_stack(const struct trace_view *view, struct out *out,
			const struct trace_entry *entry)
{
	for (size_t i = 0; i < entry->depth; i++) {
		const struct frames *frames = &view->stream->frames;
		const struct function *function = frame_function(frames, entry->stack[i]);

		out_repeat(out, ' ', STACK_INDENT);
		if (function->name) {
			out_terminal_text(out, function->name, 0);
		} else {
			out_text(out, "[0x");
			out_hex(out, frames->frames.items[entry->stack[i]].position, 0);
			out_char(out, ']');
		}
		out_text(out, " (");
		out_terminal_text(out,
				  function->kind == FRAME_INLINED ? "inlined"
				  : function->image               ? function->image->long_name
								  : UNKNOWN_NAME,
				  0);
		out_text(out, ")\n");
	}
}

void trace_print_line(struct trace_view *view, const struct trace_entry *entry)
{
	struct out *line = &view->line;

	line->length = 0;
	write_head(view, line, entry);
	if (entry->kind == ENTRY_CALL) {
		write_call(line, entry);
	} else if (entry->kind == ENTRY_TRACEPOINT) {
		out_terminal_text(line, entry->texts[TRACEPOINT_NAME]->bytes, 0);
		out_printf(line, "(%s)", entry->texts[TRACEPOINT_FIELDS]->bytes);
	} else {
		out_text(line, entry->kind == ENTRY_MAJOR_FAULT ? "majfault [" : "minfault [");
		out_terminal_text(line, entry->texts[FAULT_CODE]->bytes, 0);
		out_text(line, "] => ");
		out_terminal_text(line, entry->texts[FAULT_TARGET]->bytes, 0);
	}
	out_char(line, '\n');
	write_stack(view, line, entry);
	if (line->length)
		out_bytes(view->out, line->bytes, line->length);
}
