/* Records that are left in the file come out just as those that are copied. */
#include "check.h"

#include "base/file.h"
#include "perfdata/read/order.h"

#include <sys/mman.h>

enum { RECORDS = 12000, RINGS = 3 };

struct numbered_sample {
	struct perf_event_header header;
	uint64_t time, number;
	char rest[1000];
};

/* Three rings in one round, with equal times and small steps back. Returns the file. */
static int fill(struct recording_info *info, struct order **copied, struct order **left)
{
	struct event_attr attr = {.sample_type = PERF_SAMPLE_TIME, .sample_id_all = 1};
	int fd = memfd_create("recording", MFD_CLOEXEC);
	struct recorded_event *event;
	struct record record;
	uint64_t seed = 1;

	assert_ok(recording_info_add_event(info, &attr, "event", &event));
	assert_ok(order_create(info, copied));
	assert_ok(order_create(info, left));
	for (uint64_t i = 0; i < RECORDS; i++) {
		struct numbered_sample sample = {
			.header = {.type = PERF_RECORD_SAMPLE, .size = sizeof(sample)},
			.time = 10 + i % (RECORDS / RINGS) - (next_random(&seed) % 300 ? 0 : 5),
			.number = i};

		require(write_fully(fd, &sample, sizeof(sample)) == 0);
		require(record_identify(info, &sample.header, &record));
		assert_ok(order_add(*copied, &record));
		assert_ok(i % 1000 ? order_add_from_file(*left, &record, fd, i * sizeof(sample))
				   : order_add(*left, &record));
	}
	order_drain(*copied);
	order_drain(*left);
	return fd;
}

TEST(a_large_round_keeps_its_order)
{
	AUTO(recording_info_free) struct recording_info info = {0};
	AUTO(order_destroy_p) struct order *copied = NULL;
	AUTO(order_destroy_p) struct order *left = NULL;
	AUTO_CLOSE int fd = fill(&info, &copied, &left);
	struct record right, got;

	require(fd >= 0);
	for (int i = 0; i < RECORDS; i++) {
		require(order_next(copied, &right) && order_next(left, &got));
		require(got.time == right.time && got.event == right.event);
		require(memcmp(got.header, right.header, sizeof(struct numbered_sample)) == 0);
	}
	assert_false(order_next(left, &got));
	assert_ok(order_failure(left));
}

TEST(a_file_that_shrinks_meanwhile_is_an_error)
{
	AUTO(recording_info_free) struct recording_info info = {0};
	AUTO(order_destroy_p) struct order *copied = NULL;
	AUTO(order_destroy_p) struct order *left = NULL;
	AUTO_CLOSE int fd = fill(&info, &copied, &left);
	struct record got;

	require(ftruncate(fd, 8 * MIB) == 0);
	while (order_next(left, &got))
		continue;
	assert_fails_with(order_failure(left), "changed while it was being read");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_large_round_keeps_its_order),
		cmocka_unit_test(a_file_that_shrinks_meanwhile_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
