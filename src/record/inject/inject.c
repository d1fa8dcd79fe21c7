#include "record/inject/inject.h"

#include "base/file.h"
#include "base/text.h"
#include "perfdata/write/encode.h"
#include "perfdata/write/repair.h"
#include "perfdata/write/writer.h"
#include "record/inject/jit_files.h"
#include "record/stack_copy.h"
#include "symbol/capture.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

enum { RECORDS_IN_A_ROUND = 16384 };

struct injector {
	const struct inject_options *options;
	struct stream_options input;
	FILE *spool;
	char spool_path[32];
	struct stream *survey, *stream; /* the first pass and the second */
	struct capture *capture;
	VEC(bool) is_hit; /* by image */
	struct jit_files jit;
	struct recording_info stored; /* borrows from the second pass's, but for its two lists */
	struct writer *writer;
	struct out built;
	uint64_t records;
};

static void injector_free(struct injector *injector)
{
	writer_close(injector->writer);
	VEC_FREE(&injector->stored.events);
	VEC_FREE(&injector->stored.build_ids);
	VEC_FREE(&injector->is_hit);
	jit_files_free(&injector->jit);
	capture_destroy(injector->capture);
	stream_close(injector->stream);
	stream_close(injector->survey);
	out_free(&injector->built);
	if (injector->spool)
		fclose(injector->spool);
}

/* The input is read twice, which a pipe cannot be. */
static struct tacho_error *spool_pipe(struct injector *injector)
{
	const char *path = injector->input.path;
	bool is_standard = text_equal(path, "-");
	struct stat status;
	char bytes[1 << 16];
	ssize_t size;

	if (!is_standard && (stat(path, &status) < 0 || !S_ISFIFO(status.st_mode)))
		return NULL;
	AUTO_CLOSE int fd = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || !(injector->spool = tmpfile()))
		return error_from_errno(errno, "cannot keep a copy of %s", path);
	while ((size = read(fd, bytes, sizeof(bytes))) > 0) {
		int failure = write_fully(fileno(injector->spool), bytes, (size_t)size);

		if (failure)
			return error_from_errno(failure, "cannot keep a copy of %s", path);
	}
	snprintf(injector->spool_path, sizeof(injector->spool_path), "/proc/self/fd/%d",
		 fileno(injector->spool));
	injector->input.path = injector->spool_path;
	return size < 0 ? error_from_errno(errno, "cannot read %s", path) : NULL;
}

static bool decodes_mapping(const struct record *record, struct mmap_record *mmap)
{
	return (record->header->type == PERF_RECORD_MMAP ||
		record->header->type == PERF_RECORD_MMAP2) &&
	       record_decode_mmap(record, mmap);
}

static struct tacho_error *survey_event(void *context, const struct stream_event *event)
{
	struct injector *injector = context;
	struct mmap_record mmap;

	if (!injector->options->jit || event->kind != STREAM_OTHER ||
	    !decodes_mapping(event->record, &mmap) || !is_jitdump_path(mmap.path))
		return NULL;
	return jit_files_add(&injector->jit, event->record, &mmap, injector->input.notes);
}

static struct tacho_error *survey(struct injector *injector)
{
	TRY(stream_open(&injector->input, &injector->survey));
	TRY(stream_run(injector->survey,
		       &(struct analysis){.needs = {.kinds = STREAM_SAMPLE | STREAM_OTHER,
						    .detail = DETAIL_OBJECT,
						    .stacks = true},
					  .context = injector,
					  .on_event = survey_event}));
	VEC_FOREACH(function, &injector->survey->frames.functions) {
		if (!function->image)
			continue;
		TRY(VEC_EXTEND_TO(&injector->is_hit, (size_t)function->image->index + 1));
		injector->is_hit.items[function->image->index] = true;
	}
	jit_files_sort(&injector->jit);
	return NULL;
}

