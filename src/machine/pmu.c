#include "machine/pmu.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>

#define DEVICES "bus/event_source/devices"
#define DIGITS "0123456789"

/* A folder that is missing is an empty one. */
static struct tacho_error *list_folder(struct machine *machine, const char *pmu, const char *folder,
				       string_vec *names)
{
	AUTO_FREE char *path = text_format("%s/" DEVICES "/%s/%s", machine->sysfs, pmu, folder);

	TRY_ALLOC(path);
	names->count = 0;
	return error_unless_optional(folder_list(AT_FDCWD, path, &machine->arena, names));
}

struct tacho_error *machine_pmu_names(struct machine *machine, const string_vec **names)
{
	if (!machine->has_pmu_names)
		TRY(list_folder(machine, ".", ".", &machine->pmu_names));
	machine->has_pmu_names = true;
	*names = &machine->pmu_names;
	return NULL;
}

static struct tacho_error *read_kind(struct pmu *pmu)
{
	struct machine *machine = pmu->machine;
	char cpus[SYSFS_VALUE_LIMIT];

	if (machine_read(machine, cpus, sizeof(cpus), DEVICES "/%s/cpus", pmu->name)) {
		pmu->kind = PMU_CORE;
	} else if (machine_read(machine, cpus, sizeof(cpus), DEVICES "/%s/cpumask", pmu->name)) {
		/* Arm's profiling extension lists the CPUs that have it, and follows tasks. */
		pmu->kind = text_starts_with(pmu->name, "arm_spe") ? PMU_OTHER : PMU_UNCORE;
	} else {
		bool core = text_equal(pmu->name, "cpu") || text_equal(pmu->name, "cpum_cf");

		pmu->kind = core ? PMU_CORE : PMU_OTHER;
		return NULL;
	}
	return cpu_list_parse(&machine->arena, cpus, &pmu->cpus);
}

struct tacho_error *machine_find_pmu(struct machine *machine, const char *name, struct pmu **pmu)
{
	char text[32];
	uint64_t type;

	*pmu = NULL;
	VEC_FOREACH(loaded, &machine->loaded_pmus)
		if (text_equal((*loaded)->name, name))
			*pmu = *loaded;
	if (*pmu || strchr(name, '/') ||
	    !machine_read(machine, text, sizeof(text), DEVICES "/%s/type", name) ||
	    !parse_u64(text, &type))
		return NULL;

	struct pmu *made = arena_alloc(&machine->arena, sizeof(*made));
	TRY_ALLOC(made);
	*made = (struct pmu){.machine = machine,
			     .name = arena_string(&machine->arena, name),
			     .type = (uint32_t)type};
	TRY_ALLOC(made->name);
	TRY(read_kind(made));
	TRY(VEC_PUSH(&machine->loaded_pmus, made));
	*pmu = made;
	return NULL;
}

void pmu_release(struct pmu *pmu)
{
	VEC_FREE(&pmu->formats);
	VEC_FREE(&pmu->alias_names);
	VEC_FREE(&pmu->alias_details);
	VEC_FREE(&pmu->aliases);
}

struct tacho_error *machine_pmus(struct machine *machine, const pmu_vec **pmus)
{
	const string_vec *names;
	struct pmu *pmu;

	*pmus = &machine->all_pmus;
	if (machine->has_all_pmus)
		return NULL;
	machine->all_pmus.count = 0;
	TRY(machine_pmu_names(machine, &names));
	VEC_FOREACH(name, names) {
		TRY(machine_find_pmu(machine, *name, &pmu));
		if (pmu)
			TRY(VEC_PUSH(&machine->all_pmus, pmu));
	}
	machine->has_all_pmus = true;
	return NULL;
}

static int compare_first_cpus(const void *a, const void *b)
{
	const struct pmu *left = *(struct pmu *const *)a, *right = *(struct pmu *const *)b;

	return COMPARE(left->cpus.items[0], right->cpus.items[0]);
}

static struct tacho_error *find_core_pmus(struct machine *machine, pmu_vec *cores)
{
	const string_vec *names;
	struct pmu *pmu;
	char cpus[8];

	cores->count = 0;
	TRY(machine_find_pmu(machine, "cpu", &pmu));
	if (!pmu)
		TRY(machine_find_pmu(machine, "cpum_cf", &pmu));
	if (pmu)
		return VEC_PUSH(cores, pmu);
	TRY(machine_pmu_names(machine, &names));
	VEC_FOREACH(name, names) {
		/* A core type whose CPUs are all offline has an empty list. */
		if (text_starts_with(*name, "uncore_") ||
		    !machine_read(machine, cpus, sizeof(cpus), DEVICES "/%s/cpus", *name) || !*cpus)
			continue;
		TRY(machine_find_pmu(machine, *name, &pmu));
		if (pmu && pmu->cpus.count)
			TRY(VEC_PUSH(cores, pmu));
	}
	VEC_SORT(cores, compare_first_cpus);
	return NULL;
}

