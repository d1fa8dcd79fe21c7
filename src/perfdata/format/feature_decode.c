#include "perfdata/format/feature_decode.h"

#include "perfdata/format/metrics_record.h"
#include "perfdata/format/swap.h"

#define EVENT_LIMIT 65536
#define EVENT_TYPE_NAME_SIZE 64

struct decoder {
	struct recording_info *info;
	struct cursor cursor;
};

struct event_attr decode_attr(struct cursor *cursor, size_t size)
{
	const void *bytes = cursor_take(cursor, 1, size);
	struct event_attr attr = {0};

	if (bytes)
		memcpy(&attr, bytes, MIN(size, sizeof(attr)));
	if (cursor->swapped)
		swap_attr(&attr);
	return attr;
}

struct tacho_error *decode_event_ids(struct recording_info *info, struct recorded_event *event,
				     struct cursor *cursor)
{
	if (info->events.count > EVENT_LIMIT)
		return error_new("the recording has more than the limit of %d events", EVENT_LIMIT);
	while (cursor_left(cursor) >= 8)
		TRY(recording_info_add_id(info, event, cursor_u64(cursor)));
	return NULL;
}

/* A text that may fill its field, with no zero byte after it. */
static struct tacho_error *copy_field(struct recording_info *info, struct cursor *cursor,
				      size_t size, const char **text)
{
	const char *field = cursor_take(cursor, 1, size);

	if (field)
		TRY_ALLOC(*text = arena_copy(&info->arena, field, strnlen(field, size)));
	return NULL;
}

struct tacho_error *decode_event_types(struct recording_info *info, struct cursor *cursor)
{
	for (size_t seen = 0; cursor_left(cursor) > 8 && seen < info->events.count; seen++) {
		uint64_t config = cursor_u64(cursor);
		const char *name = NULL;

		TRY(copy_field(info, cursor, MIN(cursor_left(cursor), EVENT_TYPE_NAME_SIZE),
			       &name));
		VEC_FOREACH(event, &info->events)
			if ((*event)->attr.type == PERF_TYPE_TRACEPOINT &&
			    (*event)->attr.config == config)
				(*event)->name = name;
	}
	return NULL;
}

/* A length and a padded text. The section lives in the arena, so the text is not copied. */
static const char *take_string(struct decoder *decoder)
{
	size_t size = cursor_u32(&decoder->cursor);
	const char *text = cursor_take(&decoder->cursor, 1, size);

	if (text && memchr(text, '\0', size))
		return text;
	decoder->cursor.overrun |= size != 0;
	return "";
}

/* Counts down, and stops at the end of the section whatever the count claimed. */
static bool has_more(const struct decoder *decoder, uint64_t *count)
{
	return !decoder->cursor.overrun && (*count)-- > 0;
}

static struct tacho_error *take_strings(struct decoder *decoder, string_vec *strings)
{
	for (uint64_t count = cursor_u32(&decoder->cursor); has_more(decoder, &count);)
		TRY(VEC_PUSH(strings, take_string(decoder)));
	return NULL;
}

static struct tacho_error *take_build_id(struct recording_info *info, struct cursor *cursor,
					 const struct perf_event_header *header)
{
	enum { ID_FIELD_SIZE = 24, FIXED_SIZE = 8 + 4 + ID_FIELD_SIZE };
	struct recorded_build_id entry = {.cpumode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK};

	entry.pid = (int32_t)cursor_u32(cursor);
	const uint8_t *id = cursor_take(cursor, 1, ID_FIELD_SIZE);
	TRY(copy_field(info, cursor, header->size - (size_t)FIXED_SIZE, &entry.path));
	if (!id || !entry.path)
		return NULL;
	entry.id = build_id_from(id, header->misc & MISC_BUILD_ID_SIZE ? id[BUILD_ID_LIMIT]
								       : BUILD_ID_LIMIT);
	return VEC_PUSH(&info->build_ids, entry);
}

static struct tacho_error *take_build_ids(struct decoder *decoder)
{
	while (cursor_left(&decoder->cursor)) {
		struct perf_event_header header = {0};

		cursor_copy(&decoder->cursor, &header, sizeof(header));
		if (decoder->cursor.swapped)
			swap_header(&header);
		TRY(take_build_id(decoder->info, &decoder->cursor, &header));
	}
	return NULL;
}

static struct tacho_error *take_event_names(struct decoder *decoder)
{
	struct cursor *cursor = &decoder->cursor;
	struct recording_info *info = decoder->info;
	uint64_t count = cursor_u32(cursor), attr_size = cursor_u32(cursor);

