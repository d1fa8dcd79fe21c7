#include "sample/readers/layout.h"

#include "base/text.h"

static int compare_by_node(const void *left, const void *right)
{
	const struct cpu_place *a = left, *b = right;

	return a->node != b->node ? COMPARE(a->node, b->node) : COMPARE(a->cpu, b->cpu);
}

typedef VEC(struct cpu_place) cpu_place_vec;

static struct tacho_error *locate_cpus(const struct topology *topology, struct cpu_list cpus,
				       cpu_place_vec *located)
{
	for (size_t i = 0; i < cpus.count; i++) {
		const struct cpu_place *place = topology_find(topology, cpus.items[i]);

		TRY(VEC_PUSH(located, place ? *place : (struct cpu_place){.cpu = cpus.items[i]}));
	}
	VEC_SORT(located, compare_by_node);
	return NULL;
}

struct tacho_error *reader_layout_even(struct machine *machine, struct cpu_list cpus, size_t count,
				       reader_place_vec *places)
{
	AUTO_VEC cpu_place_vec located = {0};
	const struct topology *topology;

	TRY(machine_topology(machine, &topology));
	TRY(locate_cpus(topology, cpus, &located));
	count = MIN(count, located.count);
	TRY(VEC_EXTEND_TO(places, count));
	for (size_t i = 0; count && i < located.count; i++) {
		struct reader_place *place = &places->items[i * count / located.count];

		CPU_SET(located.items[i].cpu, &place->reads);
		for (size_t j = 0; j < topology->count; j++)
			if (topology->cpus[j].node == located.items[i].node)
				CPU_SET(topology->cpus[j].cpu, &place->runs_on);
	}
	return NULL;
}

static bool are_together(const char *unit, const struct cpu_place *a, const struct cpu_place *b)
{
	if (text_equal_nocase(unit, "core"))
		return cpu_places_share_core(a, b);
	if (text_equal_nocase(unit, "package"))
		return a->socket == b->socket;
	return text_equal_nocase(unit, "numa") ? a->node == b->node : a->cpu == b->cpu;
}

static struct tacho_error *lay_out_by_unit(struct machine *machine, struct cpu_list cpus,
					   const char *unit, reader_place_vec *places)
{
	AUTO_VEC cpu_place_vec located = {0};
	AUTO_VEC cpu_place_vec firsts = {0};
	const struct topology *topology;

	TRY(machine_topology(machine, &topology));
	TRY(locate_cpus(topology, cpus, &located));
	VEC_FOREACH(cpu, &located) {
		size_t index = 0;

		while (index < firsts.count && !are_together(unit, &firsts.items[index], cpu))
			index++;
		TRY(index == firsts.count ? VEC_PUSH(&firsts, *cpu) : NULL);
		TRY(VEC_EXTEND_TO(places, index + 1));
		CPU_SET(cpu->cpu, &places->items[index].reads);
		CPU_SET(cpu->cpu, &places->items[index].runs_on);
	}
	return NULL;
}

static struct tacho_error *parse_cpus(struct cpu_list online, const char *text, cpu_set_t *set)
{
	AUTO_VEC int_vec numbers = {0};

	TRY(parse_number_list(text, &numbers));
	VEC_FOREACH(cpu, &numbers)
		if (cpu_list_has(online, *cpu))
			CPU_SET(*cpu, set);
	return CPU_COUNT(set) ? NULL : error_new("'%s' names no CPU that is online", text);
}

static struct tacho_error *lay_out_by_lists(struct machine *machine, const char *text,
					    reader_place_vec *places)
{
	AUTO_FREE char *copy = strdup(text);
	cpu_set_t taken = {0}, again;
	struct cpu_list online;

	TRY_ALLOC(copy);
	TRY(machine_online_cpus(machine, &online));
	for (char *rest = copy, *runs_on; (runs_on = strsep(&rest, ":"));) {
		const char *reads = strsep(&runs_on, "/");
		struct reader_place place = {0};

		if (!runs_on)
			return error_hint(error_new("'%s' is not a layout of threads", text),
					  "give a number up to %d, cpu, core, package, numa, or "
					  "each thread's CPUs and its own, as in 0-3/0:4-7/4",
					  READER_LIMIT);
		TRY(parse_cpus(online, reads, &place.reads));
		TRY(parse_cpus(online, runs_on, &place.runs_on));
		CPU_AND(&again, &taken, &place.reads);
		if (CPU_COUNT(&again))
			return error_new("two threads cannot both read a CPU of '%s'", reads);
		CPU_OR(&taken, &taken, &place.reads);
		TRY(VEC_PUSH(places, place));
	}
	return NULL;
}

struct tacho_error *reader_layout_parse(struct machine *machine, struct cpu_list cpus,
					const char *text, reader_place_vec *places)
{
	static const char *const units[] = {"", "cpu", "core", "package", "numa"};
	int count;

	if (parse_int(text, &count) && count >= 1 && count <= READER_LIMIT)
		return reader_layout_even(machine, cpus, (size_t)count, places);
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (text_equal_nocase(text, units[i]))
			return lay_out_by_unit(machine, cpus, text, places);
	return lay_out_by_lists(machine, text, places);
}
