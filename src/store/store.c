#include "store/store.h"

#include "base/clock.h"
#include "base/text.h"
#include "config/config.h"
#include "config/folders.h"
#include "object/identity.h"

#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <sys/sendfile.h>

#define STORE_FOLDER "objects-v1"
#define PERF_ID_FOLDER ".build-id/"
#define PERF_KERNEL_FOLDER "[kernel.kallsyms]/"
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

const char *store_kind_name(enum store_kind kind)
{
	return kind_names[kind];
}

static bool parse_name(const char *name, struct build_id *id, enum store_kind *kind)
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

const char *store_perf_name(const struct store_entry *entry, char name[PERF_NAME_SIZE])
{
	struct build_id id = unpadded(entry->id);
	char text[BUILD_ID_TEXT_SIZE];

	build_id_format(&id, text);
	if (entry->kind == STORE_KALLSYMS)
		snprintf(name, PERF_NAME_SIZE, PERF_KERNEL_FOLDER "%s/kallsyms", text);
	else
		snprintf(name, PERF_NAME_SIZE, PERF_ID_FOLDER "%.2s/%s/%s", text, text + 2,
			 entry->kind == STORE_ELF && text_equal(entry->origin, "[vdso]")
				 ? "vdso"
				 : kind_names[entry->kind]);
	return name;
}

bool store_parse_perf_name(const char *name, struct build_id *id, enum store_kind *kind)
{
	const char *last = path_base_name(name);
	char flat[PERF_NAME_SIZE];
	size_t length = 0;

	if (strlen(name) >= sizeof(flat) || (!text_starts_with(name, PERF_ID_FOLDER) &&
					     !text_starts_with(name, PERF_KERNEL_FOLDER)))
		return false;
	for (const char *at = strchr(name, '/'); at < last; at++)
		if (*at != '/')
			flat[length++] = *at;
	snprintf(flat + length, sizeof(flat) - length, ".%s",
		 text_equal(last, "vdso") ? kind_names[STORE_ELF] : last);
	return parse_name(flat, id, kind);
}

static bool is_perf_entry(const struct store *store, const struct store_entry *entry,
			  char path[PATH_MAX])
{
	char name[PERF_NAME_SIZE];

	return snprintf(path, PATH_MAX, "%s/%s", store->perf_folder, store_perf_name(entry, name)) <
		       PATH_MAX &&
	       access(path, F_OK) == 0;
}

bool store_find_in_perf(const struct store *store, const struct build_id *id, enum store_kind kind,
			char path[PATH_MAX])
{
	return store->perf_folder && id->size &&
	       (is_perf_entry(store, &(struct store_entry){.id = *id, .kind = kind, .origin = ""},
			      path) ||
		is_perf_entry(store,
			      &(struct store_entry){.id = *id, .kind = kind, .origin = "[vdso]"},
			      path));
}

struct tacho_error *store_begin_entry(const struct store *store, const struct store_entry *entry,
				      struct draft_file *draft)
{
	char path[PATH_MAX], origin_path[PATH_MAX];

	if (!entry_path(store, &entry->id, entry->kind, "", path) ||
	    !entry_path(store, &entry->id, entry->kind, ORIGIN_SUFFIX, origin_path))
		return error_hint(error_new("there is no folder for the build-ID store"),
				  "set HOME or XDG_CACHE_HOME");
	TRY(folder_make(store->folder, 0700));
	TRY(file_replace(origin_path, 0600, entry->origin, strlen(entry->origin)));
	return draft_file_open(path, 0600, draft);
}

struct tacho_error *store_add_file(const struct store *store, const struct store_entry *entry,
				   int fd)
{
	AUTO(draft_file_close) struct draft_file draft = DRAFT_FILE_NONE;
	off_t offset = 0;

	TRY(store_begin_entry(store, entry, &draft));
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
	return draft_file_commit(&draft);
}

struct tacho_error *store_add_bytes(const struct store *store, const struct store_entry *entry,
				    const void *bytes)
{
	AUTO(draft_file_close) struct draft_file draft = DRAFT_FILE_NONE;

	TRY(store_begin_entry(store, entry, &draft));
	int failure = write_fully(draft.fd, bytes, entry->size);

	if (failure)
		return error_from_errno(failure, "cannot copy %s to %s", entry->origin,
					store->folder);
	return draft_file_commit(&draft);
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
	if (!parse_name(name, &entry.id, &entry.kind))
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

struct tacho_error *store_too_small(const char *what)
{
	return error_hint(error_new("%s does not fit in the build-ID store", what),
			  "raise buildid.max-size with 'tacho config'");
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

struct tacho_error *store_add_program(const struct store *store, const char *path)
{
	AUTO_FREE char *origin = realpath(path, NULL);
	struct store_entry entry = {.kind = text_ends_with(path, ".debug") ? STORE_DEBUG
									   : STORE_ELF,
				    .origin = origin ? origin : path};
	AUTO_CLOSE int fd = -1;
	struct stat status;
	uint64_t limit;

	TRY(file_open_regular(AT_FDCWD, path, &fd, &status));
	TRY(build_id_of_file(path, &entry.id));
	if (!entry.id.size)
		return error_hint(error_new("%s is not an ELF file with a build ID", path),
				  "link it with -Wl,--build-id");
	TRY(store_size_limit(&limit));
	if ((entry.size = (uint64_t)status.st_size) > limit)
		return store_too_small(path);
	TRY(store_add_file(store, &entry, fd));
	return store_trim(store, limit);
}
