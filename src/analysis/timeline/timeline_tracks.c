#include "analysis/timeline/timeline.h"

static int compare_times(const void *left, const void *right)
{
	const struct timed_sample *a = *(const struct timed_sample *const *)left,
				  *b = *(const struct timed_sample *const *)right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a, b);
}

/* The reader delivers nearly every sample in order. */
static void sort_by_time(const struct timed_sample **samples, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (samples[i]->time < samples[i - 1]->time) {
			qsort(samples, count, sizeof(*samples), compare_times);
			return;
		}
	}
}

static size_t start_of(const struct tracks *tracks, size_t thread)
{
	return thread ? tracks->ends.items[thread - 1] : 0;
}

struct tacho_error *tracks_build(const struct timeline *timeline, const struct weighing *weighing,
				 struct tracks *tracks)
{
	size_t count = 0;

	TRY(VEC_EXTEND_TO(&tracks->ends, timeline->threads.count));
	size_t *next = tracks->ends.items;
	VEC_FOREACH(sample, &timeline->samples) {
		const struct sample_source *source = &timeline->sources.items[sample->source];

		if (weighing_counts(weighing, source->event))
			next[source->thread]++;
	}
	VEC_FOREACH(start, &tracks->ends) {
		count += *start;
		*start = count - *start;
	}
	TRY(VEC_EXTEND_TO(&tracks->samples, count + 1));
	VEC_FOREACH(sample, &timeline->samples) {
		const struct sample_source *source = &timeline->sources.items[sample->source];

		if (weighing_counts(weighing, source->event))
			tracks->samples.items[next[source->thread]++] = sample;
	}
	tracks->samples.count = count;
	for (size_t i = 0; i < timeline->threads.count; i++)
		sort_by_time(tracks->samples.items + start_of(tracks, i),
			     tracks->ends.items[i] - start_of(tracks, i));
	return NULL;
}

struct track tracks_get(const struct tracks *tracks, const struct timeline *timeline, size_t thread)
{
	size_t start = start_of(tracks, thread);

	return (struct track){.thread = &timeline->threads.items[thread],
			      .samples = tracks->samples.items + start,
			      .count = tracks->ends.items[thread] - start};
}

void tracks_free(struct tracks *tracks)
{
	VEC_FREE(&tracks->samples);
	VEC_FREE(&tracks->ends);
}
