/* The samples on an annotation's lines. */
#include "analysis/annotate/annotation.h"

/* The counts are the function's, then each source's, then each instruction's: one per member. */
static struct totals *counts_at(const struct annotation *annotation, size_t slot)
{
	return &annotation->counts.items[slot * annotation->histogram->view->member_count];
}

static size_t slot_of(const struct annotation *annotation, const struct annotation_line *line)
{
	if (!line)
		return 0;
	if (!line->instruction)
		return 1 + (size_t)line->source;
	return 1 + annotation->sources.count +
	       (size_t)(line->instruction - annotation->instructions.items);
}

static void count_occurrence(struct annotation *annotation, const struct occurrence *occurrence)
{
	const struct histogram *histogram = annotation->histogram;
	const struct frames *frames = &histogram->profile->stream->frames;

	if (!occurrence->is_self)
		return;
	struct bucket bucket = profile_bucket(histogram->profile, occurrence->bucket);
	if (frame_function(frames, bucket.leaf)->symbol != annotation->symbol)
		return;
	int member = view_member_of(histogram->view, bucket.event);
	uint32_t index = annotation_line_at(
		annotation, annotation->instructions.items[0].address +
				    frames->frames.items[bucket.leaf].symbol_offset);

	totals_add(&counts_at(annotation, 0)[member], &bucket.totals);
	if (index == NO_LINE)
		return;
	const struct annotation_line *line = &annotation->lines.items[index];
	totals_add(&counts_at(annotation, slot_of(annotation, line))[member], &bucket.totals);
	if (line->source != NO_LINE)
		totals_add(&counts_at(annotation, 1 + (size_t)line->source)[member],
			   &bucket.totals);
}

struct tacho_error *annotation_count(struct annotation *annotation,
				     const struct histogram *histogram, const struct row *row)
{
	const struct occurrence *occurrences = histogram->occurrences.items;
	size_t slots = 1 + annotation->sources.count + annotation->instructions.count;

	annotation->histogram = histogram;
	annotation->counts.count = 0;
	TRY(VEC_EXTEND_TO(&annotation->counts, slots * histogram->view->member_count));
	for (uint32_t next = row ? row->first_occurrence : 0; next;
	     next = occurrences[next - 1].next)
		count_occurrence(annotation, &occurrences[next - 1]);
	for (size_t i = 0; !row && i < histogram->occurrences.count; i++)
		count_occurrence(annotation, &occurrences[i]);
	return NULL;
}

static bool is_part_of(const struct event_view *view, int whole, size_t member)
{
	return whole != WHOLE_VIEW ? member == (size_t)whole : view_is_merged(view) || !member;
}

struct totals annotation_totals(const struct annotation *annotation,
				const struct annotation_line *line, int member)
{
	const struct event_view *view = annotation->histogram->view;
	struct totals sum = {0};

	for (size_t i = 0; i < view->member_count; i++)
		if (is_part_of(view, member, i))
			totals_add(&sum, &counts_at(annotation, slot_of(annotation, line))[i]);
	return sum;
}

double annotation_share(const struct annotation *annotation, const struct annotation_line *line,
			int member, const struct annotation_options *options)
{
	const struct histogram *histogram = annotation->histogram;
	const struct event_view *view = histogram->view;
	double sums[2] = {0};

	for (size_t i = 0; i < view->member_count; i++) {
		const struct totals *totals[] = {
			&counts_at(annotation, slot_of(annotation, line))[i],
			options->global ? &histogram->member_totals.items[i]
					: &counts_at(annotation, 0)[i]};
		bool counts[] = {
			is_part_of(view, member, i),
			is_part_of(view, view->kind == VIEW_SUMMED ? WHOLE_VIEW : member, i)};

		for (size_t side = 0; side < ARRAY_SIZE(sums); side++)
			sums[side] +=
				!counts[side]      ? 0
				: options->by_hits ? (double)totals[side]->samples
				: member == WHOLE_VIEW
					? view_measure(view, histogram->profile, i, totals[side])
					: (double)totals[side]->period;
	}
	return sums[1] > 0 ? 100 * sums[0] / sums[1] : 0;
}

struct ranking {
	const struct annotation *annotation;
	const struct annotation_options *options;
};

static int compare_heat(const void *left, const void *right, void *context)
{
	const struct ranking *ranking = context;
	const struct annotation *annotation = ranking->annotation;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	double first = annotation_share(annotation, &annotation->lines.items[a], WHOLE_VIEW,
					ranking->options);
	double second = annotation_share(annotation, &annotation->lines.items[b], WHOLE_VIEW,
					 ranking->options);

	return first != second ? COMPARE(second, first) : COMPARE(a, b);
}

struct tacho_error *annotation_hottest(const struct annotation *annotation, bool of_source,
				       const struct annotation_options *options, u32_vec *lines)
{
	lines->count = 0;
	for (uint32_t i = 0; i < annotation->lines.count; i++) {
		const struct annotation_line *line = &annotation->lines.items[i];
		bool wanted =
			line->instruction
				? !of_source
				: of_source &&
					  annotation->sources.items[line->source].last_seen == i;

		if (wanted && annotation_share(annotation, line, WHOLE_VIEW, options) > 0)
			TRY(VEC_PUSH(lines, i));
	}
	if (lines->count)
		qsort_r(lines->items, lines->count, sizeof(*lines->items), compare_heat,
			&(struct ranking){.annotation = annotation, .options = options});
	return NULL;
}
