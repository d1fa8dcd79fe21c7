/* libtraceevent ignores much of C's precedence, so it is given expressions that spell it out. */
#pragma once

#include "base/out.h"

/* Writes a print format's arguments with more brackets, or nothing if they are not sound C. */
MUST_CHECK struct tacho_error *write_with_brackets(const char *arguments, struct out *out);
