/* Making and passing on errors, and notes about results that still stand. */
#pragma once

#include "base/common.h"

#include <tacho/error.h>

/* Returns the call's error, if it has one. */
#define TRY(call)                                      \
	do {                                           \
		struct tacho_error *failure_ = (call); \
		if (UNLIKELY(failure_))                \
			return failure_;               \
	} while (0)

/* Returns "out of memory" if the expression is NULL. */
#define TRY_ALLOC(pointer)                        \
	do {                                      \
		if (UNLIKELY(!(pointer)))         \
			return error_no_memory(); \
	} while (0)

struct tacho_error *error_format(int errno_value, const char *format, ...) PRINTF_LIKE(2);
struct tacho_error *error_amend(struct tacho_error *error, bool as_hint, const char *format, ...)
	PRINTF_LIKE(3);
struct tacho_error *error_out_of_memory(void);

/* Tells compilers and analysers that making an error never yields success. */
MUST_CHECK static inline struct tacho_error *error_not_null(struct tacho_error *error)
{
	if (!error)
		__builtin_unreachable();
	return error;
}

/* Messages start in lower case and have no full stop. */
#define error_new(...) error_not_null(error_format(0, __VA_ARGS__))
/* Appends ": " and the errno's text. */
#define error_from_errno(errno_value, ...) error_not_null(error_format(errno_value, __VA_ARGS__))
/* Sets the way out. Both this and error_prefix take over an error and return it. */
#define error_hint(error, ...) error_not_null(error_amend(error, true, __VA_ARGS__))
/* Puts context, such as a file and line, and ": " before the message. */
#define error_prefix(error, ...) error_not_null(error_amend(error, false, __VA_ARGS__))
#define error_no_memory() error_not_null(error_out_of_memory())

bool error_is_no_memory(const struct tacho_error *error);

/* For a step that may fail harmlessly: frees its error, unless that is "out of memory". */
MUST_CHECK struct tacho_error *error_unless_optional(struct tacho_error *error);

/* With this hint, the command line is handed over to a perf that is on the PATH. */
#define HINT_LEFT_TO_PERF "that stays perf's job: with a perf on the PATH, tacho hands it over"

/* Returns the first of two errors, either of which may be NULL, and frees the other. */
MUST_CHECK struct tacho_error *error_first(struct tacho_error *first, struct tacho_error *second);

/* Where the library sends what the user must know about a result. The library never prints. */
struct notes {
	void (*emit)(void *context, const char *text);
	void *context;
};

/* Does nothing if notes is NULL. */
void note(const struct notes *notes, const char *format, ...) PRINTF_LIKE(2);

/* Turns an error, which may be NULL, into a note and frees it. */
void note_error(const struct notes *notes, struct tacho_error *error);
