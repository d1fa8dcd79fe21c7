/* What a recording lacks: samples, other records, and whole processes. */
#include "base/out.h"
#include "perfdata/format/cursor.h"
#include "stream/trust.h"

#include <inttypes.h>

/* In LOST_SAMPLES: the user's own BPF filter dropped them. */
#define MISC_DROPPED_BY_FILTER (1 << 15)

#define DOUBT_NOTE ", so samples%s may have wrong names or none; record with a larger buffer (-m)"

static void add_doubt(struct trust *trust, uint64_t start, uint64_t end)
{
	struct doubt_span *last =
		trust->doubt_count ? &trust->doubts[trust->doubt_count - 1] : NULL;

	if (last && (start <= last->end || trust->doubt_count == DOUBT_SPAN_LIMIT))
		*last = (struct doubt_span){.start = MIN(last->start, start),
					    .end = MAX(last->end, end)};
	else
		trust->doubts[trust->doubt_count++] =
			(struct doubt_span){.start = start, .end = end};
}

static void add_lost_records(struct trust *trust, const struct lost_records *lost)
{
	trust->lost_process_records += lost->of_processes;
	trust->lost_switches += lost->of_switches;
	trust->others_in_rings += lost->among_samples;
	if (lost->doubt_end)
		add_doubt(trust, lost->doubt_start, lost->doubt_end);
}

/* perf has an event that takes no samples follow the processes, and says what that one lost. */
static void add_lost_by_event(struct trust *trust, const struct recorded_event *event,
			      uint64_t lost)
{
	if (event && event->attr.type == PERF_TYPE_SOFTWARE &&
	    event->attr.config == PERF_COUNT_SW_DUMMY)
		add_lost_records(
			trust, &(struct lost_records){.of_processes = lost, .among_samples = lost});
	else
		trust->lost_by_events += lost;
}

uint64_t trust_add_loss(struct trust *trust, const struct record *record)
{
	const struct perf_event_header *header = record->header;
	struct cursor body = record_body(header);
	uint64_t lost = 0;

	if (header->type == PERF_RECORD_LOST) {
		cursor_u64(&body);
		trust->lost_in_rings += lost = cursor_u64(&body);
	} else if (header->type == PERF_RECORD_LOST_SAMPLES) {
		lost = header->misc & MISC_DROPPED_BY_FILTER ? 0 : cursor_u64(&body);
		add_lost_by_event(trust, record->event, lost);
	} else if (record_has_tag(header, TAG_LOST_RECORDS, sizeof(struct lost_records_record))) {
		add_lost_records(trust, &((const struct lost_records_record *)header)->lost);
	} else if (record_has_tag(header, TAG_LEFT_OUT, sizeof(struct left_out_record))) {
		trust->left_out_children = ((const struct left_out_record *)header)->children;
	}
	return lost;
}

static void print_seconds(struct out *out, const char *before, uint64_t microseconds)
{
	out_printf(out, "%s%" PRIu64 ".%06" PRIu64, before, microseconds / 1000000,
		   microseconds % 1000000);
}

static void state_doubts(const struct trust *trust, const struct notes *notes)
{
	AUTO_OUT struct out spans = OUT_MEMORY;

	for (size_t i = 0; i < trust->doubt_count; i++) {
		print_seconds(&spans, i ? " and from " : " from ", trust->doubts[i].start / 1000);
		print_seconds(&spans, " to ", trust->doubts[i].end / 1000 + 1);
		out_text(&spans, " s");
	}
	if (trust->lost_process_records)
		note(notes, "%" PRIu64 " records of processes and mappings were lost" DOUBT_NOTE,
		     trust->lost_process_records, out_string(&spans));
	else
		note(notes, "the buffer for processes and mappings was full" DOUBT_NOTE,
		     out_string(&spans));
}

void trust_state_losses(const struct trust *trust, const struct notes *notes)
{
	uint64_t lost = trust_lost_samples(trust);

	if (lost)
		note(notes,
		     "%" PRIu64 " samples (%.2f%%) were lost while recording; record with a larger "
		     "buffer (-m) or a lower rate (-F, -c)",
		     lost, trust_percent(lost, lost + trust->samples));
	if (trust->lost_process_records || trust->doubt_count)
		state_doubts(trust, notes);
	if (trust->lost_switches)
		note(notes,
		     "%" PRIu64 " records of context switches were lost; record with a larger "
		     "buffer (-m)",
		     trust->lost_switches);
	if (trust->left_out_children)
		note(notes, LEFT_OUT_NOTE, trust->left_out_children);
}
