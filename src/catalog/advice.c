/* Why the catalog lacks a name on this machine, and what to do about it. */
#include "base/text.h"
#include "catalog/identity.h"
#include "catalog/internal.h"
#include "catalog/mergeable.h"

#include <ctype.h>

static bool has_core_events(const struct layer *layer)
{
	struct entry_range range = table_find(&layer->table, ENTRY_EVENT, NULL);

	for (const struct table_entry *entry = range.first; entry != range.end; entry++) {
		const char *pmu = unit_pmu(table_string(&layer->table, entry->unit));

		if (!entry->compat && (!pmu || pmu_name_is_core(pmu)))
			return true;
	}
	return false;
}

struct tacho_error *catalog_knows_cpu(struct catalog *catalog, bool *known)
{
	const pmu_vec *cores;
	struct view *view;

	TRY(machine_core_pmus(catalog->machine, &cores));
	*known = true;
	for (size_t i = 0; i < MAX(cores->count, 1) && *known; i++) {
		TRY(catalog_view(catalog, cores->count ? cores->items[i] : NULL, &view));
		*known = false;
		VEC_FOREACH(layer, &view->model->layers)
			*known |= layer->kind == LAYER_IMPORTED && has_core_events(layer);
	}
	return NULL;
}

/* As "imx8_ddr" and "imx9_ddr" do, which are two chips' PMUs. */
static bool differ_only_in_digits(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "0123456789");
		b += strspn(b, "0123456789");
		if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
			return !*a && !*b;
	}
}

/* Offers what the PMUs have for a Unit or a Compat. `fits` if one of them has what is wanted. */
static struct tacho_error *offer_values(struct catalog *catalog, const char *unit,
					struct nearest *units, struct nearest *compats, bool *fits)
{
	const pmu_vec *pmus;
	const char *identifier;

	TRY(machine_pmus(catalog->machine, &pmus));
	VEC_FOREACH(pmu, pmus) {
		const char *name = (*pmu)->name;
		char *family = arena_copy(&catalog->arena, name, pmu_family_length(name));

		TRY_ALLOC(family);
		nearest_offer(units, family);
		if (text_starts_with(family, "uncore_"))
			nearest_offer(units, family + strlen("uncore_"));
		if (unit && !pmu_name_matches(name, unit))
			continue;
		units->wanted = "";
		TRY(pmu_identifier(*pmu, &identifier));
		*fits |= !*compats->wanted ||
			 (*identifier && pattern_matches(compats->wanted, identifier));
		if (*identifier)
			nearest_offer(compats, identifier);
	}
	return NULL;
}

static struct tacho_error *judge_entry(struct catalog *catalog, const struct catalog_table *table,
				       const struct table_entry *entry,
				       struct catalog_mismatch *mismatch, bool *fits)
{
	const char *unit = unit_pmu(table_string(table, entry->unit));
	struct nearest units = {.wanted = unit ? unit : ""},
		       compats = {.wanted = table_string(table, entry->compat)};

	if ((!unit || pmu_name_is_core(unit)) && !entry->compat)
		return NULL;
	TRY(offer_values(catalog, unit, &units, &compats, fits));
	const struct nearest *wrong = *units.wanted ? &units : &compats;
	if (*fits || !wrong->count || mismatch->text)
		return NULL;
	mismatch->is_slip = !differ_only_in_digits(wrong->wanted, wrong->best[0].name);
	TRY_ALLOC(mismatch->text = arena_format(
			  &catalog->arena, "%s:%u: %s has the %s '%s', but this machine has '%s'",
			  table_string(table, entry->file), entry->line,
			  table_string(table, entry->key), wrong == &units ? "Unit" : "Compat",
			  wrong->wanted, wrong->best[0].name));
	return NULL;
}

struct tacho_error *catalog_find_mismatch(struct catalog *catalog, const char *name,
					  struct catalog_mismatch *mismatch)
{
	struct view *view;
	bool fits = false;

	*mismatch = (struct catalog_mismatch){0};
	TRY(catalog_view(catalog, NULL, &view));
	VEC_FOREACH(layer, &view->model->layers) {
		for (enum entry_kind kind = ENTRY_EVENT;
		     layer->kind >= LAYER_USER && kind <= ENTRY_METRIC; kind++) {
			struct entry_range range = table_find(&layer->table, kind, name);

			for (const struct table_entry *entry = range.first; entry != range.end;
			     entry++)
				TRY(judge_entry(catalog, &layer->table, entry, mismatch, &fits));
		}
	}
	if (fits)
		*mismatch = (struct catalog_mismatch){0};
	return NULL;
}

struct tacho_error *catalog_advise(struct catalog *catalog, const char *name,
				   struct tacho_error *error)
{
	struct catalog_mismatch mismatch;
	bool known = true;
	struct tacho_error *failure = catalog_find_mismatch(catalog, name, &mismatch);

	if (!failure && mismatch.text)
		return error_hint(error, "%s", mismatch.text);
	if (!failure)
		failure = catalog_knows_cpu(catalog, &known);
	if (failure || known || !tacho_error_hint(error))
		return error_first(error, failure);
	return error_hint(error,
			  "%s. The vendor's list for this CPU is not here: 'tacho catalog update' "
			  "gets the newest",
			  tacho_error_hint(error));
}
