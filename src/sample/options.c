#include "sample/options.h"

#include "arch/arch.h"
#include "base/out.h"
#include "base/text.h"
#include "perfdata/format/record.h"

#include <time.h>

/* Rings and AUX areas are sized in 32 bits. */
#define RING_SIZE_LIMIT (UINT64_C(2048) * MIB)

struct named_value {
	const char *name;
	uint64_t value;
};

/* Looks a word up in a table that ends with a NULL name. `what` is as in "a clock". */
static struct tacho_error *look_up(const struct named_value *table, const char *word,
				   const char *what, uint64_t *value)
{
	AUTO_OUT struct out choices = OUT_MEMORY;

	for (const struct named_value *entry = table; entry->name; entry++) {
		if (text_equal_nocase(entry->name, word)) {
			*value = entry->value;
			return NULL;
		}
		out_printf(&choices, "%s%s", entry == table ? "" : ", ", entry->name);
	}
	return error_hint(error_new("'%s' is not %s", word, what), "the choices are %s",
			  out_string(&choices));
}

/* Joins the values of a comma-separated list. */
static struct tacho_error *look_up_all(const struct named_value *table, const char *text,
				       const char *what, uint64_t *bits)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec words = {0};
	uint64_t all = 0, one;

	TRY(text_split(&arena, text, ",", &words));
	VEC_FOREACH(word, &words) {
		TRY(look_up(table, *word, what, &one));
		all |= one;
	}
	*bits = all;
	return NULL;
}

struct tacho_error *stack_size_check(uint64_t size)
{
	if (size && size <= STACK_COPY_LIMIT)
		return NULL;
	return error_new("a stack copy takes 1 to %d bytes, the most that a sample holds",
			 STACK_COPY_LIMIT);
}

static struct tacho_error *parse_call_graph_limit(const char *text,
						  struct call_graph_options *options)
{
	uint64_t number;

	if (options->mode == CALL_GRAPH_FP) {
		if (!parse_u64(text, &number) || !number || number > UINT16_MAX)
			return error_new("'%s' is not a number of frames from 1 to 65535", text);
		options->max_frames = (uint16_t)number;
		return NULL;
	}
	if (options->mode != CALL_GRAPH_DWARF && options->mode != CALL_GRAPH_UNWIND)
		return error_new("only fp, dwarf and unwind take a number");
	if (!parse_size(text, &number))
		return error_new("'%s' is not a size in bytes", text);
	/* People round the limit up to 64K. */
	if (number > STACK_COPY_LIMIT && number <= 64 * KIB)
		number = STACK_COPY_LIMIT;
	TRY(stack_size_check(number));
	options->stack_size = (uint32_t)align_up(number, 8);
	return NULL;
}

struct tacho_error *call_graph_parse(const char *text, struct call_graph_options *options)
{
	static const struct named_value modes[] = {
		{"fp", CALL_GRAPH_FP},
		{"dwarf", CALL_GRAPH_DWARF},
		{"lbr", CALL_GRAPH_LBR},
		{"unwind", CALL_GRAPH_UNWIND},
		{"none", CALL_GRAPH_NONE},
		{"no", CALL_GRAPH_NONE},
		{0},
	};
	const char *comma = strchrnul(text, ',');
	AUTO_FREE char *word = strndup(text, (size_t)(comma - text));
	uint64_t mode;

	TRY_ALLOC(word);
	TRY(look_up(modes, word, "a way to record stacks", &mode));
	struct call_graph_options parsed = {.mode = (enum call_graph)mode};
	if (*comma)
		TRY(parse_call_graph_limit(comma + 1, &parsed));
	*options = parsed;
	return NULL;
}

struct tacho_error *frequency_parse(const char *text, uint64_t *frequency)
{
	uint64_t number = FREQUENCY_MAX;

	if (!text_equal_nocase(text, "max") && (!parse_u64(text, &number) || !number))
		return error_new("'%s' is neither a number of samples a second nor 'max'", text);
	*frequency = number;
	return NULL;
}

