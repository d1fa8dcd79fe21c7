#include "catalog/cache.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "catalog/compile.h"
#include "config/folders.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

enum { CACHE_FILE_LIMIT = 32 };

/* A file can change twice within one tick of the file system's clock, and look the same. */
#define SETTLING_TIME (20 * NS_PER_MS)

struct fingerprint {
	uint64_t hash;
	uint64_t last_change;
};

static uint64_t nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
	return hash_mix(hash, hash_bytes(text, strlen(text)));
}

static struct tacho_error *mix_files(const string_vec *paths, struct fingerprint *fingerprint)
{
	VEC_FOREACH(path, paths) {
		struct stat status;

		if (stat(*path, &status) < 0)
			return error_from_errno(errno, "cannot open %s", *path);
		uint64_t facts[] = {status.st_ino, (uint64_t)status.st_size,
				    nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};

		fingerprint->hash = hash_mix(mix_text(fingerprint->hash, *path),
					     hash_bytes(facts, sizeof(facts)));
		fingerprint->last_change =
			MAX(fingerprint->last_change, nanoseconds(status.st_ctim));
	}
	return NULL;
}

/* Leaves the table empty if the file is missing, stale, damaged or another user's. */
static struct tacho_error *map_saved(const char *path, uint64_t fingerprint,
				     struct catalog_table *table)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;
	struct tacho_error *error = file_open_regular(AT_FDCWD, path, &fd, &status);

	if (error)
		return error_unless_optional(error);
	size_t size = (size_t)status.st_size;

	if (status.st_uid != geteuid() || size > 2 * TABLE_SIZE_LIMIT)
		return NULL;
	void *block = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);

	if (block == MAP_FAILED)
		return NULL;
	if (table_adopt(block, size, fingerprint, table))
		table->mapped = true;
	else
		munmap(block, size);
	return NULL;
}

/* Keeps catalogs that were tried once from piling up. */
static struct tacho_error *drop_oldest(const char *folder)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};
	AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	const char *oldest = NULL;
	uint64_t oldest_time = UINT64_MAX;
	struct stat status;

	TRY(folder_list(fd, ".", &arena, &names));
	VEC_FOREACH(name, &names) {
		if (fstatat(fd, *name, &status, 0) == 0 &&
		    nanoseconds(status.st_mtim) < oldest_time) {
			oldest = *name;
			oldest_time = nanoseconds(status.st_mtim);
		}
	}
	if (oldest && names.count > CACHE_FILE_LIMIT)
		unlinkat(fd, oldest, 0);
	return NULL;
}

static struct tacho_error *save(const char *folder, const char *path,
				const struct catalog_table *table)
{
	TRY(folder_make(folder, 0700));
	TRY(file_replace(path, 0600, table->block, table->size));
	return drop_oldest(folder);
}

static struct tacho_error *compile(const char *cpuid, const string_vec *paths, uint64_t fingerprint,
				   struct catalog_table *table)
{
	AUTO(compiler_free) struct compiler compiler = {.cpuid = cpuid};

	VEC_FOREACH(path, paths)
		TRY(compile_file(&compiler, *path));
	return table_builder_finish(&compiler.builder, fingerprint, table);
}

struct tacho_error *cache_load(const char *root, const char *cpuid, const struct tree_files *files,
			       struct catalog_table *table)
{
	uint64_t key = mix_text(mix_text(mix_text(0, TACHO_VERSION), root), cpuid);
	uint64_t now = clock_read(CLOCK_REALTIME);
	struct fingerprint fingerprint = {.hash = key};
	AUTO_FREE char *folder = NULL, *path = NULL;

	TRY(mix_files(&files->sources, &fingerprint));
	TRY(mix_files(&files->standard, &fingerprint));
	TRY(user_path(USER_CACHE, "catalog", &folder));
	if (folder) {
		TRY_ALLOC(path = text_format("%s/%016" PRIx64, folder, key));
		TRY(map_saved(path, fingerprint.hash, table));
	}
	if (table->block)
		return NULL;
	TRY(compile(cpuid, &files->sources, fingerprint.hash, table));
	if (!folder || now - fingerprint.last_change < SETTLING_TIME)
		return NULL;
	return error_unless_optional(save(folder, path, table));
}
