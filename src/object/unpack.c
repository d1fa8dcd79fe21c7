#include "object/unpack.h"

#include <lzma.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum outcome { UNPACKED, NEEDS_ROOM, NEEDS_MEMORY, DAMAGED };

/* *size is the room on entry, and the bytes made on success. */
typedef enum outcome unpacker(const void *packed, size_t packed_size, void *bytes, size_t *size);

static enum outcome unpack_xz(const void *packed, size_t packed_size, void *bytes, size_t *size)
{
	uint64_t memory_limit = UNPACKED_LIMIT;
	size_t consumed = 0, made = 0;
	lzma_ret result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed, &consumed,
						    packed_size, bytes, &made, *size);

	*size = made;
	if (result == LZMA_MEM_ERROR)
		return NEEDS_MEMORY;
	return result == LZMA_OK ? UNPACKED : result == LZMA_BUF_ERROR ? NEEDS_ROOM : DAMAGED;
}

static enum outcome unpack_zstd(const void *packed, size_t packed_size, void *bytes, size_t *size)
{
	*size = ZSTD_decompress(bytes, *size, packed, packed_size);
	switch (ZSTD_getErrorCode(*size)) {
	case ZSTD_error_no_error:
		return UNPACKED;
	case ZSTD_error_dstSize_tooSmall:
		return NEEDS_ROOM;
	case ZSTD_error_memory_allocation:
		return NEEDS_MEMORY;
	default:
		return DAMAGED;
	}
}

static enum outcome unpack_gzip(const void *packed, size_t packed_size, void *bytes, size_t *size)
{
	enum { GZIP_HEADER = 16 };
	z_stream stream = {.next_in = packed,
			   .avail_in = (uInt)packed_size,
			   .next_out = bytes,
			   .avail_out = (uInt)*size};

	if (inflateInit2(&stream, MAX_WBITS + GZIP_HEADER) != Z_OK)
		return NEEDS_MEMORY;
	int result = inflate(&stream, Z_FINISH);

	inflateEnd(&stream);
	*size = stream.total_out;
	if (result == Z_MEM_ERROR)
		return NEEDS_MEMORY;
	return result == Z_STREAM_END ? UNPACKED : stream.avail_out ? DAMAGED : NEEDS_ROOM;
}

static unpacker *unpacker_for(const void *bytes, size_t size)
{
	static const struct {
		const char *magic;
		unpacker *unpack;
	} formats[] = {
		{"\3757zXZ", unpack_xz},
		{"\x28\xb5\x2f\xfd", unpack_zstd},
		{"\x1f\x8b", unpack_gzip},
	};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		size_t length = strlen(formats[i].magic);

		if (size >= length && memcmp(bytes, formats[i].magic, length) == 0)
			return formats[i].unpack;
	}
	return NULL;
}

bool is_packed(const void *bytes, size_t size)
{
	return unpacker_for(bytes, size) != NULL;
}

struct tacho_error *unpack(const void *packed, size_t packed_size, const char *name, void **bytes,
			   size_t *size)
{
	unpacker *unpack_into = unpacker_for(packed, packed_size);
	enum outcome outcome = unpack_into ? NEEDS_ROOM : DAMAGED;

	for (size_t room = packed_size * 2; outcome == NEEDS_ROOM;) {
		if (room == UNPACKED_LIMIT)
			return error_new("%s unpacks to more than the limit of %zu MiB", name,
					 UNPACKED_LIMIT / MIB);
		room = MIN(room * 4, UNPACKED_LIMIT);
		AUTO_FREE void *made = malloc(room);
		size_t made_size = room;

		TRY_ALLOC(made);
		outcome = unpack_into(packed, packed_size, made, &made_size);
		if (outcome == UNPACKED) {
			*bytes = TAKE(made);
			*size = made_size;
			return NULL;
		}
	}
	return outcome == NEEDS_MEMORY ? error_no_memory() : error_new("%s is damaged", name);
}
