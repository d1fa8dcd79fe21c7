#include "record/wall/proc_look.h"

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/xattr.h>

enum { PATH_SIZE = 64, COMMAND_LINE_LIMIT = 8192 };

static bool read_of_task(pid_t tid, const char *name, char *text, size_t size)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", tid, tid, name);
	return file_read_value(AT_FDCWD, path, text, size);
}

bool look_at_state(pid_t tid, char *letter)
{
	char text[1024];
	const char *name_end =
		read_of_task(tid, "stat", text, sizeof(text)) ? strrchr(text, ')') : NULL;

	if (!name_end || !name_end[1])
		return false;
	*letter = name_end[2];
	return true;
}

bool look_at_call(pid_t tid, struct blocked_call *call)
{
	char text[256], *next;

	if (!read_of_task(tid, "syscall", text, sizeof(text)))
		return false;
	*call = (struct blocked_call){.number = strtol(text, &next, 10)};
	for (size_t i = 0; call->number >= 0 && i < ARRAY_SIZE(call->arguments); i++)
		call->arguments[i] = strtoull(next, &next, 16);
	call->sp = strtoull(next, &next, 16);
	call->pc = strtoull(next, &next, 16);
	return call->pc;
}

void look_at_kernel_stack(pid_t tid, struct out *names)
{
	char text[8192], *lines = text;

	/* Only root may read the whole of it. Its lines are as "[<0>] do_wait+0x5b/0x140". */
	if (!read_of_task(tid, "stack", text, sizeof(text)) &&
	    (!read_of_task(tid, "wchan", text, sizeof(text)) || text_equal(text, "0")))
		return;
	for (const char *line; (line = text_next_line(&lines));) {
		line += *line == '[' ? strcspn(line, " ") : 0;
		line += *line == ' ';
		out_bytes(names, line, strcspn(line, "+"));
		out_char(names, '\n');
	}
}

size_t look_at_memory(pid_t tid, uint64_t address, void *bytes, size_t size)
{
	ssize_t count = process_vm_readv(
		tid, &(struct iovec){.iov_base = bytes, .iov_len = size}, 1,
		&(struct iovec){.iov_base = (void *)(uintptr_t)address, .iov_len = size}, 1, 0);

	return count < 0 ? 0 : (size_t)count;
}

bool look_at_command_line(pid_t pid, struct out *line)
{
	char path[PATH_SIZE], words[COMMAND_LINE_LIMIT + 1];

	snprintf(path, sizeof(path), "/proc/%d/cmdline", pid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? -1 : read_fully(fd, words, COMMAND_LINE_LIMIT, -1);

	/* A program that sets its title pads it with zeros. */
	while (size > 0 && !words[size - 1])
		size--;
	if (size <= 0)
		return false;
	words[size] = '\0';
	if (strlen(words) == (size_t)size) {
		out_text(line, words);
		return true;
	}
	for (const char *word = words; word <= words + size; word += strlen(word) + 1) {
		out_repeat(line, ' ', word > words);
		out_shell_word(line, word);
	}
	return true;
}

/* The last number of NSpid is the one that the thread knows itself by. */
static pid_t own_tid(pid_t tid)
{
	char status[8192];
	char *line = read_of_task(tid, "status", status, sizeof(status))
			     ? strstr(status, "\nNSpid:")
			     : NULL;

	if (!line)
		return 0;
	*strchrnul(line + 1, '\n') = '\0';
	const char *last = strrchr(line, '\t');

	return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

/* In a container, a mutex has its holder's number there. */
static pid_t find_holder(pid_t pid, pid_t waiter, pid_t owner)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};
	char path[PATH_SIZE];
	int tid;

	if (own_tid(waiter) == waiter)
		return owner;
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	tacho_error_free(folder_list(AT_FDCWD, path, &arena, &names));
	VEC_FOREACH(name, &names)
		if (parse_int(*name, &tid) && own_tid(tid) == owner)
			return tid;
	return 0;
}

