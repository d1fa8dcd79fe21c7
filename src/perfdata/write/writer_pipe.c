/* The pipe format, in which records carry what a file has in its header. */
#include "perfdata/write/writer_state.h"

static size_t begin_update(struct out *out, const struct recorded_event *event,
			   enum event_update kind)
{
	size_t start = encode_begin(out, RECORD_EVENT_UPDATE, 0);

	encode_u64(out, kind);
	encode_u64(out, event->ids.items[0]);
	return start;
}

static void update_text(struct out *out, const struct recorded_event *event, enum event_update kind,
			const char *text)
{
	if (!text || !*text)
		return;
	size_t start = begin_update(out, event, kind);

	encode_name(out, start, text);
	encode_end(out, start);
}

void encode_event_updates(struct out *out, const struct recording_info *info, bool names)
{
	VEC_FOREACH(each, &info->events) {
		const struct recorded_event *event = *each;

		if (!event->ids.count)
			continue;
		update_text(out, event, EVENT_UPDATE_NAME, names ? event->name : NULL);
		update_text(out, event, EVENT_UPDATE_UNIT, event->unit);
		if (event->scale != 0 && event->scale != 1) {
			size_t start = begin_update(out, event, EVENT_UPDATE_SCALE);

			out_bytes(out, &event->scale, sizeof(event->scale));
			encode_end(out, start);
		}
	}
}

static struct tacho_error *add_attrs(struct out *out, const struct recording_info *info)
{
	uint32_t attr_size = encoded_attr_size(info);
	size_t id_limit = (RECORD_SIZE_LIMIT - sizeof(struct perf_event_header) - attr_size) /
			  sizeof(uint64_t);

	VEC_FOREACH(each, &info->events) {
		const struct recorded_event *event = *each;

		/* Ids only tell events apart, so a lone event can do without some. */
		if (event->ids.count > id_limit && info->events.count > 1)
			return error_hint(
				error_new("%s is open %zu times, and a pipe can describe only %zu",
					  event->name, event->ids.count, id_limit),
				"write a file with -o, or record whole CPUs with -a");
		size_t start = encode_begin(out, RECORD_HEADER_ATTR, 0);

		encode_attr(out, &event->attr, attr_size);
		for (size_t i = 0; i < MIN(event->ids.count, id_limit); i++)
			encode_u64(out, event->ids.items[i]);
		encode_end(out, start);
	}
	return NULL;
}

/* One that no record can hold is left out. */
static void add_feature(struct writer *writer, enum feature feature)
{
	struct out *out = &writer->pending;
	size_t start = encode_begin(out, RECORD_HEADER_FEATURE, 0);

	encode_u64(out, feature);
	if (writer_encode_feature(writer, feature, out) &&
	    align_up(out->length - start, 8) <= RECORD_SIZE_LIMIT)
		encode_end(out, start);
	else
		out->length = start;
}

static void add_tracing_data(struct out *out, const struct feature_bytes *data)
{
	size_t start = encode_begin(out, RECORD_HEADER_TRACING_DATA, 0);

	encode_u32(out, (uint32_t)align_up(data->size, 8));
	encode_end(out, start);
	out_bytes(out, data->bytes, data->size);
	encode_padding(out, start);
}

struct tacho_error *pipe_format_begin(struct writer *writer)
{
	const struct recording_info *info = writer->info;
	struct out *out = &writer->pending;

	out_text(out, FILE_MAGIC);
	encode_u64(out, PIPE_HEADER_SIZE);
	TRY(add_attrs(out, info));
	/* perf stops at a feature that it does not know, where in a file it would skip it. */
	for (int feature = FEATURE_HOSTNAME; feature <= FEATURE_PMU_CAPS; feature++)
		add_feature(writer, feature);
	if (info->features[FEATURE_TRACING_DATA].size)
		add_tracing_data(out, &info->features[FEATURE_TRACING_DATA]);
	encode_event_updates(out, info, true);
	VEC_FOREACH(entry, &info->build_ids)
		encode_build_id(out, RECORD_HEADER_BUILD_ID, entry);
	return NULL;
}
