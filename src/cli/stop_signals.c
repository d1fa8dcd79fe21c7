#include "cli/stop_signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>

static int wake_fd = -1;
static volatile sig_atomic_t stop_signal, from_terminal, user_signal;

static void on_signal(int number, siginfo_t *info, UNUSED void *context)
{
	int saved_errno = errno;

	if (number == SIGUSR2) {
		user_signal = true;
	} else if (number != SIGCHLD && number != SIGPIPE && number != SIGXFSZ && !stop_signal) {
		stop_signal = number;
		from_terminal = number == SIGINT && info->si_code == SI_KERNEL;
	}
	eventfd_write(wake_fd, 1);
	errno = saved_errno;
}

struct tacho_error *stop_signals_catch(int *fd)
{
	static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE, SIGXFSZ};
	struct sigaction action = {.sa_sigaction = on_signal,
				   .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP};

	if (wake_fd < 0)
		wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (wake_fd < 0)
		return error_from_errno(errno, "cannot watch for signals");
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct sigaction before;

		sigaction(numbers[i], &action, &before);
		/* Under nohup a hang-up stays ignored. */
		if (numbers[i] == SIGHUP && before.sa_handler == SIG_IGN)
			sigaction(SIGHUP, &before, NULL);
	}
	*fd = wake_fd;
	return NULL;
}

int stop_signals_check(void)
{
	eventfd_t wakeups;

	eventfd_read(wake_fd, &wakeups);
	return stop_signal;
}

static bool was_shared(void)
{
	return from_terminal;
}

const struct stop_source stop_signals = {
	.watch = stop_signals_catch, .check = stop_signals_check, .was_shared = was_shared};

void user_signal_catch(void)
{
	sigaction(
		SIGUSR2,
		&(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART},
		NULL);
}

bool user_signal_take(void)
{
	if (!user_signal)
		return false;
	user_signal = false;
	return true;
}
