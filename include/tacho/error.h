/* How every libtacho call reports a failure: it returns an error object, or NULL on success. */
#ifndef TACHO_ERROR_H
#define TACHO_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

#define TACHO_API __attribute__((visibility("default")))

struct tacho_error;

/* The cause, in one or more lines. Valid until the error is freed. */
TACHO_API const char *tacho_error_message(const struct tacho_error *error);

/* The way out, or NULL where none is known. Valid until the error is freed. */
TACHO_API const char *tacho_error_hint(const struct tacho_error *error);

/* The errno behind the failure, or 0 if no system call caused it. */
TACHO_API int tacho_error_errno(const struct tacho_error *error);

/* Accepts NULL. */
TACHO_API void tacho_error_free(struct tacho_error *error);

#ifdef __cplusplus
}
#endif

#endif
