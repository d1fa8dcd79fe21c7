#include "stream/interval_filter.h"

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct time_range *)a)->start,
		       ((const struct time_range *)b)->start);
}

struct tacho_error *interval_filter_take(struct stream *stream, struct filter *filter)
{
	TRY(filter_parse(&stream->options.filter, stream->info, filter));
	stream->options.filter = (struct filter_options){0};
	VEC_SORT(&filter->times, compare_starts);
	return NULL;
}

bool interval_filter_clip(const struct filter *filter, uint64_t start, uint64_t end,
			  uint64_t *inside)
{
	bool touches = !filter->times.count;

	*inside = touches ? end - start : 0;
	VEC_FOREACH(range, &filter->times) {
		uint64_t from = MAX(start, range->start), to = MIN(end, range->end);

		if (from > to)
			continue;
		touches = true;
		*inside += to - from;
		start = to;
	}
	return touches;
}
