#include "view/script/script_counts.h"

#include "base/escape.h"
#include "count/stored/stat_reader.h"

#include <inttypes.h>

static void print_round(struct out *out, const struct event_list *list,
			const struct readings *readings, uint64_t time)
{
	for (size_t event = 0; event < list->events.count; event++) {
		for (size_t place = 0; place < readings->sites.count; place++) {
			const struct reading *reading = readings_at(readings, event, place);
			const struct count_site *site = &readings->sites.items[place];

			if (reading->state != READING_OPEN)
				continue;
			out_printf(out,
				   "%3d %8d %15" PRIu64 " %15" PRIu64 " %15" PRIu64 " %15" PRIu64
				   " ",
				   site->cpu, site->cpu < 0 ? site->tid : -1, reading->value,
				   reading->enabled, reading->running, time);
			out_terminal_text(out, list->events.items[event].name, 0);
			out_char(out, '\n');
		}
	}
}

struct tacho_error *print_script_counts(struct out *out, struct reader *file, const char *path)
{
	AUTO(stat_reader_close) struct stat_reader reader = {.file = file};
	AUTO(readings_free) struct readings before = {0};
	AUTO(readings_free) struct readings change = {0};

	TRY(stat_reader_open(path, NULL, &reader));
	out_printf(out, "%3s %8s %15s %15s %15s %15s %s\n", "CPU", "THREAD", "VAL", "ENA", "RUN",
		   "TIME", "EVENT");
	for (bool found = true; found;) {
		TRY(readings_advance(&reader.plan.list, &reader.readings, &before, &change));
		/* After intervals, the last round only repeats the totals. */
		if (!reader.is_final || !reader.settings.interval_ms)
			print_round(out, &reader.plan.list, &change,
				    reader.readings.times.duration);
		TRY(stat_reader_next(&reader, &found));
	}
	return NULL;
}
