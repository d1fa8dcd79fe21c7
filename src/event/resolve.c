#include "event/resolve.h"

#include "base/text.h"
#include "catalog/catalog.h"
#include "event/known.h"
#include "event/terms.h"
#include "machine/tracefs.h"

#include <ctype.h>
#include <linux/hw_breakpoint.h>

/* One word on its way to becoming events. */
struct lookup {
	const struct event_resolver *resolver;
	const term_vec *terms;
	const struct term *naming; /* the term that gave the name, if one did */
	event_vec *events;
};

static struct event event_on(struct pmu *pmu, const char *symbol)
{
	struct event event = {.symbol = symbol, .unit = "", .scale = 1};

	if (!pmu)
		return event;
	event.attr.type = pmu->type;
	event.cpus = pmu->cpus;
	if (pmu->type != PERF_TYPE_SOFTWARE && pmu->type != PERF_TYPE_TRACEPOINT &&
	    pmu->type != PERF_TYPE_BREAKPOINT)
		event.pmu = pmu;
	return event;
}

/* Applies the user's terms, of which the PMU's formats are those of `pmu`, and keeps the event. */
static struct tacho_error *add_event(const struct lookup *lookup, struct pmu *pmu,
				     struct event event)
{
	const struct event_resolver *resolver = lookup->resolver;
	struct term_context context = {.machine = resolver->names->machine,
				       .arena = resolver->arena,
				       .text = resolver->text,
				       .pmu = pmu};

	VEC_FOREACH(term, lookup->terms)
		if (term != lookup->naming)
			TRY(apply_term(&context, term, &event));
	if (event_is_clock(&event.attr)) {
		event.unit = "msec";
		event.scale = 1e-6;
	}
	return VEC_PUSH(lookup->events, event);
}

static bool has_term(const term_vec *terms, const char *name)
{
	VEC_FOREACH(term, terms)
		if (text_equal(term->name.text, name))
			return true;
	return false;
}

/* Adds an event whose encoding sysfs or the catalog gives. */
static struct tacho_error *add_encoded(const struct lookup *lookup, struct pmu *pmu,
				       const char *encoding, struct event event)
{
	struct term_context context = {.machine = pmu->machine,
				       .arena = lookup->resolver->arena,
				       .text = NULL,
				       .pmu = pmu};
	AUTO_VEC term_vec terms = {0};

	TRY(scan_terms(context.arena, (struct token){.text = encoding, .start = 0}, &terms));
	VEC_FOREACH(term, &terms) {
		bool is_parameter = term->value.text && text_equal(term->value.text, "?");
		struct tacho_error *error = NULL;

		if (!is_parameter)
			error = apply_term(&context, term, &event);
		else if (!has_term(lookup->terms, term->name.text))
			error = error_hint(error_new("it needs a value for '%s'", term->name.text),
					   "write %s/%s,%s=VALUE/", pmu->name, event.symbol,
					   term->name.text);
		if (error)
			return error_prefix(error, "cannot encode the event %s", event.symbol);
	}
	if (event.sampling.period)
		event.sampling.default_period = event.sampling.period;
	event.sampling.period = 0;
	return add_event(lookup, pmu, event);
}

static struct tacho_error *add_defined(const struct lookup *lookup, struct pmu *pmu,
				       const char *name, const struct catalog_event *definition)
{
	struct event event = event_on(pmu, name);

	if (!definition)
		return NULL;
	event.definition = definition;
	event.unit = definition->unit;
	event.scale = definition->scale;
	event.sampling.default_period = definition->period;
	return add_encoded(lookup, pmu, definition->terms, event);
}

static struct tacho_error *add_alias(const struct lookup *lookup, struct pmu *pmu, const char *name)
{
	struct event event = event_on(pmu, name);
	struct pmu_alias alias;

	TRY(pmu_find_alias(pmu, name, &alias));
	if (!alias.name)
		return NULL;
	event.unit = alias.unit;
	event.scale = alias.scale;
	event.snapshot = alias.snapshot;
	return add_encoded(lookup, pmu, alias.terms, event);
}

