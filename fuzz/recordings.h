/* For the targets whose input is a recording. */
#pragma once

#include "fuzz.h"

#include <sanitizer/lsan_interface.h>

/* libtraceevent leaks the tokens of a format that it cannot parse. */
const char *__lsan_default_suppressions(void) /* NOLINT: the sanitizer's name */
{
	return "leak:libtraceevent";
}

/* Loading this machine's symbols would take nearly all of the time. */
#define FEW_SYMBOLS " --symfs . --kallsyms kallsyms"

/* The last byte picks the command line. */
static inline int read_recording(const uint8_t *bytes, size_t size, const char *const *lines,
				 size_t line_count)
{
	if (!size)
		return -1;
	save_as("perf.data", bytes, size - 1);
	run_line(lines[bytes[size - 1] % line_count]);
	return 0;
}
