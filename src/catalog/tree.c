#include "catalog/tree.h"

#include "base/file.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "catalog/identity.h"
#include "machine/machine.h"

#define MAPFILE_LIMIT MIB

/* An architecture's folder holds vendors, which hold models, which may hold "sys". */
enum { TREE_DEPTH = 3 };

bool path_is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_json(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && text_equal_nocase(dot, ".json");
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct tacho_error *tree_json_files(struct arena *arena, const char *folder, string_vec *paths)
{
	AUTO_VEC string_vec names = {0};

	if (!path_is_folder(folder))
		return NULL;
	TRY(folder_list(AT_FDCWD, folder, arena, &names));
	VEC_SORT(&names, compare_paths);
	VEC_FOREACH(name, &names) {
		if (!path_is_json(*name))
			continue;
		const char *path = arena_format(arena, "%s/%s", folder, *name);

		TRY_ALLOC(path);
		TRY(VEC_PUSH(paths, path));
	}
	return NULL;
}

static struct tacho_error *add_folder(struct arena *arena, const char *parent, const char *name,
				      string_vec *paths)
{
	const char *folder = arena_format(arena, "%s/%s", parent, name);

	TRY_ALLOC(folder);
	return tree_json_files(arena, folder, paths);
}

/* Appends each row's folder to `models`. The first row that matches gives the CPU's. */
static struct tacho_error *read_mapfile(struct arena *arena, const char *architecture,
					const char *cpuid, string_vec *models, const char **model)
{
	AUTO_FREE char *path = text_format("%s/mapfile.csv", architecture), *text = NULL;
	AUTO_VEC string_vec columns = {0};
	size_t number = 0;

	TRY_ALLOC(path);
	if (access(path, F_OK) < 0)
		return NULL;
	TRY(file_read_text(AT_FDCWD, path, MAPFILE_LIMIT, &text));
	for (char *cursor = text, *line; (line = text_next_line(&cursor));) {
		number++;
		columns.count = 0;
		TRY(text_split(arena, line, ",\"", &columns));
		if (!columns.count || columns.items[0][0] == '#' ||
		    text_equal_nocase(columns.items[0], "Family-model"))
			continue;
		if (columns.count < 3)
			return error_new("%s:%zu: expected CPUID,VERSION,FOLDER,TYPE", path,
					 number);
		TRY(VEC_PUSH(models, columns.items[2]));
		if (!*model && cpuid_matches(columns.items[0], cpuid))
			*model = columns.items[2];
	}
	return NULL;
}

static bool is_listed(const string_vec *names, const char *name)
{
	VEC_FOREACH(listed, names)
		if (text_equal(*listed, name))
			return true;
	return false;
}

struct system_search {
	struct arena *arena;
	size_t prefix_length; /* of the architecture's folder and a slash */
	const string_vec *models;
	string_vec *paths;
};

static struct tacho_error *add_system_files(const struct system_search *search, const char *folder,
					    int depth)
{
	AUTO_VEC string_vec names = {0};

	TRY(folder_list(AT_FDCWD, folder, search->arena, &names));
	VEC_FOREACH(name, &names) {
		if (path_is_json(*name))
			continue;
		const char *path = arena_format(search->arena, "%s/%s", folder, *name);

		TRY_ALLOC(path);
		if (text_equal(*name, "sys"))
			TRY(tree_json_files(search->arena, path, search->paths));
		else if (is_listed(search->models, path + search->prefix_length))
			TRY(add_folder(search->arena, path, "sys", search->paths));
		else if (depth < TREE_DEPTH && path_is_folder(path))
			TRY(add_system_files(search, path, depth + 1));
	}
	return NULL;
}

static struct tacho_error *add_architecture(struct arena *arena, const char *folder,
					    const char *cpuid, struct tree_files *files)
{
	AUTO_VEC string_vec models = {0};
	struct system_search search = {.arena = arena,
				       .prefix_length = strlen(folder) + 1,
				       .models = &models,
				       .paths = &files->sources};

	TRY(read_mapfile(arena, folder, cpuid, &models, &files->model));
	if (files->model)
		TRY(add_folder(arena, folder, files->model, &files->sources));
	TRY(add_system_files(&search, folder, 1));
	return tree_json_files(arena, folder, &files->standard);
}

struct tacho_error *tree_find_files(struct arena *arena, const char *root, const char *cpuid,
				    struct tree_files *files)
{
	const char *architecture = cpuid_architecture(cpuid);
	const char *folder = arena_format(arena, "%s/%s", root, architecture);

	TRY_ALLOC(folder);
	if (*architecture && path_is_folder(folder))
		TRY(add_architecture(arena, folder, cpuid, files));
	TRY(add_folder(arena, root, "common/common", &files->sources));
	return tree_json_files(arena, root, &files->sources);
}

void tree_files_free(struct tree_files *files)
{
	VEC_FREE(&files->sources);
	VEC_FREE(&files->standard);
}

struct tacho_error *tree_architecture_of(struct arena *arena, const char *file, const char **folder)
{
	const char *name = path_base_name(file);
	const char *above = arena_format(arena, "%.*s.", (int)(name - file), file);

	*folder = NULL;
	for (int depth = 0; depth <= TREE_DEPTH && !*folder; depth++) {
		TRY_ALLOC(above);
		const char *mapfile = arena_format(arena, "%s/mapfile.csv", above);

		TRY_ALLOC(mapfile);
		if (access(mapfile, F_OK) == 0)
			*folder = above;
		above = arena_format(arena, "%s/..", above);
	}
	return NULL;
}
