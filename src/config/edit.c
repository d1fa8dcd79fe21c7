#include "config/edit.h"

#include "base/text.h"

static void write_setting(struct out *text, const char *key, const char *value)
{
	bool quoted = !*value || strpbrk(value, "#;\t\r\n") || *value == ' ' ||
		      value[strlen(value) - 1] == ' ' || strstr(value, "  ");

	out_printf(text, "%s = %s", key, quoted ? "\"" : "");
	for (; *value; value++) {
		out_repeat(text, '\\', !!strchr("\"\\\n\t", *value));
		out_char(text, *value == '\n' ? 'n' : *value == '\t' ? 't' : *value);
	}
	out_repeat(text, '"', quoted);
}

/* Earlier lines of the same name go, since the values of some settings add up. */
static void replace(const struct config *config, const struct config_entry *last, const char *value,
		    struct out *text)
{
	size_t done = 0;

	ASSUME(config->text);

	VEC_FOREACH(entry, &config->entries) {
		if (!text_equal_nocase(entry->name, last->name))
			continue;
		out_bytes(text, config->text + done, entry->start - done);
		done = entry->end;
	}
	write_setting(text, strrchr(last->name, '.') + 1, value);
	out_text(text, config->text + done);
}

struct tacho_error *config_edit(const struct config *config, const char *name, const char *value,
				struct out *text)
{
	const struct config_entry *entry = config_find(config, name);
	const char *old = config->text ? config->text : "", *key = strrchr(name, '.') + 1;
	const char *line_end = strstr(old, "\r\n") ? "\r\n" : "\n";
	const struct config_section *home = NULL;
	int length = (int)(key - name) - 1;

	if (entry) {
		replace(config, entry, value, text);
		return out_flush(text);
	}
	VEC_FOREACH(section, &config->sections)
		if (strncasecmp(section->name, name, (size_t)length) == 0 && !section->name[length])
			home = section;
	size_t place = home ? home->end : strlen(old);
	out_bytes(text, old, place);
	if (place && old[place - 1] != '\n')
		out_text(text, line_end);
	if (!home)
		out_printf(text, "[%.*s]%s", length, name, line_end);
	out_char(text, '\t');
	write_setting(text, key, value);
	out_printf(text, "%s%s", line_end, old + place);
	return out_flush(text);
}
