#include "config/config.h"

#include "base/file.h"
#include "base/text.h"
#include "config/folders.h"

#include <ctype.h>

#define BLANKS " \t\r"

struct config_parser {
	struct config *config;
	const char *at;
	size_t line;
	struct out word;
};

static size_t offset(const struct config_parser *parser)
{
	return (size_t)(parser->at - parser->config->text);
}

/* Where a setting can be added. A comment stays with its line; another section on it does not. */
static size_t next_line(const struct config_parser *parser)
{
	size_t rest = strcspn(parser->at, "\n");

	if (parser->at[strspn(parser->at, BLANKS)] == '[')
		return offset(parser);
	return offset(parser) + rest + !!parser->at[rest];
}

static bool ends_line(char c)
{
	return !c || c == '\n';
}

static bool starts_comment(char c)
{
	return c == '#' || c == ';';
}

static struct tacho_error *keep_word(struct config_parser *parser, const char **word)
{
	TRY(out_flush(&parser->word));
	TRY_ALLOC(*word = arena_string(&parser->config->arena, out_string(&parser->word)));
	parser->word.length = 0;
	return NULL;
}

static size_t copy_name(struct config_parser *parser, const char *punctuation)
{
	const char *start = parser->at;

	while (isalnum((unsigned char)*parser->at) ||
	       (*parser->at && strchr(punctuation, *parser->at)))
		out_char(&parser->word, (char)tolower((unsigned char)*parser->at++));
	return (size_t)(parser->at - start);
}

/* The quoted part of [section "name"]. */
static struct tacho_error *parse_subsection(struct config_parser *parser)
{
	out_char(&parser->word, '.');
	for (parser->at++; *parser->at != '"'; parser->at++) {
		if (*parser->at == '\\')
			parser->at++;
		if (ends_line(*parser->at))
			return error_new("a quote is not closed");
		out_char(&parser->word, *parser->at);
	}
	parser->at += 1 + strspn(parser->at + 1, BLANKS);
	return NULL;
}

static struct tacho_error *parse_section(struct config_parser *parser)
{
	struct config_section section = {0};

	parser->at += 1 + strspn(parser->at + 1, BLANKS);
	size_t length = copy_name(parser, "-_.");

	parser->at += strspn(parser->at, BLANKS);
	if (*parser->at == '"')
		TRY(parse_subsection(parser));
	if (!length || *parser->at != ']')
		return error_new("expected a section such as [top]");
	if (parser->word.length > CONFIG_SECTION_LIMIT)
		return error_new("a section's name has at most %d characters",
				 CONFIG_SECTION_LIMIT);
	parser->at++;
	TRY(keep_word(parser, &section.name));
	section.end = next_line(parser);
	return VEC_PUSH(&parser->config->sections, section);
}

/* Reads what follows a backslash. Before a line end, it joins two lines. */
static struct tacho_error *parse_escape(struct config_parser *parser)
{
	static const char letters[] = "tnb\\\"", meanings[] = "\t\n\b\\\"";

	if (text_starts_with(parser->at, "\r\n"))
		parser->at++;
	const char *letter = *parser->at ? strchr(letters, *parser->at) : NULL;

	if (letter)
		out_char(&parser->word, meanings[letter - letters]);
	else if (*parser->at == '\n' && !parser->at[1])
		return error_new("a backslash joins two lines, but this is the last");
	else if (*parser->at == '\n')
		parser->line++;
	else
		return error_new("a backslash goes before t, n, b, a quote or another backslash");
	parser->at++;
	return NULL;
}

static struct tacho_error *parse_value(struct config_parser *parser, struct config_entry *entry)
{
	bool quoted = false;
	size_t length = 0; /* without blanks at the end */

	entry->end = offset(parser);
	while (!ends_line(*parser->at) && (quoted || !starts_comment(*parser->at))) {
		char c = *parser->at++;

		if (!quoted && strchr(BLANKS, c)) {
			if (parser->word.length)
				out_char(&parser->word, c);
			continue;
		}
		if (c == '"')
			quoted = !quoted;
		else if (c == '\\')
			TRY(parse_escape(parser));
		else
			out_char(&parser->word, c);
		length = parser->word.length;
		entry->end = offset(parser);
	}
	if (quoted)
		return error_new("a quote is not closed");
	parser->word.length = length;
	return keep_word(parser, &entry->value);
}

static struct tacho_error *parse_entry(struct config_parser *parser)
{
	struct config *config = parser->config;
	struct config_entry entry = {
		.path = config->path, .line = parser->line, .start = offset(parser)};

	if (!isalpha((unsigned char)*parser->at))
		return error_new("expected [section] or name = value");
	if (!config->sections.count)
		return error_new("a setting must follow a section such as [top]");
	struct config_section *section = &config->sections.items[config->sections.count - 1];

