#include "count/workload.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define GRACE_NS (2 * NS_PER_SECOND)

enum { STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127 };

static int check_executable(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return errno;
	return S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

/* Looks where execvp would. Returns 0 or an errno. */
static int find_command(const char *name, char path[PATH_MAX])
{
	const char *folders = getenv("PATH");
	int verdict = ENOENT;

	if (!*name || strchr(name, '/'))
		return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX ? check_executable(path)
								       : ENAMETOOLONG;
	for (const char *next = folders ? folders : "/bin:/usr/bin";; next++) {
		int length = (int)strcspn(next, ":");

		snprintf(path, PATH_MAX, "%.*s%s/%s", length, next, length ? "" : ".", name);
		int found = check_executable(path);
		if (!found)
			return 0;
		if (found == EACCES && access(path, F_OK) == 0)
			verdict = EACCES;
		next += length;
		if (!*next)
			return verdict;
	}
}

static struct tacho_error *cannot_run(const char *name, int errno_value)
{
	struct tacho_error *error = error_from_errno(errno_value, "cannot run '%s'", name);

	if (errno_value == EACCES)
		return error_hint(error, "it must be a file that you may execute; see chmod +x");
	if (errno_value != ENOENT)
		return error;
	if (!find_command(name, (char[PATH_MAX]){0}))
		return error_hint(error, "the file is there, but its interpreter or loader is not");
	if (!strchr(name, '/') && access(name, X_OK) == 0)
		return error_hint(error, "it is not on the PATH; did you mean './%s'?", name);
	return error_hint(error, "check the command's name, and the PATH");
}

static _Noreturn void run_child(const char *path, char *const *argv,
				const struct workload_options *options, int channel)
{
	char go;

	if (options && options->stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (options && options->descriptor_limit)
		setrlimit(RLIMIT_NOFILE, options->descriptor_limit);
	for (size_t i = 0; options && options->settings && options->settings[i]; i++)
		putenv((char *)options->settings[i]);
	if (read_fully(channel, &go, 1, -1) == 1) {
		execvp(path, argv);
		int failure = errno;
		write_fully(channel, &failure, sizeof(failure));
	}
	_exit(STATUS_NOT_FOUND);
}

struct tacho_error *workload_prepare(char *const *argv, const struct workload_options *options,
				     struct workload *workload)
{
	char path[PATH_MAX];
	int problem = find_command(argv[0], path), ends[2];

	if (problem)
		return cannot_run(argv[0], problem);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_from_errno(errno, "cannot start '%s'", argv[0]);
	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	pid_t pid = fork();
	if (pid < 0)
		return error_from_errno(errno, "cannot start '%s'", argv[0]);
	if (pid == 0) {
		close(ours);
		run_child(path, argv, options, theirs);
	}
	*workload = (struct workload){.pid = pid, .name = argv[0], .channel = take_fd(&ours)};
	return NULL;
}

struct tacho_error *workload_release(struct workload *workload)
{
	AUTO_CLOSE int channel = take_fd(&workload->channel);
	int failure = 0;

	if (send(channel, "", 1, MSG_NOSIGNAL) == 1)
		read_fully(channel, &failure, sizeof(failure), -1);
	return failure ? cannot_run(workload->name, failure) : NULL;
}

static bool reap(struct workload *workload, int flags)
{
	while (workload->pid && !workload->ended) {
		pid_t reaped =
			wait4(workload->pid, &workload->wait_status, flags, &workload->usage);

		if (reaped == 0)
			break;
		workload->ended = reaped > 0 || errno != EINTR;
	}
	return workload->ended;
}

bool workload_has_ended(struct workload *workload)
{
	return reap(workload, WNOHANG);
}

void workload_wait(struct workload *workload)
{
	reap(workload, 0);
}

void workload_stop(struct workload *workload, int signal_number)
{
	uint64_t deadline = clock_now() + GRACE_NS;

	if (!workload->pid || workload_has_ended(workload))
		return;
	kill(workload->pid, signal_number);
	while (signal_number != SIGKILL && clock_now() < deadline) {
		if (workload_has_ended(workload))
			return;
		nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
	}
	kill(workload->pid, SIGKILL);
	reap(workload, 0);
}

int workload_exit_status(const struct workload *workload)
{
	int status = workload->wait_status;

	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int workload_failure_status(const struct tacho_error *error)
{
	return tacho_error_errno(error) == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
}

void workload_close(struct workload *workload)
{
	workload_stop(workload, workload->channel >= 0 ? SIGKILL : SIGTERM);
	close_fd(&workload->channel);
}
