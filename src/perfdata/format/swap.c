#include "perfdata/format/swap.h"

#include "perfdata/format/cursor.h"

/* Each digit is a field's size in bytes. A final * repeats the last one to the end. */
static const char *const layouts[] = {
	[PERF_RECORD_MMAP] = "44888",
	[PERF_RECORD_LOST] = "88",
	[PERF_RECORD_COMM] = "44",
	[PERF_RECORD_EXIT] = "44448",
	[PERF_RECORD_THROTTLE] = "888",
	[PERF_RECORD_UNTHROTTLE] = "888",
	[PERF_RECORD_FORK] = "44448",
	[PERF_RECORD_READ] = "448*",
	[PERF_RECORD_MMAP2] = "44888448844",
	[PERF_RECORD_AUX] = "888",
	[PERF_RECORD_ITRACE_START] = "44",
	[PERF_RECORD_LOST_SAMPLES] = "8",
	[PERF_RECORD_SWITCH_CPU_WIDE] = "44",
	[PERF_RECORD_NAMESPACES] = "448*",
	[PERF_RECORD_KSYMBOL] = "8422",
	[PERF_RECORD_BPF_EVENT] = "224",
	[PERF_RECORD_CGROUP] = "8",
	[PERF_RECORD_TEXT_POKE] = "822",
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = "8",
	[PERF_RECORD_CALLCHAIN_DEFERRED] = "8*",
	[RECORD_HEADER_TRACING_DATA] = "4",
	[RECORD_ID_INDEX] = "8*",
	[RECORD_AUXTRACE_INFO] = "448*",
	[RECORD_AUXTRACE] = "8884444",
	[RECORD_STAT_CONFIG] = "8*",
	[RECORD_STAT] = "844888",
	[RECORD_STAT_ROUND] = "88",
	[RECORD_EVENT_UPDATE] = "88",
	[RECORD_TIME_CONV] = "88888",
	[RECORD_COMPRESSED2] = "8",
};

static const char mmap2_with_build_id[] = "44888"
					  "111111111111111111111111"
					  "44";

static void reverse(void *field, size_t size)
{
	for (char *low = field, *high = low + size - 1; low < high; low++, high--) {
		char byte = *low;

		*low = *high;
		*high = byte;
	}
}

static void swap_fields(struct cursor *cursor, const char *layout)
{
	for (; *layout && !cursor->overrun; layout += layout[1] != '*') {
		void *field = (void *)cursor_take(cursor, 1, (size_t)(*layout - '0'));

		if (field)
			reverse(field, (size_t)(*layout - '0'));
	}
}

/* Swaps one word and returns it. */
static uint64_t swap_word(struct cursor *cursor)
{
	struct cursor before = *cursor;

	swap_fields(cursor, "8");
	return cursor_u64(&before);
}

static void swap_words(struct cursor *cursor, uint64_t count)
{
	for (; count && !cursor->overrun; count--)
		swap_word(cursor);
}

/* The other order packs bit fields from the other end of the word. Later fields are one bit. */
static uint64_t mirror_bit_fields(uint64_t word, const uint8_t *widths, size_t count)
{
	bool first_field_low = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
	uint64_t mirrored = 0;

	for (unsigned used = 0, i = 0; used < 64; i++) {
		unsigned width = i < count && widths[i] ? widths[i] : 1, high = 64 - used - width;
		uint64_t value = word >> (first_field_low ? high : used) & ((1U << width) - 1);

		mirrored |= value << (first_field_low ? used : high);
		used += width;
	}
	return mirrored;
}

void swap_header(struct perf_event_header *header)
{
	struct cursor cursor = cursor_over(header, sizeof(*header), false);

	swap_fields(&cursor, "422");
}

void swap_attr(struct event_attr *attr)
{
	static const uint8_t flag_widths[] = {[15] = 2}; /* precise_ip */
	struct cursor cursor = cursor_over(attr, sizeof(*attr), false);

	swap_fields(&cursor, "44"
			     "88888"
			     "44"
			     "8888"
			     "44"
			     "8"
			     "422"
			     "44"
			     "8*");
	attr->flags = mirror_bit_fields(attr->flags, flag_widths, ARRAY_SIZE(flag_widths));
}

