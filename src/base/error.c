#include "base/error.h"

#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct tacho_error {
	int errno_value;
	char *message;
	char *hint;
};

/* Shared and read-only, so that reporting a lack of memory needs none. */
static const struct tacho_error no_memory = {.errno_value = ENOMEM, .message = "out of memory"};

struct tacho_error *error_out_of_memory(void)
{
	return (struct tacho_error *)&no_memory;
}

bool error_is_no_memory(const struct tacho_error *error)
{
	return error == &no_memory;
}

struct tacho_error *error_format(int errno_value, const char *format, ...)
{
	va_list arguments;
	char buffer[128];

	va_start(arguments, format);
	AUTO_FREE char *cause = text_vformat(format, arguments);
	va_end(arguments);
	TRY_ALLOC(cause);

	AUTO_FREE struct tacho_error *error = calloc(1, sizeof(*error));
	TRY_ALLOC(error);
	error->errno_value = errno_value;
	error->message = errno_value ? text_format("%s: %s", cause,
						   strerror_r(errno_value, buffer, sizeof(buffer)))
				     : TAKE(cause);
	TRY_ALLOC(error->message);
	return TAKE(error);
}

struct tacho_error *error_amend(struct tacho_error *error, bool as_hint, const char *format, ...)
{
	va_list arguments;

	if (error_is_no_memory(error))
		return error;
	va_start(arguments, format);
	AUTO_FREE char *text = text_vformat(format, arguments);
	va_end(arguments);

	char **field = as_hint ? &error->hint : &error->message;
	char *amended = as_hint || !text ? TAKE(text) : text_format("%s: %s", text, *field);
	if (amended) {
		free(*field);
		*field = amended;
	}
	return error;
}

struct tacho_error *error_unless_optional(struct tacho_error *error)
{
	if (error_is_no_memory(error))
		return error;
	tacho_error_free(error);
	return NULL;
}

struct tacho_error *error_first(struct tacho_error *first, struct tacho_error *second)
{
	if (!first)
		return second;
	tacho_error_free(second);
	return first;
}

const char *tacho_error_message(const struct tacho_error *error)
{
	return error->message;
}

const char *tacho_error_hint(const struct tacho_error *error)
{
	return error->hint;
}

int tacho_error_errno(const struct tacho_error *error)
{
	return error->errno_value;
}

void tacho_error_free(struct tacho_error *error)
{
	if (!error || error_is_no_memory(error))
		return;
	free(error->message);
	free(error->hint);
	free(error);
}

void note(const struct notes *notes, const char *format, ...)
{
	va_list arguments;
	char text[4096]; /* on the stack, so that a lack of memory drops no warning */

	if (!notes || !notes->emit)
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	notes->emit(notes->context, text);
}

void note_error(const struct notes *notes, struct tacho_error *error)
{
	if (!error)
		return;
	note(notes, "%s%s%s", error->message, error->hint ? "; " : "",
	     error->hint ? error->hint : "");
	tacho_error_free(error);
}
