#include "perfdata/read/reader.h"

#include "base/file.h"
#include "base/text.h"
#include "perfdata/format/feature_decode.h"
#include "perfdata/format/own_records.h"
#include "perfdata/read/event_names.h"
#include "perfdata/read/file_header.h"
#include "perfdata/read/input.h"
#include "perfdata/read/order.h"
#include "perfdata/read/read_ahead.h"
#include "perfdata/read/ring_files.h"
#include "perfdata/read/series.h"
#include "perfdata/read/spe.h"
#include "perfdata/read/time_ranges.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/mman.h>

/* How much of a pipe is read ahead to learn its events before the first record is returned. */
#define PREAMBLE_LIMIT (64 * MIB)
/* A smaller file is read before a thread has started. */
#define WORTH_READING_AHEAD (256 * KIB)

struct reader {
	const char *name;
	struct reader_options options;
	int own_fd;
	struct recording_info info;
	struct input input;
	struct order *order;
	struct read_ahead ahead;
	bool reads_ahead_next;
	struct spe spe;
	struct series *series; /* where there is one, only the info and the progress are in use */
	struct ring_files rings;
	bool is_in_rings;            /* the first file has ended */
	VEC(struct record) preamble; /* read ahead, with copies in the info's arena */
	size_t preamble_taken;
	size_t named_events;
	uint64_t last_time;
	bool at_checkpoint; /* which ends the data only while the recording is not finished */
	bool ended;
	struct reader_progress progress;
};

static struct tacho_error *name_new_events(struct reader *reader)
{
	reader->named_events = reader->info.events.count;
	return name_unnamed_events(&reader->info);
}

/* Takes in what a record says about the recording. */
static inline struct tacho_error *learn_from(struct reader *reader, struct record *record)
{
	if (!record->header || record->header->type < RECORD_HEADER_ATTR)
		return NULL;
	if (reader->order && record->header->type != RECORD_FINISHED_ROUND)
		TRY(order_rest(reader->order));
	if (!reader->options.file_order)
		TRY(spe_describe(&reader->spe, &reader->info, record));
	struct tacho_error *error = decode_description_record(&reader->info, record);
	if (error_is_no_memory(error) || record->header->type == RECORD_HEADER_ATTR)
		return error;
	note_error(reader->options.notes, error);
	return NULL;
}

static inline struct tacho_error *read_record(struct reader *reader, struct record *record)
{
	TRY(input_next(&reader->input, &reader->info, record));
	return learn_from(reader, record);
}

/* A pipe, or a file that lost its feature sections, describes itself in its first records. */
static struct tacho_error *read_preamble(struct reader *reader)
{
	struct arena *arena = &reader->info.arena;

	for (size_t size = 0; size < PREAMBLE_LIMIT;) {
		struct record record;

		TRY(read_record(reader, &record));
		if (!record.header)
			break;
		size += record.header->size + record.payload_size + sizeof(record);
		TRY_ALLOC(record.header = arena_copy(arena, record.header, record.header->size));
		if (record.payload)
			TRY_ALLOC(record.payload =
					  arena_copy(arena, record.payload, record.payload_size));
		TRY(VEC_PUSH(&reader->preamble, record));

		uint32_t type = record.header->type;
		if (type < RECORD_HEADER_ATTR || type == RECORD_FINISHED_INIT ||
		    type == RECORD_FINISHED_ROUND || type == RECORD_STAT)
			break;
	}
	return NULL;
}

/* A file's header points to its end, so one that arrives through a pipe is stored first. */
static struct tacho_error *store_piped_file(struct reader *reader, const char *start, ssize_t size)
{
	AUTO_CLOSE int copy = memfd_create("recording", MFD_CLOEXEC);
	char buffer[16 * KIB];
	int failure = copy < 0 ? errno : write_fully(copy, start, (size_t)size);

	while (!failure && (size = read_fully(reader->input.fd, buffer, sizeof(buffer), -1)))
		failure = size < 0 ? errno : write_fully(copy, buffer, (size_t)size);
	if (failure)
		return error_from_errno(failure, "cannot take it from a pipe");
	close_fd(&reader->own_fd);
	reader->input.fd = reader->own_fd = take_fd(&copy);
	reader->input.seekable = true;
	return NULL;
}