struct tacho_error *branch_type_parse(const char *text, uint64_t *type)
{
	static const struct named_value filters[] = {
		{"any", PERF_SAMPLE_BRANCH_ANY},
		{"any_call", PERF_SAMPLE_BRANCH_ANY_CALL},
		{"any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN},
		{"ind_call", PERF_SAMPLE_BRANCH_IND_CALL},
		{"ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP},
		{"call", PERF_SAMPLE_BRANCH_CALL},
		{"cond", PERF_SAMPLE_BRANCH_COND},
		{"u", PERF_SAMPLE_BRANCH_USER},
		{"k", PERF_SAMPLE_BRANCH_KERNEL},
		{"hv", PERF_SAMPLE_BRANCH_HV},
		{"in_tx", PERF_SAMPLE_BRANCH_IN_TX},
		{"no_tx", PERF_SAMPLE_BRANCH_NO_TX},
		{"abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX},
		{"stack", PERF_SAMPLE_BRANCH_CALL_STACK},
		{"no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS},
		{"no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES},
		{"hw_index", PERF_SAMPLE_BRANCH_HW_INDEX},
		{"save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE},
		{"priv", PERF_SAMPLE_BRANCH_PRIV_SAVE},
		{"counter", PERF_SAMPLE_BRANCH_COUNTERS},
		{0},
	};

	TRY(look_up_all(filters, text, "a branch filter", type));
	if (!(*type & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		*type |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}

struct tacho_error *registers_parse(const char *text, uint64_t *mask)
{
	const struct arch *arch = arch_native();
	struct named_value table[8 * sizeof(*mask) + 1] = {0};
	size_t count = 0;

	if (!*text) {
		*mask = arch->all_registers;
		return NULL;
	}
	for (size_t i = 0; i < arch->register_count; i++)
		if (arch->all_registers >> i & 1)
			table[count++] = (struct named_value){.name = arch->register_names[i],
							      .value = UINT64_C(1) << i};
	return look_up_all(table, text, "a register", mask);
}

struct tacho_error *clock_parse(const char *text, int *clock)
{
	static const struct named_value clocks[] = {
		{"monotonic", CLOCK_MONOTONIC},
		{"mono", CLOCK_MONOTONIC},
		{"monotonic_raw", CLOCK_MONOTONIC_RAW},
		{"raw", CLOCK_MONOTONIC_RAW},
		{"realtime", CLOCK_REALTIME},
		{"real", CLOCK_REALTIME},
		{"boottime", CLOCK_BOOTTIME},
		{"boot", CLOCK_BOOTTIME},
		{"tai", CLOCK_TAI},
		{0},
	};
	static const char prefix[] = "CLOCK_";
	uint64_t number;

	if (strncasecmp(text, prefix, strlen(prefix)) == 0)
		text += strlen(prefix);
	for (const struct named_value *entry = clocks; entry->name; entry++)
		if (parse_u64(text, &number) && number == entry->value)
			text = entry->name;
	TRY(look_up(clocks, text, "a clock that samples can use", &number));
	*clock = (int)number;
	return NULL;
}

static struct tacho_error *parse_pages(const char *text, size_t *pages)
{
	uint64_t page_size = (uint64_t)getpagesize(), number;
	bool in_pages = parse_u64(text, &number);

	if ((!in_pages && !parse_size(text, &number)) || !number)
		return error_new("'%s' is neither a number of pages nor a size such as 8M", text);
	if (number > RING_SIZE_LIMIT / (in_pages ? page_size : 1))
		return error_new("'%s' is more than the 2G that a ring buffer can have", text);
	for (*pages = 1; *pages * (in_pages ? 1 : page_size) < number;)
		*pages *= 2;
	return NULL;
}

struct tacho_error *ring_pages_parse(const char *text, struct sampling_options *options)
{
	const char *comma = strchrnul(text, ',');
	AUTO_FREE char *first = strndup(text, (size_t)(comma - text));

	TRY_ALLOC(first);
	if (*first || !*comma)
		TRY(parse_pages(first, &options->ring_pages));
	return *comma ? parse_pages(comma + 1, &options->aux_pages) : NULL;
}

struct tacho_error *sampling_default_events(struct event_names *names, bool hybrid_instructions,
					    struct event_list *list)
{
	const pmu_vec *core_types;

	TRY(machine_core_pmus(names->machine, &core_types));
	TRY(event_parse(names, "cycles:P", list));
	return hybrid_instructions && core_types->count > 1
		       ? event_parse(names, "instructions:P", list)
		       : NULL;
}

struct tacho_error *synthesis_parse(const char *text, struct sampling_options *options)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec words = {0};

	TRY(text_split(&arena, text, ",", &words));
	options->skips_tasks = options->skips_mappings = options->skips_cgroups = true;
	VEC_FOREACH(word, &words) {
		bool all = text_equal_nocase(*word, "all"),
		     mappings = text_equal_nocase(*word, "mmap"),
		     tasks = text_equal_nocase(*word, "task"),
		     cgroups = text_equal_nocase(*word, "cgroup");

		if (!all && !mappings && !tasks && !cgroups && !text_equal_nocase(*word, "no"))
			return error_new("'%s' is not no, all, task, mmap or cgroup", *word);
		options->skips_tasks &= !all && !mappings && !tasks;
		options->skips_mappings &= !all && !mappings;
		options->skips_cgroups &= !all && !cgroups;
	}
	return NULL;
}
