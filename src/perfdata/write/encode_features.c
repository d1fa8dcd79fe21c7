/* The header's feature sections, from what a recording_info holds. */
#include "perfdata/write/encode.h"

#include <time.h>

enum { STRING_ALIGNMENT = 64, SECTION_VERSION = 1 };

/* Bounds the bitmaps that describe memory. */
#define MEMORY_BLOCK_LIMIT (UINT64_C(1) << 24)

static void encode_string(struct out *out, const char *text)
{
	if (!text)
		text = "";
	size_t length = strlen(text), room = align_up(length + 1, STRING_ALIGNMENT);

	encode_u32(out, (uint32_t)room);
	out_text(out, text);
	out_repeat(out, '\0', (long)(room - length));
}

static bool encode_known_string(struct out *out, const char *text)
{
	if (text)
		encode_string(out, text);
	return text;
}

static void encode_strings(struct out *out, const string_vec *strings)
{
	encode_u32(out, (uint32_t)strings->count);
	VEC_FOREACH(text, strings)
		encode_string(out, *text);
}

static bool encode_events(struct out *out, const struct recording_info *info)
{
	uint32_t attr_size = encoded_attr_size(info);

	encode_u32(out, (uint32_t)info->events.count);
	encode_u32(out, attr_size);
	VEC_FOREACH(each, &info->events) {
		const struct recorded_event *event = *each;

		encode_attr(out, &event->attr, attr_size);
		encode_u32(out, (uint32_t)event->ids.count);
		encode_string(out, event->name);
		VEC_FOREACH(id, &event->ids)
			encode_u64(out, *id);
	}
	return true;
}

/* 1 for an event that leads no others. */
static uint32_t group_size(const struct recording_info *info, size_t leader)
{
	size_t end = leader + 1;

	while (end < info->events.count && info->events.items[end]->leader == leader)
		end++;
	return (uint32_t)(end - leader);
}

static bool encode_groups(struct out *out, const struct recording_info *info)
{
	uint32_t count = 0;

	for (size_t i = 0; i < info->events.count; i++)
		count += group_size(info, i) > 1;
	if (!count)
		return false;
	encode_u32(out, count);
	for (size_t i = 0; i < info->events.count; i++) {
		const char *name = info->events.items[i]->group_name;

		if (group_size(info, i) == 1)
			continue;
		encode_string(out, name && *name ? name : "{anon_group}");
		encode_u32(out, (uint32_t)i);
		encode_u32(out, group_size(info, i));
	}
	return true;
}

static bool encode_cpu_topology(struct out *out, const struct recording_info *info)
{
	if (!info->cpus.count || info->cpus.count != info->cpus_available)
		return false;
	encode_strings(out, &info->socket_siblings);
	encode_strings(out, &info->core_siblings);
	VEC_FOREACH(cpu, &info->cpus) {
		encode_u32(out, (uint32_t)cpu->core);
		encode_u32(out, (uint32_t)cpu->socket);
	}
	encode_strings(out, &info->die_siblings);
	VEC_FOREACH(cpu, &info->cpus)
		encode_u32(out, (uint32_t)cpu->die);
	return true;
}

static bool encode_nodes(struct out *out, const struct recording_info *info)
{
	if (!info->nodes.count)
		return false;
	encode_u32(out, (uint32_t)info->nodes.count);
	VEC_FOREACH(node, &info->nodes) {
		encode_u32(out, node->node);
		encode_u64(out, node->total_kib);
		encode_u64(out, node->free_kib);
		encode_string(out, node->cpus);
	}
	return true;
}

/* A bitmap of the node's blocks, with its length in bits written twice before it. */
static void encode_node_blocks(struct out *out, const struct recording_info *info, uint32_t node,
			       uint64_t block_size, uint64_t blocks)
{
	encode_u64(out, node);
	encode_u64(out, blocks);
	encode_u64(out, blocks);
	for (uint64_t first = 0; first < blocks; first += 64) {
		uint64_t word = 0;

		VEC_FOREACH(range, &info->memory_ranges) {
			uint64_t end = MIN(range->end / block_size, first + 64);

			for (uint64_t block = MAX(range->start / block_size, first);
			     range->node == node && block < end; block++)
				word |= UINT64_C(1) << (block - first);
		}
		encode_u64(out, word);
	}
}

static bool encode_memory_topology(struct out *out, const struct recording_info *info)
{
	uint64_t bounds = 0, end = 0;

	VEC_FOREACH(range, &info->memory_ranges) {
		bounds |= range->start | range->end;
		end = MAX(end, range->end);
	}
	uint64_t block_size = bounds & -bounds;

	if (!block_size || !info->nodes.count || end / block_size > MEMORY_BLOCK_LIMIT)
		return false;
	encode_u64(out, SECTION_VERSION);
	encode_u64(out, block_size);
	encode_u64(out, info->nodes.count);
	VEC_FOREACH(node, &info->nodes)
		encode_node_blocks(out, info, node->node, block_size, end / block_size);
	return true;
}