static struct tacho_error *not_a_recording(const char *start, ssize_t size)
{
	static const struct {
		const char *magic, *tool;
	} packers[] = {{"\x1f\x8b", "gunzip"},
		       {"\xfd"
			"7zXZ",
			"unxz"},
		       {"\x28\xb5\x2f\xfd", "unzstd"},
		       {"BZh", "bunzip2"}};
	struct tacho_error *error = error_new(size ? "it is not a perf.data recording"
						   : "it is empty, not a recording");

	for (size_t i = 0; i < ARRAY_SIZE(packers); i++)
		if (text_starts_with(start, packers[i].magic))
			return error_hint(error, "it is compressed; unpack it first with %s",
					  packers[i].tool);
	return error_hint(error, "make one with 'tacho record', or name another file with -i");
}

static struct tacho_error *read_header(struct reader *reader)
{
	struct input *input = &reader->input;
	char start[PIPE_HEADER_SIZE + 1] = {0};
	ssize_t size = read_fully(input->fd, start, PIPE_HEADER_SIZE, input->seekable ? 0 : -1);
	struct file_layout layout = {
		.data_offset = PIPE_HEADER_SIZE, .data_end = UINT64_MAX, .unfinished = false};

	if (size < 0)
		return error_from_errno(errno, "cannot read it");
	/* The magic is a 64-bit number, so it shows the writer's byte order. */
	bool little = text_starts_with(start, FILE_MAGIC),
	     big = text_starts_with(start, FILE_MAGIC_SWAPPED);
	if (text_starts_with(start, FILE_MAGIC_V1)) {
		little = start[8] != 0;
		big = !little;
	}
	if (!little && !big)
		return not_a_recording(start, size);
	reader->info.swapped = big == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

	struct cursor header_size = cursor_over(start + 8, 8, reader->info.swapped);
	reader->progress.is_pipe = cursor_u64(&header_size) == PIPE_HEADER_SIZE;
	if (!reader->progress.is_pipe) {
		if (!input->seekable)
			TRY(store_piped_file(reader, start, size));
		TRY(file_header_read(input->fd, reader->options.notes, &reader->info, &layout));
		reader->progress.data_size = layout.data_end - layout.data_offset;
	}
	reader->progress.cut_short = layout.unfinished;
	input->offset = input->record_offset = reader->progress.data_offset = layout.data_offset;
	input->limit = layout.data_end;
	return NULL;
}

static struct tacho_error *start_reading(struct reader *reader)
{
	TRY(read_header(reader));

	TRY(read_preamble(reader));
	if (!reader->info.events.count)
		return error_new("it ends before its first event is described");
	TRY(name_new_events(reader));
	return order_create(&reader->info, &reader->order);
}

struct tacho_error *reader_open_fd(int fd, const char *name, const struct reader_options *options,
				   struct reader **result)
{
	AUTO(reader_close_p) struct reader *reader = calloc(1, sizeof(*reader));
	struct stat status;

	TRY_ALLOC(reader);
	reader->own_fd = -1;
	reader->options = *options;
	reader->input.fd = fd;
	reader->input.seekable = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
	reader->progress.modified = reader->input.seekable ? status.st_mtime : 0;
	TRY_ALLOC(reader->name = arena_string(&reader->info.arena, name));
	struct tacho_error *error = start_reading(reader);
	if (error)
		return error_prefix(error, "cannot read %s", name);
	*result = TAKE(reader);
	return NULL;
}

static struct tacho_error *open_file(const char *path, const struct reader_options *options,
				     struct reader **reader)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	int cause = errno;
	if (fd < 0)
		return error_hint(
			error_from_errno(cause, "cannot open %s", path),
			cause == EACCES
				? "recordings are private to the user who made them; run as that "
				  "user, or change the file's owner"
				: "make a recording with 'tacho record', or name one with -i");
	TRY(reader_open_fd(fd, path, options, reader));
	if ((*reader)->own_fd < 0)
		(*reader)->own_fd = take_fd(&fd);
	(*reader)->progress.path = (*reader)->name;
	return NULL;
}

static struct tacho_error *open_ring_files(struct reader *reader)
{
	char *folder = arena_string(&reader->info.arena, reader->name);

	TRY_ALLOC(folder);
	TRY(ring_files_open(&reader->rings, reader->progress.perfs_folder = dirname(folder)));
	reader->progress.data_size += reader->rings.size;
	return NULL;
}

