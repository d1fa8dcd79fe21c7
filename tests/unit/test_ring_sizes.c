#include "check.h"
#include "sample/sampler_state.h"

static int page_size;

/* Takes the place of libc's. */
int getpagesize(void)
{
	return page_size;
}

static void an_aux_area_keeps_two_pages_of_any_size(UNUSED void **state)
{
	for (page_size = 4 * KIB; page_size <= (int)(64 * KIB); page_size *= 4) {
		struct ring_sizes pages = {.samples = 512 * KIB / (size_t)page_size,
					   .side_band = 128 * KIB / (size_t)page_size,
					   .aux = 4 * MIB / (size_t)page_size};

		while (ring_sizes_shrink(&pages, (struct ring_sizes){0}))
			continue;
		assert_in_range(pages.aux, 2, 4);
		assert_in_range(pages.samples, 1, 4);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_aux_area_keeps_two_pages_of_any_size),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