	for (size_t index = 0; has_more(decoder, &count); index++) {
		cursor_take(cursor, 1, attr_size);
		uint32_t id_count = cursor_u32(cursor);
		const char *name = take_string(decoder);
		struct cursor ids = *cursor;
		struct recorded_event *event =
			id_count ? recording_info_event(info, cursor_u64(&ids)) : NULL;

		cursor_take(cursor, id_count, 8);
		if (!event && index < info->events.count)
			event = info->events.items[index];
		if (event && *name && !cursor->overrun)
			event->name = name;
	}
	return NULL;
}

static struct tacho_error *take_groups(struct decoder *decoder)
{
	struct recorded_event **events = decoder->info->events.items;
	size_t free_from = 0;

	for (uint64_t count = cursor_u32(&decoder->cursor); has_more(decoder, &count);) {
		const char *name = take_string(decoder);
		uint64_t leader = cursor_u32(&decoder->cursor),
			 members = cursor_u32(&decoder->cursor);

		if (!members || leader < free_from ||
		    leader + members > decoder->info->events.count)
			continue;
		events[leader]->group_name = strcmp(name, "{anon_group}") == 0 ? NULL : name;
		for (free_from = leader; free_from < leader + members; free_from++)
			events[free_from]->leader = leader;
	}
	return NULL;
}

static struct tacho_error *take_cpu_topology(struct decoder *decoder)
{
	struct recording_info *info = decoder->info;
	struct cursor *cursor = &decoder->cursor;

	TRY(take_strings(decoder, &info->socket_siblings));
	TRY(take_strings(decoder, &info->core_siblings));
	/* Later versions added each of the remaining parts. */
	if (!info->cpus_available || cursor_left(cursor) / 8 < info->cpus_available)
		return NULL;
	TRY(VEC_EXTEND_TO(&info->cpus, info->cpus_available));
	VEC_FOREACH(cpu, &info->cpus) {
		cpu->core = (int32_t)cursor_u32(cursor);
		cpu->socket = (int32_t)cursor_u32(cursor);
	}
	if (cursor_left(cursor) / 4 <= info->cpus_available)
		return NULL;
	TRY(take_strings(decoder, &info->die_siblings));
	VEC_FOREACH(cpu, &info->cpus)
		cpu->die = (int32_t)cursor_u32(cursor);
	return NULL;
}

static struct tacho_error *take_nodes(struct decoder *decoder)
{
	for (uint64_t count = cursor_u32(&decoder->cursor); has_more(decoder, &count);) {
		struct recorded_node node = {.node = cursor_u32(&decoder->cursor)};

		node.total_kib = cursor_u64(&decoder->cursor);
		node.free_kib = cursor_u64(&decoder->cursor);
		node.cpus = take_string(decoder);
		TRY(VEC_PUSH(&decoder->info->nodes, node));
	}
	return NULL;
}

static struct tacho_error *add_memory_block(struct recording_info *info,
					    struct recorded_memory_range block)
{
	enum { RANGE_LIMIT = 1 << 16 };
	size_t count = info->memory_ranges.count;
	struct recorded_memory_range *last = count ? &info->memory_ranges.items[count - 1] : NULL;

	if (last && last->node == block.node && last->end == block.start) {
		last->end = block.end;
		return NULL;
	}
	return count < RANGE_LIMIT ? VEC_PUSH(&info->memory_ranges, block)
				   : error_new("it has more than %d memory ranges", RANGE_LIMIT);
}

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct recorded_memory_range *)a)->start,
		       ((const struct recorded_memory_range *)b)->start);
}

static struct tacho_error *take_memory_topology(struct decoder *decoder)
{
	struct cursor *cursor = &decoder->cursor;

	if (cursor_u64(cursor) != 1)
		return NULL;
	uint64_t block_size = cursor_u64(cursor);
	for (uint64_t count = cursor_u64(cursor); has_more(decoder, &count);) {
		uint32_t node = (uint32_t)cursor_u64(cursor);

		cursor_u64(cursor);
		uint64_t bits = cursor_u64(cursor);
		for (uint64_t first = 0; first < bits && !cursor->overrun; first += 64) {
			for (uint64_t word = cursor_u64(cursor); word; word &= word - 1) {
				uint64_t start =
					(first + (uint64_t)__builtin_ctzll(word)) * block_size;

				TRY(add_memory_block(
					decoder->info,
					(struct recorded_memory_range){.start = start,
								       .end = start + block_size,
								       .node = node}));
			}
		}
	}
	VEC_SORT(&decoder->info->memory_ranges, compare_ranges);
	return NULL;
}

