#include "catalog/mergeable.h"

#include "base/lower_case.h"
#include "base/out.h"
#include "base/text.h"
#include "catalog/internal.h"
#include "config/config.h"

#define MODIFIERS "ukhIGHpPSDWebRX"

struct rule {
	uint32_t same_as; /* its own id if it stands for the others */
	bool mergeable;
};

struct merge_rules {
	struct interner names; /* in lower case */
	VEC(struct rule) rules;
	struct arena arena;
};

/* Two spellings of one generic event. */
static const char *const synonyms[] = {
	"cycles=cpu-cycles",
	"branches=branch-instructions",
	"stalled-cycles-frontend=idle-cycles-frontend",
	"stalled-cycles-backend=idle-cycles-backend",
};

/* These say how an event is sampled, not what it counts. */
static const char *const sampling_terms[] = {
	"period",     "freq",      "call-graph",   "stack-size",  "max-stack", "time", "inherit",
	"no-inherit", "overwrite", "no-overwrite", "branch_type", "metric-id", "nr",
};

/* The id of the name that stands for all that are the same as this one. */
static struct tacho_error *find_rule(struct merge_rules *rules, const char *name, uint32_t *id)
{
	const char *key = arena_lower_case(&rules->arena, name);

	TRY_ALLOC(key);
	TRY(VEC_RESERVE(&rules->rules, 1));
	TRY(intern_string(&rules->names, key, id));
	if (*id == rules->rules.count)
		TRY(VEC_PUSH(&rules->rules, (struct rule){.same_as = *id}));
	while (rules->rules.items[*id].same_as != *id)
		*id = rules->rules.items[*id].same_as;
	return NULL;
}

static struct tacho_error *mark(struct merge_rules *rules, const char *name, bool mergeable)
{
	uint32_t id;

	TRY(find_rule(rules, name, &id));
	rules->rules.items[id].mergeable = mergeable;
	return NULL;
}

static struct tacho_error *join(struct merge_rules *rules, const char *pair)
{
	size_t length = strcspn(pair, "=");
	const char *first = arena_copy(&rules->arena, pair, length);
	uint32_t kept, other;

	TRY_ALLOC(first);
	TRY(find_rule(rules, first, &kept));
	TRY(find_rule(rules, pair + length + 1, &other));
	rules->rules.items[other].same_as = kept;
	rules->rules.items[kept].mergeable |= rules->rules.items[other].mergeable;
	return NULL;
}

static struct tacho_error *read_catalog(struct merge_rules *rules, const char *cpuid,
					const struct notes *notes)
{
	AUTO(layers_free) layer_vec layers = {0};

	TRY(layers_add_built_in(&layers, "mergeable.json", NULL));
	if (cpuid)
		TRY(layers_add_imported(&layers, cpuid));
	TRY(layers_add_user(&layers, cpuid, notes));
	VEC_FOREACH(layer, &layers) {
		struct entry_range range = table_find(&layer->table, ENTRY_EVENT, NULL);

		for (const struct table_entry *entry = range.first; entry != range.end; entry++) {
			const char *value = table_value(&layer->table, entry, FIELD_MERGEABLE);

			if (value)
				TRY(mark(rules, table_string(&layer->table, entry->key),
					 field_is_true(value)));
		}
	}
	return NULL;
}

static struct tacho_error *apply_setting(struct merge_rules *rules, const struct config *config,
					 enum setting_id id)
{
	AUTO_VEC string_vec words = {0};

	VEC_FOREACH(entry, &config->entries)
		if (text_equal_nocase(entry->name, settings[id].name))
			TRY(text_split(&rules->arena, entry->value, SETTING_SEPARATORS, &words));
	VEC_FOREACH(word, &words)
		TRY(id == SETTING_HYBRID_SAME ? join(rules, *word)
					      : mark(rules, *word, id == SETTING_HYBRID_MERGEABLE));
	return NULL;
}

struct tacho_error *merge_rules_open(const char *cpuid, const struct notes *notes,
				     struct merge_rules **rules)
{
	AUTO(merge_rules_close_p) struct merge_rules *opened = calloc(1, sizeof(*opened));
	AUTO(config_free) struct config config = {0};