static bool is_hit(const struct injector *injector, const struct image *image)
{
	return image->index < injector->is_hit.count && injector->is_hit.items[image->index];
}

/* From the recording, or else from the file if that is the one that was mapped. */
static struct tacho_error *find_id(struct injector *injector, struct stream *stream,
				   struct image *image, struct build_id *id)
{
	struct object *object;

	TRY(image_object(stream->table, image, &object));
	*id = image->key.build_id;
	if (id->size || image->key.kind != OBJECT_FILE || is_jitdump_path(image->key.path))
		return NULL;
	return capture_object(injector->capture, &image->key, id);
}

static struct tacho_error *list_id(struct injector *injector, struct recorded_build_id entry)
{
	VEC_FOREACH(listed, &injector->stored.build_ids)
		if (build_id_equal(&listed->id, &entry.id) && text_equal(listed->path, entry.path))
			return NULL;
	return entry.id.size ? VEC_PUSH(&injector->stored.build_ids, entry) : NULL;
}

static struct tacho_error *list_ids(struct injector *injector)
{
	struct stream *survey = injector->survey;
	struct image *image;

	VEC_FOREACH(entry, &survey->info->build_ids)
		TRY(list_id(injector, *entry));
	for (size_t i = 0; (image = process_table_image(survey->table, i)); i++) {
		bool is_kernel =
			image->key.kind == OBJECT_KERNEL || image->key.kind == OBJECT_MODULE;
		struct recorded_build_id entry = {.path = image->long_name,
						  .pid = -1,
						  .cpumode = is_kernel ? PERF_RECORD_MISC_KERNEL
								       : PERF_RECORD_MISC_USER};

		if (!injector->options->all_ids &&
		    !(injector->options->hit_ids && is_hit(injector, image)))
			continue;
		TRY(find_id(injector, survey, image, &entry.id));
		TRY(list_id(injector, entry));
	}
	return NULL;
}

static bool is_unwound(const struct injector *injector, const struct event_attr *attr)
{
	uint64_t needed = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

	return injector->options->unwinds && (attr->sample_type & needed) == needed;
}

static struct tacho_error *open_output(struct injector *injector)
{
	struct recording_info *stored = &injector->stored;
	const struct recording_info *info = injector->survey->info;
	bool unwinds_any = false;

	*stored = *info;
	memset(&stored->events, 0, sizeof(stored->events));
	memset(&stored->build_ids, 0, sizeof(stored->build_ids));
	drop_stale_features(stored);
	VEC_FOREACH(event, &info->events) {
		struct recorded_event *copy =
			arena_copy(&injector->survey->arena, *event, sizeof(**event));

		TRY_ALLOC(copy);
		if (is_unwound(injector, &copy->attr)) {
			copy->attr = attr_with_call_chains(copy->attr, false);
			unwinds_any = true;
		}
		TRY(VEC_PUSH(&stored->events, copy));
	}
	if (injector->options->unwinds && !unwinds_any)
		return error_hint(
			error_new("--convert-callchain: the recording has no stack copies"),
			"record with --call-graph dwarf");
	TRY(list_ids(injector));
	return writer_open(
		injector->options->output, stored,
		&(struct writer_options){.compression_level = injector->options->compression_level,
					 .backup_suffix = ".old"},
		&injector->writer);
}

static struct tacho_error *store_built(struct injector *injector)
{
	encode_end(&injector->built, 0);
	TRY(out_flush(&injector->built));
	injector->built.length = 0;
	return writer_add(injector->writer, (struct perf_event_header *)injector->built.bytes);
}

static struct tacho_error *store_mapping(struct injector *injector, const struct record *record,
					 struct mmap_record *mmap)
{
	const struct inject_options *options = injector->options;
	struct stream *stream = injector->stream;
	uint16_t cpumode = record->header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct thread *thread;
	struct sample trailer;

