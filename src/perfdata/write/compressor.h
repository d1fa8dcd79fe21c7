/* Packs records into COMPRESSED records, the kind that most readers know. */
#pragma once

#include "base/out.h"

/* A call that brings this much keeps every thread busy that it may use. */
#define COMPRESSOR_BATCH (8 * MIB)

enum { COMPRESSION_LEVEL_LIMIT = 22 };

struct compressor;

MUST_CHECK struct tacho_error *compressor_create(int level, struct compressor **compressor);
void compressor_destroy(struct compressor *compressor);

/*
 * Appends whole records, each a multiple of eight bytes. Together with those of earlier calls they
 * unpack to all the bytes so far. The result does not depend on the number of CPUs.
 */
MUST_CHECK struct tacho_error *compressor_pack(struct compressor *compressor, const void *records,
					       size_t size, struct out *out);

/* The body of FEATURE_COMPRESSED, with the ratio so far. */
void compressor_describe(const struct compressor *compressor, struct out *out);
