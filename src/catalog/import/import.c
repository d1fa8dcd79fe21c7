#include "catalog/import/steps.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/text.h"
#include "catalog/cache.h"
#include "catalog/compile.h"
#include "catalog/layers.h"
#include "catalog/source.h"
#include "config/folders.h"

enum { OPEN_FOLDER_LIMIT = 8 };

static int remove_content(const char *path, UNUSED const struct stat *status, UNUSED int kind,
			  struct FTW *place)
{
	return place->level ? remove(path) : 0;
}

static int empty_folder(const char *path)
{
	return nftw(path, remove_content, OPEN_FOLDER_LIMIT, FTW_DEPTH | FTW_PHYS);
}

/* The folder is replaced whole, so it must hold nothing else of the user's. */
static struct tacho_error *choose_named_folder(struct import *import)
{
	AUTO_FREE char *path = NULL;

	if (access(import->into, F_OK) < 0)
		TRY(folder_make(import->into, 0755));
	if (!(path = realpath(import->into, NULL)))
		return error_from_errno(errno, "cannot open '%s'", import->into);
	TRY_ALLOC(import->destination = arena_string(&import->arena, path));
	const char *mark = arena_format(&import->arena, "%s/" PRECOMPILED_FOLDER, path);

	TRY_ALLOC(mark);
	if (path_is_folder(mark) || rmdir(path) == 0)
		return NULL;
	if (errno != ENOTEMPTY)
		return error_from_errno(errno, "cannot replace %s", import->into);
	return error_hint(error_new("%s holds other files than a catalog", import->into),
			  "name a new folder, since all that is in it would be replaced");
}

static struct tacho_error *choose_user_folder(struct import *import)
{
	AUTO_FREE char *path = NULL;

	TRY(user_path_required(USER_DATA, IMPORTED_FOLDER, &path));
	TRY_ALLOC(import->destination = arena_string(&import->arena, path));
	return NULL;
}

struct tacho_error *import_open(struct import *import)
{
	TRY(import->into ? choose_named_folder(import) : choose_user_folder(import));
	const char *work = arena_format(&import->arena, "%s.tacho-import", import->destination);

	TRY_ALLOC(work);
	TRY(folder_make(work, 0755));
	AUTO_CLOSE int lock = open(work, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (lock < 0)
		return error_from_errno(errno, "cannot open %s", work);
	if (flock(lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return error_hint(error_new("another tacho is replacing %s", import->destination),
				  "wait until it has finished");
	import->work = work;
	import->lock = take_fd(&lock);
	/* An import that was killed has left its files. */
	if (empty_folder(work) != 0)
		return error_from_errno(errno, "cannot empty %s", work);
	TRY_ALLOC(import->draft = arena_format(&import->arena, "%s/draft", work));
	return folder_make(import->draft, 0755);
}

void import_close(struct import *import)
{
	if (import->work) {
		empty_folder(import->work);
		rmdir(import->work);
		close(import->lock);
	}
	arena_free(&import->arena);
}

struct tacho_error *import_report(const struct import *import, const char *stage, double fraction)
{
	const struct import_progress *progress = import->progress;

	if (!progress || progress->show(progress->context, stage, fraction))
		return NULL;
	return error_from_errno(ECANCELED, "the catalog is as it was");
}

bool import_must_end(const struct tacho_error *error)
{
	return error_is_no_memory(error) || tacho_error_errno(error) == ECANCELED;
}

bool import_wants_file(const char *name)
{
	bool stays_inside = *name != '.' && *name != '/' && !strstr(name, "/.");

	return stays_inside &&
	       (path_is_json(name) || text_equal(path_base_name(name), "mapfile.csv"));
}

struct tacho_error *import_write(struct import *import, const char *folder, const char *name,
				 const void *bytes, size_t size)
{
	AUTO_FREE char *path = text_format("%s/%s", folder, name);

	TRY_ALLOC(path);
	if ((import->bytes += size) > IMPORT_SIZE_LIMIT)
		return error_new("the catalog's files have more than %zu MiB",
				 IMPORT_SIZE_LIMIT / MIB);
	char *slash = strrchr(path, '/');
	*slash = '\0';
	TRY(folder_make(path, 0755));
	*slash = '/';
	return file_replace(path, 0644, bytes, size);
}

struct tacho_error *import_add_file(struct import *import, const char *name, const void *bytes,
				    size_t size)
{
	import->files++;
	return import_write(import, import->draft, name, bytes, size);
}

struct tacho_error *import_list_models(struct import *import, const char *architecture,
				       mapped_model_vec *models)
{
	AUTO_FREE char *path = text_format("%s/%s/mapfile.csv", import->draft, architecture);
	AUTO_FREE char *text = NULL;
	AUTO_VEC string_vec columns = {0};
	size_t first = models->count;

	TRY_ALLOC(path);
	if (access(path, F_OK) < 0)
		return NULL;
	TRY(file_read_text(AT_FDCWD, path, CATALOG_FILE_LIMIT, &text));
	for (char *cursor = text, *line; (line = text_next_line(&cursor));) {
		columns.count = 0;
		TRY(text_split(&import->arena, line, ",\"", &columns));
		if (columns.count < 3 || *columns.items[0] == '#' || strstr(columns.items[2], ".."))
			continue;
		struct mapped_model model = {.pattern = columns.items[0],
					     .folder = columns.items[2]};
		AUTO_FREE char *folder =
			text_format("%s/%s/%s", import->draft, architecture, model.folder);

		TRY_ALLOC(folder);
		bool is_new = path_is_folder(folder);

		for (size_t i = first; is_new && i < models->count; i++)
			is_new = !text_equal(models->items[i].folder, model.folder);
		if (is_new)
			TRY(VEC_PUSH(models, model));
	}
	return NULL;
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

static struct tacho_error *finish_draft(struct import *import, const string_vec *cpuids,
					size_t *covered)
{
	VEC_FOREACH(cpuid, cpuids)
		TRY(try_files(import, *cpuid, covered));
	if (import->into)
		TRY(import_precompile(import));
	TRY(import_write_description(import));
	return import_report(import, "Finishing", 1);
}

static struct tacho_error *swap_in(struct import *import)
{
	const char *old = arena_format(&import->arena, "%s/old", import->work);

	TRY_ALLOC(old);
	/* The old catalog takes the draft's name, and goes with it. */
	if (renameat2(AT_FDCWD, import->draft, AT_FDCWD, import->destination, RENAME_EXCHANGE) == 0)
		return NULL;
	bool moved_aside = errno == EINVAL && rename(import->destination, old) == 0;

	if (rename(import->draft, import->destination) == 0)
		return NULL;
	struct tacho_error *error =
		error_from_errno(errno, "cannot replace %s", import->destination);

	if (moved_aside)
		rename(old, import->destination);
	return error;
}

struct tacho_error *import_commit(struct import *import, const string_vec *cpuids, size_t *covered)
{
	*covered = 0;
	struct tacho_error *error = finish_draft(import, cpuids, covered);

	if (error)
		return import_must_end(error)
			       ? error
			       : error_hint(error,
					    "nothing was imported; the catalog is as it was");
	return swap_in(import);
}
