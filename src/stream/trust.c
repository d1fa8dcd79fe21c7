#include "stream/trust.h"

#include "perfdata/format/cursor.h"

#include <inttypes.h>

/* Objects with a smaller percentage of unnamed samples share one note. */
#define UNNAMED_PERCENT_SHOWN 1.0
/* In LOST_SAMPLES: the user's own BPF filter dropped them. */
#define MISC_DROPPED_BY_FILTER (1 << 15)

void trust_add_record(struct trust *trust, const struct record *record)
{
	const struct perf_event_header *header = record->header;
	struct cursor body = record_body(header);

	switch (header->type) {
	case PERF_RECORD_LOST:
		cursor_u64(&body);
		trust->lost_in_rings += cursor_u64(&body);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		trust->lost_by_events +=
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
}

struct tacho_error *trust_add_leaf(struct trust *trust, const struct image *image, bool named)
{
	size_t index = image ? (size_t)image->index + 1 : 0;

	TRY(VEC_EXTEND_TO(&trust->unnamed, index + 1));
	/* With no branch, since it cannot be predicted. */
	trust->unnamed.items[index] += !named;
	return NULL;
}

struct tacho_error *trust_absorb_unnamed(struct trust *trust, const struct trust *other)
{
	TRY(VEC_EXTEND_TO(&trust->unnamed, other->unnamed.count));
	for (size_t i = 0; i < other->unnamed.count; i++)
		trust->unnamed.items[i] += other->unnamed.items[i];
	return NULL;
}

uint64_t trust_unnamed_samples(const struct trust *trust)
{
	uint64_t total = 0;

	VEC_FOREACH(count, &trust->unnamed)
		total += *count;
	return total;
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 100;
}

static void state_stacks(const struct trust *trust, const struct notes *notes)
{
	const struct stack_counts *stacks = &trust->stacks;
	uint64_t all = stacks->whole + stacks->joined + stacks->cut + stacks->stuck;
	/* The next run may be sampled a little deeper. */
	uint64_t size = align_up(stacks->needed_bytes + stacks->needed_bytes / 8, KIB);

	if (stacks->cut && !size)
		note(notes,
		     "%" PRIu64 " of %" PRIu64
		     " stacks (%.2f%%) are cut short where the kernel had no stack to copy, as "
		     "during an exec or a fault on the stack's own page; no setting avoids that",
		     stacks->cut, all, percent(stacks->cut, all));
	else if (stacks->cut && stacks->needed_bytes == STACK_COPY_LIMIT)
		note(notes,
		     "%" PRIu64 " of %" PRIu64
		     " stacks (%.2f%%) are cut short, because too little of the stack was copied, "
		     "and their depth is unknown; record with the largest copy, --call-graph "
		     "dwarf,%d or unwind,%d",
		     stacks->cut, all, percent(stacks->cut, all), STACK_COPY_LIMIT,
		     STACK_COPY_LIMIT);
	else if (stacks->cut && stacks->needed_bytes < STACK_COPY_LIMIT)
		note(notes,
		     "%" PRIu64 " of %" PRIu64
		     " stacks (%.2f%%) are cut short, because too little of the stack was copied; "
		     "record with --call-graph dwarf,%" PRIu64 " or unwind,%" PRIu64,
		     stacks->cut, all, percent(stacks->cut, all), MIN(size, STACK_COPY_LIMIT),
		     MIN(size, STACK_COPY_LIMIT));
	else if (stacks->cut)
		note(notes,
		     "%" PRIu64 " of %" PRIu64
		     " stacks (%.2f%%) are cut short, and some need more than the %d bytes that "
		     "the kernel copies at most; build with -fno-omit-frame-pointer and record "
		     "with -g",
		     stacks->cut, all, percent(stacks->cut, all), STACK_COPY_LIMIT);
	if (stacks->joined)
		note(notes,
		     "%" PRIu64 " of %" PRIu64 " stacks were deeper than their copy, and were "
		     "joined to an earlier stack of the same thread",
		     stacks->joined, all);
	if (stacks->stuck)
		note(notes,
		     "%" PRIu64 " of %" PRIu64
		     " stacks (%.2f%%) end before the thread's entry, in code with no unwind table "
		     "or frame pointer at hand; keep the recorded binaries, and build with "
		     "-fasynchronous-unwind-tables",
		     stacks->stuck, all, percent(stacks->stuck, all));
	if (trust->full_callchains)
		note(notes,
		     "%" PRIu64
		     " call chains are cut short at the kernel's limit of frames; raise it with "
		     "'sysctl kernel.perf_event_max_stack=1024' and record again",
		     trust->full_callchains);
}

static void state_unnamed(const struct trust *trust, const struct process_table *table,
			  const struct notes *notes)
{
	uint64_t elsewhere = 0;

	for (size_t i = 0; i < trust->unnamed.count; i++) {
		const struct image *image = i ? process_table_image(table, i - 1) : NULL;
		double share = percent(trust->unnamed.items[i], trust->samples);

		if (share < UNNAMED_PERCENT_SHOWN)
			elsewhere += trust->unnamed.items[i];
		else if (image && image->object)
			note(notes, "%.2f%% of the samples have no symbol name, in %s: %s", share,
			     image->long_name, object_explain_missing_names(image->object));
		else if (!image)
			note(notes,
			     "%.2f%% of the samples lie outside every recorded mapping, so they "
			     "have no name; they come from a guest, from a kernel whose addresses "
			     "were hidden, or from a process whose mapping records were lost",
			     share);
	}
	if (elsewhere && percent(elsewhere, trust->samples) >= UNNAMED_PERCENT_SHOWN)
		note(notes,
		     "%.2f%% of the samples have no symbol name, in objects with under %.0f%% "
		     "each; --sort dso,symbol lists them",
		     percent(elsewhere, trust->samples), UNNAMED_PERCENT_SHOWN);
}

void trust_state(const struct trust *trust, const struct process_table *table,
		 const struct notes *notes)
{
	uint64_t lost = trust_lost_samples(trust);

	if (lost)
		note(notes,
		     "%" PRIu64 " samples (%.2f%%) were lost while recording; record with a larger "
		     "buffer (-m) or a lower rate (-F, -c)",
		     lost, percent(lost, lost + trust->samples));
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
	state_stacks(trust, notes);
	state_unnamed(trust, table, notes);
}

void trust_free(struct trust *trust)
{
	VEC_FREE(&trust->unnamed);
}
