#include "perfdata/decode/format_guard.h"

#include "base/text.h"
#include "perfdata/decode/c_token.h"
#include "perfdata/decode/print_brackets.h"

#include <event-parse.h>

#define PRINT_START "print fmt:"

static bool is_plain(char byte)
{
	return (byte >= ' ' && byte <= '~') || byte == '\t' || byte == '\n';
}

/* The size of an array must hold no stray byte, and must end. */
static bool has_sound_fields(const char *text, size_t size)
{
	char closer = '\0';

	for (const char *at = text; at < text + size; at++) {
		if (!is_plain(*at) || strchr(closer == ']' ? "\\'\"\n"
					     : closer      ? "\\'\n"
							   : "\\'",
					     *at))
			return false;
		if (*at == closer)
			closer = '\0';
		else if (!closer && (*at == '[' || *at == '"'))
			closer = *at == '[' ? ']' : '"';
	}
	return !closer;
}

static bool has_field(const struct tep_format_field *field, struct c_token name)
{
	while (field &&
	       (strncmp(field->name, name.text, name.length) != 0 || field->name[name.length]))
		field = field->next;
	return field;
}

static bool names_only_its_fields(const struct tep_event *event, const char *printed)
{
	for (struct c_token token = {.text = printed}; (token = token_after(token)).length;) {
		if (token_is_one_of(token, " __get_cpumask __get_rel_cpumask "))
			token = token_after(token);
		else if (!token_is_one_of(token, " -> "))
			continue;
		token = token_after(token);
		if (!has_field(event->format.fields, token) &&
		    !has_field(event->format.common_fields, token))
			return false;
	}
	return true;
}

/* Some of the library's functions crash on a field that is not there. */
static struct tacho_error *check_names(const struct tracepoint_format *format, size_t fields_size,
				       const char *printed, bool *are_known)
{
	struct tep_event *event = NULL;

	*are_known = !strstr(printed, "__print_") && !strstr(printed, "_cpumask");
	if (*are_known)
		return NULL;
	AUTO_FREE char *fields =
		text_format("%.*s" PRINT_START " \"\"\n", (int)fields_size, format->text);
	struct tep_handle *library = fields ? tep_alloc() : NULL;

	TRY_ALLOC(library);
	tep_parse_format(library, &event, fields, strlen(fields), format->system);
	*are_known = event && names_only_its_fields(event, printed);
	tep_free(library);
	return NULL;
}

struct tacho_error *format_write_safe(const struct tracepoint_format *format, struct out *out)
{
	const char *line = memmem(format->text, format->size, "\nprint", strlen("\nprint"));
	size_t fields_size = line ? (size_t)(line - format->text) + 1 : format->size;
	AUTO_OUT struct out arguments = OUT_MEMORY;
	bool are_known = false;

	if (!has_sound_fields(format->text, fields_size))
		return NULL;
	AUTO_FREE char *printed = strndup(format->text + fields_size, format->size - fields_size);

	TRY_ALLOC(printed);
	const char *stray = printed;

	while (is_plain(*stray))
		stray++;
	if (!*stray && text_starts_with(printed, PRINT_START))
		TRY(write_with_brackets(printed + strlen(PRINT_START), &arguments));
	TRY(out_flush(&arguments));
	if (arguments.length)
		TRY(check_names(format, fields_size, printed, &are_known));
	out_bytes(out, format->text, fields_size);
	if (are_known) {
		out_text(out, PRINT_START);
		out_bytes(out, arguments.bytes, arguments.length);
	}
	return out_flush(out);
}
