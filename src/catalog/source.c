#include "catalog/source.h"

#include <errno.h>

struct json_cursor {
	const char *file, *text, *at, *end;
	unsigned line;
};

static unsigned count_lines(const char *text, const char *end)
{
	unsigned count = 0;

	for (; (text = memchr(text, '\n', (size_t)(end - text))); text++)
		count++;
	return count;
}

/* Moves on, and past any white space that follows. */
static void skip(struct json_cursor *cursor, size_t length)
{
	const char *next = cursor->at + length;

	next += strspn(next, " \t\r\n");
	cursor->line += count_lines(cursor->at, next);
	cursor->at = next;
}

static struct tacho_error *fail_at(const struct json_cursor *cursor, size_t offset,
				   const char *problem)
{
	const char *at = cursor->at + offset;
	const char *line_end = memrchr(cursor->text, '\n', (size_t)(at - cursor->text));

	return error_new("%s:%u:%td: %s", cursor->file, cursor->line + count_lines(cursor->at, at),
			 line_end ? at - line_end : at - cursor->text + 1, problem);
}

/* JSON has no comments and no comma before a closing bracket, but people write both. */
static struct tacho_error *fail_syntax(const struct json_cursor *cursor, size_t offset,
				       const char *problem)
{
	const char *at = cursor->at + offset, *before = at;

	while (before > cursor->text && strchr(" \t\r\n", before[-1]))
		before--;
	if (*at == '#' || (*at == '/' && (at[1] == '/' || at[1] == '*')))
		return error_hint(fail_at(cursor, offset, "a comment, which JSON does not allow"),
				  "remove it, or put its text in a BriefDescription");
	if ((*at == ']' || *at == '}') && before > cursor->text && before[-1] == ',') {
		struct json_cursor start = {
			.file = cursor->file, .text = cursor->text, .at = cursor->text, .line = 1};

		return error_hint(fail_at(&start, (size_t)(before - 1 - cursor->text),
					  "a trailing comma, which JSON does not allow"),
				  "remove the comma before the '%c'", *at);
	}
	return fail_at(cursor, offset, problem);
}

static struct tacho_error *walk_entry(struct json_cursor *cursor, bool whole_file, size_t flags,
				      source_visitor *visit, void *context)
{
	size_t left = (size_t)(cursor->end - cursor->at);
	json_error_t problem = {0};

	if (*cursor->at != '{')
		return fail_syntax(cursor, 0, "expected an entry, which starts with '{'");
	errno = 0;
	json_auto_t *object = json_loadb(cursor->at, MIN(left, CATALOG_ENTRY_LIMIT),
					 flags | JSON_DISABLE_EOF_CHECK, &problem);
	size_t length = (size_t)problem.position;

	/* When an allocation fails, jansson may report a syntax error or drop a character. */
	if (errno == ENOMEM)
		return error_no_memory();
	if (!object && length >= CATALOG_ENTRY_LIMIT)
		return fail_at(cursor, 0, "the entry is larger than the limit of 1 MiB");
	if (!object && strstr(problem.text, "invalid escape"))
		return error_hint(fail_at(cursor, length - 1, problem.text),
				  "JSON needs each backslash doubled, as in \"cpu\\\\-cycles\"");
	if (!object)
		return fail_syntax(cursor, length ? length - 1 : 0, problem.text);
	TRY(visit(context, &(struct source_entry){.object = object,
						  .file = cursor->file,
						  .line = cursor->line,
						  .text = cursor->at,
						  .length = length,
						  .whole_file = whole_file}));
	skip(cursor, length);
	return NULL;
}

static struct tacho_error *walk_array(struct json_cursor *cursor, size_t flags,
				      source_visitor *visit, void *context)
{
	skip(cursor, 1);
	for (bool more = *cursor->at != ']'; more;) {
		TRY(walk_entry(cursor, false, flags, visit, context));
		more = *cursor->at == ',';
		if (more)
			skip(cursor, 1);
	}
	if (*cursor->at != ']')
		return fail_syntax(cursor, 0, "expected ',' or ']' after an entry");
	skip(cursor, 1);
	return NULL;
}

struct tacho_error *source_walk(const char *file, const char *text, bool strict,
				source_visitor *visit, void *context)
{
	struct json_cursor cursor = {
		.file = file, .text = text, .at = text, .end = text + strlen(text), .line = 1};
	size_t flags = strict ? JSON_REJECT_DUPLICATES : 0;

	skip(&cursor, 0);
	if (*cursor.at == '[')
		TRY(walk_array(&cursor, flags, visit, context));
	else if (*cursor.at == '{')
		TRY(walk_entry(&cursor, true, flags, visit, context));
	else
		return fail_syntax(&cursor, 0, "expected a JSON array of events and metrics");
	return *cursor.at ? fail_syntax(&cursor, 0, "expected the end of the file") : NULL;
}

unsigned source_field_line(const struct source_entry *entry, const char *field)
{
	const char *end = entry->text + entry->length;
	size_t length = strlen(field);

	for (const char *at = entry->text + 1; (at = memmem(at, (size_t)(end - at), field, length));
	     at++)
		if (at[-1] == '"' && at[length] == '"')
			return entry->line + count_lines(entry->text, at);
	return entry->line;
}

void source_value_text(struct out *out, json_t *value)
{
	const char *key;
	json_t *item;
	size_t index = 0;

	if (json_is_string(value))
		out_text(out, json_string_value(value));
	else if (json_is_integer(value))
		out_i64(out, json_integer_value(value), 0);
	else if (json_is_real(value))
		out_significant(out, json_real_value(value), 15);
	else if (json_is_boolean(value))
		out_char(out, json_is_true(value) ? '1' : '0');
	json_object_foreach(value, key, item)
	{
		out_printf(out, "%s%s=", index++ ? ";" : "", key);
		source_value_text(out, item);
	}
	json_array_foreach(value, index, item)
	{
		out_text(out, index ? ";" : "");
		source_value_text(out, item);
	}
}
