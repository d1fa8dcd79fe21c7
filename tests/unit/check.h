/* cmocka, and assertions on error objects. */
#pragma once

#include "base/error.h"
#include "base/hash.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Declares a test that needs no fixture. */
#define TEST(name) static void name(UNUSED void **state)

/* Unlike cmocka's own, this assertion is known to analysers not to return. */
#define require(condition)                          \
	do {                                        \
		if (!(condition)) {                 \
			fail_msg("%s", #condition); \
			abort();                    \
		}                                   \
	} while (0)

static inline void assert_ok(struct tacho_error *error)
{
	if (error) {
		fail_msg("unexpected error: %s", tacho_error_message(error));
		abort();
	}
}

/* The error's message or hint must hold `part`. Frees the error. */
static inline void assert_fails_with(struct tacho_error *error, const char *part)
{
	require(error);
	const char *hint = tacho_error_hint(error);

	if (!strstr(tacho_error_message(error), part) && !(hint && strstr(hint, part)))
		fail_msg("'%s' lacks '%s'", tacho_error_message(error), part);
	tacho_error_free(error);
}

/* The next number of a repeatable sequence, for property tests. */
static inline uint64_t next_random(uint64_t *seed)
{
	*seed += UINT64_C(0x632be59bd9b4e019);
	return hash_mix(hash_mix(0, *seed), *seed >> 29);
}
