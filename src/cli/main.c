/* Picks the subcommand, and turns its error into a message and an exit status. */
#include "cli/command.h"

#include "base/escape.h"
#include "base/file.h"
#include "base/nearest.h"
#include "base/text.h"
#include "cli/pager.h"
#include "cli/real_perf.h"
#include "cli/terminal_output.h"

#include <errno.h>
#include <jansson.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>

static void print_message(struct invocation *call, const char *lead, const char *text)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	out_text(call->err, lead);
	out_terminal_lines(call->err, text);
	out_char(call->err, '\n');
	tacho_error_free(out_flush(call->err));
	pthread_mutex_unlock(&lock);
}

static void print_note(void *context, const char *text)
{
	struct invocation *call = context;

	if (!call->quiet)
		print_message(call, "tacho: ", text);
}

static struct tacho_error *unknown_command(const char *name)
{
	struct nearest nearest = {.wanted = name};

	TRY(refuse_perfs_command(name));
	for (const struct command *const *command = all_commands; *command; command++)
		nearest_offer(&nearest, (*command)->name);
	return nearest_hint(
		&nearest,
		error_new("there is no %s '%s'", *name == '-' ? "option" : "command", name),
		"'tacho --help' lists the commands");
}

static struct tacho_error *dispatch(struct invocation *call)
{
	while (call->argc &&
	       (text_equal(call->argv[0], "--no-pager") ||
		text_equal(call->argv[0], "--paginate") || text_equal(call->argv[0], "-p"))) {
		call->wants_no_pager = text_equal(call->argv[0], "--no-pager");
		call->argc--;
		call->argv++;
	}
	const char *name = call->argc ? call->argv[0] : "--help";

	if (text_equal(name, "help") && call->argc > 1) {
		memmove(call->argv, call->argv + 1, (size_t)(call->argc - 1) * sizeof(*call->argv));
		call->argv[call->argc - 1] = "--help";
		name = call->argv[0];
	}
	if (text_equal(name, "--help") || text_equal(name, "-h") || text_equal(name, "help")) {
		print_overview(call->out);
		return NULL;
	}
	if (text_equal(name, "--version") || text_equal(name, "-v"))
		name = "version";
	for (const struct command *const *command = all_commands; *command; command++)
		if (text_equal(name, (*command)->name))
			return run_command(call, *command);
	return unknown_command(name);
}

static void say_out_of_memory(void)
{
	static const char unbuffered[] = "tacho: out of memory\n";

	write_fully(STDERR_FILENO, unbuffered, strlen(unbuffered));
}

/* jansson's lexer goes on after a failed allocation, and then crashes or drops characters. */
static void *allocate_or_exit(size_t size)
{
	void *block = malloc(size);

	if (!block) {
		say_out_of_memory();
		_exit(1);
	}
	return block;
}

/* Parsing rearranges the words, and recordings keep the original. */
static struct tacho_error *run(struct invocation *call, int argc, char **argv)
{
	AUTO_FREE char **words = calloc((size_t)argc + 1, sizeof(*words));

	TRY_ALLOC(words);
	call->command_line = argv;
	call->argc = argc - 1;
	call->argv = (char **)memcpy(words, argv, (size_t)argc * sizeof(*words)) + 1;
	struct tacho_error *error = hand_over_to_perf(call, dispatch(call));
	return error_first(error, out_flush(call->out));
}

int main(int argc, char **argv)
{
	AUTO_OUT struct out out = OUT_FD(STDOUT_FILENO, "to standard output");
	AUTO_OUT struct out err = OUT_FD(STDERR_FILENO, "to standard error");
	struct invocation call = {.out = &out, .err = &err};
	struct notes notes = {.emit = print_note, .context = &call};

	call.notes = &notes;
	out.colours = wants_colour(STDOUT_FILENO);
	json_set_alloc_funcs(allocate_or_exit, free);
#ifdef M_MMAP_THRESHOLD
	/* Left to itself, glibc comes to keep large arrays in the heap, where growing leaves holes.
	 */
	mallopt(M_MMAP_THRESHOLD, MIB);
#endif
	struct tacho_error *error = argc ? run(&call, argc, argv) : NULL;
	error = error_first(error, out_flush(&err));
	pager_finish(&call);
	arena_free(&call.arena);
	if (!error)
		return call.exit_status;

	int cause = tacho_error_errno(error);
	err.failure = 0;
	if (error_is_no_memory(error)) {
		say_out_of_memory();
	} else if (cause != EPIPE) {
		print_message(&call, "tacho: ", tacho_error_message(error));
		if (tacho_error_hint(error))
			print_message(&call, "hint: ", tacho_error_hint(error));
	}
	tacho_error_free(error);
	return call.exit_status ? call.exit_status : cause == EPIPE ? 128 + SIGPIPE : 1;
}
