/* From an event's definition to the terms that its PMU takes. */
#include "base/out.h"
#include "base/text.h"
#include "catalog/internal.h"

enum {
	MSR_LOAD_LATENCY = 0x3f6,
	MSR_FRONTEND = 0x3f7,
};

/* Intel's files give these codes that mean "the fixed counter", which the kernel does not take. */
static const struct {
	const char *name, *terms;
} fixed_events[] = {
	{"inst_retired.any", "event=0xc0"},
	{"cpu_clk_unhalted.thread", "event=0x3c"},
	{"cpu_clk_unhalted.thread_any", "event=0x3c,any=0x1"},
	{"cpu_clk_unhalted.core", "event=0x3c"},
	{"cpu_clk_unhalted.ref", "event=0x0,umask=0x3"},
};

/* Skymont's top-down counters have such codes too, which only recent kernels know. */
static const struct {
	const char *pseudo, *terms;
} topdown_counters[] = {
	{.pseudo = "event=0x0,umask=0x5", .terms = "event=0x73"},
	{.pseudo = "event=0x0,umask=0x6", .terms = "event=0x9c,umask=0x1"},
	{.pseudo = "event=0x0,umask=0x7", .terms = "event=0xc2,umask=0x2"},
};

/* The first of a list such as "0xB7, 0xBB". An absent field is 0. */
static struct tacho_error *read_number(const struct definition *definition, enum field field,
				       uint64_t *number)
{
	const char *text = definition_text(definition, field);
	char word[32] = "";

	text += strspn(text, ", ;");
	size_t length = strcspn(text, ", ;");
	memcpy(word, text, length < sizeof(word) ? length : 0);
	*number = 0;
	return !*text || parse_u64(word, number)
		       ? NULL
		       : definition_error(definition, field, "a number such as 12 or 0xc0");
}

static void add_term(struct out *terms, const char *name, uint64_t value)
{
	out_text(terms, terms->length ? "," : "");
	out_text(terms, name);
	out_text(terms, "=0x");
	out_hex(terms, value, 0);
}

static struct tacho_error *add_code(const struct definition *definition, struct out *terms)
{
	const char *encoding = definition->values[FIELD_ENCODING];
	enum field field = definition->values[FIELD_CONFIG_CODE]    ? FIELD_CONFIG_CODE
			   : definition->values[FIELD_EVENTID_CODE] ? FIELD_EVENTID_CODE
								    : FIELD_EVENT_CODE;
	uint64_t code, extension;

	if (encoding) {
		const char *slash = strchr(encoding, '/');

		encoding = slash ? slash + 1 : encoding;
		out_bytes(terms, encoding, strcspn(encoding, "/"));
		return NULL;
	}
	TRY(read_number(definition, field, &code));
	TRY(read_number(definition, FIELD_EXT_SEL, &extension));
	add_term(terms, field_term(field), code | extension << 8);
	return NULL;
}

/* Intel's server uncore calls the counter mask "thresh". */
static struct tacho_error *term_name(const struct view *view, enum field field, const char **name)
{
	const struct pmu_format *format = NULL;
	struct pmu *pmu = NULL;

	if (field == FIELD_COUNTER_MASK && view->pmu->kind != PMU_CORE)
		TRY(machine_find_pmu(view->catalog->machine, view->pmu->name, &pmu));
	if (pmu)
		TRY(pmu_find_format(pmu, "thresh", &format));
	*name = format ? format->name : field_term(field);
	return NULL;
}

static struct tacho_error *write_terms(const struct view *view, const struct definition *definition,
				       struct out *terms)
{
	const char *filter = definition_text(definition, FIELD_FILTER), *name;
	uint64_t value, msr;

	TRY(read_number(definition, FIELD_MSR_INDEX, &msr));
	TRY(add_code(definition, terms));
	for (enum field field = FIELD_UMASK; field_term(field); field++) {
		TRY(read_number(definition, field, &value));
		if (!value)
			continue;
		TRY(term_name(view, field, &name));
		add_term(terms, name, value);
	}
	TRY(read_number(definition, FIELD_MSR_VALUE, &value));
	if (value && msr)
		add_term(terms,
			 msr == MSR_LOAD_LATENCY ? "ldlat"
			 : msr == MSR_FRONTEND   ? "frontend"
						 : "offcore_rsp",
			 value);
	if (strchr(filter, '='))
		out_printf(terms, ",%s", filter);
	return out_flush(terms);
}

static struct tacho_error *read_terms(const struct view *view, const struct definition *definition,
				      struct catalog_event *event)
{
	AUTO_OUT struct out terms = OUT_MEMORY;

	for (size_t i = 0; i < ARRAY_SIZE(fixed_events); i++) {
		if (definition->encoding.layer == LAYER_IMPORTED &&
		    text_equal(fixed_events[i].name, event->name)) {
			event->terms = fixed_events[i].terms;
			return NULL;
		}
	}
	TRY(write_terms(view, definition, &terms));
	TRY_ALLOC(event->terms = arena_string(&view->catalog->arena, out_string(&terms)));
	for (size_t i = 0; i < ARRAY_SIZE(topdown_counters); i++)
		if (text_starts_with(event->name, "topdown_") &&
		    text_equal(event->terms, topdown_counters[i].pseudo))
			event->terms = topdown_counters[i].terms;
	return NULL;
}

static struct tacho_error *build_event(const struct view *view, const struct definition *definition,
				       struct catalog_event *event)
{
	*event = (struct catalog_event){
		.name = definition->key,
		.brief = definition_text(definition, FIELD_BRIEF),
		.details = definition_text(definition, FIELD_DETAILS),
		.topic = definition_text(definition, FIELD_TOPIC),
		.deprecated = field_is_true(definition->values[FIELD_DEPRECATED]),
		.origin = definition->encoding,
	};
	if (definition->values[FIELD_RETIRE_LATENCY] &&
	    !parse_double(definition->values[FIELD_RETIRE_LATENCY], &event->retire_latency))
		return definition_error(definition, FIELD_RETIRE_LATENCY, "a number");
	TRY(definition_scale(definition, &event->scale, &event->unit));
	TRY(read_number(definition, FIELD_PERIOD, &event->period));
	return read_terms(view, definition, event);
}

static struct tacho_error *find_event(struct view *view, const char *name,
				      const struct catalog_event **event)
{
	struct definition definition;
	struct catalog_event built;
	const void **result;

	*event = NULL;
	TRY(view_define(view, ENTRY_EVENT, name, &definition));
	if (!definition.encoding.file)
		return NULL;
	TRY(view_result(view, definition.first, &result));
	if (!*result) {
		TRY(build_event(view, &definition, &built));
		TRY_ALLOC(*result = arena_copy(&view->catalog->arena, &built, sizeof(built)));
	}
	*event = *result;
	return NULL;
}

struct tacho_error *catalog_find_event(struct catalog *catalog, const struct pmu *pmu,
				       const char *name, const struct catalog_event **event)
{
	struct view *view;

	TRY(catalog_view(catalog, pmu, &view));
	return find_event(view, name, event);
}

struct tacho_error *catalog_list_events(struct catalog *catalog, const struct pmu *pmu,
					catalog_event_vec *events)
{
	AUTO_VEC string_vec names = {0};
	struct view *view;

	TRY(catalog_view(catalog, pmu, &view));
	TRY(view_names(view, ENTRY_EVENT, &names));
	VEC_FOREACH(name, &names) {
		const struct catalog_event *event;

		TRY(find_event(view, *name, &event));
		if (event)
			TRY(VEC_PUSH(events, event));
	}
	return NULL;
}
