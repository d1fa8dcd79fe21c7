#include "event/terms.h"

#include "base/nearest.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum term_kind { NUMBER, TEXT, SWITCH, OFF_SWITCH, FLAG, NAME, CPUS, IGNORED };

#define FIELD(member) offsetof(struct event, member)

static const struct common_term {
	const char *name;
	enum term_kind kind;
	size_t offset;
} common_terms[] = {
	{"config", NUMBER, FIELD(attr.config)},
	{"config1", NUMBER, FIELD(attr.config1)},
	{"config2", NUMBER, FIELD(attr.config2)},
	{"config3", NUMBER, FIELD(attr.config3)},
	{"config4", NUMBER, FIELD(attr.config4)},
	{"period", NUMBER, FIELD(sampling.period)},
	{"freq", NUMBER, FIELD(sampling.frequency)},
	{"stack-size", NUMBER, FIELD(sampling.stack_size)},
	{"max-stack", NUMBER, FIELD(sampling.max_stack)},
	{"nr", NUMBER, FIELD(sampling.max_events)},
	{"aux-sample-size", NUMBER, FIELD(sampling.aux_sample_size)},
	{"call-graph", TEXT, FIELD(sampling.call_graph)},
	{"branch_type", TEXT, FIELD(sampling.branch_type)},
	{"time", SWITCH, FIELD(sampling.time)},
	{"inherit", SWITCH, FIELD(sampling.inherit)},
	{"no-inherit", OFF_SWITCH, FIELD(sampling.inherit)},
	{"overwrite", SWITCH, FIELD(sampling.overwrite)},
	{"no-overwrite", OFF_SWITCH, FIELD(sampling.overwrite)},
	{"percore", FLAG, FIELD(per_core)},
	{"name", NAME, FIELD(name)},
	{"cpu", CPUS, FIELD(cpus)},
	{"metric-id", IGNORED, 0},
};

static const struct common_term *find_common(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(common_terms); i++)
		if (text_equal(common_terms[i].name, name))
			return &common_terms[i];
	return NULL;
}

bool term_is_common(const char *name)
{
	return find_common(name);
}

bool parse_raw_code(const char *name, uint64_t *config)
{
	char number[32];

	return *name == 'r' &&
	       (size_t)snprintf(number, sizeof(number), "0x%s",
				name + (text_starts_with(name, "r0x") ? 3 : 1)) < sizeof(number) &&
	       parse_u64(number, config);
}

struct tacho_error *set_raw_code(struct pmu *pmu, const char *name, uint64_t config,
				 struct event *event)
{
	const struct pmu_format *unused;
	uint64_t bits = 0;

	event->attr.config = config;
	if (!pmu)
		return NULL;
	TRY(pmu_find_format(pmu, name, &unused));
	VEC_FOREACH(format, &pmu->formats)
		bits |= format->word ? 0 : format->bits;
	uint64_t limit = bits ? UINT64_MAX >> __builtin_clzll(bits) : UINT64_MAX;
	return config <= limit
		       ? NULL
		       : error_hint(
				 error_new("'%s' is no event of %s, and too large for a raw code",
					   name, pmu->name),
				 "its codes go up to r%" PRIx64
				 ", and 'tacho list' shows its events",
				 limit);
}

static struct tacho_error *blame(const struct term_context *context, struct token token,
				 struct tacho_error *error)
{
	return context->text ? point_at(context->text, token, error) : error;
}

static struct tacho_error *read_number(const struct term_context *context, const struct term *term,
				       uint64_t *number)
{
	*number = 1;
	if (!term->value.text || parse_u64(term->value.text, number))
		return NULL;
	return blame(context, term->value,
		     error_hint(error_new("the term '%s' needs a number, not '%s'", term->name.text,
					  term->value.text),
				"write it in decimal or as 0x..., in at most 64 bits"));
}

/* Each cpu= adds a list, or the CPUs of a PMU. */
static struct tacho_error *add_cpus(const struct term_context *context, const struct term *term,
				    struct event *event)
{
	bool inherited = event->pmu && event->cpus.items == event->pmu->cpus.items;
	const char *before = inherited ? "" : cpu_list_format(context->arena, event->cpus);
	const char *added = term->value.text;
	struct pmu *pmu;

	TRY(machine_find_pmu(context->machine, added, &pmu));
	if (pmu)
		added = cpu_list_format(context->arena, pmu->cpus);
	TRY_ALLOC(before && added);
	AUTO_FREE char *both = text_format("%s%s%s", before, *before ? "," : "", added);
	TRY_ALLOC(both);
	struct tacho_error *error = cpu_list_parse(context->arena, both, &event->cpus);
	return error ? blame(context, term->value, error) : NULL;
}

static struct tacho_error *apply_common(const struct term_context *context,
					const struct common_term *common, const struct term *term,
					struct event *event)
{
	void *field = (char *)event + common->offset;
	uint64_t number;

