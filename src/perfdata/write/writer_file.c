/*
 * The file format, valid after every write. Readers look for the table of feature sections right
 * after the data, where the next records would go, so a flush never overwrites it:
 *
 *   1. Past the table, it writes the new records, a checkpoint record and a new table.
 *   2. It lengthens the old checkpoint record over the old table, which readers then skip.
 *   3. It sets the new size of the data in the header.
 *
 * The sections themselves lie before the data, where they also outlast a file's truncation.
 */
#include "perfdata/format/own_records.h"
#include "perfdata/write/writer_state.h"

#include <errno.h>

/* These are known only at the end, and follow the last table. */
static const enum feature late_features[] = {FEATURE_BUILD_ID, FEATURE_AUXTRACE,
					     FEATURE_SAMPLE_TIME, FEATURE_COMPRESSED};

static bool has_feature(const struct file_header *header, int feature)
{
	return header->features[feature / 64] >> feature % 64 & 1;
}

static size_t table_size(const struct file_header *header)
{
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		count += (size_t)__builtin_popcountll(header->features[i]);
	return count * sizeof(struct file_section);
}

static void encode_table(struct out *out, const struct file_header *header,
			 const struct file_section *sections)
{
	for (int feature = 0; feature < FEATURE_LIMIT; feature++)
		if (has_feature(header, feature))
			out_bytes(out, &sections[feature], sizeof(*sections));
}

/* The section's offset is its place in `out`. */
static bool add_section(const struct writer *writer, enum feature feature, struct out *out,
			struct file_header *header, struct file_section *sections)
{
	size_t start = out->length;

	if (!writer_encode_feature(writer, feature, out))
		return false;
	header->features[feature / 64] |= UINT64_C(1) << feature % 64;
	sections[feature] = (struct file_section){.offset = start, .size = out->length - start};
	encode_padding(out, start);
	return true;
}

static void add_attrs(struct writer *writer)
{
	const struct recording_info *info = writer->info;
	struct file_header *header = &writer->header;
	struct out *out = &writer->pending;
	struct file_section ids = {.offset = out->length};
	uint32_t attr_size = encoded_attr_size(info);

	VEC_FOREACH(event, &info->events)
		VEC_FOREACH(id, &(*event)->ids)
			encode_u64(out, *id);
	header->attr_entry_size = attr_size + sizeof(ids);
	header->attrs = (struct file_section){.offset = out->length,
					      .size = header->attr_entry_size * info->events.count};
	VEC_FOREACH(event, &info->events) {
		ids.size = (*event)->ids.count * sizeof(uint64_t);
		encode_attr(out, &(*event)->attr, attr_size);
		out_bytes(out, &ids, sizeof(ids));
		ids.offset += ids.size;
	}
}

void file_format_begin(struct writer *writer)
{
	struct file_header *header = &writer->header;
	struct out *out = &writer->pending;

	memcpy(header->magic, FILE_MAGIC, sizeof(header->magic));
	header->size = sizeof(*header);
	out_repeat(out, '\0', sizeof(*header));
	add_attrs(writer);
	for (int feature = FEATURE_TRACING_DATA; feature < FEATURE_LIMIT; feature++)
		add_section(writer, feature, out, header, writer->sections);
	header->data.offset = out->length;
}

static int write_at(const struct writer *writer, const void *bytes, size_t size, uint64_t offset)
{
	int fd = writer->destination.fd;

	return lseek(fd, (off_t)offset, SEEK_SET) < 0 ? errno : write_fully(fd, bytes, size);
}

static size_t checkpoint_size(const struct writer *writer)
{
	return sizeof(struct checkpoint_record) + table_size(&writer->header);
}

/* Steps 2 and 3, once the data up to `data_end` and the table of `header` are written. */
static int commit(struct writer *writer, struct file_header header, uint64_t data_end)
{
	struct perf_event_header longer = {
		.type = RECORD_HEADER_EVENT_TYPE,
		.size = (uint16_t)checkpoint_size(writer),
	};
	int failure = 0;

	if (writer->checkpoint)
		failure = write_at(writer, &longer, sizeof(longer), writer->checkpoint);
	header.data.size = data_end - header.data.offset;
	return failure ? failure : write_at(writer, &header, sizeof(header), 0);
}

