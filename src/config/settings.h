/* The settings that tacho knows. */
#pragma once

#include "base/error.h"

enum setting_id {
	SETTING_BUILDID_MAX_SIZE,
	SETTING_HYBRID_MERGEABLE,
	SETTING_HYBRID_UNMERGEABLE,
	SETTING_HYBRID_SAME,
	SETTING_TOP_ORDER, /* "instructions" or "time" */
	SETTING_PAGER,
	SETTING_RECORD_MODE, /* what -g asks for */
	SETTING_DUMP_SIZE,
	SETTING_COUNT

};

enum setting_kind {
	SETTING_WORD,   /* one of `choices` */
	SETTING_SWITCH, /* true or false */
	SETTING_TEXT,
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

/* One of perf's settings, which gives a command's flag its default. */
struct flag_setting {
	struct setting setting; /* only its name and kind */
	const char *command, *flag;
	bool is_opposite; /* a switch that is off where the flag is given */
};

/* The last has no flag. */
extern const struct flag_setting flag_settings[];

bool setting_is_switch(const char *value);
/* Anything but false, no, off and 0. */
bool setting_is_on(const char *value);

/* NULL if tacho has no such setting. */
const struct setting *setting_find(const char *name);
MUST_CHECK struct tacho_error *setting_check(const struct setting *setting, const char *value);
