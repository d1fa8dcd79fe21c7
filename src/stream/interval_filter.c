#include "stream/interval_filter.h"

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct time_range *)a)->start,
		       ((const struct time_range *)b)->start);
}

struct tacho_error *interval_filter_take(struct stream *stream, struct filter *filter)
{
	TRY(filter_parse(&stream->options.filter, stream->info, filter));
	stream->options.filter =
		(struct filter_options){.dsos = stream->options.filter.dsos,
					.symbols = stream->options.filter.symbols,
					.symbol_part = stream->options.filter.symbol_part};
	VEC_SORT(&filter->times, compare_starts);
	return NULL;
}