static void swap_if(struct cursor *cursor, uint64_t present, const char *layout)
{
	if (present)
		swap_fields(cursor, layout);
}

static void swap_identity(struct cursor *cursor, uint64_t fields)
{
	swap_if(cursor, fields & PERF_SAMPLE_TID, "44");
	swap_words(cursor, (uint64_t)__builtin_popcountll(
				   fields & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
					     PERF_SAMPLE_STREAM_ID)));
	swap_if(cursor, fields & PERF_SAMPLE_CPU, "44");
}

static void swap_counters(struct cursor *cursor, uint64_t format)
{
	uint64_t first = swap_word(cursor);
	uint64_t extras =
		(uint64_t)__builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));

	swap_if(cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED, "8");
	swap_if(cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING, "8");
	swap_words(cursor, format & PERF_FORMAT_GROUP ? first * (extras + 1) : extras);
}

static void swap_branches(struct cursor *cursor, uint64_t kinds)
{
	static const uint8_t flag_widths[] = {1, 1, 1, 1, 16, 4, 2, 4, 3};
	uint64_t count = swap_word(cursor);

	swap_if(cursor, kinds & PERF_SAMPLE_BRANCH_HW_INDEX, "8");
	for (uint64_t i = 0; i < count && !cursor->overrun; i++) {
		struct branch *branch = (struct branch *)cursor->next;

		swap_words(cursor, 3);
		if (!cursor->overrun)
			branch->flags = mirror_bit_fields(branch->flags, flag_widths,
							  ARRAY_SIZE(flag_widths));
	}
	if (kinds & PERF_SAMPLE_BRANCH_COUNTERS)
		swap_words(cursor, count);
}

static void swap_sample(struct cursor *cursor, const struct event_attr *attr)
{
	uint64_t fields = attr->sample_type;

	swap_if(cursor, fields & PERF_SAMPLE_IDENTIFIER, "8");
	swap_if(cursor, fields & PERF_SAMPLE_IP, "8");
	swap_identity(cursor, fields);
	swap_if(cursor, fields & PERF_SAMPLE_PERIOD, "8");
	if (fields & PERF_SAMPLE_READ)
		swap_counters(cursor, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		swap_words(cursor, swap_word(cursor));
	if (fields & PERF_SAMPLE_RAW) {
		struct cursor size = *cursor;

		swap_fields(cursor, "4");
		cursor_take(cursor, align_up((uint64_t)cursor_u32(&size) + 4, 8) - 4, 1);
	}
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		swap_branches(cursor, attr->branch_sample_type);
	if (fields & PERF_SAMPLE_REGS_USER && swap_word(cursor))
		swap_words(cursor, (uint64_t)__builtin_popcountll(attr->sample_regs_user));
	if (fields & PERF_SAMPLE_STACK_USER)
		cursor_take(cursor, swap_word(cursor), 1);
	swap_fields(cursor, "8*");
}

void swap_record(const struct recording_info *info, struct perf_event_header *header)
{
	struct cursor body = record_body(header);
	const struct recorded_event *event =
		header->type < RECORD_HEADER_ATTR ? record_event(info, header, true) : NULL;
	const char *layout = header->type < ARRAY_SIZE(layouts) ? layouts[header->type] : NULL;
	size_t trailer_size = event ? record_trailer_size(&event->attr) : 0;

	if (event && header->type == PERF_RECORD_SAMPLE) {
		swap_sample(&body, &event->attr);
		return;
	}
	if (trailer_size && trailer_size <= cursor_left(&body)) {
		body.end -= trailer_size;
		struct cursor trailer = cursor_over(body.end, trailer_size, false);
		swap_identity(&trailer, event->attr.sample_type & ~PERF_SAMPLE_ADDR);
		swap_fields(&trailer, "8");
	}
	if (header->type == PERF_RECORD_MMAP2 && header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		layout = mmap2_with_build_id;
	if (layout)
		swap_fields(&body, layout);
}
