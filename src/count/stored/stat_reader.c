#include "count/stored/stat_reader.h"

#include "base/text.h"
#include "perfdata/format/cursor.h"

void stat_reader_close(struct stat_reader *reader)
{
	VEC_FOREACH(cpus, &reader->event_cpus)
		VEC_FREE(cpus);
	VEC_FREE(&reader->event_cpus);
	VEC_FREE(&reader->cpus);
	VEC_FREE(&reader->threads);
	VEC_FREE(&reader->machine.core_pmus);
	VEC_FREE(&reader->machine.loaded_pmus);
	map_free(&reader->site_by_cpu);
	readings_free(&reader->readings);
	count_plan_free(&reader->plan);
	reader_close(reader->file);
}

static struct tacho_error *read_cpu_mask(struct cursor *body, int_vec *cpus)
{
	size_t words = cursor_u16(body), word_size = cursor_u16(body);

	if (word_size != sizeof(uint32_t))
		cursor_u32(body);
	for (size_t i = 0; i < words && !body->overrun; i++) {
		uint64_t bits = word_size == sizeof(uint32_t) ? cursor_u32(body) : cursor_u64(body);

		for (; bits; bits &= bits - 1)
			TRY(VEC_PUSH(cpus, (int)(i * (word_size == sizeof(uint32_t) ? 32 : 64)) +
						   __builtin_ctzll(bits)));
	}
	return NULL;
}

static struct tacho_error *read_cpu_map(struct cursor *body, int_vec *cpus)
{
	enum { CPU_LIMIT = 8192 };
	uint16_t form = cursor_u16(body);

	cpus->count = 0;
	if (form == CPU_MAP_MASK)
		return read_cpu_mask(body, cpus);
	if (form == CPU_MAP_RANGE) {
		const uint8_t *any_cpu = cursor_take(body, 1, 2);
		int first = cursor_u16(body), last = cursor_u16(body);

		if (any_cpu && *any_cpu)
			TRY(VEC_PUSH(cpus, -1));
		for (int cpu = first; cpu <= MIN(last, CPU_LIMIT); cpu++)
			TRY(VEC_PUSH(cpus, cpu));
		return NULL;
	}
	for (size_t left = cursor_u16(body); left && !body->overrun; left--)
		TRY(VEC_PUSH(cpus, (int16_t)cursor_u16(body)));
	return NULL;
}

static struct tacho_error *read_threads(struct stat_reader *reader, struct cursor *body)
{
	reader->threads.count = 0;
	for (uint64_t left = cursor_u64(body); left; left--) {
		struct thread_map_entry entry = {.tid = cursor_u64(body)};
		const char *comm = cursor_take(body, 1, sizeof(entry.comm));

		if (!comm)
			break;
		memcpy(entry.comm, comm, sizeof(entry.comm) - 1);
		TRY(VEC_PUSH(&reader->threads, entry));
	}
	return NULL;
}

static void read_settings(struct stat_settings *settings, struct cursor *body)
{
	uint64_t aggregation = 1, moved_by = MOVED_AGGREGATIONS_BY;

	for (uint64_t left = cursor_u64(body); left && !body->overrun; left--) {
		uint64_t term = cursor_u64(body), value = cursor_u64(body);

		if (term == STAT_AGGREGATION)
			aggregation = MIN(value, UINT8_MAX);
		else if (term == STAT_INTERVAL)
			settings->interval_ms = value;
		else if (term == STAT_SCALE)
			settings->no_scale = !value;
		else if (term == STAT_CACHE_LEVEL)
			moved_by = 0;
	}
	aggregation += aggregation >= FIRST_MOVED_AGGREGATION ? moved_by : 0;
	settings->aggregation = aggregation < ARRAY_SIZE(stored_aggregations)
					? stored_aggregations[aggregation]
					: AGGREGATE_ALL;
}

static struct tacho_error *read_event_cpus(struct stat_reader *reader, struct cursor *body)
{
	bool has_cpus = cursor_u64(body) == EVENT_UPDATE_CPUS;
	const struct recorded_event *event =
		recording_info_event(reader_info(reader->file), cursor_u64(body));

	if (!has_cpus || !event)
		return NULL;
	body->swapped = reader_info(reader->file)->swapped;
	TRY(VEC_EXTEND_TO(&reader->event_cpus, event->index + 1));
	return read_cpu_map(body, &reader->event_cpus.items[event->index]);
}

static const int_vec *cpus_of(const struct stat_reader *reader, size_t event)
{
	bool has_own = event < reader->event_cpus.count && reader->event_cpus.items[event].count;

	/* perf lists a core type's CPUs for its events even where it counts a task. */
	if (has_own && !reader->plan.target.on_cpus &&
	    event_is_on(&reader->plan.list.events.items[event], PMU_CORE))
		has_own = false;
	return has_own ? &reader->event_cpus.items[event] : &reader->cpus;
}

static size_t site_of(const struct stat_reader *reader, int cpu, size_t thread)
{
	if (cpu >= 0)
		return *map_find(&reader->site_by_cpu, (uint64_t)cpu);
	return !reader->plan.target.on_cpus && thread < reader->threads.count
		       ? reader->first_thread_site + thread
		       : SIZE_MAX;
}

