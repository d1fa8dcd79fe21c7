#include "stream/trust.h"

#include "stream/spans/wall_note.h"

#include <inttypes.h>

uint64_t trust_add_record(struct trust *trust, const struct record *record)
{
	const struct perf_event_header *header = record->header;

	switch (header->type) {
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
		interpreter_trust_add_record(&trust->interpreter, header);
		trust->thinning.happened |=
			wall_note_of(header) && wall_note_of(header)->kind == NOTE_THINNED;
	}
	return trust_add_loss(trust, record);
}

void trust_state(const struct trust *trust, const struct process_table *table,
		 const struct notes *notes)
{
	trust_state_losses(trust, notes);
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
	interpreter_trust_state(&trust->interpreter, notes);
	trust_state_stacks(trust, notes);
	trust_state_unnamed(trust, table, notes);
	trust_state_interpreters(trust, table, notes);
}

void trust_free(struct trust *trust)
{
	VEC_FOREACH(event, &trust->leaves)
		VEC_FREE(&event->images);
	VEC_FREE(&trust->leaves);
}