static struct tacho_error *take_pmus(struct decoder *decoder)
{
	for (uint64_t count = cursor_u32(&decoder->cursor); has_more(decoder, &count);) {
		struct recorded_pmu pmu = {.type = cursor_u32(&decoder->cursor)};

		pmu.name = take_string(decoder);
		TRY(VEC_PUSH(&decoder->info->pmus, pmu));
	}
	return NULL;
}

static struct tacho_error *take_core_types(struct decoder *decoder)
{
	for (uint64_t count = cursor_u32(&decoder->cursor); has_more(decoder, &count);) {
		struct recorded_core_type type = {.pmu = take_string(decoder)};

		type.cpus = take_string(decoder);
		TRY(VEC_PUSH(&decoder->info->core_types, type));
	}
	return NULL;
}

static const char **text_field(struct recording_info *info, uint64_t feature)
{
	const char **fields[] = {
		[FEATURE_HOSTNAME] = &info->hostname,       [FEATURE_OSRELEASE] = &info->osrelease,
		[FEATURE_VERSION] = &info->version,         [FEATURE_ARCH] = &info->arch,
		[FEATURE_CPUDESC] = &info->cpu_description, [FEATURE_CPUID] = &info->cpuid,
	};

	return feature < ARRAY_SIZE(fields) ? fields[feature] : NULL;
}

static struct tacho_error *take_feature(struct decoder *decoder, uint64_t feature)
{
	struct recording_info *info = decoder->info;
	struct cursor *cursor = &decoder->cursor;
	const char **text = text_field(info, feature);

	switch (feature) {
	case FEATURE_BUILD_ID:
		return take_build_ids(decoder);
	case FEATURE_CMDLINE:
		return take_strings(decoder, &info->command_line);
	case FEATURE_EVENT_DESC:
		return take_event_names(decoder);
	case FEATURE_CPU_TOPOLOGY:
		return take_cpu_topology(decoder);
	case FEATURE_NUMA_TOPOLOGY:
		return take_nodes(decoder);
	case FEATURE_PMU_MAPPINGS:
		return take_pmus(decoder);
	case FEATURE_GROUP_DESC:
		return take_groups(decoder);
	case FEATURE_MEM_TOPOLOGY:
		return take_memory_topology(decoder);
	case FEATURE_HYBRID_TOPOLOGY:
		return take_core_types(decoder);
	case FEATURE_NRCPUS:
		info->cpus_available = cursor_u32(cursor);
		info->cpus_online = cursor_u32(cursor);
		break;
	case FEATURE_TOTAL_MEM:
		info->memory_kib = cursor_u64(cursor);
		break;
	case FEATURE_SAMPLE_TIME:
		info->first_sample_time = cursor_u64(cursor);
		info->last_sample_time = cursor_u64(cursor);
		break;
	case FEATURE_CLOCK_DATA:
		cursor_u32(cursor);
		info->clockid = (int32_t)cursor_u32(cursor);
		info->wall_clock_ns = cursor_u64(cursor);
		info->sample_clock_ns = cursor_u64(cursor);
		break;
	default:
		if (text) {
			const char *value = take_string(decoder);

			*text = *value ? value : NULL;
		}
	}
	return NULL;
}

struct tacho_error *decode_feature(struct recording_info *info, uint64_t feature, const void *bytes,
				   size_t size)
{
	struct decoder decoder = {.info = info, .cursor = cursor_over(bytes, size, info->swapped)};

	if (feature >= FEATURE_LIMIT || info->features[feature].present)
		return NULL;
	/* perf leaves a section empty where the machine had nothing to tell. */
	struct tacho_error *error = size ? take_feature(&decoder, feature) : NULL;
	if (!error && decoder.cursor.overrun)
		error = error_new("it ends early");
	if (error)
		return error_prefix(error, "the header's %s section is damaged",
				    feature_name(feature));
	info->features[feature] =
		(struct feature_bytes){.bytes = bytes, .size = size, .present = true};
	return NULL;
}

static struct tacho_error *keep_feature(struct recording_info *info, uint64_t feature,
					const void *bytes, size_t size)
{
	const void *copy = arena_copy(&info->arena, bytes, size);

	TRY_ALLOC(copy);
	return decode_feature(info, feature, copy, size);
}

static struct tacho_error *take_attr_record(struct recording_info *info, struct cursor *body)
{
	struct cursor start = *body, ids;
	struct recorded_event *event;

