#include "record/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/text.h"
#include "perfdata/format/metrics_record.h"
#include "perfdata/write/writer.h"
#include "process/images.h"
#include "record/rewrite.h"
#include "record/wall/watcher.h"
#include "sample/describe.h"
#include "symbol/capture.h"
#include "symbol/runtime_care.h"

/* A sample waits for two passes over the rings and one flush, which must all fit in a second. */
enum { PASS_PERIOD_MS = 200 };
/*
 * An interrupt, or a virtual CPU's host, can hold a record back for milliseconds after its time was
 * taken. Readers sort it in only if it misses no more than one round's end.
 */
#define SHORTEST_ROUND (20 * NS_PER_MS)
/* A pipe's reader sorts a record in at the second end of a round, and has shown it by the third. */
enum { ROUNDS_UNTIL_SHOWN = 3 };

struct recorder {
	struct sampler_setup setup;
	const struct recorder_options *options;
	struct recording_info info;   /* of the kernel's records */
	struct recording_info stored; /* the same, but with the events as the file has them */
	struct sampler *sampler;
	struct rewriter *rewriter; /* NULL if samples are stored as they come */
	struct writer *writer;
	struct capture *capture;
	struct images images;
	struct record_sink input, output;
	struct recorder_totals totals;
	struct watcher *watcher; /* the rewriter's; NULL without --wall */
	bool is_paused;
	bool maps_may_grow, went_to_pipe;
	int rounds_due;
	uint64_t flushed_at, round_began_at;
	char *path; /* where the file in hand belongs */
	char *finished_path;
	char *spare_path; /* for the later files of a series, while another file has the name */
};

void recorder_close(struct recorder *recorder)
{
	if (!recorder)
		return;
	capture_destroy(recorder->capture);
	writer_close(recorder->writer);
	rewriter_destroy(recorder->rewriter);
	sampler_close(recorder->sampler);
	images_free(&recorder->images);
	VEC_FREE(&recorder->stored.events);
	VEC_FREE(&recorder->stored.build_ids);
	recording_info_free(&recorder->info);
	free(recorder->path);
	free(recorder->finished_path);
	free(recorder->spare_path);
	free(recorder);
}

/* At once, while the process that leads to the file may still be there. */
static struct tacho_error *take_note_of_object(struct recorder *recorder,
					       const struct record *record)
{
	uint8_t cpumode = record->header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	size_t known = recorder->images.all.count;
	struct mmap_record mmap;
	struct image *image;

	if (!record_decode_mmap(record, &mmap) || !(mmap.protection & PROT_EXEC))
		return NULL;
	TRY(images_find(&recorder->images, &mmap, cpumode == PERF_RECORD_MISC_KERNEL, &image));
	struct build_id id = image->key.build_id;
	if (recorder->capture)
		TRY(capture_object(recorder->capture, &image->key, &id));
	if (recorder->options->runtimes && image->runtime)
		TRY(runtime_care_note_file(recorder->options->runtimes, mmap.pid, image->runtime));
	if (recorder->options->runtimes && image->key.kind == OBJECT_JIT)
		TRY(runtime_care_note_code(recorder->options->runtimes, mmap.pid));
	if (image->index < known || !id.size || recorder->options->no_build_ids)
		return NULL;
	return VEC_PUSH(&recorder->stored.build_ids,
			(struct recorded_build_id){
				.path = image->long_name, .id = id, .pid = -1, .cpumode = cpumode});
}

static struct tacho_error *take_note_of_fork(struct recorder *recorder, const struct record *record)
{
	struct task_record task;

	if (!record_decode_task(record, &task) || task.pid == task.parent_pid ||
	    task.pid != task.tid)
		return NULL;
	if (recorder->options->runtimes)
		TRY(runtime_care_note_fork(recorder->options->runtimes, task.parent_pid, task.pid));
	return recorder->capture ? capture_fork(recorder->capture, task.parent_pid, task.pid)
				 : NULL;
}

static struct tacho_error *store(void *context, const struct record *record)
{
	struct recorder *recorder = context;
	struct recording_info *stored = &recorder->stored;

	if (record->header->type == PERF_RECORD_SAMPLE) {
		recorder->totals.trust.samples++;
		if (!stored->first_sample_time || record->time < stored->first_sample_time)
			stored->first_sample_time = record->time;
		stored->last_sample_time = MAX(stored->last_sample_time, record->time);
	} else {
		trust_add_record(&recorder->totals.trust, record);
	}
	return writer_add_record(recorder->writer, record);
}

static struct tacho_error *take_in(void *context, const struct record *record)
{
	struct recorder *recorder = context;

