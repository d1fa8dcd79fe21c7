/* HotSpot, the JVM of OpenJDK. */
#include "base/text.h"
#include "runtime/jvm_attach.h"

static bool owns_file(const char *name)
{
	return is_versioned_name(name, "libjvm.so");
}

/* Without the first, a JVM before 16 would refuse to start. */
static struct tacho_error *prepare_launch(struct runtime_launch *launch)
{
	return launch_add_options(launch, "JAVA_TOOL_OPTIONS",
				  "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer "
				  "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit");
}

/* A lambda's class has its address after a slash, which differs in each run. */
static void drop_class_address(char *method)
{
	char *address = strstr(method, "/0x");

	if (!address)
		return;
	const char *rest = address + strlen("/0x");

	rest += strspn(rest, "0123456789abcdef");
	/* From Java 21 on, nothing else tells two lambdas' classes apart. */
	if (address > method && address[-1] >= '0' && address[-1] <= '9')
		memmove(address, rest, strlen(rest) + 1);
}

/* "long app.Main.hot(int, java.lang.String[])" */
static bool is_method(const char *name)
{
	const char *space = strchr(name, ' '), *open = strchr(name, '(');

	return space && open > space && text_ends_with(name, ")") && !strchr(name, ':') &&
	       memchr(space, '.', (size_t)(open - space)) &&
	       !memchr(space + 1, ' ', (size_t)(open - space - 1));
}

/* "Lapp/Main;::hot", as agents that write maps have it. */
static bool is_descriptor(const char *name)
{
	return *name == 'L' && strstr(name, ";::") && !strchr(name, ' ');
}

static struct tacho_error *spell(const char *announced, struct arena *arena,
				 struct code_spelling *spelling)
{
	char *method;

	if (text_equal(announced, "Interpreter")) {
		spelling->function = "[interpreted Java]";
	} else if (is_method(announced)) {
		TRY_ALLOC(method = arena_string(arena, strchr(announced, ' ') + 1));
		drop_class_address(method);
		spelling->function = method;
	} else if (is_descriptor(announced)) {
		const char *end = strstr(announced, ";::");

		TRY_ALLOC(method = arena_format(arena, "%.*s.%s", (int)(end - announced - 1),
						announced + 1, end + strlen(";::")));
		for (char *slash = method; (slash = strchr(slash, '/'));)
			*slash = '.';
		spelling->function = method;
	}
	return NULL;
}

const struct runtime jvm_runtime = {
	.name = "Java",
	.owns_file = owns_file,
	.prepare_launch = prepare_launch,
	.spell = spell,
	.to_get_frames =
		"use 'tacho profile', or run 'jcmd PID Compiler.perfmap' while it lives; "
		"both need HotSpot 16 or later, and one that is killed or crashes writes no map",
	.map_switch = "+DumpPerfMapAtExit",
	.stack_switch = "-XX:+PreserveFramePointer",
	.ask_for_map = jvm_ask_for_map,
};
