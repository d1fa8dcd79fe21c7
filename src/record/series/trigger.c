#include "record/series/trigger.h"

struct tacho_error *trigger_open(struct trigger *trigger, struct event_names *names,
				 const char *events, const struct sampler_setup *recorded)
{
	enum { RING_PAGES = 8 };

	TRY(event_parse(names, events, &trigger->events));
	trigger->options =
		(struct sampling_options){.period = 1,
					  .no_inherit = recorded->options->no_inherit,
					  .with_children = recorded->options->with_children,
					  .no_python_frames = true,
					  .no_mmap_build_ids = true,
					  .ring_pages = RING_PAGES};
	trigger->setup = (struct sampler_setup){.machine = recorded->machine,
						.events = &trigger->events,
						.target = recorded->target,
						.selection = recorded->selection,
						.options = &trigger->options};
	TRY(sampler_open(&trigger->setup, &trigger->info, &trigger->sampler));
	return recorded->target->kind == TARGET_COMMAND
		       ? NULL
		       : sampler_enable(trigger->sampler, NULL, true);
}

static struct tacho_error *note_hit(void *was_hit, const struct record *record)
{
	*(bool *)was_hit |= record->header->type == PERF_RECORD_SAMPLE;
	return NULL;
}

struct tacho_error *trigger_take(struct trigger *trigger, bool *was_hit)
{
	*was_hit = false;
	return trigger->sampler
		       ? sampler_read(trigger->sampler,
				      &(struct record_sink){.add = note_hit, .context = was_hit})
		       : NULL;
}

void trigger_close(struct trigger *trigger)
{
	sampler_close(trigger->sampler);
	recording_info_free(&trigger->info);
	event_list_free(&trigger->events);
}