	TRY(process_table_thread(stream->table, mmap->pid, mmap->tid, &thread));
	const struct mapping *mapping = cpumode == PERF_RECORD_MISC_USER
						? address_space_find(thread->space, mmap->start)
						: NULL;
	struct image *image = mapping ? mapping->image : NULL;

	/* Anonymous memory that is mapped again would hide the files. */
	if (image && image->key.kind == OBJECT_JIT && jit_files_cover(&injector->jit, mmap->pid))
		return NULL;
	if (!image || image->key.kind != OBJECT_FILE || !mapping->executable ||
	    is_jitdump_path(mmap->path) || !(options->hit_mappings || options->all_mappings))
		return writer_add_record(injector->writer, record);
	if (!options->all_mappings && !is_hit(injector, image))
		return NULL;
	TRY(find_id(injector, stream, image, &mmap->build_id));
	if (!mmap->build_id.size)
		return writer_add_record(injector->writer, record);
	record_decode_sample(record, &trailer);
	encode_mapping(&injector->built, cpumode, mmap);
	encode_sample_id(&injector->built, &record->event->attr, &trailer);
	return store_built(injector);
}

static struct tacho_error *store_generated_code(struct injector *injector, uint64_t until)
{
	const struct jit_file *file;

	while ((file = jit_files_next(&injector->jit, until))) {
		encode_mapping(&injector->built, PERF_RECORD_MISC_USER, &file->mapping);
		encode_sample_id(&injector->built, &file->trailer.event->attr, &file->trailer);
		TRY(store_built(injector));
	}
	return NULL;
}

static struct tacho_error *copy_event(void *context, const struct stream_event *event)
{
	static const struct perf_event_header round = {.type = RECORD_FINISHED_ROUND,
						       .size = sizeof(round)};
	struct injector *injector = context;
	struct stack_builder *builder = &injector->stream->builder;
	const struct record *record = event->record;
	struct mmap_record mmap;

	if (is_description(record->header) || record->header->type == RECORD_HEADER_BUILD_ID)
		return NULL;
	if (++injector->records % RECORDS_IN_A_ROUND == 0)
		TRY(writer_add(injector->writer, &round));
	TRY(store_generated_code(injector, record->time));
	if (decodes_mapping(record, &mmap))
		return store_mapping(injector, record, &mmap);
	if (event->kind != STREAM_SAMPLE || !is_unwound(injector, &record->event->attr))
		return writer_add_record(injector->writer, record);
	TRY(stack_unwind(builder, event->resolved->thread, event->resolved->sample));
	stack_counts_add_stack(&injector->stream->trust.stacks, &builder->unwound);
	encode_with_call_chain(&injector->built, record, event->resolved->sample, &builder->unwound,
			       false);
	return store_built(injector);
}

struct tacho_error *inject_recording(const struct inject_options *options)
{
	AUTO(injector_free)
	struct injector injector = {
		.options = options, .input = options->stream, .built = OUT_MEMORY};
	const struct notes *notes = options->stream.notes;

	TRY(spool_pipe(&injector));
	TRY(capture_create(notes, &injector.capture));
	TRY(survey(&injector));
	if (injector.survey->trust.aux_bytes)
		return error_hint(error_new("tacho does not inject into hardware trace"),
				  HINT_LEFT_TO_PERF);
	TRY(open_output(&injector));
	injector.input.notes = NULL;
	TRY(stream_open(&injector.input, &injector.stream));
	TRY(stream_run(injector.stream,
		       &(struct analysis){.needs = {.kinds = STREAM_EVERYTHING & ~STREAM_ROUND,
						    .detail = DETAIL_OBJECT,
						    .records_as_they_are = true},
					  .context = &injector,
					  .on_event = copy_event}));
	if (options->unwinds)
		trust_state_stacks(&injector.stream->trust, notes);
	TRY(capture_finish(injector.capture, injector.stored.first_sample_time));
	return writer_finish(injector.writer);
}
