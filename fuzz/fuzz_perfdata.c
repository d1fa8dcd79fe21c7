/* A recording, followed by one byte that picks the command which reads it. */
#include "recordings.h"

static const char *const lines[] = {
	"report --stdio --header" FEW_SYMBOLS,
	"report --json --no-children --sort comm,dso,symbol,cpu,pmu" FEW_SYMBOLS,
	"report --stdio --stats" FEW_SYMBOLS,
	"report --stdio --group -g caller --hybrid-merge" FEW_SYMBOLS,
	"script --show-mmap-events --show-task-events --show-switch-events --header" FEW_SYMBOLS,
	"script -F +addr,+data_src,+weight,+brstack,+iregs" FEW_SYMBOLS,
	"evlist -v",
	"buildid-list",
	"mem report --stdio" FEW_SYMBOLS,
	"c2c report --stdio -g" FEW_SYMBOLS,
	"stat report",
	"repair -o repaired.data",
	"export --format firefox" FEW_SYMBOLS,
	"export --format pprof" FEW_SYMBOLS,
	"export --format html" FEW_SYMBOLS,
	"diff perf.data perf.data" FEW_SYMBOLS,
	"report --topdown" FEW_SYMBOLS,
	"report --stdio --metrics IPC" FEW_SYMBOLS,
	"script -F +metric" FEW_SYMBOLS,
	"report --stdio -H --parent a --ignore-callees b --raw-trace" FEW_SYMBOLS,
	"report --stdio --total-cycles" FEW_SYMBOLS,
	"report --stdio --branch-history --stitch-lbr" FEW_SYMBOLS,
	"report --mmaps" FEW_SYMBOLS,
	"report -D",
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	return read_recording(bytes, size, lines, ARRAY_SIZE(lines));
}