	if (record->header->type == PERF_RECORD_MMAP2 || record->header->type == PERF_RECORD_MMAP)
		TRY(take_note_of_object(recorder, record));
	else if (record->header->type == PERF_RECORD_FORK)
		TRY(take_note_of_fork(recorder, record));
	return recorder->rewriter ? rewriter_add(recorder->rewriter, record)
				  : store(recorder, record);
}

static struct tacho_error *describe(struct recorder *recorder)
{
	struct recording_info *info = &recorder->info, *stored = &recorder->stored;

	for (char *const *word = recorder->options->command_line; word && *word; word++)
		TRY(VEC_PUSH(&info->command_line, *word));
	TRY(describe_hardware(recorder->setup.machine, info));
	TRY(describe_tracepoints(recorder->setup.machine, info));
	*stored = *info;
	memset(&stored->events, 0, sizeof(stored->events));
	memset(&stored->build_ids, 0, sizeof(stored->build_ids));
	VEC_FOREACH(event, &info->events) {
		struct recorded_event *copy = arena_copy(&info->arena, *event, sizeof(**event));

		TRY_ALLOC(copy);
		copy->attr = rewriter_stored_attr(&recorder->setup, recorder->sampler, copy->index,
						  copy->attr);
		TRY(VEC_PUSH(&stored->events, copy));
	}
	return NULL;
}

static struct tacho_error *store_metrics(struct writer *writer, const char *text)
{
	for (size_t offset = 0, end = strlen(text); offset < end; offset += METRICS_PART_LIMIT) {
		size_t length = MIN(end - offset, METRICS_PART_LIMIT);
		size_t size = sizeof(struct metrics_record) +
			      align_up(MAX(length, METRICS_PART_LEAST), 8);
		AUTO_FREE struct metrics_record *part = calloc(1, size);

		TRY_ALLOC(part);
		part->own = (struct own_record){
			.header = {.type = RECORD_HEADER_EVENT_TYPE, .size = (uint16_t)size},
			.tag = TAG_METRICS};
		part->offset = (uint32_t)offset;
		part->length = (uint32_t)length;
		memcpy(part->text, text + offset, length);
		TRY(writer_add(writer, &part->own.header));
	}
	return NULL;
}

static struct tacho_error *open_file(struct recorder *recorder, const char *path)
{
	struct writer_options options = {.compression_level = recorder->options->compression_level,
					 .backup_suffix = ".old"};
	struct wall_time_record wall = {
		.own = {.header = {.type = RECORD_HEADER_EVENT_TYPE, .size = sizeof(wall)},
			.tag = TAG_WALL_TIME}};

	recorder->stored.first_sample_time = recorder->stored.last_sample_time = 0;
	recorder->stored.wall_clock_ns = recorder->info.wall_clock_ns;
	recorder->stored.sample_clock_ns = recorder->info.sample_clock_ns;
	TRY(writer_open(path, &recorder->stored, &options, &recorder->writer));
	if (recorder->watcher)
		TRY(writer_add(recorder->writer, &wall.own.header));
	return recorder->options->metric_definitions
		       ? store_metrics(recorder->writer, recorder->options->metric_definitions)
		       : NULL;
}

struct tacho_error *recorder_open(const struct sampler_setup *setup,
				  const struct recorder_options *options,
				  struct recorder **recorder)
{
	AUTO(recorder_close_p) struct recorder *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	made->setup = *setup;
	made->setup.wants_clocks = true;
	made->options = options;
	TRY_ALLOC(made->path = strdup(options->path));
	made->images.info = &made->info;
	made->input = (struct record_sink){.add = take_in, .context = made};
	made->output = (struct record_sink){.add = store, .context = made};
	TRY(sampler_open(&made->setup, &made->info, &made->sampler));
	if (setup->options->off_cpu &&
	    made->info.events.items[made->info.events.count - 1]->attr.exclude_kernel)
		return error_hint(
			error_new(
				"--off-cpu samples context switches, which this user may not see"),
			"run as root, or run 'sudo sysctl kernel.perf_event_paranoid=1'");
	TRY(describe(made));
	if (rewriter_is_needed(setup, made->sampler))
		TRY(rewriter_create(&made->setup, made->sampler, &made->info, &made->output,
				    &made->rewriter));
	TRY(sampler_use_threads(made->sampler, rewriter_digester(made->rewriter)));
	made->watcher = rewriter_watcher(made->rewriter);
	made->is_paused = setup->delayed;
	if (!options->no_capture && !options->no_build_ids)
		TRY(capture_create(setup->notes, &made->capture));
	TRY(open_file(made, made->path));
	if (options->timestamped && writer_is_pipe(made->writer))
		return error_hint(error_new("a series of files cannot go to a pipe"),
				  "name a file with -o");
	TRY(sampler_synthesize(made->sampler, &made->input));
	*recorder = TAKE(made);
	return NULL;
}

