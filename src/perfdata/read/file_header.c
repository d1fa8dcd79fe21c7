#include "perfdata/read/file_header.h"

#include "base/file.h"
#include "perfdata/format/feature_decode.h"
#include "perfdata/format/own_records.h"

#include <errno.h>

struct header_source {
	int fd;
	uint64_t size;
	uint64_t unread; /* sections do not overlap, so together they fit in the file */
	struct recording_info *info;
};

static bool holds(const struct header_source *source, struct file_section section)
{
	return section.offset <= source->size && section.size <= source->size - section.offset;
}

static struct tacho_error *read_section(struct header_source *source, struct file_section section,
					const char *what, struct cursor *cursor)
{
	if (section.size && (!holds(source, section) || section.size > source->unread))
		return error_new("the file ends before its %s", what);
	void *bytes = arena_alloc(&source->info->arena, section.size);
	TRY_ALLOC(bytes);
	source->unread -= section.size;
	ssize_t got = read_fully(source->fd, bytes, section.size, (off_t)section.offset);
	if (got < 0)
		return error_from_errno(errno, "cannot read its %s", what);
	*cursor = cursor_over(bytes, (size_t)got, source->info->swapped);
	return NULL;
}

static struct file_section take_section(struct cursor *cursor)
{
	struct file_section section = {.offset = cursor_u64(cursor)};

	section.size = cursor_u64(cursor);
	return section;
}

static bool has_feature(const struct file_header *header, unsigned feature)
{
	return header->features[feature / 64] >> feature % 64 & 1;
}

static struct tacho_error *read_fixed_header(struct header_source *source,
					     struct file_header *header)
{
	struct cursor cursor;

	TRY(read_section(
		source,
		(struct file_section){.offset = 0, .size = offsetof(struct file_header, features)},
		"header is complete", &cursor));
	cursor_take(&cursor, 1, sizeof(header->magic));
	header->size = cursor_u64(&cursor);
	header->attr_entry_size = cursor_u64(&cursor);
	header->attrs = take_section(&cursor);
	header->data = take_section(&cursor);
	header->event_types = take_section(&cursor);
	if (header->size < sizeof(*header))
		return NULL;

	TRY(read_section(source,
			 (struct file_section){.offset = offsetof(struct file_header, features),
					       .size = sizeof(header->features)},
			 "header is complete", &cursor));
	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		header->features[i] = cursor_u64(&cursor);
	/* The bitmap is of longs, so a 32-bit machine of the other order has the halves exchanged.
	 */
	if (cursor.swapped && !has_feature(header, FEATURE_HOSTNAME) &&
	    has_feature(header, 32 + FEATURE_HOSTNAME))
		for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
			header->features[i] = header->features[i] << 32 | header->features[i] >> 32;
	return NULL;
}

static struct tacho_error *read_events(struct header_source *source,
				       const struct file_header *header)
{
	uint64_t entry_size = header->attr_entry_size;
	struct cursor attrs, ids;

	if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) ||
	    header->attrs.size < entry_size)
		return error_new("its header describes no event");
	TRY(read_section(source, header->attrs, "list of events", &attrs));
	while (cursor_left(&attrs) >= entry_size) {
		struct event_attr attr =
			decode_attr(&attrs, entry_size - sizeof(struct file_section));
		struct recorded_event *event;

		TRY(read_section(source, take_section(&attrs), "event ids", &ids));
		TRY(recording_info_add_event(source->info, &attr, NULL, &event));
		TRY(decode_event_ids(source->info, event, &ids));
	}
	if (!header->event_types.size || !holds(source, header->event_types))
		return NULL;
	TRY(read_section(source, header->event_types, "event types", &ids));
	return decode_event_types(source->info, &ids);
}

static struct tacho_error *read_feature(struct header_source *source, unsigned feature,
					struct file_section section)
{
	struct cursor bytes;

	TRY(read_section(source, section, "feature sections", &bytes));
	return decode_feature(source->info, feature, bytes.next, cursor_left(&bytes));
}

static struct tacho_error *read_features(struct header_source *source,
					 const struct file_header *header, uint64_t index_offset,
					 const struct notes *notes, bool *whole)
{
	struct file_section index = {.offset = index_offset, .size = 0};
	struct cursor table;

	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++)
		index.size += has_feature(header, feature) ? sizeof(struct file_section) : 0;
	*whole = holds(source, index) && index.size <= source->unread;
	if (!*whole)
		return NULL;
	TRY(read_section(source, index, "feature sections", &table));
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
		if (!has_feature(header, feature))
			continue;
		struct file_section section = take_section(&table);
		if (source->info->features[feature].present)
			continue;
		if (!holds(source, section)) {
			*whole = false;
			continue;
		}
		struct tacho_error *error = read_feature(source, feature, section);
		if (error_is_no_memory(error))
			return error;
		note_error(notes, error);
	}
	return NULL;
}

/* A finished recording with no data has its feature index where a killed one has records. */
static bool starts_with_feature_index(const struct header_source *source, uint64_t offset)
{
	char bytes[sizeof(struct file_section)];
	ssize_t got = read_fully(source->fd, bytes, sizeof(bytes), (off_t)offset);
	struct cursor cursor = cursor_over(bytes, (size_t)MAX(got, 0), source->info->swapped);
	struct file_section first = take_section(&cursor);

	return !cursor.overrun && first.offset > offset && holds(source, first);
}

/* tacho's data starts with a checkpoint, whose index of features survives when the end is cut. */
static struct tacho_error *read_first_checkpoint(struct header_source *source,
						 struct file_header *header,
						 const struct notes *notes)
{
	struct checkpoint_record checkpoint = {0};
	bool whole;

	if (read_fully(source->fd, &checkpoint, sizeof(checkpoint), (off_t)header->data.offset) !=
		    sizeof(checkpoint) ||
	    !record_has_tag(&checkpoint.own.header, TAG_CHECKPOINT, sizeof(checkpoint)))
		return NULL;
	memcpy(header->features, checkpoint.features, sizeof(header->features));
	return read_features(source, header, header->data.offset + sizeof(checkpoint), notes,
			     &whole);
}

struct tacho_error *file_header_read(int fd, const struct notes *notes, struct recording_info *info,
				     struct file_layout *layout)
{
	struct file_header header = {0};
	struct stat status;

	if (fstat(fd, &status) < 0)
		return error_from_errno(errno, "cannot read it");
	struct header_source source = {.fd = fd,
				       .size = (uint64_t)status.st_size,
				       .unread = (uint64_t)status.st_size,
				       .info = info};
	TRY(read_fixed_header(&source, &header));
	/* A writer that is still at work has put in the file all that the header counts. */
	if (fstat(fd, &status) == 0)
		source.size = source.unread = (uint64_t)status.st_size;
	TRY(read_events(&source, &header));

	*layout = (struct file_layout){.data_offset = MIN(header.data.offset, source.size),
				       .data_end = source.size,
				       .unfinished = true};
	if (holds(&source, header.data) &&
	    (header.data.size || starts_with_feature_index(&source, header.data.offset))) {
		bool whole;

		layout->data_end = header.data.offset + header.data.size;
		TRY(read_features(&source, &header, layout->data_end, notes, &whole));
		layout->unfinished = !whole;
	}
	/* A writer that is still at work may just have overwritten the index. */
	return layout->unfinished || !info->hostname
		       ? read_first_checkpoint(&source, &header, notes)
		       : NULL;
}
