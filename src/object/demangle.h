/* C++ and Rust names as perf prints them: without parameters, and without Rust's hashes. */
#pragma once

#include "base/arena.h"

/* Returns the name itself if it is not mangled, and NULL when memory runs out. */
const char *demangle(struct arena *arena, const char *name);