static struct tacho_error *open_one(const char *path, const struct reader_options *options,
				    struct reader **reader)
{
	bool is_folder = is_perfs_folder(path);
	AUTO_FREE char *header = text_format(is_folder ? "%s/" PERF_FOLDER_HEADER : "%s", path);

	TRY_ALLOC(header);
	TRY(open_file(header, options, reader));
	struct recording_info *info = &(*reader)->info;

	if (is_folder || (info->features[FEATURE_DIR_FORMAT].present &&
			  text_equal(path_base_name(path), PERF_FOLDER_HEADER)))
		TRY(open_ring_files(*reader));
	if (options->times && !info->last_sample_time && (*reader)->progress.modified &&
	    time_forms(options->times) & (TIME_BEFORE_END | TIME_OF_DAY))
		TRY(find_last_sample(path, &info->ends_at));
	return NULL;
}

static struct tacho_error *open_several(const char *path, const struct reader_options *options,
					struct reader **reader)
{
	TRY_ALLOC(*reader = calloc(1, sizeof(**reader)));
	(*reader)->own_fd = -1;
	return series_open(path, options, &(*reader)->info, &(*reader)->progress,
			   &(*reader)->series);
}

struct tacho_error *reader_open(const char *path, const struct reader_options *options,
				struct reader **reader)
{
	AUTO(reader_close_p) struct reader *opened = NULL;

	if (options->more_paths && *options->more_paths)
		TRY(open_several(path, options, &opened));
	else if (text_equal(path, "-"))
		TRY(reader_open_fd(STDIN_FILENO, "standard input", options, &opened));
	else
		TRY((is_folder_of_recordings(path) ? open_several : open_one)(path, options,
									      &opened));
	if (opened->info.features[FEATURE_DIR_FORMAT].present && !opened->progress.perfs_folder &&
	    !opened->series)
		return error_hint(
			error_new("%s has only the header of a folder from 'perf record --threads'",
				  opened->name),
			"name that folder with -i");
	*reader = TAKE(opened);
	return NULL;
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	series_close(reader->series);
	ring_files_free(&reader->rings);
	read_ahead_free(&reader->ahead);
	order_destroy(reader->order);
	spe_free(&reader->spe);
	input_free(&reader->input);
	VEC_FREE(&reader->preamble);
	recording_info_free(&reader->info);
	close_fd(&reader->own_fd);
	free(reader);
}

struct recording_info *reader_info(struct reader *reader)
{
	return &reader->info;
}

const struct reader_progress *reader_progress(const struct reader *reader)
{
	return &reader->progress;
}

void reader_hold(struct reader *reader, bool holds)
{
	if (reader->order)
		order_hold(reader->order, holds);
}

bool reader_holds(const struct reader *reader)
{
	return !reader->series && !spe_is_active(&reader->spe);
}

static void finish(struct reader *reader)
{
	const struct notes *notes = reader->options.notes;
	const struct input *input = &reader->input;
	struct reader_progress *progress = &reader->progress;

	reader->ended = true;
	order_drain(reader->order);
	progress->cut_short |= reader->at_checkpoint;
	if (input->damage || progress->cut_short)
		note(notes,
		     "%s is truncated or unfinished: its records end at byte %" PRIu64
		     " (%s). Every whole record before that was read; 'tacho repair' writes a "
		     "clean copy",
		     reader->name, input->record_offset,
		     input->damage
			     ? input->damage
			     : "it was cut short, or its writer was stopped or is still running");
	if (reader->rings.damage)
		note(notes,
		     "a file beside %s is cut short (%s); every whole record before that was read",
		     reader->name, reader->rings.damage);
	progress->cut_short |= input->damage || reader->rings.damage;
	if (progress->damaged_records)
		note(notes, "%s has %" PRIu64 " damaged records, which were skipped", reader->name,
		     progress->damaged_records);
}

/* Takes the header from a kernel's record that is damaged, or that must wait for its turn. */
ALWAYS_INLINE static inline struct tacho_error *hold_back(struct reader *reader,
							  struct record *record)
{
	if (!record_identify(&reader->info, record->header, record)) {
		reader->progress.damaged_records++;
		record->header = NULL;
	} else if (can_be_ordered(record) && !reader->options.file_order) {
		TRY(add_to_order(reader->order, &reader->input, record));
		reader->spe.latest_time = order_latest_time(reader->order);
		record->header = NULL;
	}
	return NULL;
}

