/* Gathers records into large writes, and compresses them if asked. */
#include "perfdata/write/compressor.h"
#include "perfdata/write/writer_state.h"

#include <errno.h>

#define BATCH_SIZE (512 * KIB)

static struct tacho_error *write_error(const struct writer *writer, int failure)
{
	if (!failure)
		return NULL;
	if (failure == ENOMEM)
		return error_no_memory();
	struct tacho_error *error =
		error_from_errno(failure, "cannot write %s", writer->destination.name);

	if (failure != ENOSPC && failure != EDQUOT && failure != EFBIG)
		return error;
	return error_hint(error, "%smake room, or write elsewhere with -o",
			  writer_is_pipe(writer) || writer->destination.draft.draft_path
				  ? ""
				  : "what was written until then can be read; ");
}

bool writer_encode_feature(const struct writer *writer, enum feature feature, struct out *out)
{
	if (feature == FEATURE_COMPRESSED) {
		if (writer->compressor)
			compressor_describe(writer->compressor, out);
		return writer->compressor;
	}
	if (feature != FEATURE_AUXTRACE)
		return encode_feature(out, writer->info, feature);
	if (!writer->aux_index.count)
		return false;
	encode_u64(out, writer->aux_index.count);
	out_bytes(out, writer->aux_index.items,
		  writer->aux_index.count * sizeof(*writer->aux_index.items));
	return true;
}

static struct tacho_error *write_batch(void *writer, UNUSED void *batch)
{
	file_format_write_batch(writer);
	return NULL;
}

static struct tacho_error *wait_for_batch(struct writer *writer)
{
	TRY(relay_wait(&writer->relay));
	return write_error(writer, writer->batch.failure);
}

struct tacho_error *writer_open(const char *path, const struct recording_info *info,
				const struct writer_options *options, struct writer **writer)
{
	AUTO(writer_close_p) struct writer *made = malloc(sizeof(*made));

	TRY_ALLOC(made);
	*made = (struct writer){.info = info,
				.options = *options,
				.destination = DESTINATION_NONE,
				.unpacked = OUT_MEMORY,
				.pending = OUT_MEMORY,
				.relay = {.stage = write_batch, .context = made},
				.batch.records = OUT_MEMORY};
	if (options->compression_level)
		TRY(compressor_create(options->compression_level, &made->compressor));
	TRY(destination_open(path, &made->destination));
	if (writer_is_pipe(made)) {
		TRY(pipe_format_begin(made));
	} else {
		file_format_begin(made);
		TRY(writer_flush(made));
		encode_event_updates(&made->pending, info, false);
	}
	*writer = TAKE(made);
	return NULL;
}

void writer_close(struct writer *writer)
{
	if (!writer)
		return;
	relay_free(&writer->relay);
	out_free(&writer->batch.records);
	destination_close(&writer->destination);
	compressor_destroy(writer->compressor);
	out_free(&writer->unpacked);
	out_free(&writer->pending);
	VEC_FREE(&writer->aux_index);
	free(writer);
}

struct tacho_error *writer_publish(struct writer *writer)
{
	return destination_publish(&writer->destination, writer->options.backup_suffix);
}

struct tacho_error *writer_find_file(const struct writer *writer, char **path)
{
	return destination_find(&writer->destination, path);
}

struct tacho_error *writer_move_file(const struct writer *writer, const char *path)
{
	return destination_move(&writer->destination, path);
}

static struct tacho_error *pack(struct writer *writer)
{
	struct out *unpacked = &writer->unpacked;

	TRY(write_error(writer, unpacked->failure));
	if (unpacked->length)
		TRY(compressor_pack(writer->compressor, unpacked->bytes, unpacked->length,
				    &writer->pending));
	unpacked->length = 0;
	return write_error(writer, writer->pending.failure);
}

/* Another thread writes a full batch, so that the caller can go on with the next. */
static struct tacho_error *pass_batch_on(struct writer *writer)
{
	if (writer_is_pipe(writer))
		return writer_flush(writer);
	TRY(pack(writer));
	TRY(wait_for_batch(writer));
	file_format_take_batch(writer);
	return relay_pass(&writer->relay);
}

/* Other records of tools describe the recording, and readers may look for them without unpacking.
 */
static bool may_be_packed(const struct perf_event_header *header)
{
	return header->type < RECORD_HEADER_ATTR || header->type == RECORD_FINISHED_ROUND ||
	       header->type == RECORD_HEADER_EVENT_TYPE;
}

struct tacho_error *writer_add_record(struct writer *writer, const struct record *record)
{
	const struct perf_event_header *header = record->header;
	struct out *out = &writer->pending;

	if (writer->compressor && may_be_packed(header))
		out = &writer->unpacked;
	else if (writer->compressor)
		TRY(pack(writer));
	if (header->type == RECORD_AUXTRACE && !writer_is_pipe(writer))
		TRY(VEC_PUSH(&writer->aux_index,
			     (struct file_section){.offset = writer->end + out->length,
						   .size = header->size}));
	out_bytes(out, header, header->size);
	if (record->payload_size)
		out_bytes(out, record->payload, record->payload_size);
	return out->length >= (out == &writer->unpacked ? COMPRESSOR_BATCH : BATCH_SIZE)
		       ? pass_batch_on(writer)
		       : write_error(writer, out->failure);
}

struct tacho_error *writer_add(struct writer *writer, const struct perf_event_header *header)
{
	return writer_add_record(writer, &(struct record){.header = header});
}

struct tacho_error *writer_flush(struct writer *writer)
{
	struct out *pending = &writer->pending;

	TRY(pack(writer));
	TRY(wait_for_batch(writer));
	if (!pending->length)
		return NULL;
	if (!writer_is_pipe(writer)) {
		file_format_take_batch(writer);
		file_format_write_batch(writer);
		return write_error(writer, writer->batch.failure);
	}
	TRY(write_error(writer,
			write_fully(writer->destination.fd, pending->bytes, pending->length)));
	writer->end += pending->length;
	pending->length = 0;
	return NULL;
}

struct tacho_error *writer_finish(struct writer *writer)
{
	if (writer_is_pipe(writer))
		return writer_flush(writer);
	TRY(pack(writer));
	TRY(wait_for_batch(writer));
	TRY(write_error(writer, file_format_finish(writer)));
	return writer_publish(writer);
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->end + writer->pending.length;
}

bool writer_is_pipe(const struct writer *writer)
{
	return writer->destination.is_stream;
}