/* A generic event has no fields to set, so with such terms it needs the PMU's own encoding. */
static struct tacho_error *add_generic(const struct lookup *lookup, struct pmu *core,
				       const char *name, const struct known_event *known)
{
	struct event event = event_on(core, name);
	size_t before = lookup->events->count;
	bool sets_fields = false;

	VEC_FOREACH(term, lookup->terms)
		sets_fields |= term != lookup->naming && !term_is_common(term->name.text);
	if (sets_fields && core && known->kind == KNOWN_HARDWARE) {
		const char *usual_name = arena_string(lookup->resolver->arena, known->name);

		TRY_ALLOC(usual_name);
		TRY(add_alias(lookup, core, usual_name));
		if (lookup->events->count == before &&
		    generic_own_code(core, known->type, known->config, &event.attr.config))
			return add_event(lookup, core, event);
	}
	if (lookup->events->count > before)
		return NULL;
	event.attr.type = known->type;
	event.attr.config = generic_config(core, known->config);
	return add_event(lookup, NULL, event);
}

static struct tacho_error *add_known(const struct lookup *lookup, const char *name,
				     const struct known_event *known)
{
	struct event event = event_on(NULL, name);

	if (known->kind == KNOWN_TOOL) {
		event.tool = (enum tool_event)known->config;
		event.unit = event.tool <= TOOL_SYSTEM_TIME ? "ns" : "";
		event.attr.type = PERF_TYPE_SOFTWARE;
		event.attr.config = PERF_COUNT_SW_DUMMY;
	} else {
		event.attr.type = known->type;
		event.attr.config = known->config;
	}
	return add_event(lookup, NULL, event);
}

static bool is_generic(const struct known_event *known)
{
	return known->kind == KNOWN_HARDWARE || known->kind == KNOWN_CACHE;
}

/* Adds the PMU's event of that name, if it has one. */
static struct tacho_error *add_named(const struct lookup *lookup, struct pmu *pmu, const char *name)
{
	const struct catalog_event *definition;
	struct known_event known;
	struct catalog *catalog;

	if (known_event_find(name, &known)) {
		if (is_generic(&known) && pmu->kind == PMU_CORE)
			return add_generic(lookup, pmu, name, &known);
		if (known.kind == KNOWN_SOFTWARE && pmu->type == PERF_TYPE_SOFTWARE)
			return add_known(lookup, name, &known);
		return add_alias(lookup, pmu, name);
	}
	TRY(event_names_catalog(lookup->resolver->names, &catalog));
	TRY(catalog_find_event(catalog, pmu, name, &definition));
	return definition ? add_defined(lookup, pmu, name, definition)
			  : add_alias(lookup, pmu, name);
}

static bool passes_filter(const struct event_names *names, const struct pmu *pmu)
{
	const char *filter = names->pmu_filter;

	for (const char *end = pmu->name; filter && (end = strchr(end, '_'));)
		if (text_equal_nocase(++end, filter))
			return true;
	return !filter || pmu_name_matches(pmu->name, filter);
}

struct tacho_error *event_names_cores(const struct event_names *names, pmu_vec *cores)
{
	const pmu_vec *all;

	TRY(machine_core_pmus(names->machine, &all));
	VEC_FOREACH(core, all)
		if (passes_filter(names, *core))
			TRY(VEC_PUSH(cores, *core));
	if (!names->pmu_filter || cores->count)
		return NULL;
	struct tacho_error *error =
		error_new("this machine has no core type '%s'", names->pmu_filter);
	return all->count
		       ? error_hint(error, "name one of its core PMUs, such as %s",
				    all->items[0]->name)
		       : error_hint(error, "it shows no core PMU at all, so leave out --cputype");
}

static struct tacho_error *usable_cores(const struct event_resolver *resolver, pmu_vec *cores)
{
	return resolver->scope.core ? VEC_PUSH(cores, resolver->scope.core)
				    : event_names_cores(resolver->names, cores);
}

struct tacho_error *match_pmus(const struct event_resolver *resolver, const char *pattern,
			       pmu_vec *pmus)
{
	struct machine *machine = resolver->names->machine;
	const string_vec *names;
	const pmu_vec *cores;
	struct pmu *pmu;

	TRY(machine_core_pmus(machine, &cores));
	TRY(machine_find_pmu(machine, pattern, &pmu));
	if (pmu)
		return VEC_PUSH(pmus, pmu);
	if (text_equal(pattern, "cpu") || text_equal(pattern, "default_core"))
		return usable_cores(resolver, pmus);
	TRY(machine_pmu_names(machine, &names));
	VEC_FOREACH(name, names) {
		if (!pmu_name_matches(*name, pattern))
			continue;
		TRY(machine_find_pmu(machine, *name, &pmu));
		if (pmu)
			TRY(VEC_PUSH(pmus, pmu));
	}
	return NULL;
}

