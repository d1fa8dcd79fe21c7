/* Finding commands by the words that name them. */
#pragma once

#include "cli/command.h"

#include "base/text.h"

/* NULL-terminated. A NULL parent is tacho itself. */
static inline const struct command *const *commands_below(const struct command *parent)
{
	static const struct command *const none[] = {NULL};

	return !parent ? all_commands : parent->subcommands ? parent->subcommands : none;
}

/* "record" for "stat record". */
static inline const char *command_word(const struct command *command)
{
	const char *space = strrchr(command->name, ' ');

	return space ? space + 1 : command->name;
}

/* NULL if the word names none. */
static inline const struct command *command_below(const struct command *parent, const char *word)
{
	for (const struct command *const *below = commands_below(parent); *below; below++)
		if (text_equal(command_word(*below), word))
			return *below;
	return NULL;
}
