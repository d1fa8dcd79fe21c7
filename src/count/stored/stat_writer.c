#include "count/stored/stat_writer.h"

#include "perfdata/write/encode.h"
#include "perfdata/write/writer.h"

struct stat_writer {
	const struct count_plan *plan;
	struct writer *file;
	struct out record;
};

void stat_writer_close(struct stat_writer *writer)
{
	if (!writer)
		return;
	writer_close(writer->file);
	out_free(&writer->record);
	free(writer);
}

static struct tacho_error *add_built(struct stat_writer *writer)
{
	encode_end(&writer->record, 0);
	TRY(out_flush(&writer->record));
	if (writer->record.length > RECORD_SIZE_LIMIT)
		return error_hint(error_new("the format has no room for this many threads"),
				  "count on CPUs with -a");
	writer->record.length = 0;
	return writer_add(writer->file, (const struct perf_event_header *)writer->record.bytes);
}

static bool is_stored(const struct event *event, const struct readings *readings, size_t index,
		      size_t site)
{
	return event->tool ? site == 0
			   : readings_at(readings, index, site)->state != READING_ABSENT;
}

/* The CPUs of one event, or for SIZE_MAX of all. A task's count is on CPU -1. */
static void encode_cpus(struct stat_writer *writer, const struct readings *readings, size_t index)
{
	struct out *out = &writer->record;
	uint16_t head[2] = {CPU_MAP_LIST}, cpu = 0;
	size_t start = out->length;

	out_bytes(out, head, sizeof(head));
	for (size_t site = 0; site < readings->sites.count && cpu != UINT16_MAX; site++) {
		if (index == SIZE_MAX
			    ? readings->sites.items[site].cpu >= 0 && !writer->plan->target.on_cpus
			    : !is_stored(&writer->plan->list.events.items[index], readings, index,
					 site))
			continue;
		cpu = (uint16_t)readings->sites.items[site].cpu;
		out_bytes(out, &cpu, sizeof(cpu));
		head[1]++;
	}
	if (!out->failure)
		memcpy(out->bytes + start, head, sizeof(head));
}

static struct tacho_error *add_maps(struct stat_writer *writer, const struct readings *readings)
{
	struct out *out = &writer->record;
	size_t threads = 0;

	for (size_t i = 0; i < writer->plan->list.events.count; i++) {
		if (writer->plan->list.events.items[i].hidden)
			continue;
		encode_begin(out, RECORD_EVENT_UPDATE, 0);
		encode_u64(out, EVENT_UPDATE_CPUS);
		encode_u64(out, i + 1);
		encode_cpus(writer, readings, i);
		TRY(add_built(writer));
	}
	VEC_FOREACH(site, &readings->sites)
		threads += site->cpu < 0;
	encode_begin(out, RECORD_THREAD_MAP, 0);
	encode_u64(out, MAX(threads, 1));
	if (!threads)
		out_bytes(out, &(struct thread_map_entry){.tid = UINT64_MAX, .comm = "dummy"},
			  sizeof(struct thread_map_entry));
	VEC_FOREACH(site, &readings->sites) {
		if (site->cpu >= 0)
			continue;
		encode_u64(out, (uint64_t)site->tid);
		out_bytes(out, site->comm, sizeof(site->comm));
	}
	TRY(add_built(writer));
	encode_begin(out, RECORD_CPU_MAP, 0);
	encode_cpus(writer, readings, SIZE_MAX);
	return add_built(writer);
}

static struct tacho_error *add_settings(struct stat_writer *writer,
					const struct stat_settings *settings)
{
	uint64_t terms[] = {STAT_AGGREGATION, 0,
			    STAT_INTERVAL,    settings->interval_ms,
			    STAT_SCALE,       !settings->no_scale,
			    STAT_CACHE_LEVEL, (uint64_t)settings->cache_level};

	while (stored_aggregations[terms[1]] != settings->aggregation)
		terms[1]++;
	encode_begin(&writer->record, RECORD_STAT_CONFIG, 0);
	encode_u64(&writer->record, ARRAY_SIZE(terms) / 2);
	out_bytes(&writer->record, terms, sizeof(terms));
	return add_built(writer);
}