	out_printf(&parser->word, "%s.", section->name);
	copy_name(parser, "-_");
	TRY(keep_word(parser, &entry.name));
	entry.end = offset(parser);
	parser->at += strspn(parser->at, BLANKS);
	if (*parser->at == '=') {
		parser->at++;
		TRY(parse_value(parser, &entry));
	} else if (ends_line(*parser->at) || starts_comment(*parser->at)) {
		entry.value = "true";
	} else {
		return error_new("expected name = value");
	}
	section->end = next_line(parser);
	return VEC_PUSH(&config->entries, entry);
}

static struct tacho_error *parse_lines(struct config_parser *parser)
{
	while (*(parser->at += strspn(parser->at, BLANKS))) {
		if (*parser->at == '\n') {
			parser->at++;
			parser->line++;
		} else if (starts_comment(*parser->at)) {
			parser->at += strcspn(parser->at, "\n");
		} else if (*parser->at == '[') {
			TRY(parse_section(parser));
		} else {
			TRY(parse_entry(parser));
		}
	}
	return NULL;
}

static struct tacho_error *at_line(struct tacho_error *error, const char *path, size_t line)
{
	return error ? error_prefix(error, "%s:%zu", path, line) : NULL;
}

struct tacho_error *config_parse(struct config *config, const char *path, const char *text)
{
	TRY_ALLOC(config->path = arena_string(&config->arena, path));
	TRY_ALLOC(config->text = arena_string(&config->arena, text));
	struct config_parser parser = {
		.config = config, .at = config->text, .line = 1, .word = OUT_MEMORY};
	struct tacho_error *error = parse_lines(&parser);

	out_free(&parser.word);
	return at_line(error, path, parser.line);
}

struct tacho_error *config_read(struct config *config, const char *path)
{
	AUTO_FREE char *text = NULL;

	/* A home that this user cannot enter, as after su, holds none of their settings. */
	if (access(path, F_OK) == 0)
		TRY(file_read_text(AT_FDCWD, path, CONFIG_SIZE_LIMIT, &text));
	return config_parse(config, path, text ? text : "");
}

struct tacho_error *config_check_values(const struct config *config)
{
	VEC_FOREACH(entry, &config->entries) {
		const struct setting *setting = setting_find(entry->name);

		if (setting)
			TRY(at_line(setting_check(setting, entry->value), config->path,
				    entry->line));
	}
	return NULL;
}

static struct tacho_error *ignore_fault(struct config *config, struct tacho_error *error,
					const char *extent)
{
	if (!error || error_is_no_memory(error))
		return error;
	config->perfconfig_fault = arena_format(&config->arena, "%s; ignoring that%s",
						tacho_error_message(error), extent);
	tacho_error_free(error);
	return config->perfconfig_fault ? NULL : error_no_memory();
}

/* It is perf's file, so its faults must not stop tacho. */
struct tacho_error *config_read_beneath(struct config *config)
{
	const char *path = getenv("PERF_CONFIG");
	struct stat status;
	size_t kept = 0;

	if (!path && getenv("HOME"))
		TRY_ALLOC(path = arena_format(&config->arena, "%s/.perfconfig", getenv("HOME")));
	/* It can name a program to run. */
	if (!path || stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    (status.st_uid && status.st_uid != geteuid()))
		return NULL;
	TRY(ignore_fault(config, config_read(config, path), " and what follows"));
	VEC_FOREACH(entry, &config->entries) {
		const struct setting *setting = setting_find(entry->name);
		struct tacho_error *fault =
			setting ? at_line(setting_check(setting, entry->value), path, entry->line)
				: NULL;

		if (setting && !fault)
			config->entries.items[kept++] = *entry;
		TRY(ignore_fault(config, fault, ""));
	}
	config->entries.count = kept;
	config->sections.count = 0;
	return NULL;
}

struct tacho_error *config_load(struct config *config)
{
	AUTO_FREE char *path = NULL;

	config->is_loaded = true;
	TRY(config_read_beneath(config));

	TRY(user_path(USER_CONFIG, "config", &path));
	if (path)
		TRY(config_read(config, path));
	return config_check_values(config);
}

void config_free(struct config *config)
{
	VEC_FREE(&config->entries);
	VEC_FREE(&config->sections);
	arena_free(&config->arena);
}

const struct config_entry *config_find(const struct config *config, const char *name)
{
	for (size_t i = config->entries.count; i-- > 0;)
		if (text_equal_nocase(config->entries.items[i].name, name))
			return &config->entries.items[i];
	return NULL;
}

const char *config_text(const struct config *config, enum setting_id id)
{
	const struct config_entry *entry = config_find(config, settings[id].name);

	return entry ? entry->value : settings[id].otherwise;
}

uint64_t config_size(const struct config *config, enum setting_id id)
{
	uint64_t size = 0;

	parse_size(config_text(config, id), &size);
	return size;
}
