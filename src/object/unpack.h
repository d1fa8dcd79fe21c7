/* Unpacks xz, zstd and gzip in memory: kernel modules and MiniDebugInfo. */
#pragma once

#include "base/error.h"

#define UNPACKED_LIMIT (512 * MIB)

bool is_packed(const void *bytes, size_t size);

/* The caller frees *bytes. `name` is for messages. */
MUST_CHECK struct tacho_error *unpack(const void *packed, size_t packed_size, const char *name,
				      void **bytes, size_t *size);