struct tacho_error *machine_core_pmus(struct machine *machine, const pmu_vec **pmus)
{
	if (!machine->has_core_pmus)
		TRY(find_core_pmus(machine, &machine->core_pmus));
	machine->has_core_pmus = true;
	*pmus = &machine->core_pmus;
	return NULL;
}

/* "0", "_12", "_0_1" or an address such as "_87e1b0000000". */
static bool is_box_number(const char *text)
{
	enum { SHORTEST_ADDRESS = 4 };
	size_t length = strlen(text);

	if (*text == '_' && length > SHORTEST_ADDRESS &&
	    strspn(text + 1, DIGITS "abcdef") == length - 1)
		return true;
	return length && strspn(text, DIGITS "_") == length &&
	       isdigit((unsigned char)text[length - 1]);
}

size_t pmu_family_length(const char *name)
{
	size_t length = *name != '\0';

	while (name[length] && !is_box_number(name + length))
		length++;
	return length;
}

/* In "hisi_sccl,ddrc" each comma stands for a number and an underscore. */
static bool matches_family(const char *name, const char *pattern)
{
	for (; *pattern; pattern++) {
		if (*pattern == ',') {
			name += strspn(name, DIGITS);
			name += *name == '_';
		} else if (tolower((unsigned char)*name++) != tolower((unsigned char)*pattern)) {
			return false;
		}
	}
	/* "imc_1" is not a family that holds "imc_10". */
	return !*name ||
	       (is_box_number(name) && (*name == '_' || !isdigit((unsigned char)name[-1])));
}

bool pmu_name_matches(const char *name, const char *pattern)
{
	const char *bare = text_starts_with(name, "uncore_") ? name + strlen("uncore_") : name;

	if (strpbrk(pattern, "*?["))
		return fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, bare, 0) == 0;
	return *pattern && (matches_family(name, pattern) || matches_family(bare, pattern));
}

struct tacho_error *pmu_identifier(struct pmu *pmu, const char **identifier)
{
	char text[256];

	if (!pmu->identifier) {
		bool has = machine_read(pmu->machine, text, sizeof(text), DEVICES "/%s/identifier",
					pmu->name);

		TRY_ALLOC(pmu->identifier = arena_string(&pmu->machine->arena, has ? text : ""));
	}
	*identifier = pmu->identifier;
	return NULL;
}

bool pmu_capability(const struct pmu *pmu, const char *name, uint64_t *value)
{
	char text[32];

	return machine_read(pmu->machine, text, sizeof(text), DEVICES "/%s/caps/%s", pmu->name,
			    name) &&
	       parse_u64(text, value);
}

bool pmu_event_code(const struct pmu *pmu, const char *name, uint64_t *code)
{
	char text[64];

	return machine_read(pmu->machine, text, sizeof(text), DEVICES "/%s/events/%s", pmu->name,
			    name) &&
	       text_starts_with(text, "event=") && parse_u64(text + strlen("event="), code);
}

bool pmu_has_slots(struct pmu *pmu)
{
	char terms[8];

	if (!pmu->knows_slots)
		pmu->has_slots = machine_read(pmu->machine, terms, sizeof(terms),
					      DEVICES "/%s/events/slots", pmu->name);
	pmu->knows_slots = true;
	return pmu->has_slots;
}

/* Leaves the bits 0 if the text is not a format. */
static struct tacho_error *parse_format(const char *text, struct pmu_format *format)
{
	AUTO_VEC int_vec bits = {0};

	if (!text_starts_with(text, "config"))
		return NULL;
	text += strlen("config");
	if (*text >= '1' && *text < '0' + CONFIG_WORDS)
		format->word = (unsigned)(*text++ - '0');
	if (*text == ':')
		TRY(error_unless_optional(parse_number_list(text + 1, &bits)));
	VEC_FOREACH(bit, &bits)
		format->bits |= *bit < 64 ? UINT64_C(1) << *bit : 0;
	return NULL;
}

static struct tacho_error *load_formats(struct pmu *pmu)
{
	AUTO_VEC string_vec names = {0};
	char text[256];

