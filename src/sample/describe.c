#include "sample/describe.h"

#include "base/file.h"
#include "base/text.h"
#include "machine/pmu.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

static struct tacho_error *describe_pmus(struct machine *machine, struct recording_info *info)
{
	const pmu_vec *pmus, *cores;

	TRY(machine_pmus(machine, &pmus));
	VEC_FOREACH(pmu, pmus) {
		const char *name = arena_string(&info->arena, (*pmu)->name);

		TRY_ALLOC(name);
		TRY(VEC_PUSH(&info->pmus,
			     (struct recorded_pmu){.name = name, .type = (*pmu)->type}));
	}
	TRY(machine_core_pmus(machine, &cores));
	for (size_t i = 0; cores->count > 1 && i < cores->count; i++) {
		struct recorded_core_type type = {
			.pmu = arena_string(&info->arena, cores->items[i]->name),
			.cpus = cpu_list_format(&info->arena, cores->items[i]->cpus)};

		TRY_ALLOC(type.pmu && type.cpus);
		TRY(VEC_PUSH(&info->core_types, type));
	}
	return NULL;
}

static struct tacho_error *count_cpus(struct machine *machine, struct recording_info *info)
{
	struct cpu_list online, present = {0};
	char text[SYSFS_VALUE_LIMIT];

	TRY(machine_online_cpus(machine, &online));
	if (machine_read(machine, text, sizeof(text), "devices/system/cpu/present"))
		TRY(cpu_list_parse(&info->arena, text, &present));
	info->cpus_online = (uint32_t)online.count;
	info->cpus_available = (uint32_t)MAX(online.items[online.count - 1],
					     present.count ? present.items[present.count - 1] : 0) +
			       1;
	return NULL;
}

struct tacho_error *describe_host(struct machine *machine, struct recording_info *info)
{
	struct utsname names;

	if (uname(&names) == 0) {
		TRY_ALLOC(info->hostname = arena_string(&info->arena, names.nodename));
		TRY_ALLOC(info->osrelease = arena_string(&info->arena, names.release));
		TRY_ALLOC(info->arch = arena_string(&info->arena, names.machine));
	}
	info->version = "tacho-" TACHO_VERSION;
	TRY(count_cpus(machine, info));
	return describe_pmus(machine, info);
}

/* The value of "LABEL: VALUE", cut off in place, or NULL. */
static const char *find_labelled(char *text, const char *label)
{
	char *line = strstr(text, label), *colon = line ? strchr(line, ':') : NULL;

	if (!colon)
		return NULL;
	*strchrnul(colon, '\n') = '\0';
	return text_trim(colon + 1);
}

/* Recordings have x86's "GenuineIntel-6-8F-8" as "GenuineIntel,6,143,8". */
static const char *recorded_cpuid(struct arena *arena, const char *cpuid)
{
	const char *dash = strchr(cpuid, '-');
	char *next;

	if (!dash)
		return arena_string(arena, cpuid);
	unsigned long family = strtoul(dash + 1, &next, 10);
	unsigned long model = strtoul(next + (*next == '-'), &next, 16);
	unsigned long stepping = strtoul(next + (*next == '-'), NULL, 16);
	return arena_format(arena, "%.*s,%lu,%lu,%lu", (int)(dash - cpuid), cpuid, family, model,
			    stepping);
}

static struct tacho_error *describe_model(struct machine *machine, struct recording_info *info)
{
	AUTO_CLOSE int fd = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
	char text[512] = "";
	const char *cpuid, *model = NULL;

	/* One short read, so that the kernel describes only the first CPU. */
	if (fd >= 0 && read(fd, text, sizeof(text) - 1) > 0)
		model = find_labelled(text, "model name");
	if (model)
		TRY_ALLOC(info->cpu_description = arena_string(&info->arena, model));
	TRY(machine_cpuid(machine, NULL, &cpuid));
	if (*cpuid)
		TRY_ALLOC(info->cpuid = recorded_cpuid(&info->arena, cpuid));
	return NULL;
}

enum level { LEVEL_SOCKET, LEVEL_DIE, LEVEL_CORE };

static bool are_siblings(const struct cpu_place *a, const struct cpu_place *b, enum level level)
{
	return a->socket == b->socket && (level < LEVEL_DIE || a->die == b->die) &&
	       (level < LEVEL_CORE || (a->cluster == b->cluster && a->core == b->core));
}

static struct tacho_error *list_siblings(const struct topology *topology, enum level level,
					 struct arena *arena, string_vec *lists)
{
	AUTO_VEC int_vec members = {0};

