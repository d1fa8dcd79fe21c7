/* What the shells' completion scripts ask. */
#include "cli/command_tree.h"
#include "cli/commands/complete/candidates.h"

#include <stdio.h>

/* A command line, read up to the word that is being typed. */
struct line {
	const struct command *command; /* NULL: none is named yet */
	const struct option *awaiting; /* the option whose value the next word is */
	int words_after_name, operands;
	int program; /* the position of a workload's first word, or 0 */
	bool options_ended;
	bool names_command; /* as the words after "help" do */
};

/* A NULL name looks for the letter. */
static const struct option *find_option(const struct command *command, char letter,
					const char *name, size_t length)
{
	for (const struct option_group *group = command->groups; group && group->options; group++)
		for (const struct option *option = group->options; option->help; option++)
			if (name ? option->name && strlen(option->name) == length &&
					    strncmp(option->name, name, length) == 0
				 : option->letter == letter)
				return option;
	return NULL;
}

/* The word's option that takes a value, or NULL. Sets *value to NULL if that is not attached. */
static const struct option *option_with_value(const struct command *command, const char *word,
					      const char **value)
{
	const struct option *option;

	if (word[1] == '-') {
		const char *end = strchrnul(word, '=');

		option = find_option(command, 0, word + 2, (size_t)(end - word - 2));
		*value = *end ? end + 1 : NULL;
		return option && option->argument ? option : NULL;
	}
	while (*++word && (option = find_option(command, *word, NULL, 0))) {
		*value = word[1] ? word + 1 : NULL;
		if (option->argument)
			return option;
	}
	return NULL;
}

static bool usage_has(const struct line *line, const char *word)
{
	return line->command->usage && strstr(line->command->usage, word);
}

static bool takes_workload(const struct line *line)
{
	return line->command->options_first && usage_has(line, "COMMAND");
}

static void read_word(struct line *line, const char *word, int position)
{
	const struct command *below = line->operands ? NULL : command_below(line->command, word);
	const char *value;

	if (line->awaiting) {
		line->awaiting = NULL;
	} else if (!line->command && (text_equal(word, "help") || text_equal(word, "manual"))) {
		line->names_command = true;
	} else if (below && !line->options_ended) {
		*line = (struct line){.command = below, .names_command = line->names_command};
		return;
	} else if (!line->command) {
		line->operands += *word != '-';
	} else if (line->options_ended || *word != '-' || !word[1]) {
		line->operands++;
		line->program = takes_workload(line) ? position : 0;
	} else if (text_equal(word, "--")) {
		line->options_ended = true;
	} else {
		const struct option *option = option_with_value(line->command, word, &value);

		line->awaiting = option && !value && !option->implied ? option : NULL;
	}
	line->words_after_name++;
}

static void offer_option(const struct candidates *candidates, const char *dashes,
			 const struct option *option)
{
	char word[128];

	snprintf(word, sizeof(word), "%s%s", dashes, option->name);
	offer(candidates, word, option->help);
}

static void offer_options(const struct candidates *candidates, const struct command *command)
{
	offer(candidates, "--help", "print the help");
	if (!command) {
		offer(candidates, "--version", "print the version");
		return;
	}
	for (const struct option_group *group = command->groups; group && group->options; group++) {
		for (const struct option *option = group->options; option->help; option++) {
			if (option->name)
				offer_option(candidates, "--", option);
			else
				offer(candidates, (char[]){'-', option->letter, '\0'},
				      option->help);
			if (option->name && option->kind == OPTION_CHOICE)
				offer_option(candidates, "--no-", option);
		}
	}
}

static struct tacho_error *offer_values(struct candidates candidates, const struct option *option)
{
	out_printf(candidates.out, "%s %td\n",
		   option->completion == COMPLETE_FILE     ? "files"
		   : option->completion == COMPLETE_FOLDER ? "folders"
							   : "words",
		   candidates.begun - candidates.word);
	offer_fixed_words(candidates, option->argument);
	if (option->name && text_equal(option->name, "sort") && !strchr(option->argument, '|'))
		offer_sort_keys(candidates);
	return option->completion == COMPLETE_EVENT    ? offer_events(candidates)
	       : option->completion == COMPLETE_METRIC ? offer_metrics(candidates)
	       : option->completion == COMPLETE_PID    ? offer_processes(candidates)
						       : NULL;
}

/* The usage line tells what a command's other words are. */
static struct tacho_error *offer_operands(struct candidates candidates, const struct line *line,
					  int position)
{
	bool names = !line->command || line->names_command;

	if (!names && takes_workload(line))
		out_printf(candidates.out, "program %d\n", position);
	else if (!names && (usage_has(line, "FILE") || usage_has(line, "FOLDER")))
		out_text(candidates.out, "files 0\n");
	else
		out_text(candidates.out, "words 0\n");
	for (const struct command *const *below = commands_below(line->command);
	     *below && !line->operands && !line->options_ended; below++)
		offer(&candidates, command_word(*below), (*below)->summary);
	if (!line->command && !line->words_after_name)
		offer(&candidates, "help", "describe a command");
	if (!names && usage_has(line, "METRIC"))
		TRY(offer_metrics(candidates));
	return !names && usage_has(line, "EVENT") ? offer_events(candidates) : NULL;
}

static struct tacho_error *run(struct invocation *call)
{
	struct line line = {0};
	const char *value = NULL;

	TRY(parse_options(call, NULL));
	int position = MAX(call->argc, 1);
	const char *word = call->argc ? call->argv[call->argc - 1] : "";
	struct candidates candidates = {.out = call->out, .word = word, .begun = word};

	for (int i = 1; i < position && !line.program; i++)
		read_word(&line, call->argv[i - 1], i);
	if (line.program) {
		out_printf(call->out, "program %d\n", line.program);
		return NULL;
	}
	if (line.awaiting)
		return offer_values(candidates, line.awaiting);
	if (*word != '-' || line.options_ended)
		return offer_operands(candidates, &line, position);

	const struct option *option =
		line.command ? option_with_value(line.command, word, &value) : NULL;
	if (option && value)
		return offer_values(
			(struct candidates){.out = call->out, .word = word, .begun = value},
			option);
	out_text(call->out, "words 0\n");
	offer_options(&candidates, line.command);
	return NULL;
}

const struct command cmd_complete = {
	.name = "complete",
	.summary = "list the ways to finish a command line, for shells",
	.usage = "-- [WORD...] BEGUN",
	.description = "Print what can finish the last word of a tacho command line. The "
		       "completion scripts "
		       "for bash, zsh and fish call this.\n\n"
		       "The first line says what the shell adds: 'words N' (nothing), 'files N' or "
		       "'folders "
		       "N' (paths, after the word's first N characters), or 'program N' (what it "
		       "would offer "
		       "for the command that starts at word N). Each further line is a candidate, "
		       "a tab and "
		       "a description.",
	.run = run,
};
