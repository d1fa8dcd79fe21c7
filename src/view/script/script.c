#include "view/script/script_printer.h"

#include "base/escape.h"
#include "base/text.h"

#include <inttypes.h>
#include <time.h>

#define FRAME_FIELDS                                                              \
	(FIELD_BIT(SYM) | FIELD_BIT(SYMOFF) | FIELD_BIT(DSO) | FIELD_BIT(DSOFF) | \
	 FIELD_BIT(SRCLINE))
#define NAME_FIELDS (FIELD_BIT(SYM) | FIELD_BIT(SRCLINE) | FIELD_BIT(BRSTACKSYM) | FIELD_BIT(TRACE))
#define PER_ADDRESS_FIELDS                                                            \
	(FIELD_BIT(SRCLINE) | FIELD_BIT(DSOFF) | FIELD_BIT(ADDR) | FIELD_BIT(TRACE) | \
	 FIELD_BIT(BRSTACKSYM) | FIELD_BIT(BRSTACKOFF))
#define DELETED_MARK " (deleted)"

static bool prints_stack(const struct script_options *options, const struct recorded_event *event)
{
	return !options->hides_stacks && event_has_stacks(event) &&
	       fields_of_event(&options->fields, event, true) & FIELD_BIT(IP);
}

static struct tacho_error *find_needs(const struct script_options *options,
				      const struct stream *stream, struct stream_needs *needs)
{
	const struct recording_info *info = stream->info;
	bool needs_names = stream->options.filter.symbols;
	uint64_t all = 0;

	TRY(field_request_check(&options->fields, info));
	VEC_FOREACH(event, &info->events) {
		bool with_stack = prints_stack(options, *event);

		needs->stacks |= with_stack;
		all |= fields_of_event(&options->fields, *event, with_stack);
	}
	if (!needs_names && !needs->stacks && !(all & NAME_FIELDS))
		needs->detail = DETAIL_OBJECT;
	else
		needs->detail = all & PER_ADDRESS_FIELDS ? DETAIL_ADDRESS : DETAIL_SYMBOL;
	needs->kinds = STREAM_SAMPLE | STREAM_ROUND | (options->tasks ? STREAM_TASK : 0) |
		       (options->switches ? STREAM_SWITCH : 0) |
		       (options->losses ? STREAM_LOSS : 0) |
		       (options->mappings || options->namespaces || options->cgroups ||
					options->bpf || options->text_pokes
				? STREAM_OTHER
				: 0);
	return NULL;
}

static struct tacho_error *find_frame_texts(struct script_printer *printer,
					    struct script_event *event)
{
	struct frame_texts wanted = {.fields = event->fields & FRAME_FIELDS,
				     .in_stack = event->with_stack};

	for (event->frame_texts = 0; event->frame_texts < printer->frame_texts.count;
	     event->frame_texts++) {
		const struct frame_texts *texts = &printer->frame_texts.items[event->frame_texts];

		if (texts->fields == wanted.fields && texts->in_stack == wanted.in_stack)
			return NULL;
	}
	return VEC_PUSH(&printer->frame_texts, wanted);
}

static struct tacho_error *keep_scratch(struct script_printer *printer, const char **bytes,
					size_t *length)
{
	TRY(out_flush(&printer->scratch));
	*length = printer->scratch.length;
	TRY_ALLOC(*bytes = arena_copy(&printer->arena, printer->scratch.bytes, *length));
	return NULL;
}

static struct tacho_error *describe_events(struct script_printer *printer)
{
	const struct recording_info *info = printer->stream->info;
	AUTO(event_views_free) struct event_views views = {0};
	size_t width = 0;

	TRY(event_views_build(info,
			      printer->options->merges_core_types ? MERGE_ALWAYS : MERGE_NEVER,
			      GROUP_NONE, printer->stream->options.notes, &views));
	TRY(VEC_EXTEND_TO(&printer->events, info->events.count));
	memset(printer->task_texts, 0, sizeof(printer->task_texts));
	VEC_FOREACH(view, &views.views)
		width = MAX(width, terminal_text_width(view->name));
	VEC_FOREACH(view, &views.views) {
		for (size_t i = 0; i < view->member_count; i++) {
			const struct recorded_event *recorded =
				info->events.items[view->members[i].event];
			struct script_event *event = &printer->events.items[recorded->index];

			event->with_stack = printer->stream->needs.stacks &&
					    prints_stack(printer->options, recorded);
			event->fields = fields_of_event(&printer->options->fields, recorded,
							event->with_stack);
			printer->scratch.length = 0;
			out_terminal_text(&printer->scratch, view->name, (int)MIN(width, 256));
			out_text(&printer->scratch, ": ");
			TRY(keep_scratch(printer, &event->label, &event->label_length));
			TRY(find_frame_texts(printer, event));
		}
	}
	return NULL;
}

