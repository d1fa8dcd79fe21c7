#include "store/tar.h"

#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <zlib.h>

enum { BLOCK = 512, BINARY_NUMBER = 0x80 };

/* POSIX ustar. Numbers are octal text, or big-endian binary where that is too short. */
struct tar_header {
	char name[TAR_NAME_SIZE], mode[8], user[8], group[8], size[12], time[12], checksum[8];
	char type, link[100], magic[8], rest[247];
};

_Static_assert(sizeof(struct tar_header) == BLOCK, "a header is one block");

static const char zeros[2 * BLOCK];

struct tacho_error *tar_open(int fd, const char *name, bool for_writing, struct tar *tar)
{
	AUTO_CLOSE int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy < 0)
		return error_from_errno(errno, "cannot open %s", name);
	*tar = (struct tar){.stream = gzdopen(copy, for_writing ? "wb1" : "rb"), .name = name};
	TRY_ALLOC(tar->stream);
	take_fd(&copy);
	return NULL;
}

void tar_close(struct tar *tar)
{
	if (tar->stream)
		gzclose(TAKE(tar->stream));
}

static struct tacho_error *stream_failure(const struct tar *tar, const char *verb)
{
	int cause = errno, code;

	gzerror(tar->stream, &code);
	if (code == Z_MEM_ERROR)
		return error_no_memory();
	return code == Z_ERRNO ? error_from_errno(cause, "cannot %s %s", verb, tar->name)
			       : error_hint(error_new("%s is damaged or cut short", tar->name),
					    "copy it again");
}

static struct tacho_error *write_bytes(struct tar *tar, const void *bytes, size_t size)
{
	return gzfwrite(bytes, 1, size, tar->stream) == size ? NULL : stream_failure(tar, "write");
}

static struct tacho_error *read_bytes(struct tar *tar, void *bytes, size_t size)
{
	return gzfread(bytes, 1, size, tar->stream) == size ? NULL : stream_failure(tar, "read");
}

static void put_number(char *field, size_t width, uint64_t value)
{
	bool is_binary = value >> 3 * (width - 1);

	for (size_t i = width - !is_binary; i-- > 0; value >>= is_binary ? 8 : 3)
		field[i] = (char)(is_binary ? value & 0xff : '0' + (value & 7));
	if (is_binary)
		field[0] = (char)BINARY_NUMBER;
}

static uint64_t get_number(const char *field, size_t width)
{
	bool is_binary = (uint8_t)field[0] == BINARY_NUMBER;
	uint64_t value = 0;

	for (size_t i = is_binary; i < width; i++)
		if (is_binary)
			value = value << 8 | (uint8_t)field[i];
		else if (field[i] >= '0' && field[i] <= '7')
			value = value << 3 | (uint64_t)(field[i] - '0');
	return value;
}

static uint64_t checksum_of(struct tar_header header)
{
	uint64_t sum = 0;

	memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const uint8_t *)&header)[i];
	return sum;
}

struct tacho_error *tar_add(struct tar *tar, const char *name, const void *bytes, uint64_t size)
{
	struct tar_header header = {.type = '0', .magic = {'u', 's', 't', 'a', 'r', 0, '0', '0'}};

	snprintf(header.name, sizeof(header.name), "%s", name);
	put_number(header.mode, sizeof(header.mode), 0600);
	put_number(header.user, sizeof(header.user), 0);
	put_number(header.group, sizeof(header.group), 0);
	put_number(header.size, sizeof(header.size), size);
	put_number(header.time, sizeof(header.time), (uint64_t)time(NULL));
	put_number(header.checksum, sizeof(header.checksum), checksum_of(header));
	TRY(write_bytes(tar, &header, sizeof(header)));
	TRY(write_bytes(tar, bytes, size));
	return write_bytes(tar, zeros, -size % BLOCK);
}

struct tacho_error *tar_finish(struct tar *tar)
{
	TRY(write_bytes(tar, zeros, sizeof(zeros)));
	return gzflush(tar->stream, Z_FINISH) == Z_OK ? NULL : stream_failure(tar, "write");
}

struct tacho_error *tar_extract(struct tar *tar, int fd, const char *path)
{
	char chunk[64 * BLOCK];

	while (tar->left) {
		size_t size = MIN(tar->left, sizeof(chunk));

		TRY(read_bytes(tar, chunk, size));
		tar->left -= size;
		int failure = fd < 0 ? 0 : write_fully(fd, chunk, size);

		if (failure)
			return error_from_errno(failure, "cannot write %s", path);
	}
	return NULL;
}

/* gzip's checksum follows the padding at the end. */
static struct tacho_error *check_end(struct tar *tar)
{
	char chunk[64 * BLOCK];
	int code;

	gzfread(chunk, 1, sizeof(chunk), tar->stream);
	gzerror(tar->stream, &code);
	return code == Z_OK ? NULL : stream_failure(tar, "read");
}

struct tacho_error *tar_next(struct tar *tar, struct tar_member *member)
{
	struct tar_header header = {0};

	tar->left += tar->padding;
	TRY(tar_extract(tar, -1, NULL));
	bool is_first = gztell(tar->stream) == 0;
	struct tacho_error *error = read_bytes(tar, &header, sizeof(header));

	*member = (struct tar_member){0};
	if (!error && memcmp(&header, zeros, sizeof(header)) == 0)
		return check_end(tar);
	if (error && (!is_first || !gzdirect(tar->stream)))
		return error;
	tacho_error_free(error);
	if (!header.name[0] ||
	    get_number(header.checksum, sizeof(header.checksum)) != checksum_of(header))
		return error_hint(error_new("%s is %s", tar->name,
					    is_first ? "not an archive of tacho's" : "damaged"),
				  "for one of perf's, run 'tar xf FILE -C ~/.debug': tacho reads "
				  "that folder too");
	memcpy(member->name, header.name, sizeof(header.name));
	member->size = tar->left = get_number(header.size, sizeof(header.size));
	member->is_regular = header.type == '0' || header.type == '\0';
	tar->padding = -member->size % BLOCK;
	return NULL;
}
