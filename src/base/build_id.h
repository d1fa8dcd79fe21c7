/* The identity that a linker gives an object file. */
#pragma once

#include "base/common.h"

enum { BUILD_ID_LIMIT = 20, BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_LIMIT + 1 };

/* Bytes past `size` are zero. A size of 0 means that the id is unknown. */
struct build_id {
	uint8_t bytes[BUILD_ID_LIMIT];
	uint8_t size;
};

/* Keeps the first 20 bytes of a longer id, as perf.data does. */
struct build_id build_id_from(const void *bytes, size_t size);
/* Ignores trailing zeros, with which old recordings pad short ids. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
/* Returns text. */
const char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