struct tacho_error *script_event_of(struct script_printer *printer,
				    const struct recorded_event *recorded,
				    const struct script_event **event)
{
	if (UNLIKELY(recorded->index >= printer->events.count))
		TRY(describe_events(printer));
	*event = &printer->events.items[recorded->index];
	return NULL;
}

static void print_fraction(struct out *out, uint64_t time, bool whole)
{
	out_char(out, '.');
	out_zero_padded(out, whole ? time % NS_PER_SECOND : time % NS_PER_SECOND / NS_PER_US,
			whole ? 9 : 6);
}

static void print_time(struct script_printer *printer, uint64_t time)
{
	uint64_t origin = printer->options->delta_time      ? printer->last_time
			  : printer->options->relative_time ? printer->first_time
							    : 0;
	bool is_first = !printer->first_time &&
			(printer->options->delta_time || printer->options->relative_time);
	uint64_t shown = is_first || time < origin ? 0 : time - origin;

	printer->first_time = printer->first_time ? printer->first_time : time;
	printer->last_time = time;
	out_u64(printer->out, shown / NS_PER_SECOND, 5);
	print_fraction(printer->out, shown, printer->options->nanoseconds);
	out_bytes(printer->out, ": ", 2);
}

static void print_time_of_day(struct script_printer *printer, uint64_t time)
{
	const struct recording_info *info = printer->stream->info;
	uint64_t wall = info->wall_clock_ns + (time - info->sample_clock_ns);
	time_t seconds = (time_t)(wall / NS_PER_SECOND);
	struct tm parts = {0};
	char date[64] = "";

	localtime_r(&seconds, &parts);
	strftime(date, sizeof(date), "%F %T", &parts);
	out_text(printer->out, date);
	print_fraction(printer->out, wall, printer->options->nanoseconds);
	out_char(printer->out, ' ');
}

static void print_task(struct out *out, const struct script_event *event,
		       const struct sample *sample, const char *comm)
{
	uint64_t fields = event->fields;
	bool both_ids = fields & FIELD_BIT(PID) && fields & FIELD_BIT(TID);

	if (fields & FIELD_BIT(COMM)) {
		out_terminal_text(out, comm, event->with_stack ? 0 : 16);
		out_char(out, ' ');
	}
	if (fields & FIELD_BIT(PID)) {
		out_i64(out, sample->pid, 7);
		out_char(out, both_ids ? '/' : ' ');
	}
	if (fields & FIELD_BIT(TID)) {
		out_i64(out, sample->tid, both_ids ? -7 : 7);
		out_char(out, ' ');
	}
}

/* A sample's command is interned, so its address stands for it. */
static void print_sampled_task(struct script_printer *printer, const struct script_event *event,
			       const struct sample *sample, const char *comm)
{
	struct task_text *text =
		&printer->task_texts[((size_t)sample->tid + 8 * sample->event->index) % TASK_TEXTS];

	if (text->event != event || text->comm != comm || text->pid != sample->pid ||
	    text->tid != sample->tid) {
		struct out *made = &printer->scratch;

		made->length = 0;
		print_task(made, event, sample, comm);
		if (made->failure || !made->length || made->length > sizeof(text->bytes)) {
			print_task(printer->out, event, sample, comm);
			return;
		}
		*text = (struct task_text){.event = event,
					   .comm = comm,
					   .pid = sample->pid,
					   .tid = sample->tid,
					   .length = made->length};
		memcpy(text->bytes, made->bytes, made->length);
	}
	out_bytes(printer->out, text->bytes, text->length);
}

static void print_circumstances(struct script_printer *printer, uint64_t fields,
				const struct sample *sample)
{
	static const char *const modes[] = {"", "K", "U", "H", "G", "g", "", ""};
	struct out *out = printer->out;

	if (fields & FIELD_BIT(CPU)) {
		out_text(out, sample->cpu < 0 ? "[-" : "[");
		out_zero_padded(out, sample->cpu < 0 ? 1 : (uint64_t)sample->cpu,
				sample->cpu < 0 ? 2 : 3);
		out_bytes(out, "] ", 2);
	}
	if (fields & FIELD_BIT(MISC))
		out_padded(out, modes[sample->cpumode], -6);
	if (fields & FIELD_BIT(TOD))
		print_time_of_day(printer, sample->time);
	if (fields & FIELD_BIT(TIME))
		print_time(printer, sample->time);
}

