#include <errno.h>
#include <limits.h>

#include "base/file.h"
#include "base/text.h"
#include "catalog/import/steps.h"
#include "catalog/source.h"
#include "catalog/tree.h"

enum { FOLDER_DEPTH_LIMIT = 6 };

/* A link in what was fetched or unpacked must not bring in this machine's files. */
static struct tacho_error *check_links(const struct import *import, const char *path,
				       const char *name)
{
	char work[PATH_MAX], target[PATH_MAX];

	if (!text_starts_with(path, import->work) ||
	    (realpath(import->work, work) && realpath(path, target) &&
	     text_starts_with(target, work)))
		return NULL;
	return error_new("%s is a link to something outside the kernel's tree", name);
}

static struct tacho_error *copy_folder(struct import *import, const char *folder,
				       const char *prefix, int depth)
{
	AUTO_VEC string_vec names = {0};

	TRY(import_report(import, "Copying", FRACTION_UNKNOWN));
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
			TRY(check_links(import, path, relative));
			TRY(file_read_text(AT_FDCWD, path, CATALOG_FILE_LIMIT, &text));
			TRY(import_add_file(import, relative, text, strlen(text)));
		}
	}
	return NULL;
}

/* Cuts the ending off the path, if it has it. */
static bool cut_ending(char *path, const char *ending)
{
	bool found = text_ends_with(path, ending);

	if (found)
		path[strlen(path) - strlen(ending)] = '\0';
	return found;
}

/* What lies above `root` is used only where the folders' names show it to be a kernel's. */
static struct tacho_error *take_tree(struct import *import, const char *root,
				     enum generator_policy policy)
{
	AUTO_FREE char *above = realpath(root, NULL);

	if (!above)
		return error_from_errno(errno, "cannot open %s", root);
	TRY(check_links(import, root, "the catalog's folder"));
	TRY(copy_folder(import, root, "", 0));
	TRY(import_describe_copy(import, root));
	if (!text_ends_with(above, "/pmu-events/arch"))
		return NULL;
	cut_ending(above, "/arch");
	AUTO_FREE char *top = strdup(above);

	TRY_ALLOC(top);
	if (cut_ending(top, "/" KERNEL_EVENTS_FOLDER))
		TRY(import_describe_kernel(import, top));
	return import_generate(import, above, policy);
}

struct tacho_error *import_folder(struct import *import, const char *path,
				  enum generator_policy policy)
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
			return take_tree(import, root, policy);
	}
	return error_hint(
		error_new("%s holds no catalog: no ARCHITECTURE/mapfile.csv is in it", path),
		"name a kernel tree, or its tools/perf/pmu-events");
}
