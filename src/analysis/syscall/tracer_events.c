/* Entries for tracepoints and page faults, and the stacks of all entries. */
#include "analysis/syscall/tracer_state.h"
#include "base/text.h"

struct tacho_error *tracer_take_stack(const struct tracer *tracer,
				      const struct resolved_sample *resolved,
				      struct trace_entry *entry)
{
	const struct frames *frames = &tracer->stream->frames;
	size_t first = 0;

	if (!event_has_stacks(resolved->sample->event))
		return NULL;
	/* At a call's entry, the kernel's frames are only those of tracing. */
	while (entry->kind == ENTRY_CALL && first < resolved->depth &&
	       frame_function(frames, resolved->stack[first])->level == 'k')
		first++;
	entry->depth = (uint16_t)MIN(resolved->depth - first, UINT16_MAX);
	if (!entry->depth)
		return NULL;
	TRY_ALLOC(entry->stack = malloc(entry->depth * sizeof(*entry->stack)));
	memcpy(entry->stack, resolved->stack + first, entry->depth * sizeof(*entry->stack));
	return NULL;
}

static struct tacho_error *keep_text(struct out *text, struct entry_text **kept)
{
	TRY(out_flush(text));
	const char *bytes = out_string(text);
	TRY_ALLOC(*kept = entry_text_new(bytes, text->length, false));
	text->length = 0;
	return NULL;
}

static struct tacho_error *describe_fault(struct tracer *tracer,
					  const struct resolved_sample *resolved,
					  struct trace_entry *entry)
{
	const struct frames *frames = &tracer->stream->frames;
	const struct function *function = frame_function(frames, resolved->leaf);
	uint64_t address = entry->arguments[0] = resolved->sample->address;
	const struct mapping *mapping = address_space_find(resolved->thread->space, address);
	struct out *text = &tracer->text;

	function_label(function, text);
	if (function->name) {
		out_text(text, "+0x");
		out_hex(text, frames->frames.items[resolved->leaf].symbol_offset, 0);
	}
	TRY(keep_text(text, &entry->texts[FAULT_CODE]));
	if (mapping)
		out_printf(text, "%s@", mapping->image->long_name);
	out_text(text, "0x");
	out_hex(text, mapping ? address + mapping->to_position : address, 0);
	out_printf(text, " (%c%c)",
		   !mapping              ? '?'
		   : mapping->executable ? 'x'
					 : 'd',
		   function->level);
	return keep_text(text, &entry->texts[FAULT_TARGET]);
}

struct tacho_error *take_shown_event(struct tracer *tracer, const struct trace_source *source,
				     const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	bool has_frames = !tracer->stream->needs.records_as_they_are;
	AUTO(entry_free)
	struct trace_entry entry = {.kind = source->format ? ENTRY_TRACEPOINT
					    : source->role == SOURCE_MAJOR_FAULT
						    ? ENTRY_MAJOR_FAULT
						    : ENTRY_MINOR_FAULT,
				    .comm = resolved->thread->comm,
				    .pid = sample->pid,
				    .tid = sample->tid,
				    .cpu = sample->cpu,
				    .start = sample->time,
				    .end = sample->time};

	tracer->text.length = 0;
	if (source->format) {
		/* A marker's tracepoint is named after the run that made it. */
		bool is_marker = text_starts_with(sample->event->name, "sdt_");

		out_text(&tracer->text, is_marker ? sample->event->name : source->format->name);
		TRY(keep_text(&tracer->text, &entry.texts[TRACEPOINT_NAME]));
		TRY(stream_print_fields(tracer->stream, &tracer->text));
		TRY(keep_text(&tracer->text, &entry.texts[TRACEPOINT_FIELDS]));
	} else if (has_frames) {
		TRY(describe_fault(tracer, resolved, &entry));
	} else {
		return NULL;
	}
	if (tracer->options.stacks)
		TRY(tracer_take_stack(tracer, resolved, &entry));
	return tracer_emit(tracer, &entry);
}
