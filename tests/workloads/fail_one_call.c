/*
 * A library to preload, which makes one allocation or one write of a program fail.
 *
 *	FAULT_KIND    "allocation" or "write"
 *	FAULT_INDEX   the call that fails, from 1; it prints its stack into FAULT_LOG
 *	FAULT_LOG     with an index of 0, gets a line for each call: a hash of its stack
 */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum kind { NONE, ALLOCATION, WRITE };
enum { STACK_DEPTH = 24, LOG_FD = 900 };

static enum kind wanted_kind;
static long wanted_index;
static atomic_long calls;
static pid_t process;
static __thread bool busy __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void start(void)
{
	const char *kind = getenv("FAULT_KIND"), *index = getenv("FAULT_INDEX");
	const char *log = getenv("FAULT_LOG");
	void *frame;

	if (!kind || !index || !log)
		return;
	int fd = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
	dup3(fd, LOG_FD, O_CLOEXEC);
	close(fd);
	backtrace(&frame, 1); /* its first use loads a library */
	process = getpid();
	wanted_index = strtol(index, NULL, 10);
	wanted_kind = strcmp(kind, "write") == 0 ? WRITE : ALLOCATION;
	unsetenv("LD_PRELOAD"); /* a workload runs unharmed */
}

static void log_stack(bool in_full)
{
	void *frames[STACK_DEPTH];
	int depth = backtrace(frames, STACK_DEPTH);
	uintmax_t hash = 0;

	/* Of offsets, which are the same in every run. */
	for (int i = 0; i < depth; i++) {
		Dl_info place = {0};

		dladdr(frames[i], &place);
		hash = hash * 1000003 + (uintptr_t)frames[i] - (uintptr_t)place.dli_fbase;
	}
	if (in_full)
		backtrace_symbols_fd(frames, depth, LOG_FD);
	else
		dprintf(LOG_FD, "%jx\n", hash);
}

static bool fails(enum kind kind)
{
	if (kind != wanted_kind || busy || getpid() != process)
		return false;
	bool chosen = ++calls == wanted_index;

	busy = true;
	if (chosen || !wanted_index)
		log_stack(chosen);
	busy = false;
	if (chosen)
		errno = kind == WRITE ? ENOSPC : ENOMEM;
	return chosen;
}

/* Pipes between a program's own parts never run out of space, and messages must get through. */
static bool write_fails(int fd)
{
	struct stat status;

	return wanted_kind == WRITE && fd != STDERR_FILENO &&
	       (fd == STDOUT_FILENO || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))) &&
	       fails(WRITE);
}

/* The definition that this library hides. */
#define NEXT(function)                                              \
	__extension__({                                             \
		static __typeof__(function) *next;                  \
		next ? next : (next = dlsym(RTLD_NEXT, #function)); \
	})

void *malloc(size_t size)
{
	return fails(ALLOCATION) ? NULL : NEXT(malloc)(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return fails(ALLOCATION) ? NULL : NEXT(calloc)(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return size && fails(ALLOCATION) ? NULL : NEXT(realloc)(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return fails(ALLOCATION) ? NULL : NEXT(aligned_alloc)(alignment, size);
}

/* ASan's versions of these two do not call the ones above. */
void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
	size_t total;

	return __builtin_mul_overflow(nmemb, size, &total) ? NULL : realloc(ptr, total);
}

char *strdup(const char *s)
{
	size_t size = strlen(s) + 1;
	char *copy = malloc(size);

	return copy ? memcpy(copy, s, size) : NULL;
}

/* Only ASan calls this, as a thread starts, and it aborts if the allocations in it fail. */
int pthread_getattr_np(pthread_t th, pthread_attr_t *attr)
{
	bool was_busy = busy;

	busy = true;
	int status = NEXT(pthread_getattr_np)(th, attr);

	busy = was_busy;
	return status;
}

ssize_t write(int fd, const void *buf, size_t n)
{
	return write_fails(fd) ? -1 : NEXT(write)(fd, buf, n);
}

ssize_t writev(int fd, const struct iovec *iovec, int count)
{
	return write_fails(fd) ? -1 : NEXT(writev)(fd, iovec, count);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
	return write_fails(fd) ? -1 : NEXT(pwrite64)(fd, buf, n, offset);
}

ssize_t pwritev64(int fd, const struct iovec *iovec, int count, off64_t offset)
{
	return write_fails(fd) ? -1 : NEXT(pwritev64)(fd, iovec, count, offset);
}

ssize_t sendfile64(int out_fd, int in_fd, off64_t *offset, size_t count)
{
	return write_fails(out_fd) ? -1 : NEXT(sendfile64)(out_fd, in_fd, offset, count);
}
