#include "catalog/compile.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "catalog/catalog.h"

/* What the entries of a file, or the copies of one entry, inherit. */
struct entry_scope {
	struct compiler *compiler;
	const struct entry_scope *outer;
	json_t *parameters;
	const char *unit, *compat;
	bool built_in;
};

/* One entry on its way into the table. */
struct file_reading {
	const struct entry_scope *scope;
	const struct source_entry *source;
	struct raw_entry raw;
	struct arena arena;
	struct out value, expanded;
};

static void reading_free(struct file_reading *reading)
{
	arena_free(&reading->arena);
	out_free(&reading->value);
	out_free(&reading->expanded);
}

static struct tacho_error *entry_error(const struct source_entry *source, struct tacho_error *error)
{
	return error_prefix(error, "%s:%u", source->file, source->line);
}

/* Replaces each ${name}. A parameter's own value sees only the scopes around its own. */
static struct tacho_error *expand(struct out *out, const struct entry_scope *scope,
				  const char *text)
{
	const char *start, *end;

	for (; (start = strstr(text, "${")) && (end = strchr(start, '}')); text = end + 1) {
		const char *name = start + 2;
		const struct entry_scope *owner = scope;
		json_t *value = NULL;
		AUTO_OUT struct out plain = OUT_MEMORY;

		for (; owner && !value; owner = owner->outer)
			value = json_object_getn(owner->parameters, name, (size_t)(end - name));
		if (!value)
			return error_new("no parameter is named '%.*s'", (int)(end - name), name);
		out_bytes(out, text, (size_t)(start - text));
		source_value_text(&plain, value);
		TRY(out_flush(&plain));
		TRY(expand(out, owner, out_string(&plain)));
		if (out->length > CATALOG_ENTRY_LIMIT)
			return error_new("the parameters make a value longer than 1 MiB");
	}
	out_text(out, text);
	return NULL;
}

static struct tacho_error *read_value(struct file_reading *reading, json_t *value,
				      const char **result)
{
	const char *text = json_string_value(value);

	if (text && !strstr(text, "${")) {
		*result = text;
		return NULL;
	}
	reading->value.length = reading->expanded.length = 0;
	source_value_text(&reading->value, value);
	TRY(out_flush(&reading->value));
	struct tacho_error *error =
		expand(&reading->expanded, reading->scope, out_string(&reading->value));

	if (error)
		return entry_error(reading->source, error);
	TRY(out_flush(&reading->expanded));
	TRY_ALLOC(*result = arena_string(&reading->arena, out_string(&reading->expanded)));
	return NULL;
}

static void report_unknown_field(const struct file_reading *reading, const char *key)
{
	const struct notes *problems = reading->scope->compiler->problems;
	struct nearest nearest = {.wanted = key};

	if (!problems)
		return;
	field_offer_names(&nearest);
	note(problems, "%s:%u: unknown field '%s'%s%s%s", reading->source->file,
	     source_field_line(reading->source, key), key, nearest.count ? "; did you mean '" : "",
	     nearest.best[0].name, nearest.count ? "'?" : "");
}

/* Reads the fields that the entry does not have yet. */
static struct tacho_error *read_fields(struct file_reading *reading, json_t *object)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value)
	{
		enum field field = field_find(key);

		if (field == FIELD_UNKNOWN ||
		    (field == FIELD_INCLUDE && !reading->scope->built_in) ||
		    (field == FIELD_PARAMETERS && !reading->scope->built_in))
			report_unknown_field(reading, key);
		else if (field == FIELD_UNUSED || field == FIELD_FOR_EACH ||
			 field == FIELD_PARAMETERS || json_is_null(value))
			continue;
		else if (!reading->raw.values[field]) {
			TRY(read_value(reading, value, &reading->raw.values[field]));
			reading->raw.lines[field] = source_field_line(reading->source, key);
		}
	}
	return NULL;
}

static struct tacho_error *read_standard_fields(struct file_reading *reading)
{
	const char *name = reading->raw.values[FIELD_STANDARD];
	json_t *standard;

	TRY(standard_find(&reading->scope->compiler->standard, reading->source->file, name,
			  &standard));
	if (!standard)
		return error_hint(
			entry_error(reading->source, error_new("unknown ArchStdEvent '%s'", name)),
			"these are defined beside a mapfile.csv in a folder above the file");
	return read_fields(reading, standard);
}

/* "uncore-cache.json" is about "uncore cache". */
static struct tacho_error *default_topic(struct file_reading *reading)
{
	const char *name = path_base_name(reading->source->file);
	char *topic = arena_copy(&reading->arena, name, strcspn(name, "."));

	TRY_ALLOC(topic);
	for (char *dash = topic; (dash = strchr(dash, '-'));)
		*dash = ' ';
	reading->raw.values[FIELD_TOPIC] = topic;
	return NULL;
}

static struct tacho_error *add_named(struct file_reading *reading, enum entry_kind kind,
				     const char *name)
{
	if (!*name || strlen(name) > CATALOG_NAME_LIMIT)
		return entry_error(reading->source, error_new("a name has from 1 to %d characters",
							      CATALOG_NAME_LIMIT));
	return table_builder_add(&reading->scope->compiler->builder, kind, name, &reading->raw);
}

static struct tacho_error *add_entry(struct file_reading *reading)
{
	const char **values = reading->raw.values;
	const char *unit = values[FIELD_UNIT] ? values[FIELD_UNIT] : "";

