/* Deflate streams, through libdeflate where it is installed, since it is much faster than zlib. */
#pragma once

#include "base/dynamic.h"
#include "base/out.h"

#include <libdeflate.h>

struct libdeflate {
	DYNAMIC_POINTER(libdeflate_alloc_decompressor);
	DYNAMIC_POINTER(libdeflate_zlib_decompress);
	DYNAMIC_POINTER(libdeflate_free_decompressor);
	DYNAMIC_POINTER(libdeflate_alloc_compressor);
	DYNAMIC_POINTER(libdeflate_gzip_compress_bound);
	DYNAMIC_POINTER(libdeflate_gzip_compress);
	DYNAMIC_POINTER(libdeflate_free_compressor);
};

/* False if it is missing, or if loading it would take longer than it saves on so many bytes. */
bool deflate_load_library(struct libdeflate *library, size_t plain_size);

/* False unless the zlib stream unpacks to that size. */
bool inflate_exactly(const struct libdeflate *library, const void *packed, size_t packed_size,
		     void *bytes, size_t size);

/* Works without libdeflate too. */
MUST_CHECK struct tacho_error *write_gzip(struct out *out, const char *bytes, size_t size);
