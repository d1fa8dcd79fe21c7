#include "symbol/archive.h"

#include "base/file.h"
#include "base/text.h"
#include "store/store.h"
#include "store/tar_stream.h"

#include <errno.h>
#include <stdio.h>

/* It cannot lead elsewhere, nor be that of a file which a shell or a tool would run. */
bool is_recording_name(const char *name)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._+-";

	return !name[strspn(name, plain)] && !strchr(".-", name[0]) &&
	       strlen(name) < TAR_NAME_SIZE &&
	       (text_ends_with(name, ".data") || text_starts_with(name, USUAL_RECORDING "."));
}

struct archive_unpacking {
	const struct unpack_options *options;
	struct archive_summary *summary;
	const char *path;
	struct tar_stream *tar;
	struct store store;
	uint64_t limit;
	/* Nothing takes its name until the whole archive has proved sound. */
	struct draft_file recording;
	VEC(struct draft_file) objects;
};

static void unpacking_end(struct archive_unpacking *unpacking)
{
	VEC_FOREACH(draft, &unpacking->objects)
		draft_file_close(draft);
	VEC_FREE(&unpacking->objects);
	draft_file_close(&unpacking->recording);
	store_close(&unpacking->store);
	tar_close(unpacking->tar);
}

static struct tacho_error *unpack_object(struct archive_unpacking *unpacking,
					 const struct store_entry *entry)
{
	char path[PATH_MAX];

	if (entry->size > unpacking->limit - unpacking->summary->bytes)
		return store_too_small(unpacking->path);
	unpacking->summary->files++;
	unpacking->summary->bytes += entry->size;
	/* What this machine stored itself is not replaced by a stranger's word. */
	if (store_find(&unpacking->store, &entry->id, entry->kind, path))
		return NULL;
	TRY(VEC_PUSH(&unpacking->objects, DRAFT_FILE_NONE));
	struct draft_file *draft = &unpacking->objects.items[unpacking->objects.count - 1];

	TRY(store_begin_entry(&unpacking->store, entry, draft));
	TRY(tar_extract(unpacking->tar, draft->fd, draft->path));
	close_fd(&draft->fd);
	return NULL;
}

static bool has_same_bytes(int fd, const char *path)
{
	char ours[16384], theirs[sizeof(ours)];
	AUTO_CLOSE int other = -1;

	tacho_error_free(file_open_regular(AT_FDCWD, path, &other, NULL));
	for (off_t at = 0; other >= 0; at += (off_t)sizeof(ours)) {
		ssize_t size = read_fully(fd, ours, sizeof(ours), at);

		if (size < 0 || read_fully(other, theirs, sizeof(theirs), at) != size ||
		    memcmp(ours, theirs, (size_t)size) != 0)
			break;
		if (size == 0)
			return true;
	}
	return false;
}

static struct tacho_error *unpack_recording(struct archive_unpacking *unpacking, const char *name)
{
	const char *path = unpacking->options->recording ? unpacking->options->recording : name;
	struct draft_file *draft = &unpacking->recording;
	struct stat status;
	char magic[4] = "";

	TRY(draft_file_open(path, 0600, draft));
	TRY(tar_extract(unpacking->tar, draft->fd, path));
	read_fully(draft->fd, magic, sizeof(magic), 0);
	if (memcmp(magic, "PERF", sizeof(magic)) != 0 && memcmp(magic, "2ELI", sizeof(magic)) != 0)
		return error_new("%s in %s is not a recording", name, unpacking->path);
	if (lstat(path, &status) == 0 && !unpacking->options->overwrite &&
	    !has_same_bytes(draft->fd, path))
		return error_hint(error_new("%s exists and is another file", path),
				  "name another with -o, or replace it with -f");
	TRY_ALLOC(unpacking->summary->recording = strdup(path));
	return NULL;
}

static struct tacho_error *unpack_members(struct archive_unpacking *unpacking)
{
	for (struct tar_member member;;) {
		TRY(tar_next(unpacking->tar, &member));
		if (!member.name)
			return NULL;
		struct store_entry entry = {.origin = unpacking->path, .size = member.size};
		const char *name = member.name + (text_starts_with(member.name, "./") ? 2 : 0);

		if (member.is_regular && store_parse_perf_name(name, &entry.id, &entry.kind))
			TRY(unpack_object(unpacking, &entry));
		else if (member.is_regular && is_recording_name(name) && !unpacking->recording.path)
			TRY(unpack_recording(unpacking, name));
		else if (!text_ends_with(member.name, "/"))
			note(unpacking->options->notes,
			     "skipped %.*s, which is no part of such an archive", TAR_NAME_SIZE,
			     member.name);
	}
}

struct tacho_error *archive_unpack(const char *path, const struct unpack_options *options,
				   struct archive_summary *summary)
{
	AUTO(unpacking_end)
	struct archive_unpacking unpacking = {
		.options = options, .summary = summary, .path = path, .recording = DRAFT_FILE_NONE};
	AUTO_CLOSE int fd = -1;

	*summary = (struct archive_summary){0};
	TRY(file_open_regular(AT_FDCWD, path, &fd, NULL));
	TRY(store_open(&unpacking.store));
	TRY(store_size_limit(&unpacking.limit));
	TRY(tar_open(fd, path, false, &unpacking.tar));
	TRY(unpack_members(&unpacking));
	if (!unpacking.recording.path && !summary->files)
		return error_new("%s holds neither a recording nor any of its files", path);
	VEC_FOREACH(draft, &unpacking.objects) {
		if (rename(draft->draft_path, draft->path) < 0)
			return error_from_errno(errno, "cannot write %s", draft->path);
		free(TAKE(draft->draft_path));
	}
	if (unpacking.recording.path)
		TRY(draft_file_commit(&unpacking.recording));
	return store_trim(&unpacking.store, unpacking.limit);
}
