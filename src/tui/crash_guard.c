#include "tui/crash_guard.h"

#include "base/file.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>

static const int fatal_signals[] = {SIGSEGV, SIGBUS,  SIGILL,  SIGFPE,  SIGABRT, SIGTRAP, SIGSYS,
				    SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ};

static struct {
	int terminal;
	struct termios modes;
	char reset[256];
	struct sigaction before[ARRAY_SIZE(fatal_signals)];
	char stack[64 * KIB]; /* the crash may be an overflow of the usual one */
} guard = {-1};

void crash_guard_release(void)
{
	if (guard.terminal < 0)
		return;
	tcsetattr(guard.terminal, TCSANOW, &guard.modes);
	guard.terminal = -1;
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &guard.before[i], NULL);
}

static void on_fatal_signal(int number)
{
	write_fully(STDOUT_FILENO, guard.reset, strlen(guard.reset));
	crash_guard_release();
	raise(number);
}

void crash_guard_arm(int terminal, const char *reset)
{
	struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK};
	stack_t present;

	if (tcgetattr(terminal, &guard.modes) < 0)
		return;
	guard.terminal = terminal;
	snprintf(guard.reset, sizeof(guard.reset), "%s", reset);
	if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
		sigaltstack(&(stack_t){.ss_sp = guard.stack, .ss_size = sizeof(guard.stack)}, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		sigaction(fatal_signals[i], NULL, &guard.before[i]);
		if (guard.before[i].sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
	}
}
