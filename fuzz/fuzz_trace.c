/* A recording of system calls, or else a list for -e, followed by one byte that picks its use. */
#include "fuzz.h"

#include "analysis/syscall/selection.h"

#include <sanitizer/lsan_interface.h>

/* libtraceevent leaks the tokens of a format that it cannot parse. */
const char *__lsan_default_suppressions(void) /* NOLINT: the sanitizer's name */
{
	return "leak:libtraceevent";
}

#define TRACE "trace -i perf.data --symfs . --kallsyms kallsyms "

static const char *const lines[] = {
	TRACE "-S --errno-summary",
	TRACE "--json -S --summary-mode file",
	TRACE "-e %file,!mmap --failure -T",
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (!size)
		return -1;
	size_t use = bytes[size - 1] % (ARRAY_SIZE(lines) + 1);

	if (use < ARRAY_SIZE(lines)) {
		save_as("perf.data", bytes, size - 1);
		run_line(lines[use]);
		return 0;
	}
	AUTO(selection_free) struct syscall_selection selection = {0};
	AUTO_FREE char *list = as_text(bytes, MIN(size - 1, KIB));
	succeeds(selection_add(&selection, list));
	return 0;
}
