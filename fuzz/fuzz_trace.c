/* A recording of system calls, or else a list for -e, followed by one byte that picks its use. */
#include "recordings.h"

#include "analysis/syscall/selection.h"

#define TRACE "trace -i perf.data" FEW_SYMBOLS " "

static const char *const lines[] = {
	TRACE "-S --errno-summary",
	TRACE "--json -S --summary-mode file",
	TRACE "-e %file,!mmap --failure -T",
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (!size || bytes[size - 1] != UINT8_MAX)
		return read_recording(bytes, size, lines, ARRAY_SIZE(lines));

	AUTO(selection_free) struct syscall_selection selection = {0};
	AUTO_FREE char *list = as_text(bytes, MIN(size - 1, KIB));
	succeeds(selection_add(&selection, list));
	return 0;
}
