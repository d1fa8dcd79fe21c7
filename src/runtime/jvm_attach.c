/*
 * A JVM listens on /tmp/.java_pidPID once it has had SIGQUIT while /tmp/.attach_pidPID existed.
 * To any other process that signal is fatal, and a JVM that will not listen prints its threads.
 */
#include "runtime/jvm_attach.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "runtime/running.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { PATIENCE_SECONDS = 10 };

/* -1 unless that very process listens. */
static int connect_to(const struct running_runtime *jvm)
{
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
	struct ucred peer;
	struct stat status;

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/.java_pid%d",
		 jvm->tmp, jvm->own_pid);
	if (fd < 0 || lstat(address.sun_path, &status) < 0 || !S_ISSOCK(status.st_mode) ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0 ||
	    connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) < 0 ||
	    peer.pid != jvm->pid)
		return -1;
	return take_fd(&fd);
}

/* Its counters say so wherever the flag came from, as from a file of options. */
static bool counters_refuse(const struct running_runtime *jvm)
{
	static const char name[] = "sun.rt.jvmCapabilities";
	AUTO_FREE char *counters = NULL;
	AUTO_CLOSE int fd = -1;
	char pattern[64];
	size_t size = 0;
	glob_t found;

	snprintf(pattern, sizeof(pattern), "/proc/self/fd/%d/hsperfdata_*/%d", jvm->tmp,
		 jvm->own_pid);
	if (glob(pattern, 0, NULL, &found) != 0)
		return false;
	tacho_error_free(file_open_regular(AT_FDCWD, found.gl_pathv[0], &fd, NULL)
				 ?: file_read_all(fd, pattern, 2 * MIB, &counters, &size));
	globfree(&found);
	const char *value = counters ? memmem(counters, size, name, sizeof(name)) : NULL;

	if (!value)
		return false;
	for (value += sizeof(name); value < counters + size && !*value;)
		value++;
	return *value == '0';
}

static const char *obstacle(const struct running_runtime *jvm)
{
	char state = process_state(jvm->pid);

	if (geteuid() != 0 && geteuid() != jvm->user)
		return "it is another user's";
	if (state == 'T' || state == 't')
		return "it is stopped";
	if (process_file_holds(jvm->pid, "maps", "/libj9vm"))
		return "it is OpenJ9, which writes a map only with -Xjit:perfTool";
	if (process_was_given(jvm->pid, "+DisableAttachMechanism") || counters_refuse(jvm))
		return "it runs with -XX:+DisableAttachMechanism";
	return process_catches(jvm->pid, SIGQUIT) ? NULL : "it does not handle SIGQUIT";
}

static struct tacho_error *make_it_listen(const struct running_runtime *jvm, int *fd)
{
	uint64_t deadline = clock_now() + PATIENCE_SECONDS * NS_PER_SECOND;
	const char *reason = obstacle(jvm);
	char name[32];

	if (reason)
		return error_new("%s", reason);
	snprintf(name, sizeof(name), ".attach_pid%d", jvm->own_pid);
	AUTO_CLOSE int request =
		openat(jvm->tmp, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (request < 0)
		return error_from_errno(errno, "cannot create %s in its /tmp", name);
	bool is_sent = fchown(request, jvm->user, (gid_t)-1) == 0 && kill(jvm->pid, SIGQUIT) == 0;
	int failure = is_sent ? ETIMEDOUT : errno;

	while (is_sent && (*fd = connect_to(jvm)) < 0 && process_state(jvm->pid) &&
	       clock_now() < deadline)
		nanosleep(&(struct timespec){.tv_nsec = 2 * NS_PER_MS}, NULL);
	unlinkat(jvm->tmp, name, 0);
	return *fd < 0 ? error_from_errno(failure, "it does not listen") : NULL;
}

static struct tacho_error *ask(const struct running_runtime *jvm)
{
	/* The protocol's version, a command and its three arguments. */
	static const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";
	AUTO_CLOSE int fd = connect_to(jvm);
	char reply[256] = "";

	if (fd < 0)
		TRY(make_it_listen(jvm, &fd));
	if (send(fd, request, sizeof(request), MSG_NOSIGNAL) < 0 ||
	    read_fully(fd, reply, sizeof(reply) - 1, -1) < 0)
		return error_from_errno(errno, "it does not answer");
	if (strstr(reply, "Unknown diagnostic command"))
		return error_new("it is older than Java 16");
	return text_starts_with(reply, "0\n") ? NULL : error_new("it refuses");
}

struct tacho_error *jvm_ask_for_map(const struct running_runtime *jvm)
{
	struct tacho_error *error = ask(jvm);

	return error && !process_state(jvm->pid) ? error_unless_optional(error) : error;
}
