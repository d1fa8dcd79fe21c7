/* Finding a sort key by name, and showing its values. */
#include "base/nearest.h"
#include "base/text.h"
#include "profile/blocks.h"
#include "profile/field_key.h"
#include "profile/parallelism.h"

const struct sort_key *sort_key_at(size_t index)
{
	static const struct sort_key *const tables[] = {usual_keys, branch_keys, block_keys,
							memory_keys, parallelism_keys};

	for (size_t table = 0; table < ARRAY_SIZE(tables); table++)
		for (const struct sort_key *key = tables[table]; key->name; key++)
			if (!index--)
				return key;
	return NULL;
}

const struct sort_key *sort_key_named(const char *name)
{
	const struct sort_key *key;

	for (size_t i = 0; (key = sort_key_at(i)); i++)
		if (text_equal_nocase(key->name, name) ||
		    (key->alias && text_equal_nocase(key->alias, name)))
			break;
	return key;
}

struct tacho_error *sort_key_find(struct stream *stream, const char *name,
				  const struct sort_key **key)
{
	struct nearest nearest = {.wanted = name};
	AUTO_OUT struct out all = OUT_MEMORY;

	if (!(*key = sort_key_named(name)))
		TRY(field_key_find(stream, name, &nearest, key));
	if (*key)
		return NULL;
	for (size_t i = 0; sort_key_at(i); i++) {
		nearest_offer(&nearest, sort_key_at(i)->name);
		out_printf(&all, "%s%s", i ? ", " : "the keys are ", sort_key_at(i)->name);
	}
	out_text(&all, ", and a tracepoint's FIELD or EVENT.FIELD");
	return nearest_hint(&nearest, error_new("there is no sort key or field '%s'", name),
			    out_string(&all));
}

void sort_key_text(const struct sort_key *key, const struct profile *profile, uint64_t value,
		   struct out *out)
{
	if (key->type->mark)
		key->type->mark(profile, value, out);
	key->type->format(profile, value, out);
}

struct cell sort_key_cell(const struct sort_key *key, const struct profile *profile, uint64_t value,
			  struct out *scratch)
{
	if (key->type->mark)
		key->type->mark(profile, value, scratch);
	size_t mark = scratch->length;

	key->type->format(profile, value, scratch);
	const char *shown = out_string(scratch);
	struct cell cell = TEXT_CELL(shown + (scratch->failure ? 0 : mark), .shown = shown);

	if (key->type->retype)
		key->type->retype(profile, value, &cell);
	return cell;
}