	cursor_u32(&start);
	uint32_t size = cursor_u32(&start);
	struct event_attr attr = decode_attr(body, size ? size : PERF_ATTR_SIZE_VER0);
	if (body->overrun || (size && size < PERF_ATTR_SIZE_VER0))
		return error_new("an event's attribute record is damaged");
	ids = *body;
	if (recording_info_event(info, cursor_u64(&ids)))
		return NULL;
	TRY(recording_info_add_event(info, &attr, NULL, &event));
	return decode_event_ids(info, event, body);
}

static struct tacho_error *take_event_update(struct recording_info *info, struct cursor *body)
{
	body->swapped = false;
	uint64_t kind = cursor_u64(body);
	struct recorded_event *event = recording_info_event(info, cursor_u64(body));

	if (!event)
		return NULL;
	if (kind == EVENT_UPDATE_SCALE) {
		body->swapped = info->swapped;
		uint64_t bits = cursor_u64(body);
		memcpy(&event->scale, &bits, sizeof(bits));
	} else if (kind == EVENT_UPDATE_NAME || kind == EVENT_UPDATE_UNIT) {
		return copy_field(info, body, cursor_left(body),
				  kind == EVENT_UPDATE_NAME ? &event->name : &event->unit);
	}
	return NULL;
}

/* Ignores another record, and a part that does not continue the text. */
static struct tacho_error *take_metrics_part(struct recording_info *info, struct cursor body)
{
	if (cursor_u64(&body) != TAG_METRICS)
		return NULL;
	const char *before = info->metric_definitions ? info->metric_definitions : "";
	size_t offset = cursor_u32(&body), length = cursor_u32(&body);
	const char *part = cursor_take(&body, length, 1);

	if (part && offset == strlen(before) && offset % METRICS_PART_LIMIT == 0 &&
	    offset + length <= METRICS_TEXT_LIMIT && length && !memchr(part, 0, length))
		TRY_ALLOC(info->metric_definitions =
				  arena_format(&info->arena, "%s%.*s", before, (int)length, part));
	return NULL;
}

struct tacho_error *decode_description_record(struct recording_info *info,
					      const struct record *record)
{
	const struct perf_event_header *header = record->header;
	struct cursor body = cursor_over(header + 1, header->size - sizeof(*header), info->swapped);

	switch (header->type) {
	case RECORD_HEADER_ATTR:
		return take_attr_record(info, &body);
	case RECORD_HEADER_EVENT_TYPE:
		TRY(take_metrics_part(info, body));
		info->is_of_wall_time |=
			record_has_tag(header, TAG_WALL_TIME, sizeof(struct wall_time_record));
		/* tacho's own records have a tag here, which is no tracepoint's id. */
		body.end = body.next + MIN(cursor_left(&body), 8 + EVENT_TYPE_NAME_SIZE);
		return decode_event_types(info, &body);
	case RECORD_HEADER_TRACING_DATA:
		return keep_feature(info, FEATURE_TRACING_DATA, record->payload,
				    record->payload_size);
	case RECORD_HEADER_BUILD_ID:
		return take_build_id(info, &body, header);
	case RECORD_EVENT_UPDATE:
		return take_event_update(info, &body);
	case RECORD_HEADER_FEATURE: {
		uint64_t feature = cursor_u64(&body);

		/* The list ends with an empty record, numbered one past the writer's last feature.
		 */
		return cursor_left(&body)
			       ? keep_feature(info, feature, body.next, cursor_left(&body))
			       : NULL;
	}
	default:
		return NULL;
	}
}

const char *feature_name(uint64_t feature)
{
	static const char *const names[] = {
		NULL,
		"TRACING_DATA",
		"BUILD_ID",
		"HOSTNAME",
		"OSRELEASE",
		"VERSION",
		"ARCH",
		"NRCPUS",
		"CPUDESC",
		"CPUID",
		"TOTAL_MEM",
		"CMDLINE",
		"EVENT_DESC",
		"CPU_TOPOLOGY",
		"NUMA_TOPOLOGY",
		"BRANCH_STACK",
		"PMU_MAPPINGS",
		"GROUP_DESC",
		"AUXTRACE",
		"STAT",
		"CACHE",
		"SAMPLE_TIME",
		"MEM_TOPOLOGY",
		"CLOCKID",
		"DIR_FORMAT",
		"BPF_PROG_INFO",
		"BPF_BTF",
		"COMPRESSED",
		"CPU_PMU_CAPS",
		"CLOCK_DATA",
		"HYBRID_TOPOLOGY",
		"PMU_CAPS",
	};

	return feature < ARRAY_SIZE(names) ? names[feature] : NULL;
}
