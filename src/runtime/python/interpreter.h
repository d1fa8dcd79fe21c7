/* What a CPython program or library says about itself, and where a process has it. */
#pragma once

#include "object/elf_file.h"
#include "runtime/python/walk.h"

/* Addresses are linked ones. */
struct python_interpreter {
	uint64_t runtime; /* 0: the file holds no interpreter, as one that only starts libpython */
	uint64_t code_type;
	struct python_layout layout;
};

/* Fails for a version or a build whose layout is not known. */
MUST_CHECK struct tacho_error *python_interpreter_read(const struct elf_file *file,
						       struct python_interpreter *interpreter);

/* Whether a command, as typed, is Python or a script for it. */
bool python_is_command(const char *command);

bool python_is_mapped_by(int32_t pid);

/* False if the process is gone. The key is zero while its exec is not complete. */
bool python_process_key_read(int32_t pid, struct python_process_key *key);
/* Whether the process was started with the interpreter's own support for perf. */
bool python_process_announces_code(int32_t pid);
