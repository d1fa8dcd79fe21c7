#include "cli/annotation_options.h"

#include "base/text.h"

#define AT(field) .offset = offsetof(struct annotation_options, field)

static struct tacho_error *parse_syntax(void *field, const char *value)
{
	bool *intel = field;

	*intel = text_equal_nocase(value, "intel");
	return *intel || text_equal_nocase(value, "att")
		       ? NULL
		       : error_new("'%s' is neither att nor intel", value);
}

static struct tacho_error *parse_strip(void *field, const char *value)
{
	return parse_int(value, field) && *(int *)field >= 0
		       ? NULL
		       : error_new("'%s' is not a number of folders", value);
}

static struct tacho_error *parse_percent_type(void *field, const char *value)
{
	static const char *const types[] = {"local-period", "local-hits", "global-period",
					    "global-hits"};
	struct annotation_options *options = field;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (text_equal_nocase(value, types[i])) {
			options->global = text_starts_with(types[i], "global");
			options->by_hits = text_ends_with(types[i], "hits");
			return NULL;
		}
	return error_new("'%s' is not local-period, local-hits, global-period or global-hits",
			 value);
}

const struct option annotation_option_table[] = {
	{'M', "disassembler-style", "att|intel", "the syntax of x86 instructions (default: att)",
	 OPTION_CALL, AT(intel_syntax), .parse = parse_syntax},
	{0, "no-source", NULL, "leave the source lines out of annotated code", OPTION_FLAG,
	 AT(hides_source)},
	{0, "asm-raw", NULL, "show each instruction's bytes", OPTION_FLAG, AT(shows_bytes)},
	{0, "percent-type", "local-period|local-hits|global-period|global-hits",
	 "give an instruction's share of its function or of everything, by period or by samples",
	 OPTION_CALL, .parse = parse_percent_type},
	{0, "prefix", "FOLDER", "look for source files under this folder", OPTION_TEXT,
	 AT(source_prefix), .completion = COMPLETE_FOLDER},
	{0, "prefix-strip", "N", "take the first N folders off each source path", OPTION_CALL,
	 AT(source_strip), .parse = parse_strip},
	{0, "objdump", "PATH", "no effect: tacho disassembles by itself", OPTION_NO_EFFECT},
	{0, "addr2line", "PATH", "no effect: tacho reads line numbers by itself", OPTION_NO_EFFECT},
	{0},
};
