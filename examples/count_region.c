/*
 * Counts events and a metric around one loop, which touches a thousand fresh pages.
 *
 *	cc count_region.c $(pkg-config --cflags --libs tacho) -o count_region
 *	./count_region [EVENTS [METRICS]]
 */
#include <tacho/tacho.h>

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGES = 1000 };

static void touch_pages(void)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, PAGES * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return;
	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < PAGES; i++)
		memory[i * page] = 1;
	munmap(memory, PAGES * page);
}

static void print_note(void *stream, const char *text)
{
	fprintf(stream, "note: %s\n", text);
}

static void print_value(const struct tacho_value *value)
{
	if (value->missing)
		printf("%14s  %s: %s", "-", value->name, value->missing);
	else
		printf("%14.*f  %s %s", *value->unit || value->is_metric ? 2 : 0, value->value,
		       value->name, value->unit);
	if (value->core_type)
		printf(" on %s", value->core_type);
	if (!value->missing && value->coverage < 1)
		printf(" (estimated from %.0f%% of the time)", 100 * value->coverage);
	putchar('\n');
}

static struct tacho_error *measure(const char *events, const char *metrics)
{
	struct tacho_counters_options options = {
		.size = sizeof(options),
		.events = events,
		.metrics = metrics,
		.on_note = print_note,
		.note_context = stderr,
	};
	struct tacho_counters *counters;
	const struct tacho_counts *counts;
	struct tacho_error *error = tacho_counters_open(&options, &counters);

	if (error)
		return error;
	tacho_counters_start(counters);
	touch_pages();
	tacho_counters_stop(counters);

	error = tacho_counters_read(counters, &counts);
	for (size_t i = 0; !error && i < counts->count; i++)
		print_value(counts->values[i]);
	tacho_counters_close(counters);
	return error;
}

int main(int argc, char **argv)
{
	struct tacho_error *error = argc > 1 ? measure(argv[1], argv[2])
					     : measure("page-faults,instructions", "CPUs_utilized");

	if (!error)
		return 0;
	fprintf(stderr, "%s\n", tacho_error_message(error));
	if (tacho_error_hint(error))
		fprintf(stderr, "hint: %s\n", tacho_error_hint(error));
	tacho_error_free(error);
	return 1;
}
