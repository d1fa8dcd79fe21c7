#include "runtime/runtime.h"

struct tacho_error *launch_add_options(struct runtime_launch *launch, const char *variable,
				       const char *words)
{
	const char *own = getenv(variable);
	const char *setting = arena_format(&launch->arena, "%s=%s%s%s", variable, words,
					   own ? " " : "", own ? own : "");

	TRY_ALLOC(setting);
	return VEC_PUSH(&launch->settings, setting);
}

struct tacho_error *launch_set_default(struct runtime_launch *launch, const char *variable,
				       const char *value)
{
	return getenv(variable) ? NULL : launch_add_options(launch, variable, value);
}
