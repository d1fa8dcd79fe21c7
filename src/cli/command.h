/* What a subcommand is. Its option tables drive parsing, help, man pages and completion. */
#pragma once

#include "base/arena.h"
#include "base/choice.h"
#include "base/out.h"
#include "base/vec.h"

/* The type of the field that an option sets. */
enum option_kind {
	OPTION_FLAG,      /* bool; --no-NAME clears it */
	OPTION_CHOICE,    /* enum choice: a flag whose default depends on other things */
	OPTION_COUNT,     /* int, raised by each use */
	OPTION_TEXT,      /* const char * */
	OPTION_LIST,      /* string_vec, one item per use; the caller frees it */
	OPTION_INT,       /* int */
	OPTION_U64,       /* uint64_t */
	OPTION_SIZE,      /* uint64_t, from bytes with an optional K, M or G */
	OPTION_DOUBLE,    /* double */
	OPTION_CALL,      /* whatever `parse` does with the field */
	OPTION_NO_EFFECT, /* perf's flag for what tacho does anyway; its help says so */
};

enum completion {
	COMPLETE_NOTHING,
	COMPLETE_FILE,
	COMPLETE_FOLDER,
	COMPLETE_EVENT,
	COMPLETE_METRIC,
	COMPLETE_PID
};

struct option {
	char letter;          /* 0: none */
	const char *name;     /* NULL: none */
	const char *argument; /* as help shows it, with | between fixed words; NULL: takes none */
	const char *help;     /* NULL ends a table */
	enum option_kind kind;
	size_t offset;
	const char *implied; /* makes the argument optional: the value without one */
	bool detached;       /* an optional argument may also be the next word */
	bool only_once; /* a second, different text is refused, not taken in place of the first */
	enum completion completion;
	struct tacho_error *(*parse)(void *field, const char *value);
};

/* A table whose offsets count from `offset` in the command's arguments, so tables can be shared. */
struct option_group {
	const struct option *options; /* NULL ends a list of groups */
	size_t offset;
	/* The flags, as "-v --verbose", that it takes from later groups. Any other clash fails the
	 * build. */
	const char *overrides;
};

struct invocation {
	const struct command *command;
	/* The words after the command's name; parse_options leaves those that are not options. */
	int argc;
	char **argv;
	char *const *command_line; /* every word, from the program's name on */
	struct out *out, *err;     /* flushed when the command returns */
	struct notes *notes;       /* prints "tacho: TEXT" on standard error */
	bool quiet;                /* drops notes */
	int exit_status;           /* an error makes it non-zero */
	bool wants_no_pager;
	struct arena arena; /* for words that come from settings */
};

struct command {
	const char *name; /* with its parent's, as in "stat record" */
	const char *summary;
	const char *usage; /* what follows the name; one form a line */
	const char *description;
	const struct option_group *groups;
	/* Options end at the first other word, which starts a workload or names a subcommand. */
	bool options_first;
	bool pages; /* on a terminal, its output goes through the pager */
	/* NULL-terminated. One that is named by the first word runs in this command's place. */
	const struct command *const *subcommands;
	struct tacho_error *(*run)(struct invocation *call);
};

/* NULL-terminated, and made by the build: src/cli/commands/NAME/cmd_NAME.c defines cmd_NAME. */
extern const struct command *const all_commands[];

/* Fills `arguments`, which holds the defaults. For --help it prints the help and exits. */
MUST_CHECK struct tacho_error *parse_options(struct invocation *call, void *arguments);

/* Takes the next word, if there is one, unless an option has set the value. */
void take_operand(struct invocation *call, const char **value);
/* Fails if words are left after the options. */
MUST_CHECK struct tacho_error *refuse_operands(const struct invocation *call);

/* The subcommand of call->command that the next word names, or NULL. */
const struct command *find_subcommand(const struct invocation *call);

/* Makes that subcommand call->command, and drops its word. Fails if there is none. */
MUST_CHECK struct tacho_error *enter_subcommand(struct invocation *call);
/* Drops the next word, which named the command, and runs that. */
MUST_CHECK struct tacho_error *run_command(struct invocation *call, const struct command *command);

void print_command_help(struct out *out, const struct command *command);
void print_overview(struct out *out);
