#include "catalog/layers.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>

#include "base/file.h"
#include "base/text.h"
#include "catalog/cache.h"
#include "catalog/compile.h"
#include "config/folders.h"

const char *catalog_layer_name(enum catalog_layer layer)
{
	static const char *const names[] = {
		[LAYER_LIBPFM] = "libpfm4",          [LAYER_BUILT_IN] = "built in",
		[LAYER_IMPORTED] = "imported",       [LAYER_USER] = "user's folder",
		[LAYER_METRIC_FILE] = "metric file",
	};

	return names[layer];
}

static struct tacho_error *add_compiled(layer_vec *layers, enum catalog_layer kind,
					struct compiler *compiler)
{
	TRY(VEC_PUSH(layers, (struct layer){.kind = kind}));
	return table_builder_finish(&compiler->builder, 0, &layers->items[layers->count - 1].table);
}

static struct tacho_error *add_files(layer_vec *layers, enum catalog_layer kind,
				     const string_vec *paths, const char *cpuid,
				     const struct notes *notes)
{
	AUTO(compiler_free) struct compiler compiler = {.cpuid = cpuid, .problems = notes};

	VEC_FOREACH(path, paths)
		TRY(compile_file(&compiler, *path));
	return paths->count ? add_compiled(layers, kind, &compiler) : NULL;
}

struct tacho_error *layers_add_built_in(layer_vec *layers, const char *name, const char *cpuid)
{
	AUTO(compiler_free) struct compiler compiler = {.cpuid = cpuid};

	TRY(compile_built_in(&compiler, name));
	return add_compiled(layers, LAYER_BUILT_IN, &compiler);
}

/* Finds the folder of the program, or of libtacho.so if that is where this code is. */
static bool find_own_folder(char path[PATH_MAX])
{
	struct link_map *object = NULL;
	Dl_info symbol;

	dladdr1(find_own_folder, &symbol, (void **)&object, RTLD_DL_LINKMAP);
	if (!realpath(object && *object->l_name ? object->l_name : "/proc/self/exe", path))
		return false;
	path[path_base_name(path) - path] = '\0';
	return true;
}

/* An installed tree can be moved, so the configured place is only the last one to be tried. */
static struct tacho_error *find_shipped(char **root)
{
	static const char *const places[] = {SHIPPED_CATALOG_PLACES};
	const char *given = secure_getenv("TACHO_SHIPPED_CATALOG");
	char own[PATH_MAX], resolved[PATH_MAX];

	if (given) {
		if (path_is_folder(given))
			TRY_ALLOC(*root = strdup(given));
		return NULL;
	}
	bool knows_own = find_own_folder(own);

	for (size_t i = 0; i < ARRAY_SIZE(places) && !*root; i++) {
		bool is_relative = *places[i] != '/';

		if (is_relative && !knows_own)
			continue;
		AUTO_FREE char *path = text_format("%s%s", is_relative ? own : "", places[i]);

		TRY_ALLOC(path);
		if (path_is_folder(path))
			TRY_ALLOC(*root = strdup(realpath(path, resolved) ? resolved : path));
	}
	return NULL;
}

struct tacho_error *imported_root(char **root, enum import_origin *origin)
{
	const char *given = secure_getenv("TACHO_CATALOG");
	AUTO_FREE char *own = NULL;

	*root = NULL;
	*origin = IMPORT_NONE;
	if (given && *given) {
		if (!path_is_folder(given))
			return error_hint(
				error_new("TACHO_CATALOG names %s, which is not a folder", given),
				"point it at a kernel's tools/perf/pmu-events/arch, or "
				"unset it");
		*origin = IMPORT_VARIABLE;
		TRY_ALLOC(*root = strdup(given));
		return NULL;
	}
	TRY(user_path(USER_DATA, IMPORTED_FOLDER, &own));
	if (own && path_is_folder(own)) {
		*origin = IMPORT_USER;
		*root = TAKE(own);
		return NULL;
	}
	TRY(find_shipped(root));
	*origin = *root ? IMPORT_SHIPPED : IMPORT_NONE;
	return NULL;
}

struct tacho_error *catalog_version_in(const char *root, char **version)
{
	AUTO_FREE char *path = text_format("%s/" CATALOG_VERSION_FILE, root);
	char text[128];

	TRY_ALLOC(path);
	bool is_known = file_read_value(AT_FDCWD, path, text, sizeof(text)) && *text;

	TRY_ALLOC(*version = strdup(is_known ? text : UNKNOWN_CATALOG_VERSION));
	return NULL;
}

struct tacho_error *catalog_version(char **version)
{
	AUTO_FREE char *root = NULL;
	enum import_origin origin;

	*version = NULL;
	TRY(imported_root(&root, &origin));
	return root ? catalog_version_in(root, version) : NULL;
}

struct tacho_error *layers_add_imported(layer_vec *layers, const char *cpuid)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO(tree_files_free) struct tree_files files = {0};
	AUTO_FREE char *root = NULL;
	enum import_origin origin;

	TRY(imported_root(&root, &origin));
	if (root)
		TRY(tree_find_files(&arena, root, cpuid, &files));
	if (!files.sources.count)
		return NULL;
	TRY(VEC_PUSH(layers, (struct layer){.kind = LAYER_IMPORTED}));
	return cache_load(root, cpuid, &files, &layers->items[layers->count - 1].table);
}

struct tacho_error *layers_add_user(layer_vec *layers, const char *cpuid, const struct notes *notes)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO(tree_files_free) struct tree_files files = {0};
	AUTO_FREE char *root = NULL;

	TRY(user_path(USER_CONFIG, USER_CATALOG_FOLDER, &root));
	if (root && path_is_folder(root))
		TRY(tree_find_files(&arena, root, cpuid ? cpuid : "", &files));
	return add_files(layers, LAYER_USER, &files.sources, cpuid, notes);
}

struct tacho_error *layers_add_metric_files(layer_vec *layers, const string_vec *paths,
					    const char *cpuid, const struct notes *notes)
{
	return add_files(layers, LAYER_METRIC_FILE, paths, cpuid, notes);
}

void layers_free(layer_vec *layers)
{
	VEC_FOREACH(layer, layers)
		table_free(&layer->table);
	VEC_FREE(layers);
}