bool look_at_mutex(pid_t pid, pid_t tid, uint64_t *address, pid_t *holder)
{
	enum { CONTENDED = 2, KINDS = 1024, LOCK_PI2 = 13 };
	/* How glibc's pthread_mutex_t begins on 64-bit machines. */
	struct {
		uint32_t word, count;
		int32_t owner;
		uint32_t users, kind;
	} mutex;
	struct blocked_call call;

	if (!look_at_call(tid, &call) || call.number != SYS_futex ||
	    look_at_memory(tid, call.arguments[0], &mutex, sizeof(mutex)) < sizeof(mutex))
		return false;
	int operation = (int)call.arguments[1] & FUTEX_CMD_MASK;
	bool names_owner = mutex.word == (FUTEX_WAITERS | (uint32_t)mutex.owner);
	bool waits = operation == FUTEX_LOCK_PI || operation == LOCK_PI2 ||
		     ((operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
		      (uint32_t)call.arguments[2] == mutex.word);

	if (!waits || (mutex.word != CONTENDED && !names_owner) || mutex.owner <= 0 ||
	    !mutex.users || mutex.kind >= KINDS)
		return false;
	*address = call.arguments[0];
	*holder = find_holder(pid, tid, mutex.owner);
	return *holder > 0;
}

bool look_at_descriptor(pid_t tid, int fd, char *link, size_t size)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, fd);
	ssize_t length = readlink(path, link, size - 1);

	link[MAX(length, 0)] = '\0';
	return length > 0;
}

/* From "0100007F:1F90": the address is in words of the machine's own order. False for port 0. */
static bool write_endpoint(struct out *name, const char *lead, const char *field)
{
	size_t digits = strcspn(field, ":");
	unsigned long port = field[digits] ? strtoul(field + digits + 1, NULL, 16) : 0;
	uint32_t words[4] = {0};
	char text[INET6_ADDRSTRLEN], word[9] = {0};

	for (size_t i = 0; i < MIN(digits / 8, ARRAY_SIZE(words)); i++)
		words[i] = (uint32_t)strtoul(memcpy(word, field + 8 * i, 8), NULL, 16);
	if (!port || !inet_ntop(digits > 8 ? AF_INET6 : AF_INET, words, text, sizeof(text)))
		return false;
	out_printf(name, digits > 8 ? "%s[%s]:%lu" : "%s%s:%lu", lead, text, port);
	return true;
}

static bool name_socket(char *line, const char *table, const char *inode, struct out *name)
{
	enum { LOCAL = 1, REMOTE = 2, UNIX_INODE = 6, UNIX_PATH = 7, INODE = 9 };
	bool is_unix = text_equal(table, "unix");
	const char *fields[INODE + 1] = {0};
	char *rest;

	for (size_t i = 0; i < ARRAY_SIZE(fields) && (!i || fields[i - 1]); i++)
		fields[i] = strtok_r(i ? NULL : line, " \n", &rest);
	const char *found = fields[is_unix ? UNIX_INODE : INODE];

	if (!found || !text_equal(found, inode))
		return false;
	out_bytes(name, table, strcspn(table, "6"));
	if (is_unix)
		out_printf(name, fields[UNIX_PATH] ? " %s" : " socket %s",
			   fields[UNIX_PATH] ? fields[UNIX_PATH] : inode);
	else if (!write_endpoint(name, " ", fields[REMOTE]))
		write_endpoint(name, " at ", fields[LOCAL]);
	return true;
}

bool look_at_socket(pid_t tid, int fd, const char *link, struct out *name)
{
	static const char *const tables[][2] = {{"TCP", "tcp"},   {"TCPv6", "tcp6"},
						{"UDP", "udp"},   {"UDPv6", "udp6"},
						{"UNIX", "unix"}, {"UNIX-STREAM", "unix"}};
	char path[PATH_SIZE], protocol[32] = {0}, inode[24], line[512];
	const char *table = NULL;

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, fd);
	if (sscanf(link, "socket:[%20[0-9]]", inode) != 1 ||
	    getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1) < 0)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		table = text_equal(protocol, tables[i][0]) ? tables[i][1] : table;
	if (!table)
		return false;
	snprintf(path, sizeof(path), "/proc/%d/net/%s", tid, table);
	FILE *file = fopen(path, "re");
	bool found = false;

	while (file && !found && fgets(line, sizeof(line), file))
		found = name_socket(line, table, inode, name);
	if (file)
		fclose(file);
	return found;
}
