#include "machine/machine.h"

#include "base/file.h"
#include "base/out.h"
#include "base/text.h"
#include "machine/pmu.h"
#include "machine/tracefs.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

static int compare_ints(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

bool cpu_list_has(struct cpu_list list, int cpu)
{
	return list.count && bsearch(&cpu, list.items, list.count, sizeof(cpu), compare_ints);
}

struct tacho_error *cpu_list_parse(struct arena *arena, const char *text, struct cpu_list *list)
{
	AUTO_VEC int_vec numbers = {0};
	const int *items = NULL;

	TRY(parse_number_list(text, &numbers));
	if (numbers.count)
		TRY_ALLOC(items = arena_copy(arena, numbers.items, numbers.count * sizeof(int)));
	*list = (struct cpu_list){.items = items, .count = numbers.count};
	return NULL;
}

char *cpu_list_format(struct arena *arena, struct cpu_list list)
{
	AUTO_OUT struct out text = OUT_MEMORY;

	for (size_t first = 0, last = 0; first < list.count; first = ++last) {
		while (last + 1 < list.count && list.items[last + 1] == list.items[last] + 1)
			last++;
		out_printf(&text, "%s%d", first ? "," : "", list.items[first]);
		if (last > first)
			out_printf(&text, "-%d", list.items[last]);
	}
	const char *whole = out_string(&text);
	return text.failure ? NULL : arena_string(arena, whole);
}

struct tacho_error *machine_create(struct machine **machine)
{
	struct machine *made = calloc(1, sizeof(*made));
	const char *sysfs = getenv("SYSFS_PATH");

	TRY_ALLOC(made);
	made->sysfs = sysfs && *sysfs ? sysfs : "/sys";
	*machine = made;
	return NULL;
}

void machine_destroy(struct machine *machine)
{
	if (!machine)
		return;
	if (machine->tracepoint_maker)
		machine->tracepoint_maker->destroy(machine->tracepoint_maker);
	VEC_FOREACH(pmu, &machine->loaded_pmus)
		pmu_release(*pmu);
	VEC_FREE(&machine->loaded_pmus);
	VEC_FREE(&machine->all_pmus);
	VEC_FREE(&machine->core_pmus);
	VEC_FREE(&machine->pmu_names);
	arena_free(&machine->arena);
	free(machine);
}

bool machine_read(const struct machine *machine, char *buffer, size_t size, const char *format, ...)
{
	char path[PATH_MAX];
	size_t length = (size_t)snprintf(path, sizeof(path), "%s/", machine->sysfs);
	va_list arguments;

	va_start(arguments, format);
	if (length < sizeof(path))
		length +=
			(size_t)vsnprintf(path + length, sizeof(path) - length, format, arguments);
	va_end(arguments);
	errno = ENAMETOOLONG;
	return length < sizeof(path) && file_read_value(AT_FDCWD, path, buffer, size);
}

struct tacho_error *machine_online_cpus(struct machine *machine, struct cpu_list *cpus)
{
	char text[SYSFS_VALUE_LIMIT];

	if (!machine->online.count) {
		if (!machine_read(machine, text, sizeof(text), "devices/system/cpu/online") ||
		    !*text)
			snprintf(text, sizeof(text), "0-%ld",
				 MAX(sysconf(_SC_NPROCESSORS_ONLN), 1) - 1);
		TRY(cpu_list_parse(&machine->arena, text, &machine->online));
	}
	*cpus = machine->online;
	return NULL;
}

static int read_topology_id(const struct machine *machine, int cpu, const char *name)
{
	char text[32];
	int id = 0;

	if (machine_read(machine, text, sizeof(text), "devices/system/cpu/cpu%d/topology/%s", cpu,
			 name))
		parse_int(text, &id);
	return MAX(id, 0);
}

static struct tacho_error *read_nodes(struct machine *machine, struct cpu_place *places,
				      size_t count)
{
	char text[SYSFS_VALUE_LIMIT];
	struct cpu_list nodes, members;

	if (!machine_read(machine, text, sizeof(text), "devices/system/node/online"))
		return NULL;
	TRY(cpu_list_parse(&machine->arena, text, &nodes));
	for (size_t n = 0; n < nodes.count; n++) {
		if (!machine_read(machine, text, sizeof(text), "devices/system/node/node%d/cpulist",
				  nodes.items[n]))
			continue;
		TRY(cpu_list_parse(&machine->arena, text, &members));
		for (size_t i = 0; i < count; i++)
			if (cpu_list_has(members, places[i].cpu))
				places[i].node = nodes.items[n];
	}
	return NULL;
}

static void count_parts(struct topology *topology)
{
	const struct cpu_place *cpus = topology->cpus;

	for (size_t i = 0; i < topology->count; i++) {
		bool new_socket = true, new_die = true, new_core = true;

		for (size_t j = 0; j < i && new_core; j++) {
			if (cpus[j].socket != cpus[i].socket)
				continue;
			new_socket = false;
			if (cpus[j].die != cpus[i].die)
				continue;
			new_die = false;
			new_core = !cpu_places_share_core(&cpus[i], &cpus[j]);
		}
		topology->sockets += new_socket;
		topology->dies += new_die;
		topology->cores += new_core;
	}
	topology->smt = topology->cores < topology->count;
}

static struct tacho_error *read_topology(struct machine *machine)
{
	struct cpu_list online;

	TRY(machine_online_cpus(machine, &online));
	struct cpu_place *places = arena_array(&machine->arena, online.count, sizeof(*places));
	TRY_ALLOC(places);
	for (size_t i = 0; i < online.count; i++) {
		int cpu = online.items[i];

		places[i] = (struct cpu_place){
			.cpu = cpu,
			.core = read_topology_id(machine, cpu, "core_id"),
			.cluster = read_topology_id(machine, cpu, "cluster_id"),
			.die = read_topology_id(machine, cpu, "die_id"),
			.socket = read_topology_id(machine, cpu, "physical_package_id"),
		};
	}
	TRY(read_nodes(machine, places, online.count));
	machine->topology = (struct topology){.cpus = places, .count = online.count};
	count_parts(&machine->topology);
	return NULL;
}

struct tacho_error *machine_topology(struct machine *machine, const struct topology **topology)
{
	if (!machine->topology.cpus)
		TRY(read_topology(machine));
	*topology = &machine->topology;
	return NULL;
}

const struct cpu_place *topology_find(const struct topology *topology, int cpu)
{
	/* A place starts with its CPU's number. */
	return bsearch(&cpu, topology->cpus, topology->count, sizeof(*topology->cpus),
		       compare_ints);
}

static bool read_cache_fact(const struct machine *machine, int cpu, int index, const char *name,
			    char text[static 32])
{
	return machine_read(machine, text, 32, "devices/system/cpu/cpu%d/cache/index%d/%s", cpu,
			    index, name);
}

bool machine_cache_id(const struct machine *machine, int cpu, int *level, int *id)
{
	int found = -1, found_level = 0, own_level;
	char text[32];

	for (int index = 0; read_cache_fact(machine, cpu, index, "level", text); index++) {
		if (!parse_int(text, &own_level) || (*level && own_level != *level) ||
		    own_level <= found_level)
			continue;
		if (read_cache_fact(machine, cpu, index, "type", text) &&
		    text_equal(text, "Instruction"))
			continue;
		found = index;
		found_level = own_level;
	}
	/* As in perf, a cache goes by the first CPU that shares it. */
	if (found < 0 || !read_cache_fact(machine, cpu, found, "shared_cpu_list", text))
		return false;
	text[strcspn(text, ",-")] = '\0';
	*level = found_level;
	return parse_int(text, id);
}
