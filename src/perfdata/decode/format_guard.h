/* libtraceevent crashes on some formats of tracepoints, and misreads some expressions. */
#pragma once

#include "perfdata/decode/tracepoints.h"

/*
 * Writes a text that the library reads right: the whole format, or else its fields without the
 * print format, or else nothing.
 */
MUST_CHECK struct tacho_error *format_write_safe(const struct tracepoint_format *format,
						 struct out *out);