	TRY_ALLOC(opened);
	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		TRY(join(opened, synonyms[i]));
	TRY(read_catalog(opened, cpuid, notes));
	TRY(config_load(&config));
	TRY(apply_setting(opened, &config, SETTING_HYBRID_SAME));
	TRY(apply_setting(opened, &config, SETTING_HYBRID_MERGEABLE));
	TRY(apply_setting(opened, &config, SETTING_HYBRID_UNMERGEABLE));
	*rules = TAKE(opened);
	return NULL;
}

void merge_rules_close(struct merge_rules *rules)
{
	if (!rules)
		return;
	interner_free(&rules->names);
	VEC_FREE(&rules->rules);
	arena_free(&rules->arena);
	free(rules);
}

/* The parts of "pmu/terms/modifiers", "name/terms/modifiers" or "name:modifiers". */
struct event_parts {
	const char *head, *terms, *modifiers;
};

static struct tacho_error *split_event(struct arena *arena, const char *event,
				       struct event_parts *parts)
{
	char *head = arena_string(arena, event);

	TRY_ALLOC(head);
	char *open = strchr(head, '/'), *close = strrchr(head, '/');
	char *colon = strrchr(close ? close : head, ':');
	bool has_terms = open && close && open != close;

	*parts = (struct event_parts){.head = head, .terms = "", .modifiers = ""};
	if (has_terms) {
		*open = *close = '\0';
		parts->terms = open + 1;
		parts->modifiers = close + 1 + (close[1] == ':');
	} else if (colon && !colon[1 + strspn(colon + 1, MODIFIERS)]) {
		*colon = '\0';
		parts->modifiers = colon + 1;
	}
	/* Some recordings have the modifiers inside: cpu_core/cycles:P/. */
	colon = has_terms ? strrchr(open + 1, ':') : NULL;
	if (colon && !*parts->modifiers && !colon[1 + strspn(colon + 1, MODIFIERS)]) {
		*colon = '\0';
		parts->modifiers = colon + 1;
	}
	return NULL;
}

static bool is_sampling_term(const char *term)
{
	size_t length = strcspn(term, "=");

	for (size_t i = 0; i < ARRAY_SIZE(sampling_terms); i++)
		if (strlen(sampling_terms[i]) == length &&
		    text_starts_with(term, sampling_terms[i]))
			return true;
	return false;
}

/* What is counted: the event's name with any terms that change it, or the name that it was given.
 */
static struct tacho_error *counted_name(struct arena *arena, const char *head, const char *terms,
					const char **name)
{
	AUTO_VEC string_vec words = {0};
	AUTO_OUT struct out text = OUT_MEMORY;

	TRY(text_split(arena, terms, ",", &words));
	out_text(&text, head);
	VEC_FOREACH(word, &words) {
		if (text_starts_with(*word, "name=")) {
			*name = *word + strlen("name=");
			return NULL;
		}
		if (!is_sampling_term(*word))
			out_printf(&text, "%s%s", text.length ? "," : "", *word);
	}
	TRY(out_flush(&text));
	TRY_ALLOC(*name = arena_string(arena, out_string(&text)));
	return NULL;
}

static const char *with_modifiers(struct arena *arena, const char *name, const char *modifiers)
{
	return arena_format(arena, "%s%s%s", name, *modifiers ? ":" : "", modifiers);
}

struct tacho_error *merge_rules_identify(struct merge_rules *rules, const char *event,
					 struct event_identity *identity)
{
	struct arena *arena = &rules->arena;
	struct event_parts parts;
	const char *name;
	char scope[sizeof(MODIFIERS)] = "";
	uint32_t id;

	TRY(split_event(arena, event, &parts));
	bool on_core = *parts.terms && pmu_name_is_core(parts.head);

	TRY(counted_name(arena, on_core ? "" : parts.head, parts.terms, &name));
	TRY(find_rule(rules, name, &id));
	const char *common = interned_bytes(&rules->names, id);

	/* Only the modifiers that choose what is counted tell events apart. */
	for (const char *letter = "ukhIGH"; *letter; letter++)
		if (strchr(parts.modifiers, *letter))
			scope[strlen(scope)] = *letter;
	*identity = (struct event_identity){
		.core_pmu = on_core ? parts.head : NULL,
		.name = on_core ? with_modifiers(arena, name, parts.modifiers)
				: arena_string(arena, event),
		.key = with_modifiers(arena, common, scope),
		.mergeable = rules->rules.items[id].mergeable,
	};
	TRY_ALLOC(identity->name && identity->key);
	return NULL;
}
