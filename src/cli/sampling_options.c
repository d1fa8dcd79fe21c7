#include "cli/sampling_options.h"

#include "base/text.h"
#include "config/config.h"

#include <ctype.h>
#include <stdio.h>

void event_arguments_free(struct event_arguments *arguments)
{
	VEC_FREE(&arguments->words);
	VEC_FREE(&arguments->filters);
}

/* A filter is for the last word before it, and several must all hold. */
static struct tacho_error *apply_filter(struct event_list *list, const char *filter)
{
	VEC_FOREACH(event, &list->events) {
		if (event->origin != list->events.items[list->events.count - 1].origin)
			continue;
		TRY_ALLOC(event->filter = event->filter ? arena_format(&list->arena, "(%s) && (%s)",
								       event->filter, filter)
							: filter);
	}
	return NULL;
}

struct tacho_error *event_arguments_parse(const struct event_arguments *arguments,
					  struct event_names *names,
					  const struct target_spec *target,
					  bool hybrid_instructions, struct event_list *list)
{
	if (!arguments->words.count)
		TRY(sampling_default_events(names, hybrid_instructions, list));
	for (size_t i = 0; i < arguments->words.count; i++) {
		TRY(event_parse(names, arguments->words.items[i], list));
		VEC_FOREACH(filter, &arguments->filters) {
			const char *text =
				filter->text
					? filter->text
					: arena_format(&list->arena, "common_pid != %d", getpid());

			TRY_ALLOC(text);
			if (filter->after == i + 1)
				TRY(apply_filter(list, text));
		}
	}
	return target_assign_cgroups(target, list);
}

static struct tacho_error *add_filter(void *field, const char *text)
{
	struct event_arguments *arguments = field;

	if (!arguments->words.count)
		return error_new("it must follow the -e option of a tracepoint");
	return VEC_PUSH(&arguments->filters,
			(struct event_filter){.after = arguments->words.count, .text = text});
}

static struct tacho_error *exclude_self(void *field, UNUSED const char *text)
{
	return add_filter(field, NULL);
}

const struct option sampled_event_options[] = {
	{'e', "event", "EVENT,...", "sample these events; 'tacho list' shows them", OPTION_LIST,
	 offsetof(struct event_arguments, words), .completion = COMPLETE_EVENT},
	{0, "filter", "FILTER", "sample the tracepoint before it only where this holds",
	 OPTION_CALL, .parse = add_filter},
	{0, "exclude-perf", NULL, "leave tacho's own hits out of the tracepoint before it",
	 OPTION_CALL, .parse = exclude_self},
	{0},
};

static struct tacho_error *set_frequency(void *field, const char *text)
{
	return frequency_parse(text, field);
}

/* A later -g does not undo --call-graph. */
static struct tacho_error *want_stacks(void *field, UNUSED const char *text)
{
	AUTO(config_free) struct config config = {0};
	struct call_graph_options *graph = field;

	if (graph->mode != CALL_GRAPH_NONE)
		return NULL;
	TRY(config_load(&config));
	const char *mode = config_text(&config, SETTING_RECORD_MODE),
		   *size = config_text(&config, SETTING_DUMP_SIZE);
	bool has_size =
		*size && (text_equal_nocase(mode, "dwarf") || text_equal_nocase(mode, "unwind"));
	char *words = arena_format(&config.arena, "%s%s%s", mode, has_size ? "," : "",
				   has_size ? size : "");

	TRY_ALLOC(words);
	for (char *letter = words; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return call_graph_parse(words, graph);
}

static struct tacho_error *set_call_graph(void *field, const char *text)
{
	return call_graph_parse(text, field);
}

static struct tacho_error *set_ring_pages(void *options, const char *text)
{
	return ring_pages_parse(text, options);
}

#define AT(field) .offset = offsetof(struct sampling_options, field)

const struct option sampling_rate_options[] = {
	{'F', "freq", "HZ|max",
	 "take about this many samples a second on each busy CPU; 4000 by default", OPTION_CALL,
	 AT(frequency), .parse = set_frequency},
	{'c', "count", "N", "take a sample every N events", OPTION_U64, AT(period)},
	{'g', NULL, NULL, "take stacks, by frame pointers unless --call-graph says otherwise",
	 OPTION_CALL, AT(call_graph), .parse = want_stacks},
	{0, "call-graph", "fp|unwind[,SIZE]|dwarf[,SIZE]|lbr",
	 "take stacks: by frame pointers, by unwinding at once, by storing a copy to unwind later, "
	 "or from Intel's branch records",
	 OPTION_CALL, AT(call_graph), .parse = set_call_graph},
	{'m', "mmap-pages", "PAGES[,AUX]", "the size of each ring buffer, in pages or as in 8M",
	 OPTION_CALL, .parse = set_ring_pages},
	{0, "with-children", NULL, "with -p, also sample the children that are running already",
	 OPTION_FLAG, AT(with_children)},
	{0, "all-user", NULL, "sample only in user space", OPTION_FLAG, AT(all_user)},
	{0, "all-kernel", NULL, "sample only in the kernel", OPTION_FLAG, AT(all_kernel)},
	{0, "proc-map-timeout", "MS", "no effect: a process's mappings are always read whole",
	 OPTION_NO_EFFECT},
	{0},
};

static struct tacho_error *set_branches(void *field, const char *text)
{
	return branch_type_parse(*text ? text : "any", field);
}

const struct option branch_options[] = {
	{'b', "branch-any", NULL, "take the last branches with each sample", OPTION_CALL,
	 AT(branch_type), .parse = set_branches},
	{'j', "branch-filter", "KIND,...",
	 "take the last branches of these kinds, such as any_call,u", OPTION_CALL, AT(branch_type),
	 .parse = set_branches},
	{0},
};
