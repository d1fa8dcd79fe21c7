#include "catalog/import.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

#include "base/dynamic.h"
#include "base/file.h"
#include "base/text.h"
#include "catalog/source.h"

#define CATALOG_PLACE "pmu-events/arch/"

struct libarchive {
	DYNAMIC_POINTER(archive_read_new);
	DYNAMIC_POINTER(archive_read_free);
	DYNAMIC_POINTER(archive_read_support_filter_all);
	DYNAMIC_POINTER(archive_read_support_format_tar);
	DYNAMIC_POINTER(archive_read_open_fd);
	DYNAMIC_POINTER(archive_read_next_header);
	DYNAMIC_POINTER(archive_read_data);
	DYNAMIC_POINTER(archive_error_string);
	DYNAMIC_POINTER(archive_entry_pathname);
	DYNAMIC_POINTER(archive_entry_filetype);
	DYNAMIC_POINTER(archive_entry_size);
};

#define FUNCTION(name) DYNAMIC_FUNCTION(struct libarchive, name)

static const struct dynamic_function functions[] = {FUNCTION(archive_read_new),
						    FUNCTION(archive_read_free),
						    FUNCTION(archive_read_support_filter_all),
						    FUNCTION(archive_read_support_format_tar),
						    FUNCTION(archive_read_open_fd),
						    FUNCTION(archive_read_next_header),
						    FUNCTION(archive_read_data),
						    FUNCTION(archive_error_string),
						    FUNCTION(archive_entry_pathname),
						    FUNCTION(archive_entry_filetype),
						    FUNCTION(archive_entry_size),
						    {0}};

struct tarball {
	struct libarchive library;
	struct archive *archive;
	const char *path;
};

static void tarball_close(struct tarball *tarball)
{
	if (tarball->archive)
		tarball->library.archive_read_free(tarball->archive);
}

static struct tacho_error *unreadable(const struct tarball *tarball)
{
	const char *cause = tarball->library.archive_error_string(tarball->archive);

	return error_hint(error_new("cannot read %s as a tarball: %s", tarball->path,
				    cause ? cause : "it is cut short"),
			  "name a kernel's source tarball or tree, a pmu-events folder, or perf");
}

static struct tacho_error *take_entry(struct import *import, const struct tarball *tarball,
				      struct archive_entry *entry)
{
	const char *name = tarball->library.archive_entry_pathname(entry);
	const char *place = name ? strstr(name, CATALOG_PLACE) : NULL;
	la_int64_t size = tarball->library.archive_entry_size(entry);

	if (!place || tarball->library.archive_entry_filetype(entry) != AE_IFREG ||
	    !import_wants_file(place + strlen(CATALOG_PLACE)))
		return NULL;
	if (size < 0 || (size_t)size > CATALOG_FILE_LIMIT)
		return error_new("%s: %s is larger than %zu MiB", tarball->path, name,
				 CATALOG_FILE_LIMIT / MIB);
	AUTO_FREE char *bytes = malloc((size_t)size + 1);
	TRY_ALLOC(bytes);
	if (tarball->library.archive_read_data(tarball->archive, bytes, (size_t)size) != size)
		return unreadable(tarball);
	return import_add_file(import, place + strlen(CATALOG_PLACE), bytes, (size_t)size);
}

struct tacho_error *import_tarball(struct import *import, const char *path)
{
	AUTO_CLOSE int fd = -1;
	AUTO(tarball_close) struct tarball tarball = {.path = path};
	const struct libarchive *library = &tarball.library;
	struct archive_entry *entry;
	int status;

	TRY(file_open_regular(AT_FDCWD, path, &fd, NULL));
	TRY(dynamic_load("libarchive.so.13", "libarchive13", functions, &tarball.library));
	TRY_ALLOC(tarball.archive = library->archive_read_new());
	library->archive_read_support_filter_all(tarball.archive);
	library->archive_read_support_format_tar(tarball.archive);
	if (library->archive_read_open_fd(tarball.archive, fd, MIB) != ARCHIVE_OK)
		return unreadable(&tarball);
	while ((status = library->archive_read_next_header(tarball.archive, &entry)) ==
		       ARCHIVE_OK ||
	       status == ARCHIVE_WARN)
		TRY(take_entry(import, &tarball, entry));
	if (status != ARCHIVE_EOF)
		return unreadable(&tarball);
	return import->files ? NULL : error_new("%s has no files in " CATALOG_PLACE, path);
}
