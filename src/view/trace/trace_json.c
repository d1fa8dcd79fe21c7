/* An entry as an object of JSON. */
#include "view/trace/call_text.h"
#include "view/trace/trace_view.h"

static void add_argument(struct trace_view *view, const struct trace_entry *call, int index)
{
	const struct syscall_argument *argument = &call->signature->arguments[index];
	const struct entry_text *text =
		argument_has_text(argument) ? call->texts[argument->slot] : NULL;
	struct json_out *json = &view->json;

	json_out_begin_object(json, NULL);
	json_out_string(json, "name", argument->name);
	if (call_has_entry(call))
		json_out_address(json, "value", call->arguments[index]);
	view->line.length = 0;
	call_write_argument(&view->line, call, index);
	json_out_string(json, "text", out_string(&view->line));
	if (argument->kind == ARGUMENT_PATH)
		json_out_string(json, "path", text ? text->bytes : NULL);
	if (text)
		json_out_bool(json, "cut", text->is_cut);
	if (argument_has_file(argument))
		json_out_string(json, "file", call_argument_file(call, index));
	json_out_end_object(json);
}

static void add_call(struct trace_view *view, const struct trace_entry *call)
{
	static const char *const states[] = {[CALL_WHOLE] = "whole",
					     [CALL_NO_ENTRY] = "no entry",
					     [CALL_NO_EXIT] = "no exit",
					     [CALL_WAITING] = "waiting",
					     [CALL_UNPAIRED_ENTRY] = "unpaired entry",
					     [CALL_UNPAIRED_EXIT] = "unpaired exit"};
	struct json_out *json = &view->json;

	json_out_string(json, "name", call->signature->name);
	json_out_string(json, "state", states[call->state]);
	if (call->state == CALL_WHOLE)
		json_out_u64(json, "duration", call->end - call->start);
	json_out_begin_array(json, "arguments");
	for (int i = 0; i < call->signature->argument_count; i++)
		if (call_shows_argument(call, i))
			add_argument(view, call, i);
	json_out_end_array(json);
	if (call_has_result(call))
		json_out_i64(json, "result", call->result);
	if (call_errno(call))
		json_out_string(json, "error", errno_name(call_errno(call)));
	if (call_result_file(call))
		json_out_string(json, "file", call_result_file(call));
}

static void add_stack(struct trace_view *view, const struct trace_entry *entry)
{
	struct json_out *json = &view->json;

	json_out_begin_array(json, "stack");
	for (size_t i = 0; i < entry->depth; i++) {
		const struct function *function =
			frame_function(&view->stream->frames, entry->stack[i]);

		json_out_begin_object(json, NULL);
		json_out_string(json, "symbol", function->name);
		json_out_string(json, "dso", function->image ? function->image->long_name : NULL);
		json_out_end_object(json);
	}
	json_out_end_array(json);
}

void trace_print_json(struct trace_view *view, const struct trace_entry *entry)
{
	struct json_out *json = &view->json;

	out_char(view->out, '\n');
	json_out_begin_object(json, NULL);
	json_out_string(json, "type",
			entry->kind == ENTRY_CALL         ? "call"
			: entry->kind == ENTRY_TRACEPOINT ? "tracepoint"
							  : "fault");
	json_out_u64(json, "time", call_has_entry(entry) ? entry->start : entry->end);
	json_out_string(json, "comm", entry->comm);
	json_out_i64(json, "pid", entry->pid);
	json_out_i64(json, "tid", entry->tid);
	json_out_i64(json, "cpu", entry->cpu);
	if (entry->kind == ENTRY_CALL) {
		add_call(view, entry);
	} else if (entry->kind == ENTRY_TRACEPOINT) {
		json_out_string(json, "name", entry->texts[TRACEPOINT_NAME]->bytes);
		json_out_string(json, "text", entry->texts[TRACEPOINT_FIELDS]->bytes);
	} else {
		json_out_string(json, "name",
				entry->kind == ENTRY_MAJOR_FAULT ? "majfault" : "minfault");
		json_out_address(json, "address", entry->arguments[0]);
		json_out_string(json, "code", entry->texts[FAULT_CODE]->bytes);
	}
	if (entry->depth)
		add_stack(view, entry);
	json_out_end_object(json);
}