void print_line_start(struct script_printer *printer, const struct script_event *event,
		      const struct sample *sample, const char *comm)
{
	print_task(printer->out, event, sample, comm);
	print_circumstances(printer, event->fields, sample);
}

static struct tacho_error *print_object(const struct function *function, const struct frame *frame,
					uint64_t fields, bool in_stack, struct out *out)
{
	const char *name = function->image ? function->image->long_name : UNKNOWN_NAME;
	/* Readers of stacks drop a frame whose object has a space in its name. */
	AUTO_FREE char *kept =
		strndup(name, strlen(name) - (in_stack && text_ends_with(name, DELETED_MARK)
						      ? strlen(DELETED_MARK)
						      : 0));

	TRY_ALLOC(kept);
	out_text(out, " (");
	out_terminal_text(out, kept, 0);
	if (fields & FIELD_BIT(DSOFF) && function->image && function->level != 'k')
		out_printf(out, "+0x%" PRIx64, frame->position);
	out_char(out, ')');
	return NULL;
}

static struct tacho_error *print_source_line(struct script_printer *printer, uint32_t id,
					     struct out *out)
{
	struct frames *frames = &printer->stream->frames;
	const struct image *image = frame_function(frames, id)->image;
	struct source_frame source;

	TRY(frame_source(frames, id, &source));
	if (!image)
		return NULL;
	out_text(out, "\n  ");
	out_terminal_text(out,
			  !source.file                          ? image->short_name
			  : printer->options->full_source_paths ? source.file
								: path_base_name(source.file),
			  0);
	if (source.file)
		out_printf(out, ":%" PRIu32, source.line);
	else
		out_printf(out, "[%" PRIx64 "]", frames->frames.items[id].position);
	return NULL;
}

struct tacho_error *print_frame(struct script_printer *printer, uint32_t id, uint64_t fields,
				bool in_stack, struct out *out)
{
	const struct frame *frame = &printer->stream->frames.frames.items[id];
	const struct function *function = frame_function(&printer->stream->frames, id);

	if (fields & FIELD_BIT(SYM)) {
		out_char(out, ' ');
		out_terminal_text(out, function->name ? function->name : UNKNOWN_NAME, 0);
		if (function->name && fields & FIELD_BIT(SYMOFF)) {
			out_text(out, "+0x");
			out_hex(out, frame->symbol_offset, 0);
		}
	}
	if (fields & FIELD_BIT(DSO) && function->kind != FRAME_INLINED)
		TRY(print_object(function, frame, fields, in_stack, out));
	if (fields & FIELD_BIT(SRCLINE))
		TRY(print_source_line(printer, id, out));
	if (function->kind == FRAME_INLINED)
		out_text(out, " (inlined)");
	return NULL;
}

OUT_OF_LINE static struct tacho_error *format_frame(struct script_printer *printer,
						    struct frame_texts *texts, uint32_t frame)
{
	const struct function *function = frame_function(&printer->stream->frames, frame);
	uint64_t name_fields = FIELD_BIT(SYM) | FIELD_BIT(SYMOFF);
	struct frame_text *text = arena_alloc(&printer->arena, sizeof(*text));

	TRY_ALLOC(texts->by_frame.items[frame] = text);
	printer->scratch.length = 0;
	TRY(print_frame(printer, frame, texts->fields & ~FIELD_BIT(SYMOFF), texts->in_stack,
			&printer->scratch));
	if (function->name && (texts->fields & name_fields) == name_fields) {
		const struct frame *place = &printer->stream->frames.frames.items[frame];
		AUTO_OUT struct out name = OUT_MEMORY;

		out_terminal_text(&name, function->name, 0);
		TRY(out_flush(&name));
		text->offset_at = 1 + name.length;
		/* Not the function's symbol: an inlined function lies in many. */
		text->symbol_start = place->position - place->symbol_offset;
	}
	return keep_scratch(printer, &text->bytes, &text->length);
}

static inline struct tacho_error *print_place(struct script_printer *printer,
					      const struct script_event *event, uint32_t frame,
					      uint64_t address, uint64_t position)
{
	struct frame_texts *texts = &printer->frame_texts.items[event->frame_texts];

	TRY(VEC_EXTEND_TO(&texts->by_frame, (size_t)frame + 1));
	if (!texts->by_frame.items[frame])
		TRY(format_frame(printer, texts, frame));
	struct sampled_place place = {
		.text = texts->by_frame.items[frame], .address = address, .position = position};

	if (event->with_stack)
		out_bytes(printer->out, "\n\t", 2);
	if (!printer->options->choose_out)
		return script_writer_add(&printer->writer, place);
	print_sampled_place(printer->out, &place);
	return NULL;
}

