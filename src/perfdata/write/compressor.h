/* Packs kernel records into COMPRESSED records, the kind that most readers know. */
#pragma once

#include "base/out.h"

/* The most that one call takes. Readers size their buffers by it. */
#define COMPRESSOR_INPUT_LIMIT MIB

enum { COMPRESSION_LEVEL_LIMIT = 22 };

struct compressor;

MUST_CHECK struct tacho_error *compressor_create(int level, struct compressor **compressor);
void compressor_destroy(struct compressor *compressor);

/* Appends whole records, each a multiple of eight bytes, that depend on no earlier ones. */
MUST_CHECK struct tacho_error *compressor_pack(struct compressor *compressor, const void *records,
					       size_t size, struct out *out);

/* The body of FEATURE_COMPRESSED, with the ratio so far. */
void compressor_describe(const struct compressor *compressor, struct out *out);
