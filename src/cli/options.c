/* Command lines as perf reads them: bundled letters, --no-NAME and unambiguous abbreviations. */
#include "cli/command.h"

#include "base/nearest.h"
#include "base/text.h"
#include "cli/option_defaults.h"
#include "cli/pager.h"
#include "cli/real_perf.h"

/* As in tests/cli/interface.py. */
enum { RELEASE = 3 };

struct option_parser {
	struct invocation *call;
	char *arguments;
	int next;
};

struct match {
	const struct option *option;
	void *field;
	bool negated;
	const char *rest; /* of the name, after the word */
};

static struct tacho_error *store(struct match match, const char *value)
{
	const struct option *option = match.option;
	const char *expected = NULL;

	/* Programs such as 0x pass "-F 99" as one word. */
	if (value && option->kind != OPTION_TEXT && option->completion != COMPLETE_FILE)
		value += strspn(value, " ");
	switch (option->kind) {
	case OPTION_FLAG:
		*(bool *)match.field = !match.negated;
		break;
	case OPTION_CHOICE:
		*(enum choice *)match.field = match.negated ? CHOICE_NO : CHOICE_YES;
		break;
	case OPTION_COUNT:
		++*(int *)match.field;
		break;
	case OPTION_TEXT:
		if (option->only_once && *(const char **)match.field &&
		    !text_equal(*(const char **)match.field, value))
			return error_hint(error_new("it is given twice, as '%s' and '%s'",
						    *(const char **)match.field, value),
					  "name one; 'tacho diff' compares recordings");
		*(const char **)match.field = value;
		break;
	case OPTION_LIST:
		return VEC_PUSH((string_vec *)match.field, value);
	case OPTION_INT:
		expected = parse_int(value, match.field) ? NULL : "a whole number below 2^31";
		break;
	case OPTION_U64:
		expected = parse_u64(value, match.field) ? NULL : "a whole number of 0 or more";
		break;
	case OPTION_SIZE:
		expected = parse_size(value, match.field) ? NULL : "a size such as 512K or 2G";
		break;
	case OPTION_DOUBLE:
		expected = parse_double(value, match.field) ? NULL : "a number such as 0.5";
		break;
	case OPTION_CALL:
		return option->parse(match.field, value);
	case OPTION_NO_EFFECT:
		break;
	}
	return expected ? error_new("'%s' is not %s", value, expected) : NULL;
}

/* `attached` is the value within the option's own word, or NULL. */
static struct tacho_error *apply(struct option_parser *parser, struct match match,
				 const char *attached)
{
	const struct option *option = match.option;
	const char *following = parser->call->argv[parser->next], *value = attached;
	struct tacho_error *error = NULL;

	if (option->argument && !value) {
		bool takes_next =
			following && (!option->implied || (option->detached && *following != '-'));

		parser->next += takes_next;
		value = takes_next ? following : option->implied;
	}
	if (option->argument && !value)
		error = error_new("it needs a value, %s", option->argument);
	else if (!option->argument && value)
		error = error_new("it takes no value");
	else
		error = store(match, value ? value : "");
	if (!error)
		return NULL;
	return option->name ? error_prefix(error, "--%s", option->name)
			    : error_prefix(error, "-%c", option->letter);
}

static struct tacho_error *unknown_option(const struct command *command, const char *dashes,
					  const char *name)
{
	struct nearest nearest = {.wanted = name};
	AUTO_FREE char *advice = text_format("'tacho %s --help' lists the options", command->name);

	TRY_ALLOC(advice);
	for (const struct option_group *group = command->groups; group && group->options; group++)
		for (const struct option *option = group->options; option->help; option++)
			if (option->name)
				nearest_offer(&nearest, option->name);
	return nearest_hint(&nearest,
			    error_new("'%s' has no option %s%s", command->name, dashes, name),
			    advice);
}

