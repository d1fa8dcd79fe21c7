#include "perfdata/format/time_shift.h"

#include "perfdata/format/lost_records.h"

#include <string.h>

static void shift_word(struct perf_event_header *header, size_t word, uint64_t shift)
{
	uint64_t *words = (uint64_t *)header;

	if (word && word < header->size / sizeof(*words) && words[word])
		words[word] += shift;
}

static size_t count_of(uint64_t fields)
{
	return (size_t)__builtin_popcountll(fields);
}

void record_shift_time(struct record *record, uint64_t shift, void *copy)
{
	struct perf_event_header *header = memcpy(copy, record->header, record->header->size);
	uint64_t fields = record->event ? record->event->attr.sample_type : 0;

	record->header = header;
	if (record_has_tag(header, TAG_WALL_NOTE, sizeof(struct own_record)))
		shift_word(header, 2, shift);
	if (record_has_tag(header, TAG_LOST_RECORDS, sizeof(struct lost_records_record))) {
		shift_word(header, offsetof(struct lost_records_record, lost.doubt_start) / 8,
			   shift);
		shift_word(header, offsetof(struct lost_records_record, lost.doubt_end) / 8, shift);
	}
	if (header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT)
		shift_word(header, 3, shift);
	if (header->type == PERF_RECORD_THROTTLE || header->type == PERF_RECORD_UNTHROTTLE)
		shift_word(header, 1, shift);
	if (!record->time)
		return;
	record->time += shift;
	shift_word(header,
		   header->type == PERF_RECORD_SAMPLE
			   ? 1 + count_of(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
						    PERF_SAMPLE_TID))
			   : header->size / 8 - 1 -
				     count_of(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
							PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)),
		   shift);
}
