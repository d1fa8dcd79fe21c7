/* A recording of wall time, followed by one byte that picks how it is explained. */
#include "recordings.h"

#define WHY "why -i perf.data" FEW_SYMBOLS

static const char *const lines[] = {
	WHY,
	WHY " --json",
	WHY " --all --time 30%-70%",
	"sched latency" FEW_SYMBOLS,
	"sched timehist -Sw --state" FEW_SYMBOLS,
	"sched map" FEW_SYMBOLS,
	"lock contention" FEW_SYMBOLS,
	"kwork report" FEW_SYMBOLS,
	"export --format trace" FEW_SYMBOLS,
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	return read_recording(bytes, size, lines, ARRAY_SIZE(lines));
}
