#include "catalog/standard.h"

#include "base/file.h"
#include "base/lower_case.h"
#include "catalog/tree.h"

static struct tacho_error *remember(void *context, const struct source_entry *entry)
{
	struct standard_entries *standard = context;
	const char *name = json_string_value(json_object_get(entry->object, "EventName"));

	if (!name)
		name = json_string_value(json_object_get(entry->object, "MetricName"));
	if (!name)
		return NULL;
	TRY_ALLOC(name = arena_lower_case(&standard->arena, name));
	return json_object_set(standard->by_name, name, entry->object) ? error_no_memory() : NULL;
}

static struct tacho_error *read_standard(struct standard_entries *standard, const char *file)
{
	AUTO_VEC string_vec files = {0};
	const char *folder;

	TRY_ALLOC(standard->by_name = json_object());
	TRY(tree_architecture_of(&standard->arena, file, &folder));
	if (folder)
		TRY(tree_json_files(&standard->arena, folder, &files));
	VEC_FOREACH(path, &files) {
		AUTO_FREE char *text = NULL;

		TRY(file_read_text(AT_FDCWD, *path, CATALOG_FILE_LIMIT, &text));
		TRY(source_walk(*path, text, false, remember, standard));
	}
	return NULL;
}

struct tacho_error *standard_find(struct standard_entries *standard, const char *file,
				  const char *name, json_t **entry)
{
	const char *key = arena_lower_case(&standard->arena, name);

	TRY_ALLOC(key);
	if (!standard->by_name)
		TRY(read_standard(standard, file));
	*entry = json_object_get(standard->by_name, key);
	return NULL;
}

void standard_free(struct standard_entries *standard)
{
	json_decref(standard->by_name);
	arena_free(&standard->arena);
}
