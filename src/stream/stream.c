#include "stream/stream.h"

#include "base/text.h"
#include "perfdata/format/cursor.h"
#include "sample/attrs.h"
#include "stream/resolve.h"

#include <inttypes.h>

enum { EVENTS_PER_PROGRESS = 1024 };

static struct tacho_error *open_source(const struct recording_info *live,
				       const struct stream_options *options, struct stream **result)
{
	AUTO(stream_close_p) struct stream *stream = calloc(1, sizeof(*stream));

	TRY_ALLOC(stream);
	stream->options = *options;
	TRY(live ? order_create(live, &stream->order)
		 : reader_open(options->path,
			       &(struct reader_options){.notes = options->notes,
							.more_paths = options->more_paths,
							.file_order = options->file_order,
							.times = options->filter.times
									 ?: options->needed_times},
			       &stream->reader));
	stream->info = stream->trust.info = stream->queue.info =
		live ? live : reader_info(stream->reader);
	*result = TAKE(stream);
	return NULL;
}

struct tacho_error *stream_open(const struct stream_options *options, struct stream **stream)
{
	return open_source(NULL, options, stream);
}

struct tacho_error *stream_open_live(const struct recording_info *info,
				     const struct stream_options *options, struct stream **stream)
{
	return open_source(info, options, stream);
}

/* 'record --kcore' leaves the kernel's symbols and code beside the recording. */
static struct tacho_error *use_kernel_copy(struct stream *stream,
					   struct symbolizer_options *symbols)
{
	const char *folder = reader_progress(stream->reader)->perfs_folder, *kallsyms;

	if (!folder || symbols->kallsyms || symbols->vmlinux)
		return NULL;
	TRY_ALLOC(kallsyms = arena_format(&stream->arena, "%s/kcore_dir/kallsyms", folder));
	if (access(kallsyms, R_OK) < 0)
		return NULL;
	symbols->kallsyms = kallsyms;
	TRY_ALLOC(symbols->kcore = arena_format(&stream->arena, "%s/kcore_dir/kcore", folder));
	return NULL;
}

struct tacho_error *stream_start(struct stream *stream, struct stream_needs needs)
{
	const struct stream_options *options = &stream->options;
	struct symbolizer_options symbols = {.symfs = options->symfs,
					     .kallsyms = options->kallsyms,
					     .vmlinux = options->vmlinux,
					     .keep_mangled = options->keep_mangled,
					     .places_lambdas = options->names != NAMES_AS_GIVEN,
					     .live = !stream->reader,
					     .notes = options->notes};

	if (stream->table)
		return NULL;
	stream->needs = needs;
	stream->needs.kinds = needs.kinds ? needs.kinds : STREAM_SAMPLE;
	TRY(filter_parse(&options->filter, stream->info, &stream->filter));
	symbolizer_options_describe(&symbols, stream->info,
				    stream->reader ? reader_progress(stream->reader)->path : NULL);
	TRY(stream->reader ? use_kernel_copy(stream, &symbols) : NULL);
	TRY(symbolizer_create(&symbols, &stream->symbolizer));
	TRY(process_table_create(stream->info, stream->symbolizer, &stream->table));
	stream->frames = (struct frames){.table = stream->table,
					 .filter = &stream->filter,
					 .detail = needs.detail,
					 .merges_unmapped = !stream->reader};
	if (options->names != NAMES_AS_GIVEN) {
		stream->frames.short_names = options->shared_names ?: &stream->own_names;
		stream->frames.short_names->kept_length = options->kept_name_length;
		stream->frames.short_names->shows_whole = options->names == NAMES_WHOLE;
	}
	stream->queue.keeps_records = needs.records_as_they_are;
	stream->builder.frames = &stream->frames;
	stream->builder.arch = stream->info->arch;
	stream->builder.max_depth = options->max_stack;
	stream->builder.with_inlines = options->inlines;
	stream->builder.splicer.folds = options->folds_interpreter;
	TRY(reshaper_start(stream));
	look_ahead_start(stream);
	return NULL;
}

void stream_forget(struct stream *stream)
{
	look_ahead_free(&stream->ahead);
	reshaper_free(&stream->reshaper);
	stack_builder_free(&stream->builder);
	memset(&stream->builder, 0, sizeof(stream->builder));
	frames_free(&stream->frames);
	filter_free(&stream->filter);
	symbolizer_destroy(TAKE(stream->symbolizer));
	process_table_destroy(TAKE(stream->table));
}

