/* Two files, set apart by a mark, and a byte that picks the kind of folder that they are read in.
 */
#include "recordings.h"

#define MARK "--next--"

static const struct {
	const char *first, *second, *line;
} uses[] = {
#define SEGMENTS "segments/20260301T000000.000Z.data", "segments/20260301T000100.000Z.data"
	{SEGMENTS, "report --stdio -i segments" FEW_SYMBOLS},
	{SEGMENTS, "script -i segments --time -30s" FEW_SYMBOLS},
	{SEGMENTS, "repair -i segments -o repaired.data"},
	{"rings/data", "rings/data.0", "script -i rings" FEW_SYMBOLS},
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const uint8_t *mark = size ? memmem(bytes, size - 1, MARK, strlen(MARK)) : NULL;

	if (!mark)
		return -1;
	const uint8_t *second = mark + strlen(MARK), *last = bytes + size - 1;
	size_t use = *last % ARRAY_SIZE(uses);

	save_as(uses[use].first, bytes, (size_t)(mark - bytes));
	save_as(uses[use].second, second, (size_t)(last - second));
	run_line(uses[use].line);
	return 0;
}
