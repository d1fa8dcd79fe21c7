/* What tacho knows about each language runtime. A part left zero is one that it does not need. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

/* What a command that is about to start, and its children, are given beyond tacho's environment. */
struct runtime_launch {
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
struct code_spelling {
	const char *function;
	const char *file;      /* may be NULL */
	uint32_t line, column; /* where the function starts; 0 if unknown */
};

struct running_runtime {
	int32_t pid, own_pid; /* the second is in its own namespace */
	uint32_t user;
	int tmp; /* a handle on its /tmp */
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
				     struct code_spelling *spelling);
	/* Its programs run inside its own file, so no sample lacks a name when theirs are missing.
	 */
	bool interprets;
	const char *to_get_frames; /* a remedy, such as "run it with -X perf" */
	/* Words by which the user asks for a map, and for frame pointers. */
	const char *map_switch, *stack_switch;
	/* Has a running one write its map. The error says why not, as in "it is stopped". */
	struct tacho_error *(*ask_for_map)(const struct running_runtime *process);
	/* If prepare_launch has it leave a file of this name in its folder, its PID; else 0. */
	int32_t (*pid_of_log)(const char *name);
};

extern const struct runtime python_runtime, jvm_runtime, node_runtime, dotnet_runtime, ruby_runtime,
	php_runtime, erlang_runtime, luajit_runtime;

/* Ends with NULL. */
extern const struct runtime *const runtimes[];

/* NULL if the file is no runtime's. */
const struct runtime *runtime_of_file(const char *path);

/* Asks each runtime. spelling->function is NULL if none knows the name. */
MUST_CHECK struct tacho_error *runtime_spell(const char *announced, struct arena *arena,
					     struct code_spelling *spelling);

/* For owns_file: whether the name is the stem and then only a version, as in "ruby3.1". */
bool is_versioned_name(const char *name, const char *stem);
