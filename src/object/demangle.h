/* C++ and Rust names as perf prints them: with parameters, and without Rust's hashes. */
#pragma once

#include "base/arena.h"

/* How the name of a closure ends, in the older of Rust's two manglings. */
#define RUST_CLOSURE "{{closure}}"

/* Returns the name itself if it is not mangled, and NULL when memory runs out. */
const char *demangle(struct arena *arena, const char *name);
