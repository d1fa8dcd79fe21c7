#include "analysis/syscall/proc_descriptors.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <limits.h>
#include <stdio.h>
#include <sys/xattr.h>

#define SOCKET_LIST_LIMIT (256 * MIB)
enum { PROC_PATH_SIZE = 64 };

static const struct socket_list {
	const char *protocol, *file;
	int family;
} socket_lists[] = {
	{.protocol = "TCP", .file = "tcp", .family = AF_INET},
	{.protocol = "TCPv6", .file = "tcp6", .family = AF_INET6},
	{.protocol = "UDP", .file = "udp", .family = AF_INET},
	{.protocol = "UDPv6", .file = "udp6", .family = AF_INET6},
	{.protocol = "UNIX", .file = "unix", .family = AF_UNIX},
	{.protocol = "UNIX-STREAM", .file = "unix", .family = AF_UNIX},
};

/* The kernel takes milliseconds over a list of sockets, so one pass reads each only once. */
struct proc_pass {
	struct map lists_read; /* keys of a network namespace and a list */
	struct map line_by_inode;
	string_vec lines;
	struct arena arena;
	struct out name;
};

static void proc_pass_free(struct proc_pass *pass)
{
	map_free(&pass->lists_read);
	map_free(&pass->line_by_inode);
	VEC_FREE(&pass->lines);
	arena_free(&pass->arena);
	out_free(&pass->name);
}

void write_socket_name(struct out *out, const char *protocol, int family,
		       const struct socket_end ends[2])
{
	out_printf(out, "%s:[", protocol);
	for (int i = 0; i < 2; i++) {
		char address[INET6_ADDRSTRLEN];

		if (ends[i].port && inet_ntop(family, ends[i].address, address, sizeof(address)))
			out_printf(out, family == AF_INET6 ? "%s[%s]:%u" : "%s%s:%u", i ? "->" : "",
				   address, ends[i].port);
	}
	out_char(out, ']');
}

static const char *column_of(const char *line, int index)
{
	for (line += strspn(line, " "); index--; line += strspn(line, " "))
		line += strcspn(line, " ");
	return line;
}

static struct tacho_error *read_sockets(struct proc_pass *pass, int32_t pid,
					const struct socket_list *list)
{
	enum { UNIX_INODE = 6, INET_INODE = 9 };
	AUTO_FREE char *text = NULL;
	char path[PROC_PATH_SIZE];
	struct stat space = {0};
	size_t size;

	snprintf(path, sizeof(path), "/proc/%d/ns/net", pid);
	stat(path, &space);
	uint64_t key = space.st_ino * ARRAY_SIZE(socket_lists) + (uint64_t)(list - socket_lists);
	if (map_find(&pass->lists_read, key))
		return NULL;
	TRY(map_put(&pass->lists_read, key, 0));
	snprintf(path, sizeof(path), "/proc/%d/net/%s", pid, list->file);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		TRY(error_unless_optional(
			file_read_all(fd, path, SOCKET_LIST_LIMIT, &text, &size)));
	for (char *rest = text, *line; rest && (line = text_next_line(&rest));) {
		const char *inode =
			column_of(line, list->family == AF_UNIX ? UNIX_INODE : INET_INODE);

		TRY(map_put(&pass->line_by_inode, strtoull(inode, NULL, 10),
			    (uint32_t)pass->lines.count));
		TRY_ALLOC(line = arena_string(&pass->arena, line));
		TRY(VEC_PUSH(&pass->lines, line));
	}
	return NULL;
}

/* As "0100007F:0050": the address's words as they lie in memory, and the port. */
static struct socket_end parse_end(const char *text)
{
	enum { DIGITS = 8 };
	size_t length = strcspn(text, ":");
	struct socket_end end = {
		.port = text[length] ? (uint16_t)strtoul(text + length + 1, NULL, 16) : 0};

	for (size_t i = 0; i < MIN(length / DIGITS, sizeof(end.address) / sizeof(uint32_t)); i++) {
		char digits[DIGITS + 1] = {0};
		uint32_t word =
			(uint32_t)strtoul(memcpy(digits, text + i * DIGITS, DIGITS), NULL, 16);

		memcpy(end.address + i * sizeof(word), &word, sizeof(word));
	}
	return end;
}

