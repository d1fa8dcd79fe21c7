/* --help, drawn from the command tables. */
#include "cli/command.h"

#include "base/text.h"

enum { HELP_COLUMN = 30, LINE_WIDTH = 80 };

/* Continues at `column`, and starts further lines at `indent`. */
static void print_wrapped(struct out *out, const char *text, long column, long indent)
{
	while (*text) {
		long length = (long)strcspn(text, " \n");

		if (column > indent && column + 1 + length > LINE_WIDTH) {
			out_char(out, '\n');
			column = 0;
		}
		long gap = column < indent ? indent - column : column > indent;
		out_repeat(out, ' ', length ? gap : 0);
		out_bytes(out, text, (size_t)length);
		column += gap + length;
		text += length;
		if (*text == '\n') {
			out_char(out, '\n');
			column = 0;
		}
		text += *text != '\0';
	}
	out_char(out, '\n');
}

static void print_entry(struct out *out, const char *term, const char *text)
{
	long column = (long)strlen(term) + 2;

	out_printf(out, "  %s", term);
	if (column + 2 > HELP_COLUMN) {
		out_char(out, '\n');
		column = 0;
	}
	print_wrapped(out, text, column, HELP_COLUMN);
}

static void print_option(struct out *out, const struct option *option)
{
	AUTO_OUT struct out term = OUT_MEMORY;

	if (option->letter)
		out_printf(&term, "-%c%s", option->letter, option->name ? ", " : "");
	else
		out_text(&term, "    ");
	if (option->name)
		out_printf(&term, "--%s%s", option->kind == OPTION_CHOICE ? "[no-]" : "",
			   option->name);
	if (option->argument)
		out_printf(&term, option->implied ? "[=%s]" : " %s", option->argument);
	print_entry(out, out_string(&term), option->help);
}

void print_command_help(struct out *out, const struct command *command)
{
	const char *usage = command->usage ? command->usage : "", *lead = "Usage:";

	do {
		int length = (int)strcspn(usage, "\n");

		out_printf(out, "%6s tacho %s %.*s\n", lead, command->name, length, usage);
		usage += length + (usage[length] != '\0');
		lead = "or:";
	} while (*usage);
	out_char(out, '\n');
	print_wrapped(out, command->description ? command->description : command->summary, 0, 0);
	if (command->subcommands)
		out_text(out, "\nCommands:\n");
	for (const struct command *const *sub = command->subcommands; sub && *sub; sub++)
		print_entry(out, (*sub)->name, (*sub)->summary);
	out_text(out, "\nOptions:\n");
	for (const struct option_group *group = command->groups; group && group->options; group++)
		for (const struct option *option = group->options; option->help; option++)
			print_option(out, option);
	print_entry(out, "    --help", "print this help");
}

/* A command that is in none of them goes with the last. */
static const struct {
	const char *question, *commands;
} topics[] = {
	{"Why is it slow?", " why sched lock kwork "},
	{"What is hot?", " profile record report top annotate export script "},
	{"What limits the CPU?", " stat mem c2c list explain catalog "},
	{"What did it call?", " trace latency probe "},
	{"Did it get slower?", " diff "},
	{"What happened earlier? 'record --keep 10m' keeps it. To look after recordings:",
	 " archive repair inject data evlist buildid-list buildid-cache "},
	{"Setting up, and the rest:", " doctor config "},
};

static size_t topic_of(const struct command *command, const char **place)
{
	size_t length = strlen(command->name), topic = 0;

	for (; topic < ARRAY_SIZE(topics); topic++)
		for (*place = topics[topic].commands; (*place = strstr(*place + 1, command->name));)
			if ((*place)[-1] == ' ' && (*place)[length] == ' ')
				return topic;
	*place = strchr(topics[topic - 1].commands, '\0');
	return topic - 1;
}

static void print_topic(struct out *out, size_t topic)
{
	const char *names = topics[topic].commands, *place;

	out_char(out, '\n');
	print_wrapped(out, topics[topic].question, 0, 0);
	for (const char *next = names; next <= names + strlen(names); next++)
		for (const struct command *const *command = all_commands; *command; command++)
			if (topic_of(*command, &place) == topic && place == next)
				out_printf(out, "  %-15s %s\n", (*command)->name,
					   (*command)->summary);
}

void print_overview(struct out *out)
{
	out_text(out,
		 "Usage: tacho COMMAND [OPTIONS]\n\n"
		 "Find out why a program is slow, by counting, profiling and tracing it. tacho\n"
		 "takes perf's command lines and perf.data files.\n");
	for (size_t topic = 0; topic < ARRAY_SIZE(topics); topic++)
		print_topic(out, topic);
	out_text(out, "\n'tacho COMMAND --help' describes one command.\n");
}
