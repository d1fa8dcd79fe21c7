#include "stream/filter.h"

#include "base/file.h"
#include "base/text.h"
#include "symbol/name_outline.h"

#define NAME_FILE_LIMIT (16 * MIB)
#define NAME_FILE_PREFIX "file://"

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

static struct tacho_error *parse_names(struct arena *arena, const char *list, string_vec *names)
{
	AUTO_VEC string_vec items = {0};

	if (!list)
		return NULL;
	/* A C++ name may have commas of its own. */
	if (strpbrk(list, "<(") && strchr(list, ','))
		TRY(VEC_PUSH(names, list));
	TRY(text_split(arena, list, ",", &items));
	VEC_FOREACH(item, &items) {
		AUTO_FREE char *lines = NULL;

		if (!text_starts_with(*item, NAME_FILE_PREFIX)) {
			TRY(VEC_PUSH(names, *item));
			continue;
		}
		TRY(file_read_text(AT_FDCWD, *item + strlen(NAME_FILE_PREFIX), NAME_FILE_LIMIT,
				   &lines));
		TRY(text_split(arena, lines, "\r\n", names));
	}
	VEC_SORT(names, compare_texts);
	return names->count ? NULL : error_new("the list '%s' names nothing", list);
}

/* Digit by digit, since a double cannot hold the nanoseconds of a long uptime. */
static bool parse_seconds(const char *text, uint64_t *ns)
{
	char digits[32] = "";
	size_t whole = strspn(text, "0123456789");
	const char *fraction = text + whole + (text[whole] == '.');
	size_t decimals = strspn(fraction, "0123456789");

	if (!*text)
		return true;
	if (fraction[decimals] || whole > 11 || decimals > 9)
		return false;
	memset(digits, '0', whole + 9);
	memcpy(digits, text, whole);
	memcpy(digits + whole, fraction, decimals);
	return parse_u64(digits, ns);
}

/* "10%" is the first tenth, "10%/2" the second, and "10%-30%" what lies between. */
static bool parse_shares(const char *text, double *from, double *to)
{
	char *rest;
	uint64_t slice = 1;

	*from = scan_double(text, &rest);
	if (*rest++ != '%')
		return false;
	if (*rest == '-') {
		*to = scan_double(rest + 1, &rest);
		return text_equal(rest, "%");
	}
	if (*rest && (*rest != '/' || !parse_u64(rest + 1, &slice)))
		return false;
	*to = *from * (double)slice;
	*from = *to - *from;
	return true;
}

static struct tacho_error *bad_time(const char *text)
{
	return error_hint(error_new("--time: '%s' is not a range of time", text),
			  "write START,END in seconds as 'tacho script' prints them, or a share "
			  "such as 10%%/2 or 0%%-50%%");
}

static struct tacho_error *parse_share_range(const char *text, const struct recording_info *info,
					     struct time_range *range)
{
	double from, to, span = (double)(info->last_sample_time - info->first_sample_time);

	if (!parse_shares(text, &from, &to) || !(from >= 0 && from < to && to <= 100))
		return bad_time(text);
	if (info->last_sample_time <= info->first_sample_time)
		return error_hint(error_new("--time: the recording does not give its first and "
					    "last sample's times"),
				  "write START,END in seconds instead");
	range->start = info->first_sample_time + (uint64_t)(span * from / 100);
	range->end =
		to == 100 ? UINT64_MAX : info->first_sample_time + (uint64_t)(span * to / 100) - 1;
	return NULL;
}

static struct tacho_error *parse_times(const char *text, const struct recording_info *info,
				       struct filter *filter)
{
	AUTO_VEC string_vec parts = {0};
	bool shares = strchr(text, '%');

	TRY(text_split(&filter->arena, text, shares ? ", " : " ", &parts));
	VEC_FOREACH(part, &parts) {
		struct time_range range = {.start = 0, .end = UINT64_MAX};
		char *end = arena_string(&filter->arena, *part);

		TRY_ALLOC(end);
		const char *start = strsep(&end, ",");
		if (shares)
			TRY(parse_share_range(*part, info, &range));
		else if (!parse_seconds(start, &range.start) ||
			 (end && !parse_seconds(end, &range.end)) || range.end < range.start)
			return bad_time(*part);
		TRY(VEC_PUSH(&filter->times, range));
	}
	return NULL;
}

