#include "sample/clock_pair.h"

#include "base/clock.h"
#include "event/open.h"
#include "sample/ring.h"

static struct tacho_error *take_time(void *time, const struct perf_event_header *header)
{
	memcpy(time, (const char *)header + header->size - sizeof(uint64_t), sizeof(uint64_t));
	return NULL;
}

/* No call reads that clock, but an event that follows this thread's mappings sees its own ring's.
 */
static uint64_t read_event_clock(void)
{
	struct event event = {.attr = {.type = PERF_TYPE_SOFTWARE,
				       .config = PERF_COUNT_SW_DUMMY,
				       .sample_type = PERF_SAMPLE_TIME,
				       .exclude_kernel = 1,
				       .mmap_data = 1,
				       .sample_id_all = 1}};
	AUTO_CLOSE int fd = open_attr(&event, &event.attr, OWN_THREAD);
	AUTO(ring_unmap) struct ring ring = {0};
	uint64_t time = 0;

	if (fd >= 0 && !ring_map(&ring, fd, 1, false))
		tacho_error_free(ring_peek(
			&ring, &(struct ring_visitor){.visit = take_time, .context = &time}));
	return time;
}

void read_clock_pair(const struct event_attr *attr, struct recording_info *info)
{
	uint64_t time = attr->use_clockid ? clock_read(attr->clockid) : read_event_clock();

	if (!time)
		return;
	info->wall_clock_ns = clock_read(CLOCK_REALTIME);
	info->sample_clock_ns = time;
	info->clockid = attr->use_clockid ? attr->clockid : -1;
}