static struct tacho_error *name_socket(struct proc_pass *pass, int32_t pid, const char *path,
				       uint64_t inode)
{
	enum { UNIX_PATH = 7 };
	char protocol[32] = {0};

	if (getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1) <= 0)
		return NULL;
	const struct socket_list *list = socket_lists, *end = list + ARRAY_SIZE(socket_lists);
	while (list < end && !text_equal(list->protocol, protocol))
		list++;
	if (list < end)
		TRY(read_sockets(pass, pid, list));
	const uint32_t *index = list < end ? map_find(&pass->line_by_inode, inode) : NULL;
	const char *line = index ? pass->lines.items[*index] : "";

	if (index && list->family != AF_UNIX) {
		write_socket_name(&pass->name, protocol, list->family,
				  (struct socket_end[]){parse_end(column_of(line, 1)),
							parse_end(column_of(line, 2))});
		return NULL;
	}
	line = column_of(line, UNIX_PATH);
	out_printf(&pass->name, "%s:[%ju%s%s]", protocol, (uintmax_t)inode, *line ? "," : "", line);
	return NULL;
}

/* Leaves pass->name empty if the descriptor is closed, or the process is not this user's. */
static struct tacho_error *read_name(struct proc_pass *pass, int32_t pid, int fd,
				     struct open_file *file)
{
	char path[PROC_PATH_SIZE], target[PATH_MAX + 1] = {0};

	snprintf(path, sizeof(path), fd == AT_FDCWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d", pid, fd);
	pass->name.length = 0;
	if (readlink(path, target, sizeof(target) - 1) <= 0)
		return NULL;
	if (text_starts_with(target, "socket:[")) {
		file->is_socket = true;
		TRY(name_socket(pass, pid, path, strtoull(strchr(target, '[') + 1, NULL, 10)));
	} else {
		out_text(&pass->name, target);
	}
	return out_flush(&pass->name);
}

static enum on_exec read_on_exec(int32_t pid, int fd)
{
	char path[PROC_PATH_SIZE], text[128] = {0};

	snprintf(path, sizeof(path), "/proc/%d/fdinfo/%d", pid, fd);
	AUTO_CLOSE int info = open(path, O_RDONLY | O_CLOEXEC);
	const char *flags =
		info >= 0 && read(info, text, sizeof(text) - 1) > 0 ? strstr(text, "flags:") : NULL;

	if (!flags)
		return EXEC_MAY_CLOSE;
	return strtoul(flags + strlen("flags:"), NULL, 8) & O_CLOEXEC ? EXEC_CLOSES : EXEC_KEEPS;
}

static struct tacho_error *look_up(struct descriptors *descriptors, struct proc_pass *pass,
				   struct descriptor_table *table, int fd)
{
	const struct descriptor *slot = descriptor_find(table, fd);

	if (!slot || slot->file->is_settled)
		return NULL;
	/* A proposal may yet be withdrawn. */
	table->has_unsettled |= !!slot->file->proposed;
	if (slot->file->proposed)
		return NULL;
	TRY(read_name(pass, table->pid, fd, slot->file));
	if (!pass->name.length)
		return NULL;
	table->has_unsettled = true;
	return descriptors_propose(descriptors, slot->file, out_string(&pass->name), clock_now());
}

static struct tacho_error *look_up_table(struct descriptors *descriptors, struct proc_pass *pass,
					 struct descriptor_table *table)
{
	table->has_unsettled = false;
	for (size_t fd = 0; fd < table->slots.count; fd++)
		TRY(look_up(descriptors, pass, table, (int)fd));
	return look_up(descriptors, pass, table, AT_FDCWD);
}

struct tacho_error *descriptors_look_up(struct descriptors *descriptors)
{
	AUTO(proc_pass_free) struct proc_pass pass = {.name = OUT_MEMORY};

	VEC_FOREACH(table, &descriptors->tables)
		if ((*table)->has_unsettled)
			TRY(look_up_table(descriptors, &pass, *table));
	return NULL;
}

static struct tacho_error *add_listed(struct descriptor_table *table, int fd)
{
	AUTO(open_file_release_p) struct open_file *file = open_file_new(NULL, 0);

	TRY_ALLOC(file);
	return descriptor_set(
		table, fd,
		(struct descriptor){.file = file, .on_exec = read_on_exec(table->pid, fd)}, 0);
}

struct tacho_error *descriptors_list_process(struct descriptors *descriptors, int32_t pid,
					     bool is_held)
{
	AUTO(proc_pass_free) struct proc_pass pass = {.name = OUT_MEMORY};
	AUTO_VEC string_vec numbers = {0};
	struct descriptor_table *table;
	char path[PROC_PATH_SIZE];
	int fd;

	TRY(descriptors_of(descriptors, pid, &table));
	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	TRY(error_unless_optional(folder_list(AT_FDCWD, path, &pass.arena, &numbers)));
	VEC_FOREACH(number, &numbers)
		if (parse_int(*number, &fd))
			TRY(add_listed(table, fd));
	TRY(add_listed(table, AT_FDCWD));
	TRY(look_up_table(descriptors, &pass, table));
	table->is_complete = is_held && numbers.count;
	if (is_held)
		descriptors_reach(descriptors, UINT64_MAX);
	return NULL;
}
