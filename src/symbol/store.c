#include "symbol/store.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "config/config.h"
#include "config/folders.h"

#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <sys/sendfile.h>

#define STORE_FOLDER "objects-v1"
#define ORIGIN_SUFFIX ".origin"
/* A draft this old was left by a process that was killed. */
#define DRAFT_LIFETIME (3600 * NS_PER_SECOND)

static const char *const kind_names[STORE_KIND_COUNT] = {"elf",      "debug",  "dwo",
							 "kallsyms", "jitmap", "jitdump"};

struct tacho_error *store_open(struct store *store)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	TRY(user_path(USER_CACHE, STORE_FOLDER, &store->folder));
	if (chosen && *chosen)
		TRY_ALLOC(store->perf_folder = strdup(chosen));
	else if (home && *home)
		TRY_ALLOC(store->perf_folder = text_format("%s/.debug", home));
	return NULL;
}

void store_close(struct store *store)
{
	free(TAKE(store->folder));
	free(TAKE(store->perf_folder));
}

/* Recordings may pad a short ID with zeros, so a name leaves out those at the end. */
static struct build_id unpadded(struct build_id id)
{
	static const uint8_t zeros[4];

	while (id.size > sizeof(zeros) &&
	       memcmp(id.bytes + id.size - sizeof(zeros), zeros, sizeof(zeros)) == 0)
		id.size -= sizeof(zeros);
	return id;
}

const char *store_entry_name(const struct build_id *id, enum store_kind kind,
			     char name[STORE_NAME_SIZE])
{
	struct build_id short_id = unpadded(*id);
	char text[BUILD_ID_TEXT_SIZE];

	snprintf(name, STORE_NAME_SIZE, "%s.%s", build_id_format(&short_id, text),
		 kind_names[kind]);
	return name;
}

bool store_parse_name(const char *name, struct build_id *id, enum store_kind *kind)
{
	static const char digits[] = "0123456789abcdef";
	size_t length = strspn(name, digits);

	if (!length || length % 2 || length / 2 > BUILD_ID_LIMIT || name[length] != '.')
		return false;
	*id = (struct build_id){.size = (uint8_t)(length / 2)};
	for (size_t i = 0; i < length; i++)
		id->bytes[i / 2] =
			(uint8_t)(id->bytes[i / 2] << 4 | (strchr(digits, name[i]) - digits));
	for (*kind = 0; *kind < STORE_KIND_COUNT; ++*kind)
		if (text_equal(name + length + 1, kind_names[*kind]))
			return true;
	return false;
}

static bool entry_path(const struct store *store, const struct build_id *id, enum store_kind kind,
		       const char *suffix, char path[PATH_MAX])
{
	char name[STORE_NAME_SIZE];

	path[0] = '\0';
	return store->folder && id->size &&
	       snprintf(path, PATH_MAX, "%s/%s%s", store->folder, store_entry_name(id, kind, name),
			suffix) < PATH_MAX;
}

bool store_find(const struct store *store, const struct build_id *id, enum store_kind kind,
		char path[PATH_MAX])
{
	return entry_path(store, id, kind, "", path) &&
	       (utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW) == 0 ||
		access(path, R_OK) == 0);
}

bool store_find_in_perf(const struct store *store, const struct build_id *id, enum store_kind kind,
			char path[PATH_MAX])
{
	/* Old versions keep the file itself where new ones keep a folder. */
	const char *const endings[] = {kind == STORE_ELF ? "vdso" : NULL, kind_names[kind], ""};
	struct build_id short_id = unpadded(*id);
	char text[BUILD_ID_TEXT_SIZE];
	struct stat status;

	build_id_format(&short_id, text);
	for (size_t i = 0; store->perf_folder && id->size && i < ARRAY_SIZE(endings); i++)
		if (endings[i] &&
		    snprintf(path, PATH_MAX, "%s/.build-id/%.2s/%s%s%s", store->perf_folder, text,
			     text + 2, *endings[i] ? "/" : "", endings[i]) < PATH_MAX &&
		    stat(path, &status) == 0 && S_ISREG(status.st_mode))
			return true;
	return false;
}

static struct tacho_error *begin_entry(const struct store *store, const struct store_entry *entry,
				       struct draft_file *draft)
{
	char path[PATH_MAX];

	if (!entry_path(store, &entry->id, entry->kind, "", path))
		return error_hint(error_new("there is no folder for the build-ID store"),
				  "set HOME or XDG_CACHE_HOME");
	TRY(folder_make(store->folder, 0700));
	return draft_file_open(path, 0600, draft);
}

static struct tacho_error *commit_entry(const struct store *store, const struct store_entry *entry,
					struct draft_file *draft)
{
	char path[PATH_MAX];

