#include "cli/commands/mem/memory_record.h"

#include "base/escape.h"
#include "base/text.h"

#define AT(field) .offset = offsetof(struct memory_record_arguments, field)

const struct option memory_record_options[] = {
	{'e', "event", "EVENT",
	 "a memory event that '-e list' shows, or any other event (default: the machine's loads "
	 "and stores)",
	 OPTION_LIST, AT(request.words), .completion = COMPLETE_EVENT},
	{'l', "ldlat", "CYCLES",
	 "only loads that take at least this long (default: 30, and any on AMD)", OPTION_TEXT,
	 AT(request.least_latency)},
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
	VEC_FREE(&arguments->request.words);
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
	if (arguments->request.physical_addresses && next_word_is_made_of(call, "0123456789,")) {
		arguments->request.physical_addresses = false;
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

struct tacho_error *memory_record_run(struct invocation *call,
				      struct memory_record_arguments *arguments)
{
	AUTO(machine_destroy_p) struct machine *machine = NULL;
	AUTO(memory_events_free) struct memory_events list = {0};
	struct memory_request *request = &arguments->request;

	TRY(parse_words(call, arguments));
	call->quiet = arguments->record.quiet;
	request->types = arguments->types;
	request->for_contention = arguments->for_contention;
	request->command = call->argv;
	request->sampling = &arguments->record.sampling;
	TRY(machine_create(&machine));
	TRY(memory_events_find(machine, request, &list));
	if (arguments->request.words.count &&
	    text_equal(arguments->request.words.items[0], "list")) {
		print_events(call, &list);
		return NULL;
	}
	TRY(memory_events_choose(&list, request, call->notes, &arguments->record.events.words));
	return record_run(call, &arguments->record);
}