struct sampler *recorder_sampler(struct recorder *recorder)
{
	return recorder->sampler;
}

static struct tacho_error *mark(struct recorder *recorder, enum tool_record type)
{
	return writer_add(recorder->writer,
			  &(struct perf_event_header){type, 0, sizeof(struct perf_event_header)});
}

struct tacho_error *recorder_start(struct recorder *recorder)
{
	if (recorder->rewriter)
		TRY(rewriter_end_round(recorder->rewriter, true));
	TRY(mark(recorder, RECORD_FINISHED_INIT));
	if (recorder->watcher)
		TRY(watcher_begin(recorder->watcher, recorder->is_paused));
	TRY(writer_flush(recorder->writer));
	recorder->flushed_at = clock_now();
	return writer_publish(recorder->writer);
}

static bool overwrites(const struct recorder *recorder)
{
	VEC_FOREACH(event, &recorder->info.events)
		if ((*event)->attr.write_backward ||
		    sampler_event_keeps_newest(recorder->sampler, (*event)->index))
			return true;
	return false;
}

/* Passes on every record so far. No earlier one may come after it. */
static struct tacho_error *catch_up(struct recorder *recorder)
{
	TRY(sampler_read(recorder->sampler, &recorder->input));
	return rewriter_end_round(recorder->rewriter, true);
}

struct tacho_error *recorder_enable(struct recorder *recorder, const char *name, bool on)
{
	if (name || on != recorder->is_paused || !sampling_follows_waits(recorder->setup.options))
		return sampler_enable(recorder->sampler, name, on);
	recorder->is_paused = !on;
	if (on) {
		TRY(catch_up(recorder));
		TRY(sampler_enable(recorder->sampler, NULL, true));
		return recorder->watcher ? watcher_resume(recorder->watcher) : NULL;
	}
	if (recorder->watcher)
		TRY(watcher_pause(recorder->watcher));
	uint64_t paused_at = rewriter_now(recorder->rewriter);

	TRY(sampler_enable(recorder->sampler, NULL, false));
	TRY(catch_up(recorder));
	return rewriter_end_waits(recorder->rewriter, paused_at, true);
}

static struct tacho_error *read_rings(struct recorder *recorder)
{
	uint64_t before = recorder->totals.trust.samples + writer_size(recorder->writer);
	uint64_t began_at = sampling_follows_waits(recorder->setup.options)
				    ? rewriter_now(recorder->rewriter)
				    : 0;
	bool may_end_round = clock_now() - recorder->round_began_at >= SHORTEST_ROUND;

	TRY(sampler_read(recorder->sampler, &recorder->input));
	if (recorder->rewriter)
		TRY(rewriter_end_round(recorder->rewriter, false));
	if (began_at)
		TRY(rewriter_follow_waits(recorder->rewriter, began_at));
	if (recorder->totals.trust.samples + writer_size(recorder->writer) != before)
		recorder->rounds_due = writer_is_pipe(recorder->writer) ? ROUNDS_UNTIL_SHOWN : 1;
	/* What a snapshot adds later is older than these records. */
	if (!may_end_round || !recorder->rounds_due || overwrites(recorder))
		return NULL;
	recorder->rounds_due--;
	recorder->round_began_at = clock_now();
	return mark(recorder, RECORD_FINISHED_ROUND);
}

struct tacho_error *recorder_step(struct recorder *recorder, struct pollfd *others,
				  size_t other_count, int timeout_ms)
{
	int period_ms = recorder->watcher ? WATCHER_PERIOD_MS : PASS_PERIOD_MS;

	TRY(sampler_wait(recorder->sampler, others, other_count,
			 timeout_ms < 0 ? period_ms : MIN(timeout_ms, period_ms)));
	TRY(read_rings(recorder));
	if (clock_now() - recorder->flushed_at <
	    (recorder->options->flush_period ?: PASS_PERIOD_MS * NS_PER_MS))
		return NULL;
	recorder->flushed_at = clock_now();
	if (recorder->rewriter)
		TRY(rewriter_report_stacks(recorder->rewriter));
	return writer_flush(recorder->writer);
}

/* As perf's: the date, the time and hundredths of a second. */
static struct tacho_error *add_timestamp(struct recorder *recorder)
{
	const char *path = recorder->path;

	for (uint64_t hundredths = clock_read(CLOCK_REALTIME) / (10 * NS_PER_MS);; hundredths++) {
		time_t seconds = (time_t)(hundredths / 100);
		char stamp[32];

		strftime(stamp, sizeof(stamp), "%Y%m%d%H%M%S",
			 localtime_r(&seconds, &(struct tm){0}));
		free(recorder->finished_path);
		TRY_ALLOC(recorder->finished_path =
				  text_format("%s.%s%02d", path, stamp, (int)(hundredths % 100)));
		if (access(recorder->finished_path, F_OK) < 0)
			return writer_move_file(recorder->writer, recorder->finished_path);
	}
}

