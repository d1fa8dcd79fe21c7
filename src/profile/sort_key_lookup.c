#include "profile/sort_key.h"

#include "base/nearest.h"
#include "base/text.h"
#include "profile/memory_keys.h"

static const struct sort_key *const tables[] = {usual_keys, branch_keys, memory_keys};

static const struct sort_key *key_at(size_t index)
{
	for (size_t table = 0; table < ARRAY_SIZE(tables); table++)
		for (const struct sort_key *key = tables[table]; key->name; key++)
			if (!index--)
				return key;
	return NULL;
}

const struct sort_key *sort_key_named(const char *name)
{
	const struct sort_key *key;

	for (size_t i = 0; (key = key_at(i)); i++)
		if (text_equal_nocase(key->name, name) ||
		    (key->alias && text_equal_nocase(key->alias, name)))
			break;
	return key;
}

struct tacho_error *sort_key_find(const char *name, const struct sort_key **result)
{
	const struct sort_key *key = sort_key_named(name);
	struct nearest nearest = {.wanted = name};
	AUTO_OUT struct out all = OUT_MEMORY;

	if (key) {
		*result = key;
		return NULL;
	}
	for (size_t i = 0; (key = key_at(i)); i++) {
		nearest_offer(&nearest, key->name);
		out_printf(&all, "%s%s", i ? ", " : "the keys are ", key->name);
	}
	return nearest_hint(&nearest, error_new("there is no sort key or field '%s'", name),
			    out_string(&all));
}
