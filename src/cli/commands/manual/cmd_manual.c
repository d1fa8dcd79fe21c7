/* Man pages, drawn from the command tables. */
#include "cli/command_tree.h"

#include "base/file.h"
#include "base/text.h"

#include <stdio.h>

static const char environment_and_files[] =
	".SH ENVIRONMENT\n"
	".TP\n.B TACHO_CATALOG\nA folder of events and metrics, laid out as the kernel's "
	"pmu\\-events/arch.\n"
	".TP\n.B SYSFS_PATH\nReplaces /sys.\n"
	".TP\n.B PERF_CPUID\nReplaces the CPU's identity.\n"
	".TP\n.B DEBUGINFOD_URLS\nServers to ask for debug information.\n"
	".SH FILES\n"
	".TP\n.I ~/.config/tacho\nSettings, and your own events and metrics.\n"
	".TP\n.I ~/.local/share/tacho\nThe imported catalog.\n"
	".TP\n.I ~/.cache/tacho\nThe compiled catalog, and copies of recorded programs.\n"
	".PP\nXDG_CONFIG_HOME, XDG_DATA_HOME and XDG_CACHE_HOME move these.\n"
	".SH EXIT STATUS\n"
	"That of the measured command if there is one; otherwise 0, or 1 after an error.\n";

/* Ends at `end`, or at the end of the text. */
static void print_roff(struct out *out, const char *text, char end)
{
	if (*text == '.')
		out_text(out, "\\&");
	for (; *text && *text != end; text++) {
		const char *special = *text == '\\'   ? "\\e"
				      : *text == '-'  ? "\\-"
				      : *text == '\'' ? "\\(aq"
				      : *text == '~'  ? "\\(ti"
				      : *text == '^'  ? "\\(ha"
				      : *text == '\n' ? "\n.br\n\\&"
						      : NULL;

		if (special)
			out_text(out, special);
		else
			out_char(out, *text);
	}
}

static void print_line(struct out *out, const char *text)
{
	print_roff(out, text, 0);
	out_char(out, '\n');
}

/* "tacho-stat-record", with the given form of the hyphen. */
static void print_page_name(struct out *out, const struct command *command, const char *hyphen)
{
	out_text(out, "tacho");
	if (!command)
		return;
	out_text(out, hyphen);
	for (const char *c = command->name; *c; c++) {
		if (*c == ' ' || *c == '-')
			out_text(out, hyphen);
		else
			out_char(out, *c);
	}
}

static void print_heading(struct out *out, const struct command *command, const char *summary)
{
	out_text(out, ".TH ");
	print_page_name(out, command, "\\-");
	out_text(out, " 1 \"\" \"tacho " TACHO_VERSION "\" \"tacho manual\"\n.nh\n.ad l\n");
	out_text(out, ".SH NAME\n");
	print_page_name(out, command, "\\-");
	out_text(out, " \\- ");
	print_line(out, summary);
	out_text(out, ".SH SYNOPSIS\n");
}

static void print_commands(struct out *out, const struct command *const *commands)
{
	out_text(out, ".SH COMMANDS\n");
	for (; *commands; commands++) {
		out_text(out, ".TP\n.BR ");
		print_page_name(out, *commands, "\\-");
		out_text(out, " (1)\n");
		print_line(out, (*commands)->summary);
	}
}

static void print_option(struct out *out, const struct option *option)
{
	out_text(out, ".TP\n");
	if (option->letter)
		out_printf(out, "\\fB\\-%c\\fR%s", option->letter, option->name ? ", " : "");
	if (option->name) {
		out_text(out, option->kind == OPTION_CHOICE ? "\\fB\\-\\-[no\\-]" : "\\fB\\-\\-");
		print_roff(out, option->name, 0);
		out_text(out, "\\fR");
	}
	if (option->argument) {
		out_text(out, option->implied ? "[=\\fI" : " \\fI");
		print_roff(out, option->argument, 0);
		out_text(out, option->implied ? "\\fR]" : "\\fR");
	}
	out_char(out, '\n');
	print_line(out, option->help);
}

static void print_main_page(struct out *out)
{
	print_heading(out, NULL, "count and profile programs with Linux performance counters");
	out_text(out,
		 "\\fBtacho\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n.SH DESCRIPTION\n"
		 "tacho counts events, works out metrics and records profiles. It takes perf's "
		 "command lines and perf.data files, and refuses by name what it lacks.\n");
	print_commands(out, all_commands);
	out_text(out, environment_and_files);
	out_text(out, ".SH SEE ALSO\n.BR perf (1),\n.BR perf_event_open (2)\n");
}

