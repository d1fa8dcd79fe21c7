#include "sample/sink.h"

struct tacho_error *sink_take(const struct record_sink *sink, const struct recording_info *info,
			      struct out *records)
{
	size_t length = records->length;
	struct record record;

	TRY_ALLOC(!records->failure);
	records->length = 0;
	for (size_t next = 0; next < length; next += record.header->size)
		if (record_identify(info, (const void *)(records->bytes + next), &record))
			TRY(sink->add(sink->context, &record));
	return NULL;
}
