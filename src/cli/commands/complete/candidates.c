#include "cli/commands/complete/candidates.h"

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "event/known.h"
#include "machine/tracefs.h"
#include "profile/sort_key.h"

#include <ctype.h>
#include <stdio.h>

enum { NAME_SIZE = 256 };

void offer(const struct candidates *candidates, const char *name, const char *description)
{
	if (!text_starts_with(name, candidates->begun))
		return;
	out_bytes(candidates->out, candidates->word,
		  (size_t)(candidates->begun - candidates->word));
	out_terminal_text(candidates->out, name, 0);
	out_char(candidates->out, '\t');
	out_terminal_text(candidates->out, description ? description : "", 0);
	out_char(candidates->out, '\n');
}

static void offer_joined(const struct candidates *candidates, const char *start, const char *end,
			 const char *description)
{
	char name[NAME_SIZE];

	if ((size_t)snprintf(name, sizeof(name), "%s%s", start, end) < sizeof(name))
		offer(candidates, name, description);
}

static void move_past_last(struct candidates *candidates, const char *separators)
{
	for (const char *next; (next = strpbrk(candidates->begun, separators));)
		candidates->begun = next + 1;
}

/* `end` follows each name. */
static struct tacho_error *offer_pmu_events(const struct candidates *candidates,
					    struct catalog *catalog, struct pmu *pmu,
					    const char *end)
{
	AUTO_VEC catalog_event_vec events = {0};
	const string_vec *aliases;

	TRY(pmu_alias_names(pmu, &aliases));
	VEC_FOREACH(alias, aliases)
		offer_joined(candidates, *alias, end, NULL);
	TRY(catalog_list_events(catalog, pmu, &events));
	VEC_FOREACH(event, &events)
		if (!(*event)->deprecated)
			offer_joined(candidates, (*event)->name, end, (*event)->brief);
	return NULL;
}

/* A user who may not read tracefs still gets the other events. */
static struct tacho_error *offer_tracepoints(struct candidates candidates, struct machine *machine)
{
	const char *colon = strchr(candidates.begun, ':'), *last_system = "";
	AUTO_FREE char *system =
		colon ? strndup(candidates.begun, (size_t)(colon - candidates.begun))
		      : text_format("%s*", candidates.begun);
	AUTO_VEC tracepoint_vec found = {0};

	TRY_ALLOC(system);
	TRY(error_unless_optional(tracepoints_match(machine, system, "*", &found)));
	if (colon)
		candidates.begun = colon + 1;
	VEC_FOREACH(tracepoint, &found) {
		if (colon)
			offer(&candidates, tracepoint->name, NULL);
		else if (!text_equal(tracepoint->system, last_system))
			offer_joined(&candidates, tracepoint->system, ":", "tracepoints");
		last_system = tracepoint->system;
	}
	return NULL;
}

/* After "pmu/". */
static struct tacho_error *offer_within_pmu(struct candidates candidates, struct machine *machine,
					    struct catalog *catalog)
{
	AUTO_FREE char *name = strndup(candidates.begun, strcspn(candidates.begun, "/"));
	const pmu_vec *pmus;

	TRY_ALLOC(name);
	move_past_last(&candidates, "/");
	TRY(machine_pmus(machine, &pmus));
	VEC_FOREACH(pmu, pmus)
		if (pmu_name_matches((*pmu)->name, name))
			return offer_pmu_events(&candidates, catalog, *pmu, "/");
	return NULL;
}

static struct tacho_error *offer_plain_events(const struct candidates *candidates,
					      struct machine *machine, struct catalog *catalog)
{
	struct known_event known;
	const pmu_vec *pmus;

	for (size_t i = 0; known_event_at(i, &known); i++) {
		offer(candidates, known.name, known.description);
		if (known.alias)
			offer(candidates, known.alias, known.description);
	}
	TRY(machine_pmus(machine, &pmus));
	for (size_t i = 0; i < pmus->count; i++) {
		const char *name = pmus->items[i]->name;

		offer_joined(candidates, name, "/", "PMU");
		/* The boxes of one kind have the same events. */
		if (!i || pmus->items[i]->kind == PMU_CORE ||
		    strncmp(name, pmus->items[i - 1]->name, pmu_family_length(name) + 1) != 0)
			TRY(offer_pmu_events(candidates, catalog, pmus->items[i], ""));
	}
	return NULL;
}

struct tacho_error *offer_events(struct candidates candidates)
{
	AUTO(machine_destroy_p) struct machine *machine = NULL;
	AUTO(catalog_close_p) struct catalog *catalog = NULL;

	move_past_last(&candidates, ",{");
	TRY(machine_create(&machine));
	TRY(catalog_open(machine, NULL, &catalog));
	if (strchr(candidates.begun, '/'))
		return offer_within_pmu(candidates, machine, catalog);
	TRY(offer_plain_events(&candidates, machine, catalog));
	return offer_tracepoints(candidates, machine);
}

struct tacho_error *offer_metrics(struct candidates candidates)
{
	AUTO(machine_destroy_p) struct machine *machine = NULL;
	AUTO(catalog_close_p) struct catalog *catalog = NULL;
	AUTO_VEC catalog_metric_vec metrics = {0};
	AUTO_VEC catalog_group_vec groups = {0};
	const pmu_vec *cores;

	move_past_last(&candidates, ",");
	TRY(machine_create(&machine));
	TRY(catalog_open(machine, NULL, &catalog));
	TRY(machine_core_pmus(machine, &cores));
	for (size_t i = 0; i < MAX(cores->count, 1); i++)
		TRY(catalog_list_metrics(catalog, cores->count ? cores->items[i] : NULL, NULL,
					 &metrics));
	VEC_FOREACH(metric, &metrics)
		offer(&candidates, (*metric)->name, (*metric)->brief);
	TRY(catalog_list_groups(catalog, &groups));
	VEC_FOREACH(group, &groups)
		offer(&candidates, group->name, *group->brief ? group->brief : "metric group");
	return NULL;
}

struct tacho_error *offer_processes(struct candidates candidates)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};
	char path[NAME_SIZE], comm[NAME_SIZE];

	move_past_last(&candidates, ",");
	TRY(folder_list(AT_FDCWD, "/proc", &arena, &names));
	VEC_FOREACH(name, &names) {
		snprintf(path, sizeof(path), "/proc/%s/comm", *name);
		if (isdigit((unsigned char)**name) &&
		    file_read_value(AT_FDCWD, path, comm, sizeof(comm)))
			offer(&candidates, *name, comm);
	}
	return NULL;
}

void offer_sort_keys(struct candidates candidates)
{

	move_past_last(&candidates, ",+");
	for (size_t i = 0; sort_key_at(i); i++)
		offer(&candidates, sort_key_at(i)->name, sort_key_at(i)->header);
}

void offer_fixed_words(struct candidates candidates, const char *argument)
{
	char word[NAME_SIZE];

	if (!strchr(argument, '|'))
		return;
	move_past_last(&candidates, ",");
	for (const char *next = argument; next; next = strchr(next, '|')) {
		next += *next == '|';
		snprintf(word, sizeof(word), "%.*s", (int)strcspn(next, "|[,"), next);
		/* Capitals stand for a value of the user's. */
		if (islower((unsigned char)*word))
			offer(&candidates, word, NULL);
	}
}