	if (values[FIELD_METRIC_NAME])
		TRY(add_named(reading, ENTRY_METRIC, values[FIELD_METRIC_NAME]));
	if (values[FIELD_EVENT_NAME]) {
		/* These are the same on every machine, so tacho knows them without a catalog. */
		if (values[FIELD_LEGACY_CONFIG] || values[FIELD_LEGACY_CACHE] ||
		    text_equal(unit, "software") || text_equal(unit, "tool"))
			return NULL;
		if (!values[FIELD_TOPIC])
			TRY(default_topic(reading));
		return add_named(reading, ENTRY_EVENT, values[FIELD_EVENT_NAME]);
	}
	if (values[FIELD_METRIC_NAME] ||
	    json_object_get(reading->source->object, "CountersNumFixed"))
		return NULL;
	if (values[FIELD_GROUPS] && *values[FIELD_GROUPS] && !values[FIELD_FORMULA])
		return add_named(reading, ENTRY_GROUP, values[FIELD_GROUPS]);
	note(reading->scope->compiler->problems, "%s:%u: the entry has no EventName or MetricName",
	     reading->source->file, reading->source->line);
	return NULL;
}

static struct tacho_error *include(struct entry_scope *scope, const char *name);

static struct tacho_error *compile_entry(const struct entry_scope *scope,
					 const struct source_entry *source)
{
	AUTO(reading_free)
	struct file_reading reading = {.scope = scope,
				       .source = source,
				       .raw = {.file = source->file, .line = source->line},
				       .value = OUT_MEMORY,
				       .expanded = OUT_MEMORY};
	const char **values = reading.raw.values;
	const char *cpuid = scope->compiler->cpuid;

	TRY(read_fields(&reading, source->object));
	if (values[FIELD_CPUID] && cpuid && !cpuid_matches(values[FIELD_CPUID], cpuid))
		return NULL;
	/* A built-in template that is given no formula only amends the vendor's metric. */
	if (scope->built_in && values[FIELD_FORMULA] && !*values[FIELD_FORMULA])
		values[FIELD_FORMULA] = NULL;
	if (values[FIELD_STANDARD])
		TRY(read_standard_fields(&reading));
	if (!values[FIELD_UNIT])
		values[FIELD_UNIT] = scope->unit;
	if (!values[FIELD_COMPAT])
		values[FIELD_COMPAT] = scope->compat;
	if (!values[FIELD_INCLUDE])
		return add_entry(&reading);
	struct entry_scope inner = {
		.compiler = scope->compiler,
		.outer = scope,
		.parameters = json_object_get(source->object, field_name(FIELD_PARAMETERS)),
		.unit = values[FIELD_UNIT],
		.compat = values[FIELD_COMPAT],
		.built_in = true};

	return include(&inner, values[FIELD_INCLUDE]);
}

static json_t *find_field(json_t *object, enum field field)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key,
			    value) if (text_equal_nocase(key, field_name(field))) return value;
	return NULL;
}

/* A file such as metricgroups.json is one object, from each group's name to its description. */
static struct tacho_error *compile_groups(struct compiler *compiler,
					  const struct source_entry *source)
{
	struct raw_entry raw = {.file = source->file, .line = source->line};
	const char *name;
	json_t *brief;

	json_object_foreach(source->object, name, brief)
	{
		if (!json_is_string(brief))
			return entry_error(source, error_new("expected a JSON array of events and "
							     "metrics, or groups' descriptions"));
		raw.values[FIELD_GROUPS] = name;
		raw.values[FIELD_BRIEF] = json_string_value(brief);
		TRY(table_builder_add(&compiler->builder, ENTRY_GROUP, name, &raw));
	}
	return NULL;
}

static struct tacho_error *visit_entry(void *context, const struct source_entry *source)
{
	const struct entry_scope *scope = context;
	json_t *copies = find_field(source->object, FIELD_FOR_EACH);
	struct entry_scope inner = *scope;
	size_t index;

	if (source->whole_file && !find_field(source->object, FIELD_METRIC_NAME) &&
	    !find_field(source->object, FIELD_EVENT_NAME) &&
	    !find_field(source->object, FIELD_FORMULA))
		return compile_groups(scope->compiler, source);
	if (!copies)
		return compile_entry(scope, source);
	if (!json_is_object(json_array_get(copies, 0)))
		return entry_error(source, error_new("ForEach is an array of objects, such as "
						     "[{\"n\": 1}, {\"n\": 2}]"));
	inner.outer = scope;
	json_array_foreach(copies, index, inner.parameters) TRY(compile_entry(&inner, source));
	return NULL;
}

static struct tacho_error *include(struct entry_scope *scope, const char *name)
{
	for (const struct embedded_file *file = catalog_files; file->name; file++)
		if (text_equal(file->name + strlen("catalog/"), name))
			return source_walk(file->name, file->text, scope->compiler->strict,
					   visit_entry, scope);
	return error_new("the built-in catalog has no file %s", name);
}

struct tacho_error *compile_built_in(struct compiler *compiler, const char *name)
{
	return include(&(struct entry_scope){.compiler = compiler, .built_in = true}, name);
}

struct tacho_error *compile_text(struct compiler *compiler, const char *path, const char *text)
{
	return source_walk(path, text, compiler->strict, visit_entry,
			   &(struct entry_scope){.compiler = compiler});
}

struct tacho_error *compile_file(struct compiler *compiler, const char *path)
{
	AUTO_FREE char *text = NULL;

	TRY(file_read_text(AT_FDCWD, path, CATALOG_FILE_LIMIT, &text));
	return compile_text(compiler, path, text);
}

void compiler_free(struct compiler *compiler)
{
	table_builder_free(&compiler->builder);
	standard_free(&compiler->standard);
}
