/* Names for the code that one process generated: its jitdump first, then its perf-PID.map. */
#pragma once

#include "symbol/object.h"

#define JIT_MAP_FOLDER "/tmp"
#define JIT_MAP_FORMAT JIT_MAP_FOLDER "/perf-%d.map"

MUST_CHECK struct tacho_error *jit_symbol(struct object *object, uint64_t address, uint64_t time,
					  const struct symbol **symbol);

/* The jitdump file that the process mapped last, or NULL. */
const struct jitdump_file *jitdump_of(const struct symbolizer *symbolizer, int32_t pid);

/* Opens the process's STORE_JIT_MAP or STORE_JITDUMP. *fd stays -1 if there is none to trust. */
MUST_CHECK struct tacho_error *jit_open_file(struct object *object, enum store_kind kind, int *fd);

/* False for a symbol that jit_symbol took from a parent process. */
bool jit_has_announced(const struct jit *jit, const struct symbol *symbol);

/* Where the jitdump has the code of a symbol that jit_symbol gave, or 0. */
uint64_t jit_code_offset(const struct jit *jit, const struct symbol *symbol, uint16_t *machine);

void jit_destroy(struct jit *jit);