	if (pmu->has_formats)
		return NULL;
	pmu->formats.count = 0;
	TRY(list_folder(pmu->machine, pmu->name, "format", &names));
	VEC_FOREACH(name, &names) {
		if (!machine_read(pmu->machine, text, sizeof(text), DEVICES "/%s/format/%s",
				  pmu->name, *name))
			continue;
		struct pmu_format format = {.name = *name,
					    .text = arena_string(&pmu->machine->arena, text)};
		TRY_ALLOC(format.text);
		TRY(parse_format(text, &format));
		if (format.bits)
			TRY(VEC_PUSH(&pmu->formats, format));
	}
	pmu->has_formats = true;
	return NULL;
}

struct tacho_error *pmu_find_format(struct pmu *pmu, const char *name,
				    const struct pmu_format **format)
{
	*format = NULL;
	TRY(load_formats(pmu));
	VEC_FOREACH(known, &pmu->formats)
		if (text_equal(known->name, name))
			*format = known;
	return NULL;
}

uint64_t pmu_format_limit(const struct pmu_format *format)
{
	return UINT64_MAX >> (64 - __builtin_popcountll(format->bits));
}

static size_t word_offset(const struct pmu_format *format)
{
	static const size_t offsets[CONFIG_WORDS] = {
		offsetof(struct event_attr, config),  offsetof(struct event_attr, config1),
		offsetof(struct event_attr, config2), offsetof(struct event_attr, config3),
		offsetof(struct event_attr, config4),
	};

	return offsets[format->word];
}

bool pmu_format_set(const struct pmu_format *format, uint64_t value, struct event_attr *attr)
{
	uint64_t *word = (uint64_t *)((char *)attr + word_offset(format));

	if (value > pmu_format_limit(format))
		return false;
	*word &= ~format->bits;
	for (uint64_t bits = format->bits; value; bits &= bits - 1, value >>= 1)
		*word |= value & 1 ? bits & -bits : 0;
	return true;
}

static bool is_alias_detail(const char *name)
{
	return text_ends_with(name, ".scale") || text_ends_with(name, ".unit") ||
	       text_ends_with(name, ".per-pkg") || text_ends_with(name, ".snapshot");
}

struct tacho_error *pmu_alias_names(struct pmu *pmu, const string_vec **names)
{
	size_t kept = 0;

	*names = &pmu->alias_names;
	if (pmu->has_alias_names)
		return NULL;
	TRY(list_folder(pmu->machine, pmu->name, "events", &pmu->alias_names));
	VEC_FOREACH(name, &pmu->alias_names)
		if (!is_alias_detail(*name))
			pmu->alias_names.items[kept++] = *name;
		else
			TRY(VEC_PUSH(&pmu->alias_details, *name));
	pmu->alias_names.count = kept;
	pmu->has_alias_names = true;
	return NULL;
}

static bool read_alias_file(const struct pmu *pmu, const char *name, const char *suffix,
			    char text[static SYSFS_VALUE_LIMIT])
{
	bool exists = !*suffix;

	VEC_FOREACH(detail, &pmu->alias_details)
		exists |= text_starts_with(*detail, name) &&
			  text_equal(*detail + strlen(name), suffix);
	return exists && machine_read(pmu->machine, text, SYSFS_VALUE_LIMIT,
				      DEVICES "/%s/events/%s%s", pmu->name, name, suffix);
}

struct tacho_error *pmu_find_alias(struct pmu *pmu, const char *name, struct pmu_alias *alias)
{
	struct arena *arena = &pmu->machine->arena;
	const char *spelling = NULL;
	const string_vec *names;
	char text[SYSFS_VALUE_LIMIT];

	VEC_FOREACH(known, &pmu->aliases)
		if (text_equal_nocase(known->name, name)) {
			*alias = *known;
			return NULL;
		}
	*alias = (struct pmu_alias){.unit = "", .scale = 1};
	TRY(pmu_alias_names(pmu, &names));
	VEC_FOREACH(known, names)
		if (text_equal_nocase(*known, name))
			spelling = *known;
	if (!spelling || !read_alias_file(pmu, spelling, "", text))
		return NULL;
	TRY_ALLOC(alias->terms = arena_string(arena, text));
	if (read_alias_file(pmu, spelling, ".unit", text))
		TRY_ALLOC(alias->unit = arena_string(arena, text));
	if (read_alias_file(pmu, spelling, ".scale", text))
		parse_double(text, &alias->scale);
	alias->snapshot = read_alias_file(pmu, spelling, ".snapshot", text);
	alias->name = spelling;
	return VEC_PUSH(&pmu->aliases, *alias);
}
