#include "runtime/runtime.h"

#include "base/text.h"

const struct runtime *const runtimes[] = {&python_runtime, &node_runtime,   &jvm_runtime,
					  &dotnet_runtime, &ruby_runtime,   &php_runtime,
					  &erlang_runtime, &luajit_runtime, NULL};

const struct runtime *runtime_of_file(const char *path)
{
	const char *name = path_base_name(path);

	for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
		if ((*runtime)->owns_file(name))
			return *runtime;
	return NULL;
}

struct tacho_error *runtime_spell(const char *announced, struct arena *arena,
				  struct code_spelling *spelling)
{
	*spelling = (struct code_spelling){0};
	for (const struct runtime *const *runtime = runtimes; *runtime && !spelling->function;
	     runtime++)
		if ((*runtime)->spell)
			TRY((*runtime)->spell(announced, arena, spelling));
	return NULL;
}

bool is_versioned_name(const char *name, const char *stem)
{
	if (!text_starts_with(name, stem))
		return false;
	name += strlen(stem);
	name += strspn(name, "0123456789.-");
	return !*name || *name == ' '; /* before "(deleted)" */
}
