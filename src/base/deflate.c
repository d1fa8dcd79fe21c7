#include "base/deflate.h"

#define ZLIB_CONST
#include <zlib.h>

#define WORTH_LIBDEFLATE (64 * KIB)

bool deflate_load_library(struct libdeflate *library, size_t plain_size)
{
	static const struct dynamic_function functions[] = {
		DYNAMIC_FUNCTION(struct libdeflate, libdeflate_alloc_decompressor),
		DYNAMIC_FUNCTION(struct libdeflate, libdeflate_zlib_decompress),
		DYNAMIC_FUNCTION(struct libdeflate, libdeflate_free_decompressor),
		DYNAMIC_FUNCTION(struct libdeflate, libdeflate_alloc_compressor),
		DYNAMIC_FUNCTION(struct libdeflate, libdeflate_gzip_compress_bound),
		DYNAMIC_FUNCTION(struct libdeflate, libdeflate_gzip_compress),
		DYNAMIC_FUNCTION(struct libdeflate, libdeflate_free_compressor),
		{0},
	};

	if (plain_size < WORTH_LIBDEFLATE)
		return false;
	struct tacho_error *error =
		dynamic_load("libdeflate.so.0", "libdeflate0", functions, library);
	bool loaded = !error;

	tacho_error_free(error);
	return loaded;
}

bool inflate_exactly(const struct libdeflate *library, const void *packed, size_t packed_size,
		     void *bytes, size_t size)
{
	struct libdeflate_decompressor *decompressor = library->libdeflate_alloc_decompressor();
	bool done = decompressor &&
		    library->libdeflate_zlib_decompress(decompressor, packed, packed_size, bytes,
							size, NULL) == LIBDEFLATE_SUCCESS;

	library->libdeflate_free_decompressor(decompressor);
	return done;
}

static struct tacho_error *gzip_with_zlib(struct out *out, const char *bytes, size_t size)
{
	enum { WINDOW_AND_GZIP_HEADER = 15 + 16, MEMORY_LEVEL = 8 };
	z_stream stream = {.next_in = (const Bytef *)bytes};
	Bytef packed[64 * KIB];
	int status;

	TRY_ALLOC(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, WINDOW_AND_GZIP_HEADER,
			       MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
	do {
		uInt more = (uInt)MIN(size, MIB - stream.avail_in);

		stream.avail_in += more;
		size -= more;
		stream.next_out = packed;
		stream.avail_out = sizeof(packed);
		status = deflate(&stream, size ? Z_NO_FLUSH : Z_FINISH);
		out_bytes(out, packed, sizeof(packed) - stream.avail_out);
	} while (status == Z_OK);
	deflateEnd(&stream);
	return status == Z_STREAM_END ? NULL : error_new("zlib failed with code %d", status);
}

struct tacho_error *write_gzip(struct out *out, const char *bytes, size_t size)
{
	struct libdeflate library;

	if (!deflate_load_library(&library, size))
		return gzip_with_zlib(out, bytes, size);
	size_t room = library.libdeflate_gzip_compress_bound(NULL, size);
	AUTO_FREE char *packed = malloc(room);

	TRY_ALLOC(packed);
	struct libdeflate_compressor *compressor =
		library.libdeflate_alloc_compressor(Z_BEST_SPEED);

	TRY_ALLOC(compressor);
	out_bytes(out, packed,
		  library.libdeflate_gzip_compress(compressor, bytes, size, packed, room));
	library.libdeflate_free_compressor(compressor);
	return NULL;
}