static struct tacho_error *lay_out(struct stat_reader *reader)
{
	struct readings *readings = &reader->readings;

	reader->laid_out = true;
	TRY(stat_reader_describe(reader));
	size_t events = reader->plan.list.events.count;
	for (size_t i = 0; i < events; i++) {
		VEC_FOREACH(cpu, cpus_of(reader, i)) {
			if (*cpu < 0 || map_find(&reader->site_by_cpu, (uint64_t)*cpu))
				continue;
			TRY(map_put(&reader->site_by_cpu, (uint64_t)*cpu,
				    (uint32_t)readings->sites.count));
			TRY(VEC_PUSH(&readings->sites,
				     (struct count_site){.cpu = *cpu, .tid = -1}));
		}
	}
	reader->first_thread_site = readings->sites.count;
	for (size_t i = 0; i < reader->threads.count && !reader->plan.target.on_cpus; i++) {
		struct count_site site = {.cpu = -1, .tid = (pid_t)reader->threads.items[i].tid};

		memcpy(site.comm, reader->threads.items[i].comm, sizeof(site.comm));
		TRY(VEC_PUSH(&readings->sites, site));
	}
	if (!readings->sites.count || events * readings->sites.count > STORED_COUNTS_LIMIT)
		return error_new(
			"%s has %zu events on %zu CPUs or threads; tacho reads 1 to %zu counts",
			reader->path, events, readings->sites.count, STORED_COUNTS_LIMIT);
	TRY(VEC_EXTEND_TO(&readings->cells, events * readings->sites.count));
	/* What never gets a count could not be opened. */
	for (size_t i = 0; i < events; i++) {
		VEC_FOREACH(cpu, cpus_of(reader, i)) {
			size_t site = site_of(reader, *cpu, 0);

			if (site != SIZE_MAX)
				readings_at(readings, i, site)->state = READING_UNSUPPORTED;
		}
	}
	return NULL;
}

static void read_count(struct stat_reader *reader, struct cursor *body)
{
	const struct recorded_event *event =
		recording_info_event(reader_info(reader->file), cursor_u64(body));
	uint32_t cpu = cursor_u32(body), thread = cursor_u32(body);
	uint64_t value = cursor_u64(body), enabled = cursor_u64(body), running = cursor_u64(body);

	if (body->overrun || !event || event->index >= reader->plan.list.events.count)
		return;
	const int_vec *cpus = cpus_of(reader, event->index);
	bool is_number = false;
	VEC_FOREACH(listed, cpus)
		is_number |= *listed == (int)cpu;
	reader->has_cpu_positions |= !is_number;
	if (reader->has_cpu_positions && cpu >= cpus->count)
		return;
	size_t site =
		site_of(reader, reader->has_cpu_positions ? cpus->items[cpu] : (int)cpu, thread);
	if (site != SIZE_MAX)
		*readings_at(&reader->readings, event->index, site) =
			(struct reading){.state = READING_OPEN,
					 .value = value,
					 .running = running,
					 .enabled = enabled,
					 .alive = enabled};
}

static void end_round(struct stat_reader *reader, struct cursor *body)
{
	const char *version = reader_info(reader->file)->version;

	reader->is_final = cursor_u64(body);
	reader->readings.times.duration = cursor_u64(body);
	/* tacho stores enabled times that are confined already. */
	if (!version || !strstr(version, "tacho"))
		readings_confine_to_core_types(&reader->plan.list, &reader->machine.core_pmus,
					       &reader->readings);
}

static struct tacho_error *read_description(struct stat_reader *reader, uint32_t type,
					    struct cursor *body)
{
	if (type == RECORD_STAT_CONFIG)
		read_settings(&reader->settings, body);
	/* The reader leaves the maps in the file's byte order. */
	body->swapped = type != RECORD_EVENT_UPDATE && reader_info(reader->file)->swapped;
	return type == RECORD_CPU_MAP        ? read_cpu_map(body, &reader->cpus)
	       : type == RECORD_THREAD_MAP   ? read_threads(reader, body)
	       : type == RECORD_EVENT_UPDATE ? read_event_cpus(reader, body)
					     : NULL;
}

struct tacho_error *stat_reader_next(struct stat_reader *reader, bool *found)
{
	struct record record;

	for (*found = false; !*found;) {
		TRY(reader_next(reader->file, &record));
		if (!record.header)
			return NULL;
		uint32_t type = record.header->type;
		struct cursor body = record_body(record.header);

		if (!reader->laid_out)
			TRY(type == RECORD_STAT || type == RECORD_STAT_ROUND
				    ? lay_out(reader)
				    : read_description(reader, type, &body));
		if (type == RECORD_STAT)
			read_count(reader, &body);
		if ((*found = type == RECORD_STAT_ROUND))
			end_round(reader, &body);
	}
	return NULL;
}

struct tacho_error *stat_reader_open(const char *path, const struct notes *notes,
				     struct stat_reader *reader)
{
	bool found;

	reader->path = path;
	if (!reader->file)
		TRY(reader_open(path, &(struct reader_options){.file_order = true, .notes = notes},
				&reader->file));
	TRY(stat_reader_next(reader, &found));
	return found ? NULL
		     : error_hint(error_new("%s holds no counts", path),
				  "'tacho stat record' stores counts, and 'tacho report' reads "
				  "samples");
}
