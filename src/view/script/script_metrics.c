/* The field `metric`: after the counts that one sample read, a line for each metric of them. */
#include "view/script/script_printer.h"

#include <math.h>

#include "base/escape.h"

static bool has_group_reads(const struct recording_info *info)
{
	VEC_FOREACH(event, &info->events)
		if (recorded_event_is_read(*event))
			return true;
	return false;
}

struct tacho_error *script_metrics_start(struct script_printer *printer)
{
	const struct recording_info *info = printer->stream->info;
	struct script_metrics *own = &printer->metrics;
	struct metric_choice choice = printer->options->metrics;

	if (!has_group_reads(info))
		return error_hint(
			error_new("the field 'metric' needs samples that read a group of events"),
			"record with -M METRICS, or with -e '{cycles,instructions}:S'");
	choice.is_wish = !choice.names;
	choice.names =
		choice.names ? choice.names : "insn_per_cycle,Branch,Cache,ITLB,DTLB,Software";
	TRY(recording_metrics(info, &choice, printer->stream->options.notes, &own->list));
	if (!own->list.list.count)
		note(printer->stream->options.notes,
		     "no usual metric follows from the recording's events; --metrics names others");
	TRY_ALLOC(own->counts = arena_array(&printer->arena, own->list.event_count + 1,
					    sizeof(*own->counts)));
	return NULL;
}

struct tacho_error *script_metrics_flush(struct script_printer *printer)
{
	struct script_metrics *own = &printer->metrics;
	const struct script_event *event;

	if (!own->sample.event)
		return NULL;
	TRY(script_event_of(printer, own->sample.event, &event));
	VEC_FOREACH(metric, &own->list.list) {
		struct expr_value value = bound_metric_evaluate(metric, metric->value, own->counts);

		if (value.status != EXPR_KNOWN)
			continue;
		print_line_start(printer, event, &own->sample, own->comm);
		out_text(printer->out, "\tmetric: ");
		out_fixed(printer->out, value.number * metric->scale, 8, 2);
		out_char(printer->out, ' ');
		out_terminal_text(printer->out, metric->unit, 0);
		out_text(printer->out, "  ");
		out_terminal_text(printer->out, metric->name, 0);
		out_char(printer->out, '\n');
	}
	own->sample.event = NULL;
	return NULL;
}

struct tacho_error *script_metrics_add(struct script_printer *printer,
				       const struct resolved_sample *resolved, bool is_wanted)
{
	const struct recording_info *info = printer->stream->info;
	const struct sample *sample = resolved->sample;
	const struct sample_counters *counters = &sample->counters;
	struct script_metrics *own = &printer->metrics;

	if (!counters->id_word || sample->time != own->sample.time ||
	    counters->words[0] != own->first_count)
		TRY(script_metrics_flush(printer));
	if (!is_wanted || !counters->id_word || sample->event->index >= own->list.event_count)
		return NULL;
	if (!own->sample.event) {
		for (size_t i = 0; i < own->list.event_count; i++)
			own->counts[i] = NAN;
		/* A counter that did not move gives no sample. */
		for (size_t i = 0; i < counters->count; i++) {
			const struct recorded_event *member = recording_info_event(
				info, counters->words[i * counters->stride + counters->id_word]);

			if (member && member->index < own->list.event_count)
				own->counts[member->index] = 0;
		}
		own->sample = *sample;
		own->first_count = counters->words[0];
		own->comm = resolved->thread->comm;
	}
	own->counts[sample->event->index] = (double)sample->period;
	return NULL;
}