/* Looks on the PMUs that are not cores: those of a family, or with NULL all. */
static struct tacho_error *add_from_others(const struct lookup *lookup, const char *family,
					   const char *name)
{
	const pmu_vec *pmus;

	TRY(machine_pmus(lookup->resolver->names->machine, &pmus));
	VEC_FOREACH(pmu, pmus)
		if ((*pmu)->kind != PMU_CORE && (!family || pmu_name_matches((*pmu)->name, family)))
			TRY(add_named(lookup, *pmu, name));
	return NULL;
}

static struct tacho_error *add_last_resorts(const struct lookup *lookup, const pmu_vec *cores,
					    const char *name)
{
	const struct catalog_event *definition;
	struct known_event known;
	struct catalog *catalog;

	if (known_event_find(name, &known))
		return add_known(lookup, name, &known);
	TRY(event_names_catalog(lookup->resolver->names, &catalog));
	VEC_FOREACH(core, cores) {
		TRY(catalog_find_libpfm_event(catalog, *core, name, &definition));
		TRY(add_defined(lookup, *core, name, definition));
	}
	return NULL;
}

static struct tacho_error *add_raw(const struct lookup *lookup, const pmu_vec *cores,
				   const char *name, uint64_t config)
{
	for (size_t i = 0; i < MAX(cores->count, 1); i++) {
		struct pmu *core = cores->count ? cores->items[i] : NULL;
		struct event event = event_on(core, name);

		if (!core || core->machine->core_pmus.count == 1)
			event.attr.type = PERF_TYPE_RAW;
		TRY(set_raw_code(core, name, config, &event));
		TRY(add_event(lookup, core, event));
	}
	return NULL;
}

/* A name without a PMU. */
static struct tacho_error *add_plain(const struct lookup *lookup, const char *name)
{
	const struct event_resolver *resolver = lookup->resolver;
	AUTO_VEC pmu_vec cores = {0};
	struct known_event known;
	bool is_known = known_event_find(name, &known);
	uint64_t config;

	/* Intel's cores have an event called slots. */
	if (is_known && !is_generic(&known) &&
	    !(known.kind == KNOWN_TOOL && known.config == TOOL_SLOTS))
		return add_known(lookup, name, &known);
	if (resolver->scope.family)
		TRY(add_from_others(lookup, resolver->scope.family, name));
	if (lookup->events->count)
		return NULL;
	TRY(usable_cores(resolver, &cores));
	bool may_be_raw = parse_raw_code(name, &config);
	/* Without a digit it may as well be a word, such as "read", and names come first. */
	if (may_be_raw && strpbrk(name, "0123456789"))
		return add_raw(lookup, &cores, name, config);
	VEC_FOREACH(core, &cores)
		TRY(add_named(lookup, *core, name));
	if (is_known && !lookup->events->count)
		TRY(add_known(lookup, name, &known));
	if (!lookup->events->count || resolver->scope.every_pmu)
		TRY(add_from_others(lookup, NULL, name));
	if (lookup->events->count)
		return NULL;
	return may_be_raw ? add_raw(lookup, &cores, name, config)
			  : add_last_resorts(lookup, &cores, name);
}

static struct tacho_error *has_named(struct event_names *names, struct pmu *pmu, const char *name,
				     bool *found)
{
	const struct catalog_event *definition;
	struct catalog *catalog;
	struct pmu_alias alias;

	TRY(pmu_find_alias(pmu, name, &alias));
	TRY(event_names_catalog(names, &catalog));
	TRY(catalog_find_event(catalog, pmu, name, &definition));
	*found = alias.name || definition;
	return NULL;
}

struct tacho_error *find_naming_term(struct event_names *names, struct pmu *pmu,
				     const term_vec *terms, const struct term **naming,
				     struct token *name)
{
	const struct pmu_format *format;
	uint64_t config;

	*naming = NULL;
	VEC_FOREACH(term, terms) {
		const char *value = term->value.text;

		TRY(pmu_find_format(pmu, term->name.text, &format));
		bool is_name = value ? text_equal(term->name.text, "event") &&
					       isalpha((unsigned char)*value)
				     : !format && !term_is_common(term->name.text);

		/* "read" is a raw code too, but the PMU's own names come first. */
		if (is_name && !value && parse_raw_code(term->name.text, &config))
			TRY(has_named(names, pmu, term->name.text, &is_name));
		if (is_name) {
			*naming = term;
			*name = value ? term->value : term->name;
			break;
		}
	}
	return NULL;
}

