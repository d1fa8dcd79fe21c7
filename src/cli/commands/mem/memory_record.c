#include "cli/commands/mem/memory_record.h"

#include "base/escape.h"
#include "base/text.h"
#include "machine/permissions.h"
#include "perfdata/decode/data_source.h"
#include "sample/memory_events.h"

#define FAULT_EVENT "page-faults"
#define AT(field) .offset = offsetof(struct memory_record_arguments, field)

const struct option memory_record_options[] = {
	{'e', "event", "EVENT",
	 "a memory event that '-e list' shows, or any other event (default: the machine's loads "
	 "and stores)",
	 OPTION_LIST, AT(events), .completion = COMPLETE_EVENT},
	{'l', "ldlat", "CYCLES",
	 "only loads that take at least this long (default: 30, and any on AMD)", OPTION_TEXT,
	 AT(least_latency)},
	{'u', "all-user", NULL, "only accesses from user space", OPTION_FLAG,
	 AT(record.sampling.all_user)},
	{'k', "all-kernel", NULL, "only accesses from the kernel", OPTION_FLAG,
	 AT(record.sampling.all_kernel)},
	{'U', NULL, NULL, "the same as -u", OPTION_FLAG, AT(record.sampling.all_user)},
	{'K', NULL, NULL, "the same as -k", OPTION_FLAG, AT(record.sampling.all_kernel)},
	{0},
};

void memory_record_arguments_free(struct memory_record_arguments *arguments)
{
	record_arguments_free(&arguments->record);
	VEC_FREE(&arguments->events);
}

static bool next_word_is_made_of(const struct invocation *call, const char *characters)
{
	return call->argc && *call->argv[0] && !call->argv[0][strspn(call->argv[0], characters)];
}

static struct tacho_error *parse_words(struct invocation *call,
				       struct memory_record_arguments *arguments)
{
	const struct command *command = call->command;
	struct command plain_record = *command;

	TRY(parse_options(call, arguments));
	/* In perf's 'mem', -p asks for physical addresses; with numbers after it, it means what it
	 * does elsewhere. */
	if (arguments->physical_addresses && next_word_is_made_of(call, "0123456789,")) {
		arguments->physical_addresses = false;
		TRY(VEC_PUSH(&arguments->record.target.pids, call->argv[0]));
		call->argc--;
		call->argv++;
		TRY(parse_options(call, arguments));
	}
	if (!call->argc || *call->argv[0] != '-')
		return NULL;
	/* After "--" every letter has the meaning that it has for 'record'. */
	plain_record.groups = (const struct option_group[]){
		RECORD_OPTION_GROUPS(offsetof(struct memory_record_arguments, record)), {0}};
	call->command = &plain_record;
	struct tacho_error *error = parse_options(call, arguments);
	call->command = command;
	return error;
}

static struct tacho_error *no_memory_events(const struct invocation *call, bool for_contention)
{
	AUTO_OUT struct out command = OUT_MEMORY;
	struct tacho_error *error = error_new(
		"this machine cannot sample memory accesses: it has none of Intel's mem-loads and "
		"mem-stores, AMD's IBS and Arm's SPE, which virtual machines rarely pass on");

	for (int i = 0; i < call->argc; i++) {
		out_char(&command, ' ');
		out_shell_word(&command, call->argv[i]);
	}
	return error_hint(error,
			  "%spage faults show which addresses a program touches first, and 'tacho "
			  "mem report' reads them: tacho mem record -e " FAULT_EVENT " --%s",
			  for_contention ? "contention cannot be measured here, but " : "",
			  call->argc ? out_string(&command) : " COMMAND");
}

static void print_events(struct invocation *call, const struct memory_events *list)
{
	enum { TAG_WIDTH = 14 };

	VEC_FOREACH(event, &list->events) {
		out_padded(call->out, event->tag, -TAG_WIDTH);
		out_text(call->out, ": available, as ");
		out_terminal_text(call->out, event->text, 0);
		out_char(call->out, '\n');
	}
	out_padded(call->out, FAULT_EVENT, -TAG_WIDTH);
	out_text(call->out, ": available; addresses only, with no level or latency\n");
	if (!list->events.count)
		note(call->notes, "this machine has no events for loads and stores");
}

