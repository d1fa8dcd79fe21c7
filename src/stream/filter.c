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

static struct tacho_error *find_event(const struct recording_info *info, const char *name,
				      const struct recorded_event **found)
{
	if (!name)
		return NULL;
	VEC_FOREACH(event, &info->events)
		if (text_equal((*event)->name, name))
			*found = *event;
	return *found ? NULL
		      : error_hint(error_new("the event '%s' is not among those sampled, so it "
					     "cannot switch",
					     name),
				   "sample it too, with -e; 'tacho evlist' lists a recording's "
				   "events");
}

struct tacho_error *filter_parse(const struct filter_options *options,
				 const struct recording_info *info, struct filter *filter)
{
	TRY(parse_names(&filter->arena, options->comms, &filter->comms));
	TRY(parse_names(&filter->arena, options->dsos, &filter->dsos));
	TRY(parse_names(&filter->arena, options->symbols, &filter->symbols));
	TRY(parse_names(&filter->arena, options->outermost, &filter->outermost));
	filter->symbol_part = options->symbol_part;
	if (options->pids)
		TRY(parse_number_list(options->pids, &filter->pids));
	if (options->tids)
		TRY(parse_number_list(options->tids, &filter->tids));
	if (options->cpus) {
		TRY(require_field(info, PERF_SAMPLE_CPU, "CPU", "--sample-cpu"));
		TRY(parse_number_list(options->cpus, &filter->cpus));
	}
	filter->info = info;
	if (options->sockets) {
		TRY(require_field(info, PERF_SAMPLE_CPU, "CPU", "--sample-cpu"));
		if (!info->cpus.count)
			return error_hint(
				error_new("the recording does not say which socket each CPU is in"),
				"choose the CPUs with -C");
		TRY(parse_number_list(options->sockets, &filter->sockets));
	}
	TRY(find_event(info, options->switch_on, &filter->switch_on));
	TRY(find_event(info, options->switch_off, &filter->switch_off));
	filter->shows_switches = options->shows_switches;
	if (!options->times)
		return NULL;
	TRY(require_field(info, PERF_SAMPLE_TIME, "time", "-T"));
	return time_ranges_parse(options->times, info, &filter->times);
}

void filter_free(struct filter *filter)
{
	VEC_FREE(&filter->comms);
	VEC_FREE(&filter->dsos);
	VEC_FREE(&filter->symbols);
	VEC_FREE(&filter->outermost);
	VEC_FREE(&filter->pids);
	VEC_FREE(&filter->tids);
	VEC_FREE(&filter->cpus);
	VEC_FREE(&filter->sockets);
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

bool filter_follow_switch(const struct filter *filter, const struct sample *sample,
			  enum choice *is_on)
{
	bool was_on = choice_or(*is_on, !filter->switch_on);

	if (sample->event != (was_on ? filter->switch_off : filter->switch_on))
		return was_on;
	*is_on = was_on ? CHOICE_NO : CHOICE_YES;
	return filter->shows_switches;
}

static bool allows_socket(const struct filter *filter, size_t cpu)
{
	return !filter->sockets.count ||
	       (cpu < filter->info->cpus.count &&
		allows_number(&filter->sockets, filter->info->cpus.items[cpu].socket));
}

bool filter_accepts_thread(const struct filter *filter, const struct sample *sample,
			   const char *comm)
{
	return allows_number(&filter->pids, sample->pid) &&
	       allows_number(&filter->tids, sample->tid) && allows_name(&filter->comms, comm) &&
	       allows_socket(filter, (size_t)sample->cpu);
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

bool filter_ends_stack_at(const struct filter *filter, const char *symbol)
{
	return filter->outermost.count && allows_symbol(&filter->outermost, symbol);
}