/* A NULL command is the page of tacho as a whole. */
static void print_page(struct out *out, const struct command *command)
{
	if (!command) {
		print_main_page(out);
		return;
	}
	print_heading(out, command, command->summary);
	for (const char *form = command->usage ? command->usage : ""; form;) {
		out_text(out, "\\fBtacho ");
		print_roff(out, command->name, 0);
		out_text(out, "\\fR ");
		print_roff(out, form, '\n');
		form = strchr(form, '\n');
		out_text(out, form ? "\n.br\n" : "\n");
		form = form ? form + 1 : NULL;
	}
	out_text(out, ".SH DESCRIPTION\n");
	print_line(out, command->description ? command->description : command->summary);
	if (command->subcommands)
		print_commands(out, command->subcommands);
	out_text(out, ".SH OPTIONS\n");
	for (const struct option_group *group = command->groups; group && group->options; group++)
		for (const struct option *option = group->options; option->help; option++)
			print_option(out, option);
	print_option(out, &(struct option){.name = "help", .help = "print a summary of this page"});
	out_text(out, ".SH SEE ALSO\n.BR tacho (1)\n");
}

static void find_clash(const struct option_group *group, const struct option *option,
		       const struct option *later, struct out *clashes)
{
	char flags[2][128] = {""}, allowed[512];

	snprintf(allowed, sizeof(allowed), " %s ", group->overrides ? group->overrides : "");
	if (option->letter && option->letter == later->letter)
		snprintf(flags[0], sizeof(flags[0]), " -%c ", option->letter);
	if (option->name && later->name && text_equal(option->name, later->name))
		snprintf(flags[1], sizeof(flags[1]), " --%s ", option->name);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		out_text(clashes, strstr(allowed, flags[i]) ? "" : flags[i]);
}

/* The build writes every page, so a row that another hides by mistake cannot be shipped. */
static struct tacho_error *refuse_clashes(const struct command *command)
{
	AUTO_OUT struct out clashes = OUT_MEMORY;

	for (const struct option_group *group = command->groups; group && group->options; group++)
		for (const struct option *option = group->options; option->help; option++)
			for (const struct option_group *other = group; other->options; other++)
				for (const struct option *later = other == group ? option + 1
										 : other->options;
				     later->help; later++)
					find_clash(group, option, later, &clashes);
	return clashes.length
		       ? error_new("'%s' has two rows for:%s", command->name, out_string(&clashes))
		       : NULL;
}

/* Writes the command's page, and those of the commands under it. */
static struct tacho_error *write_pages(const char *folder, const struct command *command)
{
	AUTO_OUT struct out page = OUT_MEMORY;
	AUTO_OUT struct out path = OUT_MEMORY;

	if (command)
		TRY(refuse_clashes(command));
	print_page(&page, command);
	out_printf(&path, "%s/", folder);
	print_page_name(&path, command, "-");
	out_text(&path, ".1");
	TRY(out_flush(&page));
	TRY(out_flush(&path));
	TRY(file_replace(out_string(&path), 0644, page.bytes, page.length));
	for (const struct command *const *below = commands_below(command); *below; below++)
		TRY(write_pages(folder, *below));
	return NULL;
}

static const struct option options[] = {
	{0, "folder", "FOLDER", "write the page of every command into this folder",
	 .kind = OPTION_TEXT, .completion = COMPLETE_FOLDER},
	{0},
};

static struct tacho_error *run(struct invocation *call)
{
	const struct command *command = NULL;
	const char *folder = NULL;

	TRY(parse_options(call, &folder));
	if (folder) {
		TRY(refuse_operands(call));
		TRY(folder_make(folder, 0755));
		return write_pages(folder, NULL);
	}
	for (int i = 0; i < call->argc; i++) {
		command = command_below(command, call->argv[i]);
		if (!command)
			return error_hint(error_new("there is no command '%s'", call->argv[i]),
					  "'tacho --help' lists the commands");
	}
	print_page(call->out, command);
	return NULL;
}

const struct command cmd_manual = {
	.name = "manual",
	.summary = "print a man page",
	.usage = "[NAME]\n--folder FOLDER",
	.description = "Print the man page of the named command, or of tacho as a whole, in roff. "
		       "To read one that is not installed: tacho manual stat | man -l -",
	.groups = (const struct option_group[]){{options, 0}, {0}},
	.run = run,
};
