#include "perfdata/read/time_ranges.h"

#include "base/text.h"

#include <ctype.h>
#include <time.h>

#define DIGITS "0123456789"
#define NEAR_MISS (12 * 3600 * (int64_t)NS_PER_SECOND)

static bool is_time_of_day(const char *text)
{
	size_t digits = strspn(text, DIGITS);

	return digits && digits <= 2 && text[digits] == ':';
}

static bool is_date(const char *text)
{
	return strspn(text, DIGITS) == 4 && text[4] == '-';
}

static enum time_form form_of(const char *word)
{
	if (is_date(word))
		return TIME_DATE;
	if (is_time_of_day(word))
		return TIME_OF_DAY;
	return *word == '-' ? TIME_BEFORE_END : TIME_SECONDS;
}

/* The length of a range's start or end. A space parts ranges, but not a date from its time. */
static size_t word_length(const char *text)
{
	size_t length = strcspn(text, ", ");

	if (is_date(text) && !memchr(text, ':', length) && text[length] == ' ' &&
	    is_time_of_day(text + length + 1))
		length += 1 + strcspn(text + length + 1, ", ");
	return length;
}

unsigned time_forms(const char *text)
{
	unsigned forms = 0;

	if (strchr(text, '%'))
		return TIME_SHARE;
	for (const char *start = NULL; *(text += strspn(text, ", ")); text += word_length(text)) {
		bool has_day = start && is_date(start) && start + word_length(start) + 1 == text &&
			       text[-1] == ',';

		forms |= has_day && is_time_of_day(text) ? TIME_DATE : form_of(text);
		start = text;
	}
	return forms;
}

static struct tacho_error *bad_time(const char *text)
{
	return error_hint(
		error_new("--time: '%s' is not a range of time", text),
		"write START,END as in 04:31,04:32, '2026-03-01 04:31,04:32' or -5m,-4m, in "
		"seconds as 'tacho script' prints them, or a share such as 10%%/2 or 0%%-50%%");
}

