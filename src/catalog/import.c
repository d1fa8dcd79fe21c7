#include "catalog/import.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "catalog/compile.h"
#include "catalog/layers.h"
#include "catalog/source.h"
#include "catalog/tree.h"
#include "config/folders.h"

enum { FOLDER_DEPTH_LIMIT = 6 };

struct tacho_error *import_open(struct import *import)
{
	TRY(user_path_required(USER_DATA, IMPORTED_FOLDER, &import->destination));
	AUTO_FREE char *parent =
		strndup(import->destination,
			(size_t)(path_base_name(import->destination) - import->destination - 1));
	AUTO_FREE char *draft = text_format("%s.XXXXXX", import->destination);

	TRY_ALLOC(parent && draft);
	TRY(folder_make(parent, 0755));
	if (!mkdtemp(draft))
		return error_from_errno(errno, "cannot make a folder in %s", parent);
	import->draft = TAKE(draft);
	return NULL;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
			UNUSED struct FTW *place)
{
	return remove(path);
}

void import_close(struct import *import)
{
	if (import->draft)
		nftw(import->draft, remove_entry, FOLDER_DEPTH_LIMIT, FTW_DEPTH | FTW_PHYS);
	free(import->draft);
	free(import->destination);
	arena_free(&import->arena);
}

bool import_wants_file(const char *name)
{
	bool stays_inside = *name != '.' && *name != '/' && !strstr(name, "/.");

	return stays_inside &&
	       (path_is_json(name) || text_equal(path_base_name(name), "mapfile.csv"));
}

struct tacho_error *import_add_file(struct import *import, const char *name, const void *bytes,
				    size_t size)
{
	AUTO_FREE char *path = text_format("%s/%s", import->draft, name);

	TRY_ALLOC(path);
	if ((import->bytes += size) > IMPORT_SIZE_LIMIT)
		return error_new("the catalog's files have more than %zu MiB",
				 IMPORT_SIZE_LIMIT / MIB);
	char *slash = strrchr(path, '/');
	*slash = '\0';
	TRY(folder_make(path, 0755));
	*slash = '/';
	import->files++;
	return file_replace(path, 0644, bytes, size);
}

static struct tacho_error *copy_folder(struct import *import, const char *folder,
				       const char *prefix, int depth)
{
	AUTO_VEC string_vec names = {0};

	TRY(folder_list(AT_FDCWD, folder, &import->arena, &names));
	VEC_FOREACH(name, &names) {
		const char *path = arena_format(&import->arena, "%s/%s", folder, *name);
		const char *relative =
			arena_format(&import->arena, "%s%s%s", prefix, *prefix ? "/" : "", *name);
		AUTO_FREE char *text = NULL;

		TRY_ALLOC(path && relative);
		if (path_is_folder(path) && depth < FOLDER_DEPTH_LIMIT) {
			TRY(copy_folder(import, path, relative, depth + 1));
		} else if (import_wants_file(relative)) {
			TRY(file_read_text(AT_FDCWD, path, CATALOG_FILE_LIMIT, &text));
			TRY(import_add_file(import, relative, text, strlen(text)));
		}
	}
	return NULL;
}

struct tacho_error *import_folder(struct import *import, const char *path)
{
	static const char *const places[] = {"", "/arch", "/pmu-events/arch",
					     "/perf/pmu-events/arch",
					     "/tools/perf/pmu-events/arch"};
	static const char *const architectures[] = {"x86", "arm64", "powerpc", "riscv", "s390"};

	for (size_t i = 0; i < ARRAY_SIZE(places) * ARRAY_SIZE(architectures); i++) {
		const char *root = arena_format(&import->arena, "%s%s", path,
						places[i / ARRAY_SIZE(architectures)]);
		const char *mapfile =
			root ? arena_format(&import->arena, "%s/%s/mapfile.csv", root,
					    architectures[i % ARRAY_SIZE(architectures)])
			     : NULL;

		TRY_ALLOC(mapfile);
		if (access(mapfile, F_OK) == 0)
			return copy_folder(import, root, "", 0);
	}
	return error_hint(
		error_new("%s holds no catalog: no ARCHITECTURE/mapfile.csv is in it", path),
		"name a kernel tree, or its tools/perf/pmu-events");
}

static struct tacho_error *try_files(struct import *import, const char *cpuid, size_t *covered)
{
	AUTO(tree_files_free) struct tree_files files = {0};
	AUTO(compiler_free) struct compiler compiler = {.cpuid = cpuid};

	TRY(tree_find_files(&import->arena, import->draft, cpuid, &files));
	VEC_FOREACH(path, &files.sources)
		TRY(compile_file(&compiler, *path));
	*covered += files.model != NULL;
	return NULL;
}

struct tacho_error *import_commit(struct import *import, const string_vec *cpuids, size_t *covered)
{
	*covered = 0;
	VEC_FOREACH(cpuid, cpuids) {
		struct tacho_error *error = try_files(import, *cpuid, covered);

		if (error)
			return error_hint(error, "nothing was imported; the catalog is as it was");
	}
	/* The old catalog takes the draft's name, and goes with it. */
	if (renameat2(AT_FDCWD, import->draft, AT_FDCWD, import->destination, RENAME_EXCHANGE) == 0)
		return NULL;
	if (errno == EINVAL)
		nftw(import->destination, remove_entry, FOLDER_DEPTH_LIMIT, FTW_DEPTH | FTW_PHYS);
	return rename(import->draft, import->destination)
		       ? error_from_errno(errno, "cannot replace %s", import->destination)
		       : NULL;
}
