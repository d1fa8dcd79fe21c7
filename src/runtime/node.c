/* Node.js, and the names that V8 writes. */
#include "base/text.h"
#include "runtime/runtime.h"

#define NODE_FLAGS "--perf-basic-prof --interpreted-frames-native-stack"

static bool owns_file(const char *name)
{
	return is_versioned_name(name, "node") || is_versioned_name(name, "nodejs") ||
	       text_starts_with(name, "libnode.so");
}

static struct tacho_error *prepare_launch(struct runtime_launch *launch)
{
	return launch_add_options(launch, "NODE_OPTIONS", NODE_FLAGS);
}

/* Cuts a ":NUMBER" off the end. 0 if there is none. */
static uint32_t take_number(char *text)
{
	char *colon = strrchr(text, ':');
	int number;

	if (!colon || !parse_int(colon + 1, &number) || number <= 0)
		return 0;
	*colon = '\0';
	return (uint32_t)number;
}

/* Both a function ("get size") and a path may hold spaces. */
static char *space_before_file(char *text)
{
	for (char *space = text; (space = strchr(space, ' ')); space++)
		if (space[1] == '/' || text_starts_with(space, " file://"))
			return space;
	return strrchr(text, ' ');
}

/* "JS:*hot /app.js:4:15", where the mark after the kind is the tier. */
static struct tacho_error *spell(const char *announced, struct arena *arena,
				 struct code_spelling *spelling)
{
	static const char *const kinds[] = {
		"JS:", "LazyCompile:", "InterpretedFunction:", "Script:", "Function:", "Eval:"};
	const char *rest = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (text_starts_with(announced, kinds[i]))
			rest = announced + strlen(kinds[i]);
	if (!rest || *rest == ':')
		return NULL;
	char *function = arena_string(arena, rest + strspn(rest, "~^+*'"));

	TRY_ALLOC(function);
	char *space = space_before_file(function);
	uint32_t last = space ? take_number(space) : 0;

	if (last) {
		uint32_t line = take_number(space);

		*space++ = '\0';
		spelling->file =
			space + (text_starts_with(space, "file://") ? strlen("file://") : 0);
		spelling->line = line ? line : last;
		spelling->column = line ? last : 0;
	}
	/* WebAssembly has its tier at the end. */
	if (text_ends_with(function, "-liftoff") || text_ends_with(function, "-turbofan"))
		*strrchr(function, '-') = '\0';
	spelling->function = *text_trim(function) ? function : "(anonymous)";
	return NULL;
}

/* Writing a map switches on V8's log, "isolate-ADDRESS-PID-v8.log", which NODE_OPTIONS cannot move.
 */
static int32_t pid_of_log(const char *name)
{
	if (!text_starts_with(name, "isolate-0x") || !text_ends_with(name, "-v8.log"))
		return 0;
	return (int32_t)strtol(strchr(name + strlen("isolate-"), '-') + 1, NULL, 10);
}

const struct runtime node_runtime = {
	.name = "Node.js",
	.owns_file = owns_file,
	.prepare_launch = prepare_launch,
	.spell = spell,
	.map_switch = "--perf-basic-prof",
	.pid_of_log = pid_of_log,
	.to_get_frames = "start it with 'tacho profile', or with node " NODE_FLAGS,
};