static struct tacho_error *add_tagged(const struct memory_events *list, const char *tag,
				      string_vec *texts)
{
	VEC_FOREACH(event, &list->events)
		if (text_equal_nocase(event->tag, tag))
			TRY(VEC_PUSH(texts, event->text));
	return NULL;
}

/* A word is a list of tags, or else events in the usual syntax. */
static struct tacho_error *add_named(const struct memory_events *list, const char *word,
				     string_vec *texts)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec tags = {0};
	size_t first = texts->count;

	TRY(text_split(&arena, word, ",", &tags));
	VEC_FOREACH(tag, &tags) {
		size_t before = texts->count;

		TRY(add_tagged(list, *tag, texts));
		if (texts->count > before)
			continue;
		if (before > first || text_starts_with(*tag, "ldlat-") ||
		    text_starts_with(*tag, "spe-") || text_equal(*tag, "mem-ldst"))
			return error_hint(error_new("this machine has no memory event '%s'", *tag),
					  "'-e list' shows those that it has; give other events an "
					  "-e of their own");
		return VEC_PUSH(texts, word);
	}
	return NULL;
}

static bool takes_threshold(const struct memory_events *list, const string_vec *texts)
{
	VEC_FOREACH(event, &list->events)
		VEC_FOREACH(text, texts)
			if (event->has_threshold && *text == event->text)
				return true;
	return false;
}

static struct tacho_error *choose_events(struct invocation *call,
					 struct memory_record_arguments *arguments,
					 const struct memory_events *list)
{
	struct sampling_options *sampling = &arguments->record.sampling;
	string_vec *texts = &arguments->record.events.words;
	unsigned accesses = ACCESS_LOAD | ACCESS_STORE;

	if (arguments->types)
		TRY(memory_accesses_parse(arguments->types, &accesses));
	VEC_FOREACH(word, &arguments->events)
		TRY(add_named(list, *word, texts));
	if (!texts->count && !list->events.count)
		return no_memory_events(call, arguments->for_contention);
	if (!texts->count)
		TRY(memory_events_choose(list, accesses, call->notes, texts));
	if (arguments->least_latency && !takes_threshold(list, texts))
		note(call->notes,
		     "--ldlat has no effect, since these events have no latency threshold");
	/* Each fault is a different page, so sampling by frequency would leave most pages out. */
	if (texts->count == 1 && text_starts_with(texts->items[0], FAULT_EVENT) &&
	    !sampling->frequency && !sampling->period)
		sampling->period = 1;
	return NULL;
}

static struct tacho_error *make_request(struct memory_record_arguments *arguments,
					struct memory_request *request)
{
	struct sampling_options *sampling = &arguments->record.sampling;
	struct permissions permissions = permissions_read();
	bool privileged = permissions.privileged || permissions.paranoid < 2;

	sampling->data_address = sampling->data_source = sampling->data_mmap = sampling->weight =
		true;
	sampling->cpu |= arguments->for_contention;
	sampling->physical_address |=
		arguments->physical_addresses || (arguments->for_contention && privileged);
	request->physical_addresses = sampling->physical_address || geteuid() == 0;
	request->one_privilege = sampling->all_user || sampling->all_kernel || !privileged;
	request->has_least_latency = arguments->least_latency;
	if (arguments->least_latency &&
	    !parse_u64(arguments->least_latency, &request->least_latency))
		return error_new("--ldlat: '%s' is not a number of cycles",
				 arguments->least_latency);
	return NULL;
}

struct tacho_error *memory_record_run(struct invocation *call,
				      struct memory_record_arguments *arguments)
{
	AUTO(machine_destroy_p) struct machine *machine = NULL;
	AUTO(memory_events_free) struct memory_events list = {0};
	struct memory_request request = {0};

	TRY(parse_words(call, arguments));
	call->quiet = arguments->record.quiet;
	TRY(make_request(arguments, &request));
	TRY(machine_create(&machine));
	TRY(memory_events_find(machine, &request, &list));
	if (arguments->events.count && text_equal(arguments->events.items[0], "list")) {
		print_events(call, &list);
		return NULL;
	}
	TRY(choose_events(call, arguments, &list));
	return record_run(call, &arguments->record);
}
