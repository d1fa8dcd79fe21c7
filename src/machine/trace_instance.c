#include "machine/trace_instance.h"

#include "base/file.h"
#include "base/text.h"
#include "machine/tracefs.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#define NAME_PREFIX "tacho_"
#define FIRST_PID_NAMESPACE 0xeffffffcU

/* Those whose guard was killed along with their owner. */
static struct tacho_error *remove_orphans(const char *instances)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};
	AUTO_CLOSE int folder = open(instances, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int pid;

	TRY(error_unless_optional(folder_list(AT_FDCWD, instances, &arena, &names)));
	VEC_FOREACH(name, &names)
		if (text_starts_with(*name, NAME_PREFIX) &&
		    parse_int(*name + strlen(NAME_PREFIX), &pid) && pid > 0 &&
		    (pid == getpid() || (kill(pid, 0) < 0 && errno == ESRCH)))
			unlinkat(folder, *name, AT_REMOVEDIR);
	return NULL;
}

/* While its events are on, every system call on the machine is slower. */
static _Noreturn void guard(const char *path, int lifeline)
{
	enum { TRIES = 500, PAUSE_US = 10000 };
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	dup2(lifeline, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		continue;
	/* The owner's other descriptors may be closed later. */
	for (int i = 0; i < TRIES && rmdir(path) < 0 && errno == EBUSY; i++)
		usleep(PAUSE_US);
	_exit(0);
}

struct tacho_error *trace_instance_open(struct machine *machine, struct trace_instance *instance)
{
	struct stat space;
	const char *tracefs;
	int ends[2];

	if (stat("/proc/self/ns/pid", &space) < 0 || space.st_ino != FIRST_PID_NAMESPACE)
		return NULL;
	TRY(machine_tracefs(machine, &tracefs));
	AUTO_FREE char *instances = text_format("%s/instances", tracefs);
	AUTO_FREE char *path = text_format("%s/instances/" NAME_PREFIX "%d", tracefs, getpid());

	TRY_ALLOC(instances && path);
	if (access(instances, W_OK) < 0)
		return NULL;
	TRY(remove_orphans(instances));
	if (mkdir(path, 0700) < 0)
		return NULL;
	*instance =
		(struct trace_instance){.folder = open(path, O_PATH | O_CLOEXEC), .lifeline = -1};
	instance->path = TAKE(path);
	if (instance->folder < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return error_from_errno(errno, "cannot open %s", instance->path);
	instance->lifeline = ends[1];
	if (!(instance->guard = fork()))
		guard(instance->path, ends[0]);
	int failure = errno;

	close(ends[0]);
	return instance->guard < 0 ? error_from_errno(failure, "cannot start a process") : NULL;
}

void trace_instance_close(struct trace_instance *instance)
{
	if (!instance->path)
		return;
	close_fd(&instance->folder);
	rmdir(instance->path);
	close_fd(&instance->lifeline);
	while (instance->guard > 0 && waitpid(instance->guard, NULL, 0) < 0 && errno == EINTR)
		continue;
	free(TAKE(instance->path));
}

struct tacho_error *trace_instance_write(const struct trace_instance *instance, const char *file,
					 const char *text)
{
	AUTO_CLOSE int fd = openat(instance->folder, file, O_WRONLY | O_APPEND | O_CLOEXEC);
	int failure = fd < 0 ? errno : write_fully(fd, text, strlen(text));

	return failure ? error_from_errno(failure, "cannot write '%.40s' to %s/%s", text,
					  instance->path, file)
		       : NULL;
}
