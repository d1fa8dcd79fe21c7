/* A recording, followed by one byte that picks the command which reads it. */
#include "fuzz.h"

#include <sanitizer/lsan_interface.h>

/* libtraceevent leaks the tokens of a format that it cannot parse. */
const char *__lsan_default_suppressions(void) /* NOLINT: the sanitizer's name */
{
	return "leak:libtraceevent";
}

static const char *const lines[] = {
	"report --stdio --header",
	"report --json --no-children --sort comm,dso,symbol,cpu,pmu",
	"report --stdio --stats",
	"report --stdio --group -g caller --hybrid-merge",
	"script --show-mmap-events --show-task-events --show-switch-events --header",
	"script -F +addr,+data_src,+weight,+brstack,+iregs",
	"evlist -v",
	"buildid-list",
	"mem report --stdio",
	"c2c report --stdio -g",
	"stat report",
	"repair -o repaired.data",
	"export --format firefox",
	"export --format pprof",
	"export --format html",
	"diff perf.data perf.data",
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (!size)
		return -1;
	save_as("perf.data", bytes, size - 1);
	run_line(lines[bytes[size - 1] % ARRAY_SIZE(lines)]);
	return 0;
}
