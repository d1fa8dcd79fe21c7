/* CPython. */
#include "base/text.h"
#include "runtime/python/plumbing.h"
#include "runtime/runtime.h"

/* A version may end in a letter for the build, as "3.14t" does. */
static bool owns_file(const char *name)
{
	return is_versioned_name(name, "python") || text_starts_with(name, "python3.") ||
	       text_starts_with(name, "libpython") || text_starts_with(name, "platform-python");
}

/* Versions before 3.12 ignore it. */
static struct tacho_error *prepare_launch(struct runtime_launch *launch)
{
	return launch->reads_frames ? NULL : launch_set_default(launch, "PYTHONPERFSUPPORT", "1");
}

/* "py::Class.method:/path/to/file.py" */
static struct tacho_error *spell(const char *announced, struct arena *arena,
				 struct code_spelling *spelling)
{
	if (!text_starts_with(announced, PYTHON_ANNOUNCED))
		return NULL;
	const char *name = announced + strlen(PYTHON_ANNOUNCED), *end = strchrnul(name, ':');

	TRY_ALLOC(spelling->function = arena_copy(arena, name, (size_t)(end - name)));
	spelling->file = *end ? end + 1 : NULL;
	return NULL;
}

const struct runtime python_runtime = {
	.name = "Python",
	.owns_file = owns_file,
	.prepare_launch = prepare_launch,
	.spell = spell,
	.interprets = true,
	.to_get_frames = "use 'tacho profile', or record with --call-graph unwind",
};
