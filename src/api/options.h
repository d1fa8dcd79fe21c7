/* Option structs that start with their size, so that callers and library may differ in age. */
#pragma once

#include "base/error.h"

/*
 * Copies the caller's struct, which may be NULL, over a zeroed one of `size` bytes. Fields that
 * this library does not know must be zero.
 */
MUST_CHECK struct tacho_error *options_copy(const void *given, void *options, size_t size);

/* Fails if a flag is set that is not among the known ones. */
MUST_CHECK struct tacho_error *options_check_flags(uint64_t flags, uint64_t known);
