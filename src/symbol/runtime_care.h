/*
 * Gets names out of the runtimes that are recorded: it prepares a command's environment, asks
 * those that run for their maps, and removes the files that either leaves behind.
 */
#pragma once

#include "base/error.h"

struct runtime;
struct runtime_care;

struct runtime_care_options {
	bool launches;     /* the command is recorded */
	bool attaches;     /* to runtimes that the command did not start */
	bool reads_frames; /* as in struct runtime_launch */
	bool has_stacks;
	const struct notes *notes;
};

MUST_CHECK struct tacho_error *runtime_care_create(const struct runtime_care_options *options,
						   struct runtime_care **care);
void runtime_care_destroy(struct runtime_care *care);
DEFINE_AUTO(struct runtime_care, runtime_care_destroy)

/* NAME=VALUE for the command, and then NULL. */
const char *const *runtime_care_settings(const struct runtime_care *care);
void runtime_care_set_command(struct runtime_care *care, int32_t pid);

/* A process has mapped a runtime's file, has mapped memory for generated code, or has forked. */
MUST_CHECK struct tacho_error *runtime_care_note_file(struct runtime_care *care, int32_t pid,
						      const struct runtime *runtime);
MUST_CHECK struct tacho_error *runtime_care_note_code(struct runtime_care *care, int32_t pid);
MUST_CHECK struct tacho_error *runtime_care_note_fork(struct runtime_care *care, int32_t parent,
						      int32_t child);

/* Asks those that write a map only on request. True if one of the command's own still ran. */
bool runtime_care_ask_for_maps(struct runtime_care *care);

/* Removes what the runtimes wrote only for tacho; their maps only if those are stored. */
MUST_CHECK struct tacho_error *runtime_care_tidy(struct runtime_care *care, bool maps_are_stored);
