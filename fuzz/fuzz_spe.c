/* A trace of Arm's Statistical Profiling Extension. */
#include "fuzz.h"

#include "perfdata/decode/spe_packets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const uint64_t cores[] = {0, 0x410fd490, 0x410fd4f0, 0xc00fac30, 0x480fd020};
	struct cursor trace = cursor_over(bytes, size, false);
	struct spe_record record;
	uint64_t broken = 0, records = 0;

	while (spe_next_record(&trace, &record, &broken)) {
		REQUIRE(++records + broken <= size);
		for (size_t i = 0; record.access && i < ARRAY_SIZE(cores); i++)
			REQUIRE(spe_data_source(&record, cores[i]));
	}
	return 0;
}