static bool encode_pmus(struct out *out, const struct recording_info *info)
{
	if (!info->pmus.count)
		return false;
	encode_u32(out, (uint32_t)info->pmus.count);
	VEC_FOREACH(pmu, &info->pmus) {
		encode_u32(out, pmu->type);
		encode_string(out, pmu->name);
	}
	return true;
}

static bool encode_core_types(struct out *out, const struct recording_info *info)
{
	if (!info->core_types.count)
		return false;
	encode_u32(out, (uint32_t)info->core_types.count);
	VEC_FOREACH(type, &info->core_types) {
		encode_string(out, type->pmu);
		encode_string(out, type->cpus);
	}
	return true;
}

static bool encode_clock_resolution(struct out *out, const struct recording_info *info)
{
	struct timespec resolution;

	if (!info->wall_clock_ns || clock_getres(info->clockid, &resolution) < 0)
		return false;
	encode_u64(out, (uint64_t)resolution.tv_nsec);
	return true;
}

static bool encode_clock_data(struct out *out, const struct recording_info *info)
{
	if (!info->wall_clock_ns)
		return false;
	encode_u32(out, SECTION_VERSION);
	encode_u32(out, (uint32_t)info->clockid);
	encode_u64(out, info->wall_clock_ns);
	encode_u64(out, info->sample_clock_ns);
	return true;
}

static bool encode_build_ids(struct out *out, const struct recording_info *info)
{
	VEC_FOREACH(entry, &info->build_ids)
		encode_build_id(out, 0, entry);
	return info->build_ids.count;
}

static bool encode_sample_times(struct out *out, const struct recording_info *info)
{
	if (!info->last_sample_time)
		return false;
	encode_u64(out, info->first_sample_time);
	encode_u64(out, info->last_sample_time);
	return true;
}

static bool encode_cpu_counts(struct out *out, const struct recording_info *info)
{
	if (!info->cpus_available)
		return false;
	encode_u32(out, info->cpus_available);
	encode_u32(out, info->cpus_online);
	return true;
}

static bool has_branch_stacks(const struct recording_info *info)
{
	VEC_FOREACH(event, &info->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
		    !((*event)->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
			return true;
	return false;
}

bool encode_feature(struct out *out, const struct recording_info *info, enum feature feature)
{
	const struct feature_bytes *given = &info->features[feature];

	if (given->present) {
		if (given->size)
			out_bytes(out, given->bytes, given->size);
		return true;
	}
	switch (feature) {
	case FEATURE_BUILD_ID:
		return encode_build_ids(out, info);
	case FEATURE_HOSTNAME:
		return encode_known_string(out, info->hostname);
	case FEATURE_OSRELEASE:
		return encode_known_string(out, info->osrelease);
	case FEATURE_VERSION:
		return encode_known_string(out, info->version);
	case FEATURE_ARCH:
		return encode_known_string(out, info->arch);
	case FEATURE_NRCPUS:
		return encode_cpu_counts(out, info);
	case FEATURE_CPUDESC:
		return encode_known_string(out, info->cpu_description);
	case FEATURE_CPUID:
		return encode_known_string(out, info->cpuid);
	case FEATURE_TOTAL_MEM:
		if (info->memory_kib)
			encode_u64(out, info->memory_kib);
		return info->memory_kib;
	case FEATURE_CMDLINE:
		if (info->command_line.count)
			encode_strings(out, &info->command_line);
		return info->command_line.count;
	case FEATURE_EVENT_DESC:
		return encode_events(out, info);
	case FEATURE_CPU_TOPOLOGY:
		return encode_cpu_topology(out, info);
	case FEATURE_NUMA_TOPOLOGY:
		return encode_nodes(out, info);
	case FEATURE_BRANCH_STACK:
		return has_branch_stacks(info);
	case FEATURE_PMU_MAPPINGS:
		return encode_pmus(out, info);
	case FEATURE_GROUP_DESC:
		return encode_groups(out, info);
	case FEATURE_SAMPLE_TIME:
		return encode_sample_times(out, info);
	case FEATURE_MEM_TOPOLOGY:
		return encode_memory_topology(out, info);
	case FEATURE_CLOCKID:
		return encode_clock_resolution(out, info);
	case FEATURE_CLOCK_DATA:
		return encode_clock_data(out, info);
	case FEATURE_HYBRID_TOPOLOGY:
		return encode_core_types(out, info);
	default:
		return false;
	}
}
