#include "stream/trust.h"

#include "perfdata/format/cursor.h"

#include <inttypes.h>

/* In LOST_SAMPLES: the user's own BPF filter dropped them. */
#define MISC_DROPPED_BY_FILTER (1 << 15)

uint64_t trust_add_record(struct trust *trust, const struct record *record)
{
	const struct perf_event_header *header = record->header;
	struct cursor body = record_body(header);

	uint64_t lost = 0;

	switch (header->type) {
	case PERF_RECORD_LOST:
		cursor_u64(&body);
		trust->lost_in_rings += lost = cursor_u64(&body);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		trust->lost_by_events += lost =
			header->misc & MISC_DROPPED_BY_FILTER ? 0 : cursor_u64(&body);
		break;
	case PERF_RECORD_THROTTLE:
		trust->throttles++;
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		trust->cut_map_listings +=
			!!(header->misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT);
		break;
	case RECORD_AUXTRACE:
		trust->aux_bytes += record->payload_size;
		break;
	default:
		stack_counts_read(&trust->stacks, header);
	}
	return lost;
}

void trust_state(const struct trust *trust, const struct process_table *table,
		 const struct notes *notes)
{
	uint64_t lost = trust_lost_samples(trust);

	if (lost)
		note(notes,
		     "%" PRIu64 " samples (%.2f%%) were lost while recording; record with a larger "
		     "buffer (-m) or a lower rate (-F, -c)",
		     lost, trust_percent(lost, lost + trust->samples));
	if (trust->throttles)
		note(notes,
		     "the kernel throttled sampling %" PRIu64
		     " times, so busy stretches have too few samples; record at a lower rate (-F, "
		     "-c)",
		     trust->throttles);
	if (trust->damaged_samples)
		note(notes, "%" PRIu64 " samples are damaged, and were skipped",
		     trust->damaged_samples);
	if (trust->late_records)
		note(notes,
		     "%" PRIu64
		     " records lie too far out of order to be sorted, so a sample beside an exec "
		     "or a new mapping may have the earlier name; record with a larger buffer (-m)",
		     trust->late_records);
	if (trust->cut_map_listings)
		note(notes,
		     "the recorder gave up listing the mappings of %" PRIu64
		     " processes, so some addresses have no object",
		     trust->cut_map_listings);
	if (trust->aux_bytes)
		note(notes,
		     "%" PRIu64 " bytes of hardware trace were not decoded; perf decodes Intel PT "
		     "and CoreSight, and --no-itrace drops this note",
		     trust->aux_bytes);
	trust_state_stacks(trust, notes);
	trust_state_unnamed(trust, table, notes);
}

void trust_free(struct trust *trust)
{
	VEC_FOREACH(event, &trust->leaves)
		VEC_FREE(&event->unnamed);
	VEC_FREE(&trust->leaves);
}