static struct tacho_error *name_finished_file(struct recorder *recorder)
{
	const char *path = recorder->path;

	if (writer_is_pipe(recorder->writer))
		return NULL;
	if (recorder->options->timestamped)
		return add_timestamp(recorder);
	free(TAKE(recorder->finished_path));
	TRY(writer_find_file(recorder->writer, &recorder->finished_path));
	if (!recorder->finished_path)
		TRY(add_timestamp(recorder));
	if (!text_equal(recorder->finished_path, path))
		note(recorder->setup.notes,
		     "another program moved or removed %s meanwhile; this recording is %s", path,
		     recorder->finished_path);
	return NULL;
}

/* With `stops`, no other file follows. */
static struct tacho_error *finish_file(struct recorder *recorder, bool stops)
{
	if (recorder->watcher)
		TRY(watcher_pause(recorder->watcher));
	uint64_t end = recorder->rewriter ? rewriter_now(recorder->rewriter) : 0;

	if (stops)
		TRY(sampler_stop(recorder->sampler));
	TRY(sampler_read(recorder->sampler, &recorder->input));
	TRY(sampler_snapshot(recorder->sampler, &recorder->input));
	TRY(sampler_settle_losses(recorder->sampler, &recorder->input));
	if (recorder->rewriter) {
		TRY(rewriter_end_round(recorder->rewriter, true));
		TRY(rewriter_end_waits(recorder->rewriter, end, false));
		TRY(rewriter_snapshot(recorder->rewriter));
	}
	TRY(writer_finish(recorder->writer));
	recorder->totals.bytes += writer_size(recorder->writer);
	TRY(name_finished_file(recorder));
	recorder->went_to_pipe = writer_is_pipe(recorder->writer);
	writer_close(TAKE(recorder->writer));
	if (recorder->options->runtimes)
		recorder->maps_may_grow = runtime_care_ask_for_maps(recorder->options->runtimes);
	return recorder->capture
		       ? capture_finish(recorder->capture, recorder->stored.first_sample_time)
		       : NULL;
}

struct tacho_error *recorder_tidy(struct recorder *recorder)
{
	struct capture *capture = recorder->capture;

	if (!recorder->options->runtimes)
		return NULL;
	if (capture && recorder->maps_may_grow)
		TRY(capture_finish(capture, recorder->stored.first_sample_time));
	return runtime_care_tidy(recorder->options->runtimes,
				 capture && capture_is_complete(capture) &&
					 !recorder->went_to_pipe);
}

/* The next file describes every process anew. */
static void forget_last_file(struct recorder *recorder)
{
	recorder->stored.build_ids.count = 0;
	images_free(&recorder->images);
	recorder->images = (struct images){.info = &recorder->info};
	if (recorder->capture)
		capture_forget(recorder->capture);
	if (recorder->rewriter)
		rewriter_shed(recorder->rewriter);
}

struct tacho_error *recorder_switch(struct recorder *recorder, const char *path)
{
	TRY(finish_file(recorder, false));
	forget_last_file(recorder);
	if (path) {
		free(recorder->path);
		TRY_ALLOC(recorder->path = strdup(path));
	}
	if (!recorder->spare_path)
		TRY_ALLOC(recorder->spare_path =
				  text_format("%s.unfinished-%d", recorder->path, getpid()));
	sampler_read_clocks(recorder->sampler);
	TRY(open_file(recorder,
		      access(recorder->path, F_OK) == 0 ? recorder->spare_path : recorder->path));
	TRY(sampler_synthesize(recorder->sampler, &recorder->input));
	return recorder_start(recorder);
}

struct tacho_error *recorder_snapshot(struct recorder *recorder)
{
	TRY(sampler_read(recorder->sampler, &recorder->input));
	TRY(sampler_snapshot(recorder->sampler, &recorder->input));
	if (!recorder->rewriter)
		return NULL;
	TRY(rewriter_end_round(recorder->rewriter, true));
	return rewriter_snapshot(recorder->rewriter);
}

struct tacho_error *recorder_finish(struct recorder *recorder)
{
	return finish_file(recorder, true);
}

const char *recorder_finished_path(const struct recorder *recorder)
{
	return recorder->finished_path ? recorder->finished_path : recorder->path;
}

uint64_t recorder_file_size(const struct recorder *recorder)
{
	return writer_size(recorder->writer);
}

struct recorder_totals recorder_totals(const struct recorder *recorder)
{
	struct recorder_totals totals = recorder->totals;

	totals.sampler = *sampler_totals(recorder->sampler);
	return totals;
}
