/* The events and the machine of stored counts, in the form that live counting gives them. */
#include "count/stored/stat_reader.h"

#include "base/out.h"
#include "base/text.h"
#include "catalog/mergeable.h"

static struct tacho_error *find_pmu(struct stat_reader *reader, const struct recorded_event *event,
				    struct pmu **found)
{
	const char *name = recording_info_pmu_name(reader_info(reader->file), event);
	struct machine *machine = &reader->machine;

	if (!name || event->attr.type == PERF_TYPE_SOFTWARE ||
	    event->attr.type == PERF_TYPE_TRACEPOINT)
		return NULL;
	VEC_FOREACH(pmu, &machine->loaded_pmus)
		*found = text_equal((*pmu)->name, name) ? *pmu : *found;
	if (*found)
		return NULL;
	TRY_ALLOC(*found = arena_alloc(&reader->plan.list.arena, sizeof(**found)));
	**found = (struct pmu){.machine = machine,
			       .name = name,
			       .type = event->attr.type,
			       .kind = pmu_name_is_core(name) ? PMU_CORE : PMU_OTHER};
	if ((*found)->kind == PMU_CORE)
		TRY(VEC_PUSH(&machine->core_pmus, *found));
	return VEC_PUSH(&machine->loaded_pmus, *found);
}

/* The boxes of an uncore PMU follow each other under one name. */
static bool continues(const struct event *event, const struct event *before)
{
	return event->pmu && before->pmu && event->pmu != before->pmu &&
	       text_equal(event->name, before->name);
}

static struct tacho_error *add_event(struct stat_reader *reader,
				     const struct recorded_event *stored)
{
	struct event_list *list = &reader->plan.list;
	struct event event = {.name = stored->name,
			      .typed = stored->name,
			      .origin = stored->index,
			      .leader = stored->index,
			      .attr = stored->attr,
			      .unit = stored->unit ? stored->unit : "",
			      .scale = stored->scale > 0 && stored->scale < 1e100 ? stored->scale
										  : 1};

	TRY(find_pmu(reader, stored, &event.pmu));
	if (event.pmu)
		TRY_ALLOC(event.qualified = strchr(event.name, '/')
						    ? event.name
						    : arena_format(&list->arena, "%s/%s/",
								   event.pmu->name, event.name));
	if (stored->index && continues(&event, &list->events.items[stored->index - 1]))
		event.origin = list->events.items[stored->index - 1].origin;
	return VEC_PUSH(&list->events, event);
}

static struct tacho_error *describe_topology(struct stat_reader *reader,
					     const struct recording_info *info)
{
	struct cpu_place *places =
		arena_array(&reader->plan.list.arena, info->cpus.count + 1, sizeof(*places));

	TRY_ALLOC(places);
	for (size_t cpu = 0; cpu < info->cpus.count; cpu++)
		places[cpu] = (struct cpu_place){.cpu = (int)cpu,
						 .core = info->cpus.items[cpu].core,
						 .cluster = 0,
						 .die = MAX(info->cpus.items[cpu].die, 0),
						 .socket = info->cpus.items[cpu].socket};
	VEC_FOREACH(node, &info->nodes) {
		AUTO_VEC int_vec cpus = {0};

		TRY(error_unless_optional(parse_number_list(node->cpus ? node->cpus : "", &cpus)));
		VEC_FOREACH(cpu, &cpus)
			if ((size_t)*cpu < info->cpus.count)
				places[*cpu].node = (int)node->node;
	}
	reader->topology = (struct topology){.cpus = places, .count = info->cpus.count};
	return NULL;
}

struct tacho_error *stat_reader_describe(struct stat_reader *reader)
{
	const struct recording_info *info = reader_info(reader->file);
	AUTO_OUT struct out subject = OUT_MEMORY;

	VEC_FOREACH(event, &info->events)
		TRY(add_event(reader, *event));
	reader->plan.target =
		(struct tool_context){.machine = &reader->machine,
				      .on_cpus = reader->cpus.count && reader->cpus.items[0] >= 0};
	reader->plan.copies = reader->plan.passes = 1;
	out_char(&subject, '\'');
	VEC_FOREACH(word, &info->command_line)
		out_printf(&subject, "%s%s", subject.length > 1 ? " " : "", *word);
	if (!info->command_line.count && reader_progress(reader->file)->is_pipe)
		out_text(&subject, "pipe");
	out_char(&subject, '\'');
	TRY(out_flush(&subject));
	TRY_ALLOC(reader->subject = arena_string(&reader->plan.list.arena, out_string(&subject)));
	return describe_topology(reader, info);
}

struct tacho_error *stat_reader_check_aggregation(const struct stat_reader *reader,
						  enum aggregation by)
{
	if (by == AGGREGATE_ALL)
		return NULL;
	if ((by == AGGREGATE_THREAD) == reader->plan.target.on_cpus)
		return error_hint(error_new("%s holds counts of %s, which cannot be split per %s",
					    reader->path,
					    reader->plan.target.on_cpus ? "CPUs" : "threads",
					    aggregation_name(by)),
				  "record with %s", by == AGGREGATE_THREAD ? "-p or -t" : "-a");
	if (by == AGGREGATE_CLUSTER || by == AGGREGATE_CACHE ||
	    (!reader->topology.count && by != AGGREGATE_CPU && by != AGGREGATE_THREAD))
		return error_hint(error_new("%s does not say which CPUs share a %s", reader->path,
					    aggregation_name(by)),
				  "-A shows each CPU");
	return NULL;
}
