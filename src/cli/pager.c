#include "cli/pager.h"

#include "base/file.h"
#include "base/text.h"
#include "config/config.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

static FILE *pager;
static int pager_input = -1;

/* Ctrl-C reaches the pager too, and the shell must not take the terminal back from under it. */
static void end_with_pager(int number)
{
	close(pager_input);
	wait(NULL);
	signal(number, SIG_DFL);
	raise(number);
}

static const char *chosen_pager(const struct invocation *call, const struct config *config)
{
	char name[64];

	snprintf(name, sizeof(name), "pager.%.*s", (int)strcspn(call->command->name, " "),
		 call->command->name);
	const struct config_entry *own = config_find(config, name);
	const char *set = config_text(config, SETTING_PAGER);

	if (own && !setting_is_on(own->value))
		return "";
	return getenv("PERF_PAGER") ?: *set ? set : getenv("PAGER") ?: "less";
}

struct tacho_error *pager_start(struct invocation *call)
{
	AUTO(config_free) struct config config = {0};
	AUTO_FREE char *script = NULL;

	if (pager || call->wants_no_pager || !isatty(STDOUT_FILENO))
		return NULL;
	TRY(config_load(&config));
	const char *command = chosen_pager(call, &config);
	if (!*command || text_equal(command, "cat"))
		return NULL;
	/* The pager is a shell command, as for git. If there is no such program, cat shows the
	 * text. */
	TRY_ALLOC(script = text_format("export LESS=\"${LESS-FRSX}\"; trap : INT; %s\n"
				       "[ $? != 127 ] || cat",
				       command));
	TRY(out_flush(call->out));
	if (!(pager = popen(script, "we"))) /* NOLINT(cert-env33-c) */
		return error_from_errno(errno, "cannot start the pager, %s", command);
	pager_input = call->out->fd = fileno(pager);
	if (isatty(STDERR_FILENO))
		call->err->fd = pager_input;
	signal(SIGINT, end_with_pager);
	signal(SIGPIPE, SIG_IGN);
	return NULL;
}

void pager_finish(struct invocation *call)
{
	if (!pager)
		return;
	signal(SIGINT, SIG_IGN);
	pclose(pager);
	pager = NULL;
	call->out->fd = STDOUT_FILENO;
	call->err->fd = STDERR_FILENO;
	signal(SIGINT, SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
}
