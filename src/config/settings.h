/* The settings that tacho knows. */
#pragma once

#include "base/error.h"

enum setting_id {
	SETTING_BUILDID_MAX_SIZE,
	SETTING_HYBRID_MERGEABLE,
	SETTING_HYBRID_UNMERGEABLE,
	SETTING_HYBRID_SAME,
	SETTING_TOP_ORDER, /* "instructions" or "time" */
	SETTING_COUNT
};

enum setting_kind {
	SETTING_WORD,  /* one of `choices` */
	SETTING_SIZE,  /* bytes, with an optional K, M or G */
	SETTING_NAMES, /* names between commas or spaces; several lines add up */
	SETTING_PAIRS, /* the same, each of the form A=B */
};

#define SETTING_SEPARATORS ", \t\n"

struct setting {
	const char *name;
	enum setting_kind kind;
	const char *otherwise; /* the default */
	const char *help;
	const char *choices; /* with | between them */
};

extern const struct setting settings[SETTING_COUNT];

/* NULL if tacho has no such setting. */
const struct setting *setting_find(const char *name);
MUST_CHECK struct tacho_error *setting_check(const struct setting *setting, const char *value);
