#include "catalog/import/steps.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fnmatch.h>

#include "base/dynamic.h"
#include "base/file.h"
#include "base/text.h"
#include "catalog/source.h"
#include "catalog/tree.h"

#define EVENTS_PLACE "pmu-events/"
#define CATALOG_PLACE EVENTS_PLACE "arch/"

/* A Debian package holds a tarball of its files, and one of those is the kernel's tarball. */
enum { NESTING_LIMIT = 2 };

struct libarchive {
	DYNAMIC_POINTER(archive_read_new);
	DYNAMIC_POINTER(archive_read_free);
	DYNAMIC_POINTER(archive_read_support_filter_all);
	DYNAMIC_POINTER(archive_read_support_format_tar);
	DYNAMIC_POINTER(archive_read_support_format_ar);
	DYNAMIC_POINTER(archive_read_open);
	DYNAMIC_POINTER(archive_read_next_header);
	DYNAMIC_POINTER(archive_read_data);
	DYNAMIC_POINTER(archive_error_string);
	DYNAMIC_POINTER(archive_entry_pathname);
	DYNAMIC_POINTER(archive_entry_filetype);
	DYNAMIC_POINTER(archive_entry_size);
	DYNAMIC_POINTER(archive_entry_symlink);
};

#define FUNCTION(name) DYNAMIC_FUNCTION(struct libarchive, name)

static const struct dynamic_function functions[] = {FUNCTION(archive_read_new),
						    FUNCTION(archive_read_free),
						    FUNCTION(archive_read_support_filter_all),
						    FUNCTION(archive_read_support_format_tar),
						    FUNCTION(archive_read_support_format_ar),
						    FUNCTION(archive_read_open),
						    FUNCTION(archive_read_next_header),
						    FUNCTION(archive_read_data),
						    FUNCTION(archive_error_string),
						    FUNCTION(archive_entry_pathname),
						    FUNCTION(archive_entry_filetype),
						    FUNCTION(archive_entry_size),
						    FUNCTION(archive_entry_symlink),
						    {0}};

struct tarball_link {
	const char *path, *target;
};

/* The file, and the part of a kernel tree that is made from it. */
struct unpacking {
	struct import *import;
	struct libarchive library;
	const char *path, *tree;
	int fd;
	off_t size;
	VEC(struct tarball_link) links;
	bool has_mapfile;
	struct tacho_error *stop;
};

static void unpacking_close(struct unpacking *unpacking)
{
	close_fd(&unpacking->fd);
	VEC_FREE(&unpacking->links);
}

struct tarball {
	struct unpacking *unpacking;
	struct archive *archive;
	const struct tarball *outer; /* whose current entry this is; NULL for the file itself */
	int depth;
	char buffer[64 * KIB];
};

static void tarball_close(struct tarball *tarball)
{
	if (tarball->archive)
		tarball->unpacking->library.archive_read_free(tarball->archive);
}

static la_ssize_t read_more(UNUSED struct archive *archive, void *context, const void **bytes)
{
	struct tarball *tarball = context;
	struct unpacking *unpacking = tarball->unpacking;

	*bytes = tarball->buffer;
	if (tarball->outer)
		return unpacking->library.archive_read_data(
			tarball->outer->archive, tarball->buffer, sizeof(tarball->buffer));
	if (!unpacking->stop)
		unpacking->stop = import_report(unpacking->import, "Unpacking",
						(double)lseek(unpacking->fd, 0, SEEK_CUR) /
							(double)MAX(unpacking->size, 1));
	return unpacking->stop
		       ? -1
		       : read_fully(unpacking->fd, tarball->buffer, sizeof(tarball->buffer), -1);
}

static struct tacho_error *unreadable(const struct tarball *tarball)
{
	const char *cause = tarball->unpacking->library.archive_error_string(tarball->archive);

	return error_hint(error_new("cannot read %s as a tarball: %s", tarball->unpacking->path,
				    cause ? cause : "it is cut short"),
			  "name a kernel's source tarball or tree, or a pmu-events folder");
}

/* Whether the name is that of a file at the top of the kernel's tree, whatever that is called. */
static bool is_from_top(const char *name, const char *wanted)
{
	name += text_starts_with(name, "./") ? 2 : 0;
	const char *slash = strchr(name, '/');

	return text_equal(name, wanted) || (slash && text_equal(slash + 1, wanted));
}

/* Sets an entry's name in the tree, or NULL if it is of no use. */
static struct tacho_error *choose_name(struct arena *arena, const char *name, const char **chosen)
{
	const char *data = strstr(name, CATALOG_PLACE), *script = strstr(name, EVENTS_PLACE);

