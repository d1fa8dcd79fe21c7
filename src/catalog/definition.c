/* How the layers' entries for one name combine. */
#include "base/text.h"
#include "catalog/internal.h"

#include <ctype.h>
#include <math.h>

static bool is_encoding(enum field field)
{
	return field >= FIELD_FIRST_ENCODING && field <= FIELD_LAST_ENCODING;
}

/* Whether the entry is a whole encoding, rather than a change to one, such as another UMask. */
static bool replaces_encoding(const struct definition *definition, const struct layer *layer,
			      const struct table_entry *entry)
{
	const struct table_field *fields = layer->table.fields + entry->first_field;
	bool whole = layer->kind == LAYER_IMPORTED || !definition->encoding.file;

	for (size_t i = 0; i < entry->field_count; i++) {
		enum field id = fields[i].id;

		if (is_encoding(id) && (whole || id <= FIELD_EVENTID_CODE))
			return true;
		/* Old Intel CPUs give a fixed counter's event no code at all. */
		if (id == FIELD_COUNTER && layer->kind == LAYER_IMPORTED)
			return true;
	}
	return false;
}

static void set_field(struct definition *definition, enum field field, const char *value,
		      struct catalog_origin origin)
{
	bool imported_over_built_in = origin.layer == LAYER_IMPORTED && definition->values[field];

	if (imported_over_built_in && (field == FIELD_BRIEF || field == FIELD_DETAILS || !*value))
		return;
	if (field == FIELD_GROUPS &&
	    definition->group_list_count < ARRAY_SIZE(definition->group_lists))
		definition->group_lists[definition->group_list_count++] = value;
	definition->values[field] = value;
	definition->origins[field] = origin;
}

static void apply_entry(struct definition *definition, const struct layer *layer,
			const struct table_entry *entry)
{
	const struct catalog_table *table = &layer->table;
	struct catalog_origin origin = {.layer = layer->kind,
					.file = table_string(table, entry->file),
					.line = entry->line};

	if (!definition->first) {
		definition->first = entry;
		definition->key = table_string(table, entry->key);
	}
	if (entry->kind == ENTRY_EVENT && replaces_encoding(definition, layer, entry)) {
		for (enum field field = FIELD_FIRST_ENCODING; field <= FIELD_LAST_ENCODING; field++)
			definition->values[field] = NULL;
		definition->encoding = origin;
	}
	for (size_t i = 0; i < entry->field_count; i++) {
		const struct table_field *field = &table->fields[entry->first_field + i];

		origin.line = field->line;
		set_field(definition, field->id, table_string(table, field->value), origin);
	}
	if (layer->kind == LAYER_BUILT_IN) {
		definition->built_in_formula = definition->values[FIELD_FORMULA];
		definition->built_in_scale_unit = definition->values[FIELD_SCALE_UNIT];
		definition->built_in_origin = definition->origins[FIELD_FORMULA];
	}
}

struct tacho_error *view_define(struct view *view, enum entry_kind kind, const char *name,
				struct definition *definition)
{
	*definition = (struct definition){0};
	VEC_FOREACH(layer, &view->model->layers) {
		struct entry_range range = table_find(&layer->table, kind, name);

		for (const struct table_entry *entry = range.first; entry != range.end; entry++) {
			bool applies;

			TRY(entry_applies(view, layer, entry, &applies));
			if (!applies)
				continue;
			apply_entry(definition, layer, entry);
			/* The kernel's files repeat some names by mistake, and the first counts. */
			if (layer->kind == LAYER_IMPORTED)
				break;
		}
	}
	return NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct tacho_error *view_names(struct view *view, enum entry_kind kind, string_vec *names)
{
	AUTO_VEC string_vec all = {0};

	VEC_FOREACH(layer, &view->model->layers) {
		struct entry_range range = table_find(&layer->table, kind, NULL);

		for (const struct table_entry *entry = range.first; entry != range.end; entry++) {
			bool applies;

			TRY(entry_applies(view, layer, entry, &applies));
			if (applies)
				TRY(VEC_PUSH(&all, table_string(&layer->table, entry->key)));
		}
	}
	VEC_SORT(&all, compare_names);
	for (size_t i = 0; i < all.count; i++)
		if (!i || !text_equal(all.items[i], all.items[i - 1]))
			TRY(VEC_PUSH(names, all.items[i]));
	return NULL;
}

struct tacho_error *definition_error(const struct definition *definition, enum field field,
				     const char *expected)
{
	const struct catalog_origin *origin = &definition->origins[field];

	return error_new("%s:%u: %s of %s is '%s', but must be %s", origin->file, origin->line,
			 field_name(field), definition->key, definition->values[field], expected);
}

const char *definition_text(const struct definition *definition, enum field field)
{
	return definition->values[field] ? definition->values[field] : "";
}

bool field_is_true(const char *value)
{
	return value && *value && !text_equal(value, "0") && !text_equal_nocase(value, "false") &&
	       !text_equal_nocase(value, "no");
}

struct tacho_error *definition_scale(const struct definition *definition, double *scale,
				     const char **unit)
{
	const char *text = definition_text(definition, FIELD_SCALE_UNIT);
	char *end;

	*scale = 1;
	*unit = text;
	if (!*text)
		return NULL;
	*scale = scan_double(text, &end);
	if (!(isdigit((unsigned char)*text) || *text == '.') || !isfinite(*scale) || *scale <= 0)
		return definition_error(definition, FIELD_SCALE_UNIT,
					"a number above 0 and then a unit, such as 100% or 1e-6MB");
	*unit = end + strspn(end, " ");
	return NULL;
}