static struct tacho_error *describe_events(const struct count_plan *plan,
					   struct recording_info *info)
{
	VEC_FOREACH(event, &plan->list.events) {
		struct event_attr attr = event->attr;
		struct recorded_event *added;
		const char *name = event->cgroup ? arena_format(&info->arena, "%s [%s]",
								event->name, event->cgroup)
						 : event->name;

		if (event->hidden)
			continue;
		if (event->tool)
			attr = (struct event_attr){.type = TOOL_EVENT_TYPE, .config = event->tool};
		attr.sample_type = PERF_SAMPLE_IDENTIFIER;
		TRY_ALLOC(name);
		TRY(recording_info_add_event(info, &attr, name, &added));
		TRY(recording_info_add_id(info, added,
					  (uint64_t)(event - plan->list.events.items) + 1));
		added->unit = *event->unit ? event->unit : NULL;
		added->scale = event->scale == 1 ? 0 : event->scale;
	}
	info->features[FEATURE_STAT].present = true;
	return info->events.count ? NULL : error_new("there are no events to store");
}

struct tacho_error *stat_writer_open(const char *path, struct recording_info *info,
				     const struct count_plan *plan, const struct readings *readings,
				     const struct stat_settings *settings,
				     struct stat_writer **writer)
{
	AUTO(stat_writer_close_p) struct stat_writer *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	*made = (struct stat_writer){.plan = plan, .record = OUT_MEMORY};
	TRY(describe_events(plan, info));
	TRY(writer_open(path, info, &(struct writer_options){.backup_suffix = ".old"},
			&made->file));
	TRY(add_maps(made, readings));
	TRY(add_settings(made, settings));
	*writer = TAKE(made);
	return NULL;
}

static struct tacho_error *read_tool(const struct count_plan *plan, enum tool_event tool,
				     struct run_times times, struct reading *cell)
{
	double value = (double)(tool == TOOL_USER_TIME     ? times.user
				: tool == TOOL_SYSTEM_TIME ? times.system
							   : times.duration);

	if (!tool_is_time(tool))
		TRY(tool_constant(&plan->target, NULL, tool, &value));
	*cell = (struct reading){.state = value < 0 ? READING_UNSUPPORTED : READING_OPEN,
				 .value = (uint64_t)MAX(value, 0),
				 .running = times.duration,
				 .enabled = times.duration};
	return NULL;
}

static struct tacho_error *add_counts(struct stat_writer *writer, const struct readings *readings,
				      size_t index)
{
	const struct event *event = &writer->plan->list.events.items[index];
	struct stat_record record = {.header = {RECORD_STAT, 0, sizeof(record)}, .id = index + 1};

	for (size_t site = 0; site < readings->sites.count; site++) {
		struct reading cell = *readings_at(readings, index, site);

		if (event->tool && !site)
			TRY(read_tool(writer->plan, event->tool, readings->times, &cell));
		record.cpu = (uint32_t)readings->sites.items[site].cpu;
		record.value = cell.value;
		record.enabled = cell.enabled;
		record.running = cell.running;
		if (cell.state == READING_OPEN)
			TRY(writer_add(writer->file, &record.header));
		record.thread += readings->sites.items[site].cpu < 0;
	}
	return NULL;
}

struct tacho_error *stat_writer_add(struct stat_writer *writer, const struct readings *readings,
				    uint64_t time, bool is_final)
{
	struct stat_round_record round = {.header = {RECORD_STAT_ROUND, 0, sizeof(round)},
					  .is_final = is_final,
					  .time = time};

	for (size_t i = 0; i < writer->plan->list.events.count; i++)
		if (!writer->plan->list.events.items[i].hidden)
			TRY(add_counts(writer, readings, i));
	TRY(writer_add(writer->file, &round.header));
	if (is_final)
		return writer_finish(writer->file);
	TRY(writer_flush(writer->file));
	return writer_publish(writer->file);
}
