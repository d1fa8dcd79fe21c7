#include "store/tar_stream.h"

#include "base/dynamic.h"
#include "base/file.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <zlib.h>

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(F) \
	F(read_new) F(read_support_format_tar) F(read_open) F(read_next_header) \
	F(read_data_block) F(read_header_position) F(filter_bytes) F(write_new) \
	F(write_set_format_gnutar) F(write_add_filter_gzip) F(write_set_options) \
	F(write_open_fd) F(write_header) F(write_data) F(write_close) F(free) F(errno) \
	F(entry_new) F(entry_free) F(entry_set_pathname) F(entry_set_mode) F(entry_set_mtime) \
	F(entry_set_size) F(entry_pathname) F(entry_filetype) F(entry_hardlink) F(entry_size)
/* clang-format on */
#define AS_POINTER(name) DYNAMIC_POINTER(archive_##name);
#define AS_ROW(name) DYNAMIC_FUNCTION(struct tar_stream, archive_##name),

struct tar_stream {
	LIBARCHIVE_FUNCTIONS(AS_POINTER)
	struct archive *archive;
	const char *name;
	gzFile input;  /* zlib unpacks, since libarchive does not check gzip's checksum */
	uint64_t size; /* of the member that is being read */
	char chunk[32 * KIB];
};

DEFINE_AUTO(struct tar_stream, tar_close)

static struct tacho_error *write_failure(const struct tar_stream *tar)
{
	return error_from_errno(tar->archive_errno(tar->archive), "cannot write %s", tar->name);
}

static int input_status(const struct tar_stream *tar)
{
	int status;

	gzerror(tar->input, &status);
	return status;
}

static struct tacho_error *read_failure(const struct tar_stream *tar)
{
	if (input_status(tar) == Z_MEM_ERROR || tar->archive_errno(tar->archive) == ENOMEM)
		return error_no_memory();
	if (input_status(tar) == Z_ERRNO)
		return error_from_errno(errno, "cannot read %s", tar->name);
	return error_hint(error_new("%s is damaged or cut short", tar->name), "copy it again");
}

static la_ssize_t read_chunk(UNUSED struct archive *archive, void *context, const void **bytes)
{
	struct tar_stream *tar = context;

	*bytes = tar->chunk;
	return gzread(tar->input, tar->chunk, sizeof(tar->chunk));
}

static struct tacho_error *begin_reading(struct tar_stream *tar, int fd)
{
	AUTO_CLOSE int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy < 0)
		return error_from_errno(errno, "cannot open %s", tar->name);
	TRY_ALLOC(tar->input = gzdopen(copy, "rb"));
	take_fd(&copy);
	TRY_ALLOC((tar->archive = tar->archive_read_new()) &&
		  !tar->archive_read_support_format_tar(tar->archive));
	if (tar->archive_read_open(tar->archive, tar, NULL, read_chunk, NULL) == ARCHIVE_OK)
		return NULL;
	if (input_status(tar) != Z_OK)
		return read_failure(tar);
	return error_hint(
		error_new("%s is not an archive of tacho's", tar->name),
		"for one of perf's, run 'tar xf FILE -C ~/.debug': tacho reads that folder too");
}

/* In GNU's format, since POSIX's plain one ends at 8 GiB. */
static struct tacho_error *begin_writing(struct tar_stream *tar, int fd)
{
	TRY_ALLOC(tar->archive = tar->archive_write_new());
	bool failed = tar->archive_write_set_format_gnutar(tar->archive) ||
		      tar->archive_write_add_filter_gzip(tar->archive) ||
		      tar->archive_write_set_options(tar->archive, "compression-level=1") ||
		      tar->archive_write_open_fd(tar->archive, fd);

	return failed ? write_failure(tar) : NULL;
}

struct tacho_error *tar_open(int fd, const char *name, bool for_writing, struct tar_stream **tar)
{
	static const struct dynamic_function functions[] = {LIBARCHIVE_FUNCTIONS(AS_ROW){0}};
	AUTO(tar_close_p) struct tar_stream *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	made->name = name;
	TRY(dynamic_load("libarchive.so.13", "libarchive13", functions, made));
	TRY(for_writing ? begin_writing(made, fd) : begin_reading(made, fd));
	*tar = TAKE(made);
	return NULL;
}

void tar_close(struct tar_stream *tar)
{
	if (tar && tar->archive)
		tar->archive_free(tar->archive);
	if (tar && tar->input)
		gzclose(tar->input);
	free(tar);
}

struct tacho_error *tar_add(struct tar_stream *tar, const char *name, const void *bytes,
			    uint64_t size)
{
	struct archive_entry *entry = tar->archive_entry_new();

	TRY_ALLOC(entry);
	tar->archive_entry_set_pathname(entry, name);
	tar->archive_entry_set_mode(entry, S_IFREG | 0600);
	tar->archive_entry_set_mtime(entry, time(NULL), 0);
	tar->archive_entry_set_size(entry, (la_int64_t)size);
	bool failed = tar->archive_write_header(tar->archive, entry);

	tar->archive_entry_free(entry);
	for (uint64_t at = 0; !failed && at < size; at += MIB)
		failed = tar->archive_write_data(tar->archive, (const char *)bytes + at,
						 MIN(size - at, MIB)) <= 0;
	return failed ? write_failure(tar) : NULL;
}

struct tacho_error *tar_finish(struct tar_stream *tar)
{
	return tar->archive_write_close(tar->archive) ? write_failure(tar) : NULL;
}

/* A sparse member counts as damaged, since a few bytes of one could fill the disk. */
struct tacho_error *tar_extract(struct tar_stream *tar, int fd, const char *path)
{
	const void *bytes;
	la_int64_t offset;
	size_t size;

	for (uint64_t done = 0; done < tar->size; done += size) {
		if (tar->archive_read_data_block(tar->archive, &bytes, &size, &offset) ||
		    (uint64_t)offset != done || size > tar->size - done)
			return read_failure(tar);
		int failure = write_fully(fd, bytes, size);

		if (failure)
			return error_from_errno(failure, "cannot write %s", path);
	}
	return NULL;
}

/* A whole archive ends with a mark, and gzip's checksum follows the padding after that. */
static struct tacho_error *check_end(struct tar_stream *tar)
{
	bool has_mark = tar->archive_filter_bytes(tar->archive, 0) >
			tar->archive_read_header_position(tar->archive);

	gzread(tar->input, tar->chunk, sizeof(tar->chunk));
	return has_mark && input_status(tar) == Z_OK ? NULL : read_failure(tar);
}

struct tacho_error *tar_next(struct tar_stream *tar, struct tar_member *member)
{
	struct archive_entry *entry;
	int status = tar->archive_read_next_header(tar->archive, &entry);

	*member = (struct tar_member){0};
	if (status == ARCHIVE_EOF)
		return check_end(tar);
	if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
		return read_failure(tar);
	member->name = tar->archive_entry_pathname(entry) ?: "";
	member->size = tar->size = (uint64_t)tar->archive_entry_size(entry);
	member->is_regular = tar->archive_entry_filetype(entry) == AE_IFREG &&
			     !tar->archive_entry_hardlink(entry);
	return NULL;
}
