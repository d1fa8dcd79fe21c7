/* HotSpot's attach mechanism, which jcmd uses. */
#pragma once

#include "runtime/runtime.h"

/* Returns once the JVM has written its perf-PID.map, or has ended. */
MUST_CHECK struct tacho_error *jvm_ask_for_map(const struct running_runtime *jvm);