	TRY(draft_file_commit(draft));
	if (!entry_path(store, &entry->id, entry->kind, ORIGIN_SUFFIX, path))
		return NULL;
	return file_replace(path, 0600, entry->origin, strlen(entry->origin));
}

struct tacho_error *store_add_range(const struct store *store, const struct store_entry *entry,
				    int fd, off_t offset)
{
	AUTO(draft_file_close) struct draft_file draft = DRAFT_FILE_NONE;

	TRY(begin_entry(store, entry, &draft));
	/* Not a hard link, which would follow a file that is rewritten in place. */
	for (uint64_t left = entry->size; left;) {
		ssize_t copied = copy_file_range(fd, &offset, draft.fd, NULL, left, 0);

		if (copied <= 0)
			copied = sendfile(draft.fd, fd, &offset, left);
		if (copied == 0)
			return error_new("%s ended early", entry->origin);
		if (copied < 0 && errno != EINTR)
			return error_from_errno(errno, "cannot copy %s to %s", entry->origin,
						store->folder);
		left -= (uint64_t)MAX(copied, 0);
	}
	return commit_entry(store, entry, &draft);
}

struct tacho_error *store_add_bytes(const struct store *store, const struct store_entry *entry,
				    const void *bytes)
{
	AUTO(draft_file_close) struct draft_file draft = DRAFT_FILE_NONE;

	TRY(begin_entry(store, entry, &draft));
	int failure = write_fully(draft.fd, bytes, entry->size);

	if (failure)
		return error_from_errno(failure, "cannot copy %s to %s", entry->origin,
					store->folder);
	return commit_entry(store, entry, &draft);
}

static struct tacho_error *list_entry(const struct store *store, const char *name,
				      struct arena *arena, store_entry_vec *entries)
{
	struct store_entry entry;
	char path[PATH_MAX], origin[PATH_MAX];
	struct stat status;

	if (snprintf(path, sizeof(path), "%s/%s", store->folder, name) >= PATH_MAX ||
	    lstat(path, &status) < 0)
		return NULL;
	entry.size = (uint64_t)status.st_size;
	entry.used_at =
		(uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
	if (text_ends_with(name, ".tmp") &&
	    entry.used_at + DRAFT_LIFETIME < clock_read(CLOCK_REALTIME))
		unlink(path);
	if (!store_parse_name(name, &entry.id, &entry.kind))
		return NULL;
	bool has_origin = entry_path(store, &entry.id, entry.kind, ORIGIN_SUFFIX, path) &&
			  file_read_value(AT_FDCWD, path, origin, sizeof(origin));

	TRY_ALLOC(entry.origin = arena_string(arena, has_origin ? origin : ""));
	return VEC_PUSH(entries, entry);
}

struct tacho_error *store_list(const struct store *store, struct arena *arena,
			       store_entry_vec *entries)
{
	AUTO_VEC string_vec names = {0};

	if (!store->folder || (access(store->folder, F_OK) < 0 && errno == ENOENT))
		return NULL;
	TRY(folder_list(AT_FDCWD, store->folder, arena, &names));
	VEC_FOREACH(name, &names)
		TRY(list_entry(store, *name, arena, entries));
	return NULL;
}

struct tacho_error *store_remove(const struct store *store, const struct store_entry *entry)
{
	static const char *const suffixes[] = {ORIGIN_SUFFIX, ""};
	char path[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (entry_path(store, &entry->id, entry->kind, suffixes[i], path) &&
		    unlink(path) < 0 && errno != ENOENT)
			return error_from_errno(errno, "cannot remove %s", path);
	return NULL;
}

struct tacho_error *store_size_limit(uint64_t *limit)
{
	AUTO(config_free) struct config config = {0};

	TRY(config_load(&config));
	*limit = config_size(&config, SETTING_BUILDID_MAX_SIZE);
	return NULL;
}

static int compare_newest_first(const void *left, const void *right)
{
	const struct store_entry *a = left, *b = right;

	return COMPARE(b->used_at, a->used_at);
}

struct tacho_error *store_trim(const struct store *store, uint64_t limit)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC store_entry_vec entries = {0};

	TRY(store_list(store, &arena, &entries));
	VEC_SORT(&entries, compare_newest_first);
	VEC_FOREACH(entry, &entries)
		if (entry->size <= limit)
			limit -= entry->size;
		else
			TRY(store_remove(store, entry));
	return NULL;
}

struct build_id store_private_id(uint64_t first_sample_time, uint64_t number)
{
	uint64_t words[] = {htole64(first_sample_time), htole64(number)};

	return first_sample_time ? build_id_from(words, sizeof(words)) : (struct build_id){0};
}
