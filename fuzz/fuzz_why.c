/* A recording of wall time, followed by one byte that picks how it is explained. */
#include "fuzz.h"

#include <sanitizer/lsan_interface.h>

/* libtraceevent leaks the tokens of a format that it cannot parse. */
const char *__lsan_default_suppressions(void) /* NOLINT: the sanitizer's name */
{
	return "leak:libtraceevent";
}

#define WHY "why -i perf.data --symfs . --kallsyms kallsyms"

static const char *const lines[] = {WHY, WHY " --json", WHY " --all --time 30%-70%"};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (!size)
		return -1;
	save_as("perf.data", bytes, size - 1);
	run_line(lines[bytes[size - 1] % ARRAY_SIZE(lines)]);
	return 0;
}