static struct tacho_error *add_with_terms(struct lookup *lookup, const char *head)
{
	AUTO_VEC pmu_vec pmus = {0};
	struct known_event known;
	struct token name;

	if (text_equal(head, "tool") && lookup->terms->count) {
		lookup->naming = lookup->terms->items;
		name = lookup->naming->name;
		return known_event_find(name.text, &known) && known.kind == KNOWN_TOOL
			       ? add_known(lookup, name.text, &known)
			       : NULL;
	}
	TRY(match_pmus(lookup->resolver, head, &pmus));
	if (!pmus.count)
		return add_plain(lookup, head);
	VEC_FOREACH(pmu, &pmus) {
		TRY(find_naming_term(lookup->resolver->names, *pmu, lookup->terms, &lookup->naming,
				     &name));
		TRY(lookup->naming ? add_named(lookup, *pmu, name.text)
				   : add_event(lookup, *pmu, event_on(*pmu, NULL)));
	}
	return NULL;
}

static struct tacho_error *add_breakpoint(const struct lookup *lookup, const struct word *word)
{
	const char *access = word->access.text ? word->access.text : "rw";
	struct event event = event_on(NULL, NULL);
	struct event_attr *attr = &event.attr;

	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_type = (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) |
			(strchr(access, 'w') ? HW_BREAKPOINT_W : 0) |
			(strchr(access, 'x') ? HW_BREAKPOINT_X : 0);
	attr->bp_len = HW_BREAKPOINT_LEN_4;
#ifdef __x86_64__
	if (attr->bp_type == HW_BREAKPOINT_X)
		attr->bp_len = sizeof(long);
#endif
	event.sampling.default_period = 1;
	const struct token *bad =
		!parse_u64(word->second.text, &attr->bp_addr)                       ? &word->second
		: word->length.text && !parse_u64(word->length.text, &attr->bp_len) ? &word->length
										    : NULL;
	if (bad)
		return point_at(lookup->resolver->text, *bad,
				error_hint(error_new("'%s' is not a number", bad->text),
					   "a breakpoint is mem:ADDRESS[/LENGTH][:rwx], as in "
					   "mem:0x1000/8:w"));
	return add_event(lookup, NULL, event);
}

static struct tacho_error *add_tracepoints(const struct lookup *lookup, const struct word *word)
{
	struct machine *machine = lookup->resolver->names->machine;
	AUTO_VEC tracepoint_vec found = {0};
	struct known_event known;

	/* What follows an event's name can only be a mistyped modifier. */
	if (known_event_find(word->head.text, &known) && !strchr(word->second.text, '_') &&
	    !strchr(word->second.text, '*'))
		return apply_modifiers(lookup->resolver->text, word->second, &(struct event){0});
	TRY(tracepoints_match(machine, word->head.text, word->second.text, &found));
	VEC_FOREACH(tracepoint, &found) {
		struct arena *arena = lookup->resolver->arena;
		struct event event = event_on(
			NULL, tracepoint->alias ? arena_string(arena, tracepoint->alias)
						: arena_format(arena, "%s:%s", tracepoint->system,
							       tracepoint->name));

		TRY_ALLOC(event.symbol);
		event.attr.type = PERF_TYPE_TRACEPOINT;
		event.sampling.default_period = 1;
		TRY(tracepoint_id(machine, *tracepoint, &event.attr.config));
		TRY(add_event(lookup, NULL, event));
	}
	return NULL;
}

struct tacho_error *resolve_word(const struct event_resolver *resolver, const struct word *word,
				 event_vec *events)
{
	AUTO_VEC term_vec terms = {0};
	struct lookup lookup = {
		.resolver = resolver, .terms = &terms, .naming = NULL, .events = events};

	TRY(scan_terms(resolver->arena, word->terms, &terms));
	if (word->second.text)
		return text_equal(word->head.text, "mem") ? add_breakpoint(&lookup, word)
							  : add_tracepoints(&lookup, word);
	return word->terms.text ? add_with_terms(&lookup, word->head.text)
				: add_plain(&lookup, word->head.text);
}