	if (common->kind == IGNORED)
		return NULL;
	if (common->kind == TEXT || common->kind == NAME || common->kind == CPUS) {
		if (!term->value.text || !*term->value.text)
			return blame(context, term->name,
				     error_new("the term '%s' needs a value", term->name.text));
		if (common->kind == CPUS)
			return add_cpus(context, term, event);
		*(const char **)field = term->value.text;
		event->named |= common->kind == NAME;
		return NULL;
	}
	TRY(read_number(context, term, &number));
	if (common->kind == NUMBER)
		*(uint64_t *)field = number;
	else if (common->kind == FLAG)
		*(bool *)field = number;
	else
		*(enum term_switch *)field =
			!number == (common->kind == SWITCH) ? TERM_OFF : TERM_ON;
	return NULL;
}

static struct tacho_error *unknown_term(const struct term_context *context, const struct term *term)
{
	struct nearest nearest = {.wanted = term->name.text};
	const char *listed = "";

	for (size_t i = 0; context->pmu && i < context->pmu->formats.count; i++) {
		const char *name = context->pmu->formats.items[i].name;

		nearest_offer(&nearest, name);
		TRY_ALLOC(listed = arena_format(context->arena, "%s%s, ", listed, name));
	}
	for (size_t i = 0; i < ARRAY_SIZE(common_terms); i++)
		nearest_offer(&nearest, common_terms[i].name);
	TRY_ALLOC(listed = arena_format(context->arena,
					"its terms are %sconfig, name, period, freq and the like",
					listed));
	return blame(context, term->name,
		     nearest_hint(&nearest,
				  error_new("%s has no term '%s'",
					    context->pmu ? context->pmu->name : "this event",
					    term->name.text),
				  listed));
}

struct tacho_error *apply_term(const struct term_context *context, const struct term *term,
			       struct event *event)
{
	const struct common_term *common = find_common(term->name.text);
	const struct pmu_format *format = NULL;
	uint64_t number;

	if (context->pmu)
		TRY(pmu_find_format(context->pmu, term->name.text, &format));
	if (!format && common)
		return apply_common(context, common, term, event);
	if (!format && !term->value.text && parse_raw_code(term->name.text, &number))
		return set_raw_code(context->pmu, term->name.text, number, event);
	if (!format)
		return unknown_term(context, term);
	TRY(read_number(context, term, &number));
	if (pmu_format_set(format, number, &event->attr))
		return NULL;
	return blame(context, term->value,
		     error_hint(error_new("%s is too large for the term '%s' of %s",
					  term->value.text, format->name, context->pmu->name),
				"the most that it holds is %" PRIu64 " (0x%" PRIx64 ")",
				pmu_format_limit(format), pmu_format_limit(format)));
}

static void include_level(struct event *event, char letter)
{
	struct event_attr *attr = &event->attr;

	if (!event->has_privilege)
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
	event->has_privilege = true;
	attr->exclude_user &= letter != 'u';
	attr->exclude_kernel &= letter != 'k';
	attr->exclude_hv &= letter != 'h';
}

static void include_side(struct event *event, char letter)
{
	if (!event->has_guest)
		event->attr.exclude_guest = event->attr.exclude_host = 1;
	event->has_guest = true;
	event->attr.exclude_guest &= letter != 'G';
	event->attr.exclude_host &= letter != 'H';
}

/* Returns why the letter is refused, or NULL. */
static const char *apply_modifier(char letter, struct event *event)
{
	enum { MOST_PRECISE = 3 };

	if (strchr("ukh", letter))
		include_level(event, letter);
	else if (strchr("GH", letter))
		include_side(event, letter);
	else if (letter == 'p' && event->attr.precise_ip == MOST_PRECISE && !event->precise_max)
		return "at most three p are allowed";
	else if (letter == 'p' && !event->precise_max)
		event->attr.precise_ip++;
	else if (letter == 'P')
		event->attr.precise_ip = MOST_PRECISE;
	else if (letter == 'b')
		return "tacho does not count through BPF; leave it out";
	else if (!strchr("pISDWeRX", letter))
		return "the modifiers are u, k, h, I, G, H, p, P, S, D, W and e";
	event->precise_max |= letter == 'P';
	event->attr.exclude_idle |= letter == 'I';
	event->attr.pinned |= letter == 'D';
	event->attr.exclusive |= letter == 'e';
	event->sample_read |= letter == 'S';
	event->weak_group |= letter == 'W';
	event->retire_latency |= letter == 'R';
	return NULL;
}

struct tacho_error *apply_modifiers(const char *text, struct token modifiers, struct event *event)
{
	for (size_t i = 0; modifiers.text && modifiers.text[i]; i++) {
		const char *refusal = apply_modifier(modifiers.text[i], event);

		if (refusal)
			return point_at(
				text, (struct token){.start = modifiers.start + i},
				error_hint(error_new("bad modifier '%c'", modifiers.text[i]), "%s",
					   refusal));
	}
	return NULL;
}
