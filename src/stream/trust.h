/* What makes a profile less than the whole truth: counted while reading, stated with a remedy. */
#pragma once

#include "perfdata/format/lost_records.h"
#include "stream/frames.h"
#include "stream/interpreter_trust.h"
#include "unwind/unwind.h"

struct image_leaves {
	uint64_t all, unnamed;
};

struct leaf_counts {
	uint64_t samples;
	VEC(struct image_leaves) images; /* by index + 1; at 0, those outside every mapping */
};

enum { DOUBT_SPAN_LIMIT = 4 };

/* Between these times, samples may have the names of what was mapped before. */
struct doubt_span {
	uint64_t start, end;
};

/* Of a recording in which --wall took only some stacks. The counts are a span_reader's. */
struct thinning_counts {
	bool happened;
	uint64_t waits, waits_without_stack;
	uint64_t checked, agreed; /* stacks that were taken where one would have been lent */
};

/* All zeros is a fresh one. */
struct trust {
	uint64_t samples;
	uint64_t lost_in_rings, lost_by_events; /* two accounts of mostly the same samples */
	uint64_t others_in_rings;               /* the part of the first that is not samples */
	uint64_t lost_process_records, lost_switches, left_out_children;
	struct doubt_span doubts[DOUBT_SPAN_LIMIT]; /* the last one takes in all later ones */
	size_t doubt_count;
	uint64_t throttles, damaged_samples, late_records, aux_bytes;
	uint64_t cut_map_listings, full_callchains;
	bool is_verbose;
	struct stack_counts stacks;
	struct thinning_counts thinning;
	struct interpreter_trust interpreter;
	char apart[CACHE_LINE];            /* a leaf_namer's thread writes what follows */
	VEC(struct leaf_counts) leaves;    /* by event */
	const struct recording_info *info; /* for their names */
};

/* Returns how many records the record says were lost. */
uint64_t trust_add_record(struct trust *trust, const struct record *record);
/* The part of that for losses, which ignores other records. */
uint64_t trust_add_loss(struct trust *trust, const struct record *record);
void stack_counts_add_stack(struct stack_counts *counts, const struct unwound_stack *stack);
/* The image is NULL for a sample outside every mapping. */
MUST_CHECK struct tacho_error *trust_add_leaf(struct trust *trust, size_t event,
					      const struct image *image, bool named);

static inline uint64_t trust_lost_samples(const struct trust *trust)
{
	return MAX(trust->lost_in_rings - MIN(trust->lost_in_rings, trust->others_in_rings),
		   trust->lost_by_events);
}

uint64_t trust_unnamed_samples(const struct trust *trust);

/* Sends one note for each thing that is wrong, and none if all is well. */
void trust_state(const struct trust *trust, const struct process_table *table,
		 const struct notes *notes);
/* Its parts. */
void trust_state_losses(const struct trust *trust, const struct notes *notes);
void trust_state_stacks(const struct trust *trust, const struct notes *notes);
void trust_state_unnamed(const struct trust *trust, const struct process_table *table,
			 const struct notes *notes);
void trust_state_interpreters(const struct trust *trust, const struct process_table *table,
			      const struct notes *notes);
void trust_free(struct trust *trust);

static inline double trust_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 100;
}