static struct tacho_error *require_field(const struct recording_info *info, uint64_t field,
					 const char *what, const char *flag)
{
	VEC_FOREACH(event, &info->events)
		if ((*event)->attr.sample_type & field)
			return NULL;
	return error_hint(
		error_new(
			"the recording's samples do not hold their %s, so it cannot filter by that",
			what),
		"record with %s", flag);
}

struct tacho_error *filter_parse(const struct filter_options *options,
				 const struct recording_info *info, struct filter *filter)
{
	TRY(parse_names(&filter->arena, options->comms, &filter->comms));
	TRY(parse_names(&filter->arena, options->dsos, &filter->dsos));
	TRY(parse_names(&filter->arena, options->symbols, &filter->symbols));
	filter->symbol_part = options->symbol_part;
	if (options->pids)
		TRY(parse_number_list(options->pids, &filter->pids));
	if (options->tids)
		TRY(parse_number_list(options->tids, &filter->tids));
	if (options->cpus) {
		TRY(require_field(info, PERF_SAMPLE_CPU, "CPU", "--sample-cpu"));
		TRY(parse_number_list(options->cpus, &filter->cpus));
	}
	if (!options->times)
		return NULL;
	TRY(require_field(info, PERF_SAMPLE_TIME, "time", "-T"));
	return parse_times(options->times, info, filter);
}

void filter_free(struct filter *filter)
{
	VEC_FREE(&filter->comms);
	VEC_FREE(&filter->dsos);
	VEC_FREE(&filter->symbols);
	VEC_FREE(&filter->pids);
	VEC_FREE(&filter->tids);
	VEC_FREE(&filter->cpus);
	VEC_FREE(&filter->times);
	arena_free(&filter->arena);
}

static bool allows_number(const int_vec *numbers, int number)
{
	return !numbers->count ||
	       bsearch(&number, numbers->items, numbers->count, sizeof(number), compare_numbers);
}

static bool allows_name(const string_vec *names, const char *name)
{
	return !names->count ||
	       (name && bsearch(&name, names->items, names->count, sizeof(name), compare_texts));
}

static bool allows_symbol(const string_vec *names, const char *symbol)
{
	if (allows_name(names, symbol))
		return true;
	if (!symbol || !name_may_be_shortened(symbol))
		return false;
	VEC_FOREACH(name, names)
		if (name_stands_for(*name, symbol))
			return true;
	return false;
}

bool filter_covers(const struct filter *filter, const struct sample *sample)
{
	if (!allows_number(&filter->cpus, sample->cpu))
		return false;
	VEC_FOREACH(range, &filter->times)
		if (sample->time >= range->start && sample->time <= range->end)
			return true;
	return !filter->times.count;
}

bool filter_clip_wait(const struct filter *filter, struct sample *sample)
{
	uint64_t start = sample->time - MIN(sample->period, sample->time), end = sample->time;

	if (!allows_number(&filter->cpus, sample->cpu))
		return false;
	if (!filter->times.count)
		return true;
	sample->period = sample->time = 0;
	VEC_FOREACH(range, &filter->times) {
		if (range->start >= end || range->end <= start)
			continue;
		sample->period += MIN(range->end, end) - MAX(range->start, start);
		sample->time = MAX(sample->time, MIN(range->end, end));
	}
	sample->period = MIN(sample->period, end - start);
	return sample->period;
}

bool filter_accepts_thread(const struct filter *filter, const struct sample *sample,
			   const char *comm)
{
	return allows_number(&filter->pids, sample->pid) &&
	       allows_number(&filter->tids, sample->tid) && allows_name(&filter->comms, comm);
}

bool filter_accepts_function(const struct filter *filter, const char *short_dso,
			     const char *long_dso, const char *symbol)
{
	if (filter->symbol_part && (!symbol || (!strstr(symbol, filter->symbol_part) &&
						!name_stands_for(filter->symbol_part, symbol))))
		return false;
	return allows_symbol(&filter->symbols, symbol) &&
	       (allows_name(&filter->dsos, short_dso) || allows_name(&filter->dsos, long_dso));
}
