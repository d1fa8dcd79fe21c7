#include "perfdata/write/repair.h"

#include "perfdata/format/own_records.h"
#include "perfdata/read/reader.h"
#include "perfdata/write/writer.h"

bool is_description(const struct perf_event_header *header)
{
	return header->type == RECORD_HEADER_ATTR || header->type == RECORD_HEADER_FEATURE ||
	       header->type == RECORD_HEADER_TRACING_DATA ||
	       record_has_tag(header, TAG_CHECKPOINT, sizeof(struct own_record));
}

void drop_stale_features(struct recording_info *info)
{
	for (int feature = FEATURE_BUILD_ID; feature < FEATURE_LIMIT; feature++)
		if (feature == FEATURE_COMPRESSED || feature == FEATURE_AUXTRACE ||
		    feature == FEATURE_DIR_FORMAT || feature == FEATURE_BUILD_ID ||
		    feature == FEATURE_EVENT_DESC ||
		    (info->swapped && info->features[feature].size))
			info->features[feature] = (struct feature_bytes){0};
}

static void note_missing_formats(const struct recording_info *info, const struct notes *notes)
{
	VEC_FOREACH(event, &info->events) {
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT &&
		    !info->features[FEATURE_TRACING_DATA].present) {
			note(notes,
			     "the formats of the tracepoints were lost with the end of the file: "
			     "tacho reads the copy without their fields, and perf refuses it");
			return;
		}
	}
}

struct tacho_error *repair_recording(const char *input, const char *const *more_inputs,
				     const char *output, const struct notes *notes,
				     struct repair_totals *totals)
{
	AUTO(reader_close_p) struct reader *reader = NULL;
	AUTO(writer_close_p) struct writer *writer = NULL;
	struct record record;

	TRY(reader_open(input,
			&(struct reader_options){
				.file_order = true, .notes = notes, .more_paths = more_inputs},
			&reader));
	TRY(reader_next(reader, &record));
	struct recording_info *info = reader_info(reader);
	drop_stale_features(info);
	note_missing_formats(info, notes);
	TRY(writer_open(output, info, &(struct writer_options){.backup_suffix = ".old"}, &writer));
	while (record.header) {
		if (!is_description(record.header)) {
			TRY(writer_add_record(writer, &record));
			totals->records++;
			totals->samples += record.header->type == PERF_RECORD_SAMPLE;
		}
		TRY(reader_next(reader, &record));
	}
	return writer_finish(writer);
}
