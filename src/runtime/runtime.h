/* What tacho knows about each language runtime. A part left zero is one that it does not need. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

/* What a command that is about to start, and its children, are given beyond tacho's environment. */
struct runtime_launch {
	const char *folder;  /* for the runtimes' files; it is removed afterwards */
	bool reads_frames;   /* the recorder takes interpreters' frames at each sample */
	string_vec settings; /* NAME=VALUE */
	struct arena arena;
};

/* Puts the words before those that the user has in the variable, so that the user's count. */
MUST_CHECK struct tacho_error *launch_add_options(struct runtime_launch *launch,
						  const char *variable, const char *words);
/* Does nothing if the user has set the variable. */
MUST_CHECK struct tacho_error *launch_set_default(struct runtime_launch *launch,
						  const char *variable, const char *value);

/* Generated code as its language's programmers know it. All tiers of a function have one. */
struct spelling {
	const char *function;
	const char *file; /* may be NULL */
	uint32_t line;    /* where the function starts; 0 if unknown */
};

struct runtime {
	const char *name;
	/* Whether a mapped file, given without its folder, is the runtime's program or library. */
	bool (*owns_file)(const char *base_name);
	struct tacho_error *(*prepare_launch)(struct runtime_launch *launch);
	/*
	 * Reads a name from a JIT map or jitdump, and leaves spelling->function NULL unless this
	 * runtime wrote it. The strings are in the arena, or part of the name.
	 */
	struct tacho_error *(*spell)(const char *announced, struct arena *arena,
				     struct spelling *spelling);
	/* Its programs run inside its own file, so no sample lacks a name when theirs are missing.
	 */
	bool interprets;
	/* Remedies, each a command such as "run it with -X perf". */
	const char *to_get_frames, *to_mend_stacks;
};

extern const struct runtime python_runtime;

/* Ends with NULL. */
extern const struct runtime *const runtimes[];

/* NULL if the file is no runtime's. */
const struct runtime *runtime_of_file(const char *path);

/* Asks each runtime. spelling->function is NULL if none knows the name. */
MUST_CHECK struct tacho_error *runtime_spell(const char *announced, struct arena *arena,
					     struct spelling *spelling);

/* For owns_file: whether the name is the stem and then only a version, as in "ruby3.1". */
bool is_versioned_name(const char *name, const char *stem);
