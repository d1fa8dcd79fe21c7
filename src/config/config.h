/* The user's settings: $XDG_CONFIG_HOME/tacho/config, over those of ~/.perfconfig. */
#pragma once

#include "base/arena.h"
#include "base/out.h"
#include "base/vec.h"
#include "config/settings.h"

#define CONFIG_SIZE_LIMIT MIB
#define CONFIG_SECTION_LIMIT 128

struct config_entry {
	const char *name; /* "section.key" */
	const char *value;
	const char *path;
	size_t line;
	size_t start, end; /* of "key = value" in the text, without a comment that follows */
};

struct config_section {
	const char *name;
	size_t end; /* in the text: past its last line that is not blank or a comment */
};

/* All zeros is an empty one, which gives every default. */
struct config {
	VEC(struct config_entry) entries; /* in the file's order */
	VEC(struct config_section) sections;
	const char *path, *text;
	const char *perfconfig_fault; /* why some or all of that file is ignored; may be NULL */
	bool is_loaded;
	struct arena arena;
};

/*
 * Reads the user's files into a zeroed config; a missing file is an empty one. In tacho's own, a
 * bad line or a bad value of a known setting is an error with its file and number. Free it even
 * after an error.
 */
MUST_CHECK struct tacho_error *config_load(struct config *config);
void config_free(struct config *config);

/* A setting's last value, or its default. Compare a word with text_equal_nocase. */
const char *config_text(const struct config *config, enum setting_id id);
/* For a setting of the kind SETTING_SIZE, in bytes. */
uint64_t config_size(const struct config *config, enum setting_id id);

/* The last entry of that name, or NULL. */
const struct config_entry *config_find(const struct config *config, const char *name);

/* The steps of config_load, for the command that edits the file. These check syntax alone. */
MUST_CHECK struct tacho_error *config_read_beneath(struct config *config); /* .perfconfig */
MUST_CHECK struct tacho_error *config_read(struct config *config, const char *path);
MUST_CHECK struct tacho_error *config_parse(struct config *config, const char *path,
					    const char *text);
MUST_CHECK struct tacho_error *config_check_values(const struct config *config);