/* Writes the first `size` bytes for that offset, of which the file holds `written` already. */
static int write_checkpoint(struct writer *writer, struct out *out, uint64_t offset, size_t size,
			    size_t written)
{
	struct checkpoint_record record = {
		.own = {.header = {.type = RECORD_HEADER_EVENT_TYPE, .size = sizeof(record)},
			.tag = TAG_CHECKPOINT}};

	memcpy(record.features, writer->header.features, sizeof(record.features));
	out->length = size;
	out_bytes(out, &record, sizeof(record));
	encode_table(out, &writer->header, writer->sections);
	if (out->failure)
		return out->failure;

	int failure =
		write_at(writer, out->bytes + written, out->length - written, offset + written);
	if (!failure)
		failure = commit(writer, writer->header, offset + size + sizeof(record));
	if (!failure)
		writer->checkpoint = offset + size;
	return failure;
}

/* A record's bytes, with those of a payload. */
static size_t record_span(const char *bytes)
{
	const struct perf_event_header *header = (const void *)bytes;

	return header->size +
	       (header->type == RECORD_AUXTRACE ? *(const uint64_t *)(header + 1) : 0);
}

/* After a write that filled the disk, keeps as many of its records as leave room for a table. */
static void keep_what_fits(struct writer *writer, struct out *out, uint64_t offset,
			   size_t records_size)
{
	struct stat status;
	size_t kept = 0;

	if (!writer->checkpoint || out->failure || fstat(writer->destination.fd, &status) < 0)
		return;
	while (kept < records_size) {
		size_t next = kept + record_span(out->bytes + kept);

		if (offset + next + checkpoint_size(writer) > (uint64_t)status.st_size)
			break;
		kept = next;
	}
	if (kept)
		write_checkpoint(writer, out, offset, kept, kept);
}

static bool is_out_of_room(int failure)
{
	return failure == ENOSPC || failure == EDQUOT || failure == EFBIG;
}

void file_format_take_batch(struct writer *writer)
{
	struct out written = writer->batch.records;

	writer->batch = (struct file_batch){.records = writer->pending, .offset = writer->end};
	writer->end += writer->pending.length + checkpoint_size(writer);
	writer->pending = written;
	writer->pending.length = 0;
}

void file_format_write_batch(struct writer *writer)
{
	struct file_batch *batch = &writer->batch;
	size_t size = batch->records.length;

	batch->failure = write_checkpoint(writer, &batch->records, batch->offset, size, 0);
	if (is_out_of_room(batch->failure))
		keep_what_fits(writer, &batch->records, batch->offset, size);
}

int file_format_finish(struct writer *writer)
{
	AUTO_OUT struct out late = OUT_MEMORY;
	struct out *out = &writer->pending;
	struct file_header header = writer->header;
	struct file_section sections[FEATURE_LIMIT];

	bool is_late[ARRAY_SIZE(late_features)];

	/* Data that ends with a checkpoint would pass for unfinished. */
	if (!out->length)
		out_bytes(out, &round_mark, sizeof(round_mark));
	size_t size = out->length;

	memcpy(sections, writer->sections, sizeof(sections));
	for (size_t i = 0; i < ARRAY_SIZE(late_features); i++)
		is_late[i] = add_section(writer, late_features[i], &late, &header, sections);
	for (size_t i = 0; i < ARRAY_SIZE(late_features); i++)
		if (is_late[i])
			sections[late_features[i]].offset +=
				writer->end + size + table_size(&header);
	encode_table(out, &header, sections);
	if (late.length)
		out_bytes(out, late.bytes, late.length);
	if (late.failure || out->failure)
		return ENOMEM;

	int failure = write_at(writer, out->bytes, out->length, writer->end);
	if (is_out_of_room(failure))
		keep_what_fits(writer, out, writer->end, size);
	if (!failure)
		failure = commit(writer, header, writer->end + size);
	if (failure)
		return failure;
	writer->end += out->length;
	out->length = 0;
	return 0;
}