static _Noreturn void exit_with_help(struct invocation *call)
{
	print_command_help(call->out, call->command);
	struct tacho_error *error = out_flush(call->out);
	int status = error != NULL;

	note_error(call->notes, error);
	_exit(status);
}

static int release_of(const struct command *command, const struct option *option)
{
	static const struct {
		const char *command, *name;
		int release;
	} later[] = {
#include "cli/later_flags.h"
	};

	for (size_t i = 0; i < ARRAY_SIZE(later); i++)
		if (text_equal(later[i].name, option->name) &&
		    text_equal(later[i].command, command->name))
			return later[i].release;
	return 1;
}

/* What the option's name has beyond the word, as it is or negated; NULL if it starts otherwise. */
static const char *rest_of_name(const struct option *option, const char *word, bool *negated)
{
	const char *name = option->name;

	*negated = !text_starts_with(name, word);
	if (*negated && option->kind != OPTION_FLAG && option->kind != OPTION_CHOICE)
		return NULL;
	if (*negated && text_starts_with(name, "no-"))
		name += strlen("no-");
	else if (*negated && text_starts_with(word, "no-"))
		word += strlen("no-");
	return *word && text_starts_with(name, word) ? name + strlen(word) : NULL;
}

typedef VEC(struct match) match_vec;

/* A whole name is the only match. */
static struct tacho_error *find_long(const struct option_parser *parser, const char *word,
				     match_vec *matches)
{
	struct match whole = {0};

	for (const struct option_group *group = parser->call->command->groups;
	     group && group->options; group++) {
		for (const struct option *option = group->options; option->help; option++) {
			struct match match = {.option = option,
					      .field = parser->arguments + group->offset +
						       option->offset};
			bool is_overridden = false;

			if (!option->name ||
			    !(match.rest = rest_of_name(option, word, &match.negated)))
				continue;
			if (!*match.rest && (!whole.option || (whole.negated && !match.negated)))
				whole = match;
			VEC_FOREACH(earlier, matches)
				is_overridden |= text_equal(earlier->option->name, option->name);
			if (!is_overridden)
				TRY(VEC_PUSH(matches, match));
		}
	}
	if (whole.option) {
		matches->items[0] = whole;
		matches->count = 1;
	}
	return NULL;
}

/* The first release took four letters or more, and none that ended at a dash or negated. */
static bool was_known(const struct command *command, const struct match *match, const char *word,
		      int release)
{
	return release_of(command, match->option) <= release &&
	       (release > 1 || (strlen(word) >= 4 && *match->rest != '-' && !match->negated));
}

/* A prefix keeps the meaning that it had in the first release where it had just one. */
static struct tacho_error *choose(const struct command *command, const char *word,
				  const match_vec *matches, struct match *chosen)
{
	AUTO_OUT struct out names = OUT_MEMORY;

	*chosen = matches->items[0];
	for (int release = 1, known = 0; matches->count > 1 && release <= RELEASE; release++) {
		known = 0;
		VEC_FOREACH(match, matches)
			if (was_known(command, match, word, release) && !known++)
				*chosen = *match;
		if (known == 1)
			return NULL;
	}
	if (matches->count == 1)
		return NULL;
	VEC_FOREACH(match, matches) {
		const char *name = match->option->name;
		bool drops_no = match->negated && text_starts_with(name, "no-");

		out_printf(&names, "%s--%s%s", names.length ? ", " : "",
			   match->negated && !drops_no ? "no-" : "", drops_no ? name + 3 : name);
	}
	TRY(out_flush(&names));
	return error_hint(error_new("--%s is the start of several options", word), "use one of %s",
			  out_string(&names));
}

static struct tacho_error *parse_long(void *context, const char *word)
{
	struct option_parser *parser = context;
	const struct command *command = parser->call->command;
	const char *equals = strchrnul(word, '=');
	AUTO_FREE char *name = strndup(word, (size_t)(equals - word));
	AUTO_VEC match_vec matches = {0};
	struct match match;