	for (size_t first = 0; first < topology->count; first++) {
		members.count = 0;
		for (size_t i = 0; i < topology->count; i++) {
			if (!are_siblings(&topology->cpus[first], &topology->cpus[i], level))
				continue;
			if (i < first)
				break;
			TRY(VEC_PUSH(&members, topology->cpus[i].cpu));
		}
		if (!members.count)
			continue;
		const char *list = cpu_list_format(
			arena, (struct cpu_list){.items = members.items, .count = members.count});
		TRY_ALLOC(list);
		TRY(VEC_PUSH(lists, list));
	}
	return NULL;
}

static struct tacho_error *describe_topology(struct machine *machine, struct recording_info *info)
{
	const struct topology *topology;

	TRY(machine_topology(machine, &topology));
	for (uint32_t cpu = 0; cpu < info->cpus_available; cpu++) {
		const struct cpu_place *place = topology_find(topology, (int)cpu);
		struct recorded_cpu recorded = {.core = -1, .die = -1, .socket = -1};

		if (place)
			recorded = (struct recorded_cpu){
				.core = place->core, .die = place->die, .socket = place->socket};
		TRY(VEC_PUSH(&info->cpus, recorded));
	}
	TRY(list_siblings(topology, LEVEL_SOCKET, &info->arena, &info->socket_siblings));
	TRY(list_siblings(topology, LEVEL_DIE, &info->arena, &info->die_siblings));
	return list_siblings(topology, LEVEL_CORE, &info->arena, &info->core_siblings);
}

static uint64_t kib_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static int compare_blocks(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* A node's folder has an entry "memoryN" for each of its blocks. */
static struct tacho_error *describe_node_memory(struct machine *machine, uint32_t node,
						uint64_t block_size, struct recording_info *info)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};
	AUTO_VEC u64_vec blocks = {0};
	const char *folder =
		arena_format(&arena, "%s/devices/system/node/node%u", machine->sysfs, node);
	uint64_t block;

	TRY_ALLOC(folder);
	TRY(error_unless_optional(folder_list(AT_FDCWD, folder, &arena, &names)));
	VEC_FOREACH(name, &names)
		if (text_starts_with(*name, "memory") &&
		    parse_u64(*name + strlen("memory"), &block))
			TRY(VEC_PUSH(&blocks, block));
	VEC_SORT(&blocks, compare_blocks);
	for (size_t first = 0, end = 1; first < blocks.count; first = end++) {
		while (end < blocks.count && blocks.items[end] == blocks.items[end - 1] + 1)
			end++;
		TRY(VEC_PUSH(&info->memory_ranges,
			     (struct recorded_memory_range){
				     .start = blocks.items[first] * block_size,
				     .end = (blocks.items[end - 1] + 1) * block_size,
				     .node = node}));
	}
	return NULL;
}

static struct tacho_error *describe_nodes(struct machine *machine, struct recording_info *info)
{
	char text[SYSFS_VALUE_LIMIT];
	struct cpu_list numbers;
	uint64_t block_size = 0;

	if (machine_read(machine, text, sizeof(text), "devices/system/memory/block_size_bytes"))
		block_size = strtoull(text, NULL, 16);
	if (!machine_read(machine, text, sizeof(text), "devices/system/node/online"))
		return NULL;
	TRY(cpu_list_parse(&info->arena, text, &numbers));
	for (size_t i = 0; i < numbers.count; i++) {
		struct recorded_node node = {.node = (uint32_t)numbers.items[i]};

		if (!machine_read(machine, text, sizeof(text), "devices/system/node/node%u/cpulist",
				  node.node))
			continue;
		TRY_ALLOC(node.cpus = arena_string(&info->arena, text));
		if (machine_read(machine, text, sizeof(text), "devices/system/node/node%u/meminfo",
				 node.node)) {
			node.total_kib = kib_after(text, "MemTotal:");
			node.free_kib = kib_after(text, "MemFree:");
		}
		TRY(VEC_PUSH(&info->nodes, node));
		if (block_size)
			TRY(describe_node_memory(machine, node.node, block_size, info));
	}
	return NULL;
}

struct tacho_error *describe_hardware(struct machine *machine, struct recording_info *info)
{
	struct sysinfo system;

	if (sysinfo(&system) == 0)
		info->memory_kib = (uint64_t)system.totalram * system.mem_unit / KIB;
	TRY(describe_model(machine, info));
	TRY(describe_topology(machine, info));
	return describe_nodes(machine, info);
}
