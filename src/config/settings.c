#include "config/settings.h"

#include "base/text.h"

const struct setting settings[SETTING_COUNT] = {
	[SETTING_BUILDID_MAX_SIZE] = {"buildid.max-size", SETTING_SIZE, "2G",
				      "the most that the build-ID store may hold"},
	[SETTING_HYBRID_MERGEABLE] = {"hybrid.mergeable", SETTING_NAMES, "",
				      "more events whose counts add up over core types"},
	[SETTING_HYBRID_UNMERGEABLE] = {"hybrid.unmergeable", SETTING_NAMES, "",
					"events whose counts must not be added up over core types"},
	[SETTING_HYBRID_SAME] = {"hybrid.same", SETTING_PAIRS, "",
				 "pairs A=B of event names that mean the same"},
	[SETTING_TOP_ORDER] = {"top.order", SETTING_WORD, "instructions",
			       "what top orders rows by at first on a hybrid CPU",
			       "instructions|time"},
	[SETTING_PAGER] = {.name = "core.pager",
			   .kind = SETTING_TEXT,
			   .otherwise = "",
			   .help = "the pager, in place of $PAGER"},
	[SETTING_RECORD_MODE] = {.name = "call-graph.record-mode",
				 .kind = SETTING_WORD,
				 .otherwise = "fp",
				 .help = "how -g takes stacks",
				 .choices = "fp|unwind|dwarf|lbr"},
	[SETTING_DUMP_SIZE] = {.name = "call-graph.dump-size",
			       .kind = SETTING_TEXT,
			       .otherwise = "",
			       .help = "the bytes of the stack that -g then copies"},
};

#define FLAG_SETTING(setting_name, setting_kind, command_name, flag_name, opposite)       \
	{                                                                                 \
		.setting = {.name = (setting_name), .kind = (setting_kind)},              \
		.command = (command_name), .flag = (flag_name), .is_opposite = (opposite) \
	}
#define TEXT_FOR(name, command, flag) FLAG_SETTING(name, SETTING_TEXT, command, flag, false)
#define SWITCH_FOR(name, command, flag) FLAG_SETTING(name, SETTING_SWITCH, command, flag, false)
#define OFF_FOR(name, command, flag) FLAG_SETTING(name, SETTING_SWITCH, command, flag, true)

const struct flag_setting flag_settings[] = {
	TEXT_FOR("report.sort_order", "report", "sort"),
	TEXT_FOR("report.percent-limit", "report", "percent-limit"),
	SWITCH_FOR("report.children", "report", "children"),
	SWITCH_FOR("report.group", "report", "group"),
	TEXT_FOR("hist.percentage", "report", "percentage"),
	TEXT_FOR("hist.percentage", "diff", "percentage"),
	SWITCH_FOR("top.children", "top", "children"),
	SWITCH_FOR("stat.big-num", "stat", "big-num"),
	SWITCH_FOR("stat.no-csv-summary", "stat", "no-csv-summary"),
	TEXT_FOR("diff.order", "diff", "order"),
	TEXT_FOR("diff.compute", "diff", "compute"),
	TEXT_FOR("annotate.disassembler_style", "annotate", "disassembler-style"),
	TEXT_FOR("annotate.disassembler_style", "report", "disassembler-style"),
	SWITCH_FOR("annotate.show_nr_samples", "annotate", "show-nr-samples"),
	SWITCH_FOR("annotate.show_total_period", "annotate", "show-total-period"),
	SWITCH_FOR("annotate.demangle", "annotate", "demangle"),
	TEXT_FOR("color.ui", "report", "stdio-color"),
	OFF_FOR("tui.report", "report", "stdio"),
	OFF_FOR("tui.annotate", "annotate", "stdio"),
	OFF_FOR("tui.top", "top", "stdio"),
	{{0}},
};

static bool is_among(const char *value, const char *const words[4])
{
	for (size_t i = 0; i < 4; i++)
		if (text_equal_nocase(value, words[i]))
			return true;
	return false;
}

bool setting_is_on(const char *value)
{
	return !is_among(value, (const char *[]){"false", "no", "off", "0"});
}

bool setting_is_switch(const char *value)
{
	return !setting_is_on(value) || is_among(value, (const char *[]){"true", "yes", "on", "1"});
}

const struct setting *setting_find(const char *name)
{
	for (size_t i = 0; i < SETTING_COUNT; i++)
		if (text_equal_nocase(settings[i].name, name))
			return &settings[i];
	for (const struct flag_setting *each = flag_settings; each->flag; each++)
		if (text_equal_nocase(each->setting.name, name))
			return &each->setting;
	static const struct setting pager_switch = {.name = "pager.COMMAND",
						    .kind = SETTING_SWITCH};
	return text_starts_with(name, "pager.") ? &pager_switch : NULL;
}

static struct tacho_error *check_word(const struct setting *setting, const char *value)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec choices = {0};

	TRY(text_split(&arena, setting->choices, "|", &choices));
	VEC_FOREACH(choice, &choices)
		if (text_equal_nocase(*choice, value))
			return NULL;
	return error_new("%s is one of %s, not '%s'", setting->name, setting->choices, value);
}

static struct tacho_error *check_pairs(const struct setting *setting, const char *value)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec pairs = {0};

	TRY(text_split(&arena, value, SETTING_SEPARATORS, &pairs));
	VEC_FOREACH(pair, &pairs) {
		const char *sign = strchr(*pair, '=');

		if (!sign || sign == *pair || !sign[1] || strchr(sign + 1, '='))
			return error_new("%s takes pairs of the form A=B, without spaces, not '%s'",
					 setting->name, *pair);
	}
	return NULL;
}

struct tacho_error *setting_check(const struct setting *setting, const char *value)
{
	uint64_t size;

	if (setting->kind == SETTING_WORD)
		return check_word(setting, value);
	if (setting->kind == SETTING_SWITCH && !setting_is_switch(value))
		return error_new("%s is true or false, not '%s'", setting->name, value);
	if (setting->kind == SETTING_PAIRS)
		return check_pairs(setting, value);
	if (setting->kind == SETTING_SIZE && !parse_size(value, &size))
		return error_new("%s is a size such as 500M or 2G, not '%s'", setting->name, value);
	return NULL;
}