	*chosen = is_from_top(name, "Makefile")            ? "Makefile"
		  : is_from_top(name, KERNEL_LICENCE_FILE) ? KERNEL_LICENCE_FILE
							   : NULL;
	if (data ? import_wants_file(data + strlen(CATALOG_PLACE))
		 : script && fnmatch(EVENTS_PLACE "*.py", script, FNM_PATHNAME) == 0)
		TRY_ALLOC(*chosen = arena_format(arena, "tools/perf/%s", data ? data : script));
	return NULL;
}

/* Links are made last, when every folder is there, so that nothing is written through one. */
static struct tacho_error *remember_link(struct unpacking *unpacking, const char *name,
					 const char *target)
{
	struct import *import = unpacking->import;
	struct tarball_link link = {
		.path = arena_format(&import->arena, "%s/%s", unpacking->tree, name),
		.target = arena_string(&import->arena, target)};

	TRY_ALLOC(link.path && link.target);
	TRY(import_write(import, unpacking->tree, name, target, strlen(target)));
	return VEC_PUSH(&unpacking->links, link);
}

static struct tacho_error *unpack(struct unpacking *unpacking, const struct tarball *outer);

static struct tacho_error *take_entry(const struct tarball *tarball, struct archive_entry *entry)
{
	struct unpacking *unpacking = tarball->unpacking;
	struct import *import = unpacking->import;
	const char *name = unpacking->library.archive_entry_pathname(entry), *chosen;
	const char *target = unpacking->library.archive_entry_symlink(entry);
	mode_t type = unpacking->library.archive_entry_filetype(entry);
	la_int64_t size = unpacking->library.archive_entry_size(entry);

	/* Not every ar gives its members a type. */
	if (!name || (!target && type && type != AE_IFREG))
		return NULL;
	if (!target && tarball->depth < NESTING_LIMIT &&
	    (text_starts_with(name, "data.tar") ||
	     fnmatch("*usr/src/linux-source-*.tar*", name, 0) == 0))
		return unpack(unpacking, tarball);
	TRY(choose_name(&import->arena, name, &chosen));
	if (!chosen)
		return NULL;
	if (target)
		return path_is_json(chosen) ? remember_link(unpacking, chosen, target) : NULL;
	unpacking->has_mapfile |= text_ends_with(chosen, "/mapfile.csv");
	if (size < 0 || (size_t)size > CATALOG_FILE_LIMIT)
		return error_new("%s: %s is larger than %zu MiB", unpacking->path, name,
				 CATALOG_FILE_LIMIT / MIB);
	AUTO_FREE char *bytes = malloc((size_t)size + 1);
	TRY_ALLOC(bytes);
	if (unpacking->library.archive_read_data(tarball->archive, bytes, (size_t)size) != size)
		return unreadable(tarball);
	return import_write(import, unpacking->tree, chosen, bytes, (size_t)size);
}

static struct tacho_error *unpack(struct unpacking *unpacking, const struct tarball *outer)
{
	AUTO(tarball_close)
	struct tarball tarball = {
		.unpacking = unpacking, .outer = outer, .depth = outer ? outer->depth + 1 : 0};
	const struct libarchive *library = &unpacking->library;
	struct archive_entry *entry;
	int status;

	TRY_ALLOC(tarball.archive = library->archive_read_new());
	library->archive_read_support_filter_all(tarball.archive);
	library->archive_read_support_format_tar(tarball.archive);
	library->archive_read_support_format_ar(tarball.archive);
	if (library->archive_read_open(tarball.archive, &tarball, NULL, read_more, NULL) !=
	    ARCHIVE_OK)
		return unreadable(&tarball);
	while ((status = library->archive_read_next_header(tarball.archive, &entry)) ==
		       ARCHIVE_OK ||
	       status == ARCHIVE_WARN)
		TRY(take_entry(&tarball, entry));
	return status == ARCHIVE_EOF ? NULL : unreadable(&tarball);
}

struct tacho_error *import_tarball(struct import *import, const char *path)
{
	AUTO(unpacking_close)
	struct unpacking unpacking = {
		.import = import,
		.path = path,
		.tree = arena_format(&import->arena, "%s/kernel", import->work),
		.fd = -1};
	struct stat status;

	TRY_ALLOC(unpacking.tree);
	TRY(file_open_regular(AT_FDCWD, path, &unpacking.fd, &status));
	TRY(dynamic_load("libarchive.so.13", "libarchive13", functions, &unpacking.library));
	unpacking.size = status.st_size;
	struct tacho_error *error = unpack(&unpacking, NULL);

	TRY(error_first(unpacking.stop, error));
	if (!unpacking.has_mapfile)
		return error_new("%s has no catalog in " CATALOG_PLACE, path);
	VEC_FOREACH(link, &unpacking.links)
		if (unlink(link->path) < 0 || symlink(link->target, link->path) < 0)
			return error_from_errno(errno, "cannot make the link %s", link->path);
	import->bytes = 0;
	return import_folder(import, unpacking.tree, GENERATORS_RUN);
}
