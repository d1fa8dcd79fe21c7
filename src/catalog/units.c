/* Which PMUs an entry is for, by its Unit and Compat fields. */
#include "base/text.h"
#include "catalog/identity.h"
#include "catalog/internal.h"
#include "catalog/mergeable.h"

const char *unit_pmu(const char *unit)
{
	/* Other units are their PMU's name, in any letter case and maybe without "uncore_". */
	static const struct {
		const char *unit, *pmu;
	} renamed[] = {
		{"", NULL},
		{"cpu", NULL},
		{"core", NULL},
		{"default_core", NULL},
		{"CBO", "uncore_cbox"},
		{"SBO", "uncore_sbox"},
		{"QPI LL", "uncore_qpi"},
		{"UPI LL", "uncore_upi"},
		{"iMPH-U", "uncore_arb"},
		{"L3PMC", "amd_l3"},
		{"DFPMC", "amd_df"},
		{"UMCPMC", "amd_umc"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (text_equal_nocase(renamed[i].unit, unit))
			return renamed[i].pmu;
	return unit;
}

bool pmu_name_is_core(const char *name)
{
	static const char *const names[] = {"cpu", "cpu_core", "cpu_atom", "cpu_lowpower"};
	static const char *const prefixes[] = {"armv7_", "armv8_", "armv9_", "apple_"};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (text_equal_nocase(name, names[i]))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text_starts_with(name, prefixes[i]))
			return true;
	return false;
}

/* A hybrid CPU whose E-cores are switched off has one PMU, named cpu. */
static bool core_matches(const struct pmu *core, const char *pattern)
{
	if (!pattern)
		return true;
	if (!core || text_equal(core->name, "cpu"))
		return text_equal_nocase(pattern, "cpu_core");
	return pmu_name_matches(core->name, pattern);
}

static struct tacho_error *is_compatible(struct machine *machine, const char *name,
					 const char *pattern, const char *compat, bool *compatible)
{
	struct pmu *pmu;
	const char *identifier = "";

	*compatible = !pattern || pmu_name_matches(name, pattern);
	if (!*compatible)
		return NULL;
	TRY(machine_find_pmu(machine, name, &pmu));
	if (pmu)
		TRY(pmu_identifier(pmu, &identifier));
	*compatible = *identifier && pattern_matches(compat, identifier);
	return NULL;
}

static struct tacho_error *event_applies(const struct view *view, const char *pattern,
					 const char *compat, bool *applies)
{
	const struct pmu *pmu = view->pmu;

	if (*compat)
		return is_compatible(view->catalog->machine, pmu->name, pattern, compat, applies);
	*applies = pmu->kind == PMU_CORE ? core_matches(pmu, pattern)
					 : pattern && pmu_name_matches(pmu->name, pattern);
	return NULL;
}

static struct tacho_error *metric_applies(const struct view *view, const char *pattern,
					  const char *compat, bool *applies)
{
	const string_vec *names;

	*applies = !*compat &&
		   (!pattern || !pmu_name_is_core(pattern) || core_matches(view->pmu, pattern));
	if (!*compat)
		return NULL;
	TRY(machine_pmu_names(view->catalog->machine, &names));
	for (size_t i = 0; i < names->count && !*applies; i++)
		TRY(is_compatible(view->catalog->machine, names->items[i], pattern, compat,
				  applies));
	return NULL;
}

struct tacho_error *entry_applies(struct view *view, const struct layer *layer,
				  const struct table_entry *entry, bool *applies)
{
	/* Offsets into a table's strings have at most 29 bits, and there are few layers. */
	uint64_t key = (uint64_t)(layer - view->model->layers.items) << 60 |
		       (uint64_t)entry->kind << 58 | (uint64_t)entry->unit << 29 | entry->compat;
	const uint32_t *verdict = map_find(&view->verdicts, key);

	if (verdict) {
		*applies = *verdict;
		return NULL;
	}
	const char *pattern = unit_pmu(table_string(&layer->table, entry->unit));
	const char *compat = table_string(&layer->table, entry->compat);

	TRY(entry->kind == ENTRY_EVENT ? event_applies(view, pattern, compat, applies)
				       : metric_applies(view, pattern, compat, applies));
	return map_put(&view->verdicts, key, *applies);
}