void stream_close(struct stream *stream)
{
	if (!stream)
		return;
	tracepoints_free(stream->tracepoints);
	sample_queue_free(&stream->queue);
	trust_free(&stream->trust);
	stream_forget(stream);
	short_names_free(&stream->own_names);
	order_destroy(stream->order);
	reader_close(stream->reader);
	arena_free(&stream->arena);
	free(stream);
}

struct tacho_error *stream_add(struct stream *stream, const struct record *record)
{
	return order_add(stream->order, record);
}

void stream_pass_time(struct stream *stream, uint64_t time)
{
	order_pass_time(stream->order, time);
}

void stream_end_round(struct stream *stream, bool drains)
{
	(drains ? order_drain : order_end_round)(stream->order);
	stream->round_is_due = true;
}

/* Leaves the record without a header when there is none. */
static inline struct tacho_error *read_record(struct stream *stream)
{

	if (stream->ahead.cpus)
		return look_ahead_next(stream);
	if (stream->reader)
		return reader_next(stream->reader, &stream->record);
	if (!order_next(stream->order, &stream->record)) {
		stream->record =
			(struct record){.header = stream->round_is_due ? &round_mark : NULL};
		stream->round_is_due = false;
	}
	return NULL;
}

/* They take longest to read, and nearly every profile that maps the kernel has samples in it. */
static void prefetch_kernel_symbols(const struct stream *stream, const struct record *record)
{
	struct mmap_record mmap;

	if ((record->header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL ||
	    (record->header->type != PERF_RECORD_MMAP &&
	     record->header->type != PERF_RECORD_MMAP2) ||
	    !record_decode_mmap(record, &mmap))
		return;
	const struct mapping *mapping = process_table_find_kernel(stream->table, mmap.start);
	if (mapping && mapping->image->key.kind == OBJECT_KERNEL && mapping->image->object)
		object_prefetch(mapping->image->object);
}

static enum stream_event_kind kind_of(uint32_t type)
{
	switch (type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return STREAM_SWITCH;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_COMM:
		return STREAM_TASK;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return STREAM_LOSS;
	default:
		return type == RECORD_FINISHED_ROUND ? STREAM_ROUND : STREAM_OTHER;
	}
}

/* The thread that a record is about, since one that a tool made up has no thread in its trailer. */
static struct tacho_error *find_subject(struct stream *stream, const struct record *record)
{
	struct cursor body = record_body(record->header);
	uint32_t type = record->header->type;
	bool names_thread = type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 ||
			    type == PERF_RECORD_COMM || type == PERF_RECORD_NAMESPACES;
	struct thread *thread;

	record_decode_sample(record, &stream->trailer);
	int32_t pid = names_thread ? (int32_t)cursor_u32(&body) : stream->trailer.pid;
	int32_t tid = names_thread ? (int32_t)cursor_u32(&body) : stream->trailer.tid;

	TRY(process_table_thread(stream->table, pid, tid, &thread));
	stream->resolved = (struct resolved_sample){.sample = &stream->trailer, .thread = thread};
	return NULL;
}

/* Sets the event's kind if the analysis wants it. */
OUT_OF_LINE static struct tacho_error *take_side_record(struct stream *stream,
							struct stream_event *event)
{
	const struct record *record = &stream->record;
	const struct stream_needs *needs = &stream->needs;

	event->lost = trust_add_record(&stream->trust, record);
	TRY(process_table_apply(stream->table, record));
	TRY(splicer_add_record(&stream->builder.splicer, record->header));
	if (needs->detail != DETAIL_OBJECT && !stream->trust.samples)
		prefetch_kernel_symbols(stream, record);
	event->kind = kind_of(record->header->type) & needs->kinds;
	if (!event->kind || !record->event || needs->records_as_they_are)
		return NULL;
	event->resolved = &stream->resolved;
	return find_subject(stream, record);
}

static bool is_wait(const struct sample *sample)
{
	const struct recorded_event *event = sample->event;

	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       text_starts_with(event->name, OFF_CPU_EVENT);
}

static inline bool is_outside_span(struct stream *stream, struct sample *sample)
{
	return UNLIKELY(filter_has_span(&stream->filter)) &&
	       (!filter_follow_switch(&stream->filter, sample, &stream->switched_on) ||
		!(is_wait(sample) ? filter_clip_wait(&stream->filter, sample)
				  : filter_covers(&stream->filter, sample)));
}

/* Leaves the event's kind 0 if the analysis does not want the sample. */
static inline struct tacho_error *take_sample(struct stream *stream, struct stream_event *event)
{
	if (is_outside_span(stream, &stream->queue.current))
		return NULL;
	event->kind = STREAM_SAMPLE & stream->needs.kinds;
	event->resolved = event->kind ? &stream->resolved : NULL;
	event->lost = 0;
	return stream_resolve(stream, &stream->queue.current);
}

struct tacho_error *stream_next(struct stream *stream, struct stream_event *event)
{
	const struct record *record = &stream->record;
	const struct sample *sample;

	for (*event = (struct stream_event){.record = record}; !event->kind;) {
		if (UNLIKELY(!sample_queue_is_empty(&stream->queue))) {
			TRY(sample_queue_next(&stream->queue, &sample));
			TRY(sample ? take_sample(stream, event) : NULL);
			continue;
		}
		if (stream->ended)
			break;
		TRY(read_record(stream));
		if (sample_queue_pass(&stream->queue, record)) {
			TRY(take_sample(stream, event));
			continue;
		}
		if (!record->header && !stream->reader)
			break;
		stream->ended = !record->header;
		TRY(sample_queue_add(&stream->queue, record));
		stream->trust.damaged_samples = stream->queue.damaged;
		if (record->header && record->header->type != PERF_RECORD_SAMPLE)
			TRY(take_side_record(stream, event));
	}
	return NULL;
}

static void tell_progress(const struct stream *stream)
{
	const struct reader_progress *progress = reader_progress(stream->reader);

	stream->options.on_progress(stream->options.progress_context,
				    progress->data_size ? (double)progress->bytes_read /
								  (double)progress->data_size
							: 0);
}

struct tacho_error *stream_run(struct stream *stream, const struct analysis *analysis)
{
	struct stream_event event;

	TRY(stream_start(stream, analysis->needs));
	for (uint64_t count = 0;; count++) {
		TRY(stream_next(stream, &event));
		if (!event.kind)
			return analysis->finish ? analysis->finish(analysis->context) : NULL;
		if (analysis->on_event)
			TRY(analysis->on_event(analysis->context, &event));
		if (count % EVENTS_PER_PROGRESS == 0 && stream->options.on_progress)
			tell_progress(stream);
	}
}

static void state_missed_times(const struct recording_info *info, const struct notes *notes)
{
	uint64_t offset = info->wall_clock_ns - info->sample_clock_ns;
	char first[WALL_TIME_SIZE], last[WALL_TIME_SIZE];

	if (info->wall_clock_ns && info->last_sample_time)
		note(notes,
		     "--time has none of the samples; those that were read run from %s to %s, "
		     "which is %" PRIu64 " to %" PRIu64 " s",
		     wall_time_text(info->first_sample_time + offset, first),
		     wall_time_text(info->last_sample_time + offset, last),
		     info->first_sample_time / NS_PER_SECOND,
		     info->last_sample_time / NS_PER_SECOND + 1);
}

void stream_state_trust(const struct stream *stream, const struct notes *notes)
{
	struct trust trust = stream->trust;

	trust.late_records = stream->reader ? reader_progress(stream->reader)->late_records : 0;
	if (!trust.samples && stream->filter.times.count && !stream->filter.cpus.count)
		state_missed_times(stream->info, notes);
	trust.is_verbose = stream->options.is_verbose;
	if (stream->builder.stitcher.lengthened)
		note(notes,
		     "%" PRIu64
		     " stacks have outer callers from their thread's previous sample; these are "
		     "wrong where another caller made the same calls between the two",
		     stream->builder.stitcher.lengthened);
	if (stream->filter.switch_on && !stream->switched_on)
		note(notes, "the event of --switch-on has no sample, so nothing was counted");
	if (stream->options.skips_trace)
		trust.aux_bytes = 0;
	trust_state(&trust, stream->table, notes);
}
