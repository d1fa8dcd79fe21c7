/* What CPython's own native functions mean to someone who reads a Python program's profile. */
#pragma once

#include <stdbool.h>

/* The function that runs bytecode, or a part of it. */
bool python_is_evaluator(const char *name);
/* One that only starts up, dispatches or manages objects, and says nothing about the work. */
bool python_is_plumbing(const char *name);
/* For a function of libc that the interpreter has called: whether it waits for the GIL. */
bool python_waits_for_gil(const char *name);

/* How the names start that the interpreter's own support for perf writes. */
#define PYTHON_ANNOUNCED "py::"
#define PYTHON_GIL_WAIT "[waiting for the GIL]"
