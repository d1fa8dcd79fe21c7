/* A small program with its unwind tables, in place of the one that unwind.data was recorded from.
 */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	save_as("program", bytes, size);
	run_line("script -i unwind.data -F ip,sym");
	return 0;
}
