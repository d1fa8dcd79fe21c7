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
};

const struct setting *setting_find(const char *name)
{
	for (size_t i = 0; i < SETTING_COUNT; i++)
		if (text_equal_nocase(settings[i].name, name))
			return &settings[i];
	return NULL;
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
	if (setting->kind == SETTING_PAIRS)
		return check_pairs(setting, value);
	if (setting->kind == SETTING_SIZE && !parse_size(value, &size))
		return error_new("%s is a size such as 500M or 2G, not '%s'", setting->name, value);
	return NULL;
}