/* Digit by digit, since a double cannot hold the nanoseconds of a long uptime. */
static const char *scan_seconds(const char *text, uint64_t *ns)
{
	char digits[32] = "";
	size_t whole = strspn(text, DIGITS);
	const char *fraction = text + whole + (text[whole] == '.');
	size_t decimals = strspn(fraction, DIGITS);

	if (whole > 11 || decimals > 9)
		return NULL;
	memset(digits, '0', whole + 9);
	memcpy(digits, text, whole);
	memcpy(digits + whole, fraction, decimals);
	return parse_u64(digits, ns) ? fraction + decimals : NULL;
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

struct time_reading {
	const struct recording_info *info;
	uint64_t end;          /* of the recording; 0: unknown */
	int64_t start_on_wall; /* of the range in hand, once it is read; else 0 */
};

static int64_t to_wall(const struct recording_info *info, uint64_t time)
{
	return (int64_t)(time + info->wall_clock_ns - info->sample_clock_ns);
}

/* Reads "HH:MM[:SS[.FRACTION]]", and then "Z" or an offset such as "+02:00". */
static bool scan_clock(const char *text, struct tm *fields, uint64_t *ns, bool *has_zone,
		       long *zone)
{
	struct tm zoned = {0};

	if (!(text = strptime(text, "%H:%M", fields)))
		return false;
	if (*text == ':' && (!isdigit((unsigned char)text[1]) ||
			     !(text = scan_seconds(text + 1, ns)) || *ns >= 60 * NS_PER_SECOND))
		return false;
	if ((*has_zone = *text))
		text = strptime(text_equal(text, "z") ? "Z" : text, "%z", &zoned);
	*zone = zoned.tm_gmtoff;
	return text && !*text;
}

static int64_t wall_of(struct tm fields, int days, bool has_zone, long zone)
{
	fields.tm_mday += days;
	fields.tm_isdst = -1;
	return (int64_t)(has_zone ? timegm(&fields) - zone : mktime(&fields)) *
	       (int64_t)NS_PER_SECOND;
}

/* Without a date, a start is the last such moment of the recording, and an end the next. */
static bool parse_wall_time(const struct time_reading *reading, const char *word, int64_t *wall)
{
	enum { FIRST_YEAR = 70, LAST_YEAR = 300 };
	int64_t near = reading->start_on_wall ?: to_wall(reading->info, reading->end);
	struct tm fields = {0}, day;
	bool has_date = is_date(word), has_zone = false;
	uint64_t ns = 0;
	long zone = 0;

	if (has_date &&
	    (!(word = strptime(word, "%Y-%m-%d", &fields)) || (*word && !strchr("Tt ", *word++))))
		return false;
	if (*word && !scan_clock(word, &fields, &ns, &has_zone, &zone))
		return false;
	if (has_date) {
		day = fields;
		if (fields.tm_year < FIRST_YEAR || fields.tm_year > LAST_YEAR || timegm(&day) < 0 ||
		    day.tm_mday != fields.tm_mday)
			return false;
		*wall = wall_of(fields, 0, has_zone, zone) + (int64_t)ns;
		return true;
	}
	(has_zone ? gmtime_r : localtime_r)(&(time_t){near / (int64_t)NS_PER_SECOND + zone}, &day);
	fields.tm_year = day.tm_year;
	fields.tm_mon = day.tm_mon;
	fields.tm_mday = day.tm_mday;
	*wall = wall_of(fields, 0, has_zone, zone) + (int64_t)ns;
	int64_t other =
		wall_of(fields, reading->start_on_wall ? 1 : -1, has_zone, zone) + (int64_t)ns;
	/* A start just after the end is a miss, and does not mean all since the day before. */
	bool means_day_before =
		*wall > near + NEAR_MISS ||
		(*wall > near && other >= to_wall(reading->info, reading->info->first_sample_time));

	if (reading->start_on_wall ? *wall < near : means_day_before)
		*wall = other;
	return true;
}

static struct tacho_error *parse_moment(const struct time_reading *reading, const char *word,
					uint64_t *time)
{
	const struct recording_info *info = reading->info;
	enum time_form form = form_of(word);
	const char *rest;
	uint64_t before;
	int64_t wall;

	if (!*word)
		return NULL;
	if (form == TIME_SECONDS)
		return (rest = scan_seconds(word, time)) && !*rest ? NULL : bad_time(word);
	if (form != TIME_BEFORE_END && !info->wall_clock_ns)
		return error_hint(
			error_new("--time: the recording does not say what time of day it was"),
			"count from its end, as in -5m, or record with tacho or with 'perf record "
			"-k mono'");
	if (form != TIME_DATE && !reading->end &&
	    (form == TIME_BEFORE_END || !reading->start_on_wall))
		return error_hint(
			error_new(
				"--time: '%s' counts from the last sample, whose time is not known",
				word),
			"save a piped recording as a file first, or give a date");
	if (form == TIME_BEFORE_END) {
		if (!parse_duration(word + 1, &before))
			return bad_time(word);
		*time = reading->end - MIN(before, reading->end);
		return NULL;
	}
	if (!parse_wall_time(reading, word, &wall))
		return bad_time(word);
	*time = (uint64_t)MAX(wall - to_wall(info, 0), 0);
	return NULL;
}

static struct tacho_error *parse_range(const struct recording_info *info, const char **text,
				       struct time_range *range)
{
	struct time_reading reading = {.info = info,
				       .end = info->ends_at ?: info->last_sample_time};
	int64_t wall;
	const char *first = *text, *second = first + word_length(first);

	second += *second == ',';
	*text = second + (second > first && second[-1] == ',' ? word_length(second) : 0);
	AUTO_FREE char *start = strndup(first, word_length(first));
	AUTO_FREE char *end = strndup(second, (size_t)(*text - second));
	AUTO_FREE char *whole = strndup(first, (size_t)(*text - first));

	TRY_ALLOC(start && end && whole);
	TRY(parse_moment(&reading, start, &range->start));
	if (form_of(start) & (TIME_DATE | TIME_OF_DAY) && parse_wall_time(&reading, start, &wall))
		reading.start_on_wall = wall;
	TRY(parse_moment(&reading, end, &range->end));
	return range->end < range->start || **text == ',' ? bad_time(whole) : NULL;
}

struct tacho_error *time_ranges_parse(const char *text, const struct recording_info *info,
				      time_range_vec *ranges)
{
	bool shares = time_forms(text) == TIME_SHARE;

	while (*(text += strspn(text, shares ? ", " : " "))) {
		struct time_range range = {.start = 0, .end = UINT64_MAX};
		AUTO_FREE char *share = NULL;

		if (shares) {
			TRY_ALLOC(share = strndup(text, strcspn(text, ", ")));
			text += strlen(share);
		}
		TRY(shares ? parse_share_range(share, info, &range)
			   : parse_range(info, &text, &range));
		TRY(VEC_PUSH(ranges, range));
	}
	return NULL;
}

const char *wall_time_text(uint64_t wall_ns, char text[WALL_TIME_SIZE])
{
	strftime(text, WALL_TIME_SIZE, "%Y-%m-%d %H:%M:%S",
		 localtime_r(&(time_t){(time_t)(wall_ns / NS_PER_SECOND)}, &(struct tm){0}));
	return text;
}
