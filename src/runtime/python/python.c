/* CPython. */
#include "base/text.h"
#include "runtime/runtime.h"

static bool owns_file(const char *name)
{
	return is_versioned_name(name, "python") || text_starts_with(name, "libpython3");
}

const struct runtime python_runtime = {
	.name = "Python",
	.owns_file = owns_file,
	.interprets = true,
	.to_get_frames = "run Python 3.12 or later with -X perf",
};
