/* A value of --time, --threads or --keep. */
#include "fuzz.h"

#include "perfdata/read/time_ranges.h"
#include "record/series/flight_folder.h"
#include "sample/readers/layout.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const struct recording_info info = {.first_sample_time = 100 * NS_PER_SECOND,
						   .last_sample_time = 900 * NS_PER_SECOND,
						   .wall_clock_ns = 1772409420 * NS_PER_SECOND,
						   .sample_clock_ns = 99 * NS_PER_SECOND};
	static struct machine *machine;
	static int numbers[] = {0, 1};
	AUTO_FREE char *text = as_text(bytes, size);
	AUTO_VEC time_range_vec ranges = {0};
	AUTO_VEC reader_place_vec places = {0};
	struct keep_limit limit = {0};

	if (!machine)
		REQUIRE(succeeds(machine_create(&machine)));
	if (succeeds(time_ranges_parse(text, &info, &ranges)))
		VEC_FOREACH(range, &ranges)
			REQUIRE(range->start <= range->end);
	if (succeeds(reader_layout_parse(machine, (struct cpu_list){numbers, 2}, text, &places)))
		REQUIRE(places.count && places.count <= READER_LIMIT);
	if (succeeds(keep_limit_parse(text, &limit)))
		REQUIRE(!limit.time != !limit.size);
	return 0;
}
