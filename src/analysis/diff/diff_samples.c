#include "analysis/diff/diff_samples.h"

#include <stdio.h>

#define TOLERATED_LOSS_PERCENT 1
#define TOLERATED_LENGTH_RATIO 1.05

static struct tacho_error *add_frame(struct diff_samples *samples, uint64_t *values, uint32_t frame,
				     uint64_t period)
{
	uint32_t id;

	for (size_t i = 0; i < samples->keys.count; i++)
		if (samples->keys.items[i]->of_frame)
			TRY(samples->keys.items[i]->of_frame(samples->profile, frame,
							     &values[1 + i]));
	TRY(intern(&samples->groups, values, (1 + samples->keys.count) * sizeof(*values), &id));
	TRY(VEC_EXTEND_TO(&samples->by_group, (size_t)id + 1));
	struct group_tally *group = &samples->by_group.items[id];
	if (group->last_sample != samples->count)
		period_tally_add(&group->tally, period);
	group->last_sample = samples->count;
	return NULL;
}

struct tacho_error *diff_samples_add(struct diff_samples *samples,
				     const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	bool shown = resolved_is_shown(samples->profile->stream, resolved);
	uint64_t values[1 + SORT_KEY_LIMIT] = {sample->event->index};

	if (!samples->count++)
		samples->first_time = sample->time;
	samples->last_time = sample->time;
	TRY(VEC_EXTEND_TO(&samples->by_event, sample->event->index + 1));
	if (shown || !samples->relative)
		period_tally_add(&samples->by_event.items[sample->event->index], sample->period);
	if (!shown)
		return NULL;
	for (size_t i = 0; i < samples->keys.count; i++) {
		const struct sort_key *key = samples->keys.items[i];

		if (!key->of_frame)
			TRY(key->of_sample(samples->profile,
					   &(struct key_input){.key = key, .resolved = resolved},
					   &values[1 + i]));
	}
	TRY(add_frame(samples, values, resolved->leaf, sample->period));
	for (size_t i = 0; samples->children && i < resolved->depth; i++)
		TRY(add_frame(samples, values, resolved->stack[i], sample->period));
	return NULL;
}

void diff_samples_free(struct diff_samples *samples)
{
	interner_free(&samples->groups);
	VEC_FREE(&samples->by_group);
	VEC_FREE(&samples->by_event);
}

static struct tacho_error *add_run(struct diff_table *table, size_t index,
				   const struct sampled_run *run)
{
	const struct diff_samples *samples = run->samples;
	AUTO_OUT struct out texts = OUT_MEMORY;
	struct diff_row *row;

	for (size_t event = 0; event < samples->by_event.count; event++)
		amount_add(&table->wholes[index],
			   weigh_tally(run->weighing, event, &samples->by_event.items[event]));
	for (uint32_t group = 0; group < samples->by_group.count; group++) {
		const uint64_t *values = interned_bytes(&samples->groups, group);

		if (!weighing_counts(run->weighing, values[0]))
			continue;
		for (size_t i = 0; i < samples->keys.count; i++) {
			sort_key_text(samples->keys.items[i], samples->profile, values[1 + i],
				      &texts);
			out_char(&texts, '\0');
		}
		TRY(diff_table_add(table, index, &texts,
				   weigh_tally(run->weighing, values[0],
					       &samples->by_group.items[group].tally),
				   &row));
	}
	return NULL;
}

/* Of a program that was already running, so that its length is the user's choice. */
static bool is_excerpt(const struct sampled_run *run)
{
	const struct recording_info *info = run->samples->profile->stream->info;

	VEC_FOREACH(event, &info->events)
		if ((*event)->attr.enable_on_exec)
			return false;
	return info->command_line.count;
}

static double length_of(const struct sampled_run *run)
{
	return (double)(run->samples->last_time - run->samples->first_time);
}

static bool counts_samples(const struct sampled_run *run)
{
	for (size_t event = 0; event < run->samples->by_event.count; event++)
		if (run->weighing->events[event].per_sample == 1)
			return true;
	return false;
}

/* What makes the run's costs mean something else than the baseline's, or NULL. */
static const char *unlikeness(const struct sampled_run *run, const struct sampled_run *baseline)
{
	const struct stream *stream = run->samples->profile->stream;
	const struct event_attr *own = run->weighing->attr, *usual = baseline->weighing->attr;
	uint64_t lost = trust_lost_samples(&stream->trust);

	if (trust_percent(lost, lost + stream->trust.samples) > TOLERATED_LOSS_PERCENT)
		return "lost samples";
	if (reader_progress(stream->reader)->cut_short)
		return "was cut short";
	if (own->exclude_kernel != usual->exclude_kernel ||
	    own->exclude_user != usual->exclude_user)
		return "differs from the first in whether it covers user and kernel code";
	if (counts_samples(run) &&
	    (own->freq != usual->freq || own->sample_period != usual->sample_period))
		return "was sampled at another rate than the first";
	if ((is_excerpt(run) || is_excerpt(baseline)) &&
	    MAX(length_of(run), length_of(baseline)) >
		    TOLERATED_LENGTH_RATIO * MIN(length_of(run), length_of(baseline)))
		return "is not as long as the first, and they are not both of a command's whole "
		       "run";
	return NULL;
}

struct tacho_error *diff_table_of_samples(struct diff_table *table, const struct sampled_run *runs)
{
	const struct key_list *keys = &runs->samples->keys;

	table->name = runs->weighing->name;
	table->measure = runs->weighing->measure;
	table->in_nanoseconds = runs->weighing->in_nanoseconds;
	for (size_t i = 0; i < keys->count; i++)
		table->keys[table->key_count++] = (struct diff_key){
			.name = keys->items[i]->name, .header = keys->items[i]->header};
	if (table->options.basis == BASIS_SHARE)
		strcpy(table->incomparable, "--judge says so");
	for (size_t i = 0; i < diff_run_count(table); i++) {
		const char *reason = unlikeness(&runs[i], runs);

		if (reason && table->options.basis == BASIS_CHOSEN && !*table->incomparable)
			snprintf(table->incomparable, sizeof(table->incomparable), "%.160s %s",
				 runs[i].path, reason);
		TRY(add_run(table, i, &runs[i]));
	}
	diff_table_finish(table);
	return NULL;
}