	TRY_ALLOC(name);
	if (text_equal(name, "help"))
		exit_with_help(parser->call);
	TRY(find_long(parser, name, &matches));
	if (!matches.count || (*matches.items[0].rest && is_lacking_flag(command, name)))
		return unknown_option(command, "--", name);
	TRY(choose(command, name, &matches, &match));
	return apply(parser, match, *equals ? equals + 1 : NULL);
}

static struct match find_letter(const struct option_parser *parser, char letter)
{
	for (const struct option_group *group = parser->call->command->groups;
	     group && group->options; group++)
		for (const struct option *option = group->options; option->help; option++)
			if (option->letter == letter)
				return (struct match){.option = option,
						      .field = parser->arguments + group->offset +
							       option->offset,
						      .negated = false};
	return (struct match){0};
}

static struct tacho_error *parse_letters(struct option_parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		struct match match = find_letter(parser, *letters);
		const char *rest = letters + 1;

		if (!match.option && *letters == 'h')
			exit_with_help(parser->call);
		if (!match.option) {
			TRY(refuse_perfs_flag(parser->call->command,
					      (char[]){'-', *letters, '\0'}));
			return unknown_option(parser->call->command, "-", (char[]){*letters, '\0'});
		}
		if (match.option->argument)
			return apply(parser, match,
				     *rest ? rest + (*rest == '=' && match.option->implied) : NULL);
		TRY(apply(parser, match, NULL));
	}
	return NULL;
}

struct tacho_error *parse_options(struct invocation *call, void *arguments)
{
	struct option_parser parser = {.call = call, .arguments = arguments, .next = 0};
	bool options_ended = false;
	int operands = 0;

	TRY(take_option_defaults(call, parse_long, &parser));
	while (parser.next < call->argc) {
		char *word = call->argv[parser.next++];

		if (options_ended || word[0] != '-' || !word[1]) {
			call->argv[operands++] = word;
			options_ended |= call->command->options_first;
		} else if (text_equal(word, "--")) {
			options_ended = true;
		} else if (text_equal(word, "--no-pager")) {
			call->wants_no_pager = true;
		} else if (word[1] == '-') {
			TRY(refuse_perfs_flag(call->command, word));
			TRY(parse_long(&parser, word + 2));
		} else {
			TRY(parse_letters(&parser, word + 1));
		}
	}
	call->argv[operands] = NULL;
	call->argc = operands;
	return call->command->pages ? pager_start(call) : NULL;
}

void take_operand(struct invocation *call, const char **value)
{
	if (*value || !call->argc)
		return;
	*value = *call->argv++;
	call->argc--;
}

struct tacho_error *refuse_operands(const struct invocation *call)
{
	if (!call->argc)
		return NULL;
	return error_hint(
		error_new("'%s' does not take the word '%s'", call->command->name, call->argv[0]),
		"see 'tacho %s --help'", call->command->name);
}

const struct command *find_subcommand(const struct invocation *call)
{
	for (const struct command *const *sub = call->command->subcommands;
	     call->argc && sub && *sub; sub++)
		if (text_equal(strrchr((*sub)->name, ' ') + 1, call->argv[0]))
			return *sub;
	return NULL;
}

struct tacho_error *enter_subcommand(struct invocation *call)
{
	const struct command *subcommand = find_subcommand(call);
	const char *name = call->command->name;

	if (!subcommand)
		return error_hint(
			call->argc ? error_new("'%s' has no command '%s'", name, call->argv[0])
				   : error_new("'%s' needs a command", name),
			"'tacho %s --help' lists them", name);
	call->command = subcommand;
	call->argc--;
	call->argv++;
	return NULL;
}

struct tacho_error *run_command(struct invocation *call, const struct command *command)
{
	do {
		call->command = command;
		call->argc--;
		call->argv++;
	} while ((command = find_subcommand(call)));
	return call->command->run(call);
}