static struct tacho_error *print_sample(struct script_printer *printer,
					const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	const struct script_event *event;
	if (UNLIKELY(printer->options->choose_out))
		TRY(printer->options->choose_out(printer->options->context, sample->event,
						 &printer->out));
	struct out *out = printer->out;

	TRY(script_event_of(printer, sample->event, &event));
	if (UNLIKELY(printer->metrics.counts))
		TRY(script_metrics_add(printer, resolved, event->fields & FIELD_BIT(METRIC)));
	if (!event->fields)
		return NULL;
	printer->current = resolved;
	print_sampled_task(printer, event, sample, resolved->thread->comm);
	print_circumstances(printer, event->fields, sample);
	if (event->fields & FIELD_BIT(PERIOD)) {
		out_u64(out, sample->period, 10);
		out_char(out, ' ');
	}
	if (event->fields & FIELD_BIT(EVENT))
		out_bytes(out, event->label, event->label_length);
	TRY(print_data_fields(printer, event->fields));
	if (event->with_stack) {
		for (size_t i = 0; i < resolved->depth; i++)
			TRY(print_place(printer, event, resolved->stack[i], resolved->addresses[i],
					resolved->positions[i]));
		out_char(out, '\n');
	} else if (event->fields & FIELD_BIT(IP)) {
		out_char(out, ' ');
		TRY(print_place(printer, event, resolved->leaf, sample->ip,
				resolved->leaf_position));
	}
	TRY(print_trailing_fields(printer, event->fields));
	out_char(out, '\n');
	return NULL;
}

static void printer_free(struct script_printer *printer)
{
	script_writer_free(&printer->writer);
	VEC_FOREACH(texts, &printer->frame_texts)
		VEC_FREE(&texts->by_frame);
	VEC_FREE(&printer->frame_texts);
	VEC_FREE(&printer->events);
	bound_metrics_free(&printer->metrics.list);

	out_free(&printer->scratch);
	arena_free(&printer->arena);
}

static struct tacho_error *print_event(void *context, const struct stream_event *event)
{
	struct script_printer *printer = context;

	if (event->kind != STREAM_SAMPLE) {
		TRY(script_metrics_flush(printer));
		TRY(print_side_record(printer, event));
	} else if (resolved_is_shown(printer->stream, event->resolved)) {
		TRY(print_sample(printer, event->resolved));
	}
	/* Someone may be watching a recording that comes through a pipe, so lines do not wait. */
	if (printer->is_live && event->kind == STREAM_ROUND)
		return error_first(script_writer_flush(&printer->writer), out_flush(printer->out));
	if (script_writer_is_full(&printer->writer)) {
		TRY(relay_pass(&printer->writer.relay));
		printer->out = script_writer_lines(&printer->writer);
	}
	return printer->out->failure ? out_flush(printer->out) : NULL;
}

struct tacho_error *print_script(struct out *out, const struct script_options *options,
				 struct stream *stream)
{
	AUTO(printer_free)
	struct script_printer printer = {.options = options,
					 .stream = stream,
					 .is_live = reader_progress(stream->reader)->is_pipe,
					 .scratch = OUT_MEMORY};
	struct analysis analysis = {.context = &printer, .on_event = print_event};

	script_writer_start(&printer.writer, out);
	printer.out = script_writer_lines(&printer.writer);
	TRY(find_needs(options, stream, &analysis.needs));
	for (size_t i = 0; i < FIELD_EVENT_TYPES && !printer.metrics.counts; i++)
		if (options->fields.by_type[i].added & FIELD_BIT(METRIC))
			TRY(script_metrics_start(&printer));
	if (options->metrics.names && !printer.metrics.counts)
		return error_new("--metrics needs the field 'metric': add -F +metric");
	if (options->choose_out &&
	    (printer.metrics.counts || analysis.needs.kinds != (STREAM_SAMPLE | STREAM_ROUND) ||
	     options->rounds))
		return error_new("--per-event-dump takes only samples: no metrics, and no "
				 "--show-...-events");
	struct tacho_error *error = stream_run(stream, &analysis);

	error = error ? error : script_metrics_flush(&printer);
	TRY(error_first(error, script_writer_flush(&printer.writer)));
	if (printer.without_code)
		note(stream->options.notes,
		     "%" PRIu64 " samples show no instruction, since their code is in no file at "
		     "hand; for the kernel's, pass --vmlinux",
		     printer.without_code);
	return NULL;
}