/* A pipe is not read ahead, since a thread that waits for one could not be ended. */
static void end_round(struct reader *reader)
{
	order_end_round(reader->order);
	reader->reads_ahead_next = reader->input.seekable && !reader->options.file_order &&
				   reader->preamble_taken == reader->preamble.count &&
				   reader->progress.bytes_read >= WORTH_READING_AHEAD;
}

static struct tacho_error *advance_in_rings(struct reader *reader, struct record *record)
{
	struct ring_files *rings = &reader->rings;
	uint64_t whole_until = rings->whole_until;

	TRY(ring_files_next(rings, &reader->info, record));
	reader->progress.bytes_read = rings->bytes_read;
	if (!record->header) {
		finish(reader);
	} else if (record->header->type == RECORD_FINISHED_ROUND) {
		record->header = NULL;
	} else if (record->header->type < RECORD_HEADER_ATTR) {
		if (!record_identify(&reader->info, record->header, record)) {
			reader->progress.damaged_records++;
			record->header = NULL;
		} else if (can_be_ordered(record) && !reader->options.file_order) {
			TRY(order_add(reader->order, record));
			record->header = NULL;
		}
	}
	if (rings->whole_until > whole_until && !reader->ended)
		order_release_until(reader->order, rings->whole_until - 1);
	return NULL;
}

/* Returns the next record in file order, or keeps it back for the order and returns no header. */
OUT_OF_LINE static struct tacho_error *advance(struct reader *reader, struct record *record)
{
	if (UNLIKELY(reader->is_in_rings))
		return advance_in_rings(reader, record);
	if (reader->ahead.is_active) {
		TRY(read_ahead_next(&reader->ahead, reader->order, record));
		if (reader->ahead.is_active) {
			reader->progress.bytes_read =
				reader->ahead.offset - reader->progress.data_offset;
			return NULL;
		}
		reader->spe.latest_time = order_latest_time(reader->order);
		TRY(learn_from(reader, record));
	} else if (UNLIKELY(reader->preamble_taken < reader->preamble.count)) {
		*record = reader->preamble.items[reader->preamble_taken++];
	} else {
		TRY(read_record(reader, record));
	}
	if (UNLIKELY(reader->named_events < reader->info.events.count))
		TRY(name_new_events(reader));
	reader->progress.bytes_read = reader->input.record_offset - reader->progress.data_offset;
	if (reader->options.file_order)
		memcpy(reader->progress.compressed, reader->input.compressed,
		       sizeof(reader->input.compressed));
	if (!record->header) {
		if (!(reader->is_in_rings = reader->rings.files.count))
			finish(reader);
		return NULL;
	}
	reader->at_checkpoint =
		record_has_tag(record->header, TAG_CHECKPOINT, sizeof(struct checkpoint_record));
	if (record->header->type >= RECORD_HEADER_ATTR) {
		if (spe_is_active(&reader->spe))
			return spe_unpack(&reader->spe, record, reader->order);
		if (record->header->type == RECORD_FINISHED_ROUND && !reader->rings.files.count)
			end_round(reader);
		return NULL;
	}
	TRY(hold_back(reader, record));
	/* Most records come this short way, a buffer at a time. */
	while (!record->header && reader->preamble_taken == reader->preamble.count &&
	       (record->header = input_next_ready(&reader->input, &reader->info)))
		TRY(hold_back(reader, record));
	return NULL;
}

struct tacho_error *reader_next(struct reader *reader, struct record *record)
{
	if (UNLIKELY(reader->series))
		return series_next(reader->series, record);
	/* Only now is the caller done with the record that ended the round. */
	if (UNLIKELY(reader->reads_ahead_next)) {
		reader->reads_ahead_next = false;
		TRY(read_ahead_begin(&reader->ahead, &reader->input, &reader->info, reader->order));
	}
	do {
		if (order_next(reader->order, record)) {
			reader->progress.late_records += record->time < reader->last_time;
			reader->last_time = MAX(reader->last_time, record->time);
			break;
		}
		record->header = NULL;
		TRY(order_failure(reader->order));
		if (reader->ended)
			break;
		TRY(advance(reader, record));
	} while (!record->header);
	return spe_is_active(&reader->spe) ? spe_place(&reader->spe, record, reader->options.notes)
					   : NULL;
}
