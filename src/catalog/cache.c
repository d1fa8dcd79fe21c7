#include "catalog/cache.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "catalog/compile.h"
#include "catalog/source.h"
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
	/* Only of the names below the root and the sizes, which stay when a catalog is installed.
	 */
	uint64_t portable_hash;
	uint64_t last_write;
};

static uint64_t nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
	return hash_mix(hash, hash_bytes(text, strlen(text)));
}

static struct tacho_error *mix_files(const char *root, const string_vec *paths,
				     struct fingerprint *fingerprint)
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
		fingerprint->portable_hash =
			hash_mix(mix_text(fingerprint->portable_hash, *path + strlen(root)),
				 (uint64_t)status.st_size);
		fingerprint->last_write = MAX(fingerprint->last_write, nanoseconds(status.st_mtim));
	}
	return NULL;
}

static struct tacho_error *take_fingerprint(const char *root, const struct tree_files *files,
					    struct fingerprint *fingerprint)
{
	fingerprint->portable_hash = mix_text(FIELD_COUNT, TACHO_VERSION);
	TRY(mix_files(root, &files->sources, fingerprint));
	return mix_files(root, &files->standard, fingerprint);
}

static char *precompiled_path(const char *root, const struct fingerprint *fingerprint)
{
	return text_format("%s/" PRECOMPILED_FOLDER "/%016" PRIx64, root,
			   fingerprint->portable_hash);
}

static void map_table(int fd, size_t size, uint64_t fingerprint, struct catalog_table *table)
{
	void *block = size > 2 * TABLE_SIZE_LIMIT
			      ? MAP_FAILED
			      : mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);

	if (block == MAP_FAILED)
		return;
	if (table_adopt(block, size, fingerprint, table))
		table->mapped = true;
	else
		munmap(block, size);
}

/* Leaves the table empty if there is none, or a source was edited after it was made. */
static struct tacho_error *map_precompiled(const char *root, const struct fingerprint *fingerprint,
					   struct catalog_table *table)
{
	AUTO_FREE char *path = precompiled_path(root, fingerprint);
	struct stat status;

	TRY_ALLOC(path);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0 && fstat(fd, &status) == 0 &&
	    nanoseconds(status.st_mtim) >= fingerprint->last_write)
		map_table(fd, (size_t)status.st_size, fingerprint->portable_hash, table);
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
	if (status.st_uid == geteuid())
		map_table(fd, (size_t)status.st_size, fingerprint, table);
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

	TRY(take_fingerprint(root, files, &fingerprint));
	TRY(map_precompiled(root, &fingerprint, table));
	if (table->block)
		return NULL;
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

/* Copies a table's entries, with their files named from the root on. */
static struct tacho_error *copy_without_root(const struct catalog_table *table, const char *root,
					     struct table_builder *builder)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct table_entry *entry = &table->entries[i];
		const struct table_field *fields = table->fields + entry->first_field;
		struct raw_entry raw = {.file = table_string(table, entry->file) + strlen(root) + 1,
					.line = entry->line};

		for (size_t j = 0; j < entry->field_count; j++) {
			raw.values[fields[j].id] = table_string(table, fields[j].value);
			raw.lines[fields[j].id] = fields[j].line;
		}
		TRY(table_builder_add(builder, entry->kind, table_string(table, entry->key), &raw));
	}
	return NULL;
}

struct tacho_error *cache_precompile(const char *root, const char *cpuid)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO(tree_files_free) struct tree_files files = {0};
	AUTO(compiler_free) struct compiler compiler = {0};
	AUTO(table_builder_free) struct table_builder builder = {0};
	AUTO(table_free) struct catalog_table rooted = {0};
	AUTO(table_free) struct catalog_table movable = {0};
	const char *folder = arena_format(&arena, "%s/" PRECOMPILED_FOLDER, root);
	struct fingerprint fingerprint = {0};

	TRY_ALLOC(folder);
	TRY(folder_make(folder, 0755));
	TRY(tree_find_files(&arena, root, cpuid, &files));
	TRY(take_fingerprint(root, &files, &fingerprint));
	VEC_FOREACH(path, &files.sources) {
		AUTO_FREE char *text = NULL;

		TRY(file_read_text(AT_FDCWD, *path, CATALOG_FILE_LIMIT, &text));
		/* Then the CPUs that share these files do not share a table. */
		if (strcasestr(text, "\"Cpuid\""))
			return NULL;
		TRY(compile_text(&compiler, *path, text));
	}
	TRY(table_builder_finish(&compiler.builder, 0, &rooted));
	TRY(copy_without_root(&rooted, root, &builder));
	TRY(table_builder_finish(&builder, fingerprint.portable_hash, &movable));
	AUTO_FREE char *path = precompiled_path(root, &fingerprint);

	TRY_ALLOC(path);
	return file_replace(path, 0644, movable.block, movable.size);
}
