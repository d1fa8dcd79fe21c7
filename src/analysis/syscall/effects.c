#include "analysis/syscall/effects.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/close_range.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define FLAG(argument, flag) .flags_argument = (argument), .cloexec_flag = (flag)
#define CLOSES .on_exec = EXEC_CLOSES
#define MAY_CLOSE .on_exec = EXEC_MAY_CLOSE

/* Whether a descriptor of O_TMPFILE is meant, on either architecture. */
enum { TMPFILE_BIT = 020000000 };

static const struct syscall_effect effects[] = {
	{"open", EFFECT_OPEN, FLAG(1, O_CLOEXEC)},
	{"openat", EFFECT_OPEN, FLAG(2, O_CLOEXEC)},
	{"openat2", EFFECT_OPEN, MAY_CLOSE},
	{"creat", EFFECT_OPEN},
	{"open_tree", EFFECT_MAKE, FLAG(2, O_CLOEXEC)},
	{"open_tree_attr", EFFECT_MAKE, FLAG(2, O_CLOEXEC)},
	{"open_by_handle_at", EFFECT_MAKE, FLAG(2, O_CLOEXEC)},
	{"epoll_create", EFFECT_MAKE, "anon_inode:[eventpoll]"},
	{"epoll_create1", EFFECT_MAKE, "anon_inode:[eventpoll]", FLAG(0, O_CLOEXEC)},
	{"eventfd", EFFECT_MAKE, "anon_inode:[eventfd]"},
	{"eventfd2", EFFECT_MAKE, "anon_inode:[eventfd]", FLAG(1, O_CLOEXEC)},
	{"signalfd", EFFECT_MAKE, "anon_inode:[signalfd]", MAY_CLOSE},
	{"signalfd4", EFFECT_MAKE, "anon_inode:[signalfd]", MAY_CLOSE, FLAG(3, O_CLOEXEC)},
	{"timerfd_create", EFFECT_MAKE, "anon_inode:[timerfd]", FLAG(1, O_CLOEXEC)},
	{"inotify_init", EFFECT_MAKE, "anon_inode:inotify"},
	{"inotify_init1", EFFECT_MAKE, "anon_inode:inotify", FLAG(0, O_CLOEXEC)},
	{"userfaultfd", EFFECT_MAKE, "anon_inode:[userfaultfd]", FLAG(0, O_CLOEXEC)},
	{"perf_event_open", EFFECT_MAKE, "anon_inode:[perf_event]", FLAG(4, PERF_FLAG_FD_CLOEXEC)},
	{"pidfd_open", EFFECT_MAKE, "anon_inode:[pidfd]", CLOSES},
	{"pidfd_getfd", EFFECT_MAKE, CLOSES},
	{"memfd_create", EFFECT_MAKE, FLAG(1, MFD_CLOEXEC)},
	{"memfd_secret", EFFECT_MAKE, FLAG(0, O_CLOEXEC)},
	{"mq_open", EFFECT_MAKE, CLOSES},
	{"fsopen", EFFECT_MAKE, MAY_CLOSE},
	{"fspick", EFFECT_MAKE, MAY_CLOSE},
	{"fsmount", EFFECT_MAKE, MAY_CLOSE},
	{"socket", EFFECT_SOCKET, FLAG(1, O_CLOEXEC)},
	{"accept", EFFECT_ACCEPT},
	{"accept4", EFFECT_ACCEPT, FLAG(3, O_CLOEXEC)},
	{"dup", EFFECT_DUP},
	{"dup2", EFFECT_DUP_ONTO},
	{"dup3", EFFECT_DUP_ONTO, FLAG(2, O_CLOEXEC)},
	{"pipe", EFFECT_PAIR, "pipe"},
	{"pipe2", EFFECT_PAIR, "pipe", FLAG(1, O_CLOEXEC)},
	{"socketpair", EFFECT_PAIR, "socket", FLAG(1, O_CLOEXEC)},
	{"fcntl", EFFECT_FCNTL},
	{"ioctl", EFFECT_IOCTL},
	{"close", EFFECT_CLOSE},
	{"close_range", EFFECT_CLOSE_RANGE},
	{"connect", EFFECT_ADDRESS},
	{"bind", EFFECT_ADDRESS},
	{"listen", EFFECT_ADDRESS},
	{"chdir", EFFECT_CHDIR},
	{"fchdir", EFFECT_CHDIR},
	{"chroot", EFFECT_NEW_ROOT},
	{"pivot_root", EFFECT_NEW_ROOT},
	{"setns", EFFECT_NEW_ROOT},
	{"unshare", EFFECT_UNSHARE},
	{"clone", EFFECT_CLONE},
	{"clone3", EFFECT_CLONE},
	{"fork", EFFECT_CLONE},
	{"vfork", EFFECT_CLONE},
	{"recvmsg", EFFECT_RECEIVE},
	{"recvmmsg", EFFECT_RECEIVE},
	{"io_uring_setup", EFFECT_UNSEEN},
	{"fanotify_init", EFFECT_UNSEEN},
	{"landlock_create_ruleset", EFFECT_UNSEEN},
	{"seccomp", EFFECT_UNSEEN},
	{"bpf", EFFECT_UNSEEN},
};

const struct syscall_effect *syscall_effect_of(const char *call)
{
	for (size_t i = 0; i < ARRAY_SIZE(effects); i++)
		if (text_equal(effects[i].call, call))
			return &effects[i];
	return NULL;
}

static struct open_file *file_at(struct descriptor_table *table, uint64_t fd)
{
	const struct descriptor *slot = descriptor_find(table, (int)fd);

	return slot ? slot->file : NULL;
}

static struct tacho_error *add_unknown(struct descriptor_table *table, int fd, uint64_t time)
{
	AUTO(open_file_release_p) struct open_file *file = open_file_new(NULL, time);

	TRY_ALLOC(file);
	return descriptor_set(table, fd,
			      (struct descriptor){.file = file, .on_exec = EXEC_MAY_CLOSE}, time);
}

static bool is_ignored_descriptor(const struct trace_entry *call, int index)
{
	enum { MMAP_FLAGS = 3, MMAP_FD };

	return (int)call->arguments[index] < 0 ||
	       (index == MMAP_FD && call->signature->returns_address &&
		call->arguments[MMAP_FLAGS] & MAP_ANONYMOUS);
}

static struct tacho_error *take_files(const struct effect_scene *scene, struct trace_entry *call)
{
	const struct syscall_signature *signature = call->signature;
	struct descriptor_table *table = scene->table;

	for (int i = 0, left = signature->file_count; left; i++) {
		const struct syscall_argument *argument = &signature->arguments[i];

		if (!argument_has_file(argument))
			continue;
		left--;
		if (is_ignored_descriptor(call, i))
			continue;
		if (scene->looks_up && !table->is_complete && !file_at(table, call->arguments[i]))
			TRY(add_unknown(table, (int)call->arguments[i], call->start));
		call->files[argument->slot] = open_file_share(file_at(table, call->arguments[i]));
	}
	return NULL;
}

static void close_range_of(const struct effect_scene *scene, const struct trace_entry *call)
{
	struct descriptor_table *table = scene->table;
	uint32_t first = (uint32_t)call->arguments[0], last = (uint32_t)call->arguments[1];

	if (call->arguments[2] & CLOSE_RANGE_UNSHARE && scene->has_other_threads)
		descriptor_table_abandon(table);
	for (size_t fd = first; fd <= last && fd < table->slots.count; fd++)
		if (call->arguments[2] & CLOSE_RANGE_CLOEXEC)
			table->slots.items[fd].on_exec = EXEC_CLOSES;
		else
			descriptor_close(table, (int)fd, call->start);
}

static void change_address(struct descriptor_table *table, struct open_file *socket, uint64_t time)
{
	open_file_disturb(socket, time);
	free(TAKE(socket->name));
	socket->named_from = time;
	socket->is_settled = false;
	table->has_unsettled = true;
}

/* A stream keeps its peer, however often connect is called to learn how it went. */
static bool may_change_address(const struct open_file *file)
{
	return !file->name || (file->is_socket &&
			       !(text_starts_with(file->name, "TCP") && strstr(file->name, "->")));
}

struct tacho_error *effects_enter(const struct effect_scene *scene, struct trace_entry *call)
{
	const struct syscall_effect *effect = call->signature->effect;
	struct descriptor_table *table = scene->table;

	TRY(take_files(scene, call));
	if (!effect)
		return NULL;
	switch (effect->kind) {
	case EFFECT_CLOSE:
		/* Another thread may get the number before this call returns. */
		if ((int)call->arguments[0] >= 0)
			descriptor_close(table, (int)call->arguments[0], call->start);
		break;
	case EFFECT_CLOSE_RANGE:
		close_range_of(scene, call);
		break;
	case EFFECT_DUP_ONTO:
		open_file_disturb(call->files[1], call->start);
		break;
	case EFFECT_CHDIR:
		open_file_disturb(table->folder.file, call->start);
		break;
	case EFFECT_ADDRESS:
		if (call->files[0] && may_change_address(call->files[0]))
			change_address(table, call->files[0], call->start);
		break;
	default:
		break;
	}
	return NULL;
}

static bool needs_target(const struct effect_scene *scene, const struct syscall_effect *effect)
{
	return scene->finds_target ||
	       (effect && (effect->kind == EFFECT_OPEN || effect->kind == EFFECT_CHDIR));
}

/* The folder that the call's first path starts from, or NULL. */
static struct open_file *folder_of(const struct effect_scene *scene, const struct trace_entry *call)
{
	int before = call->signature->first_path - 1;
	const struct syscall_argument *argument = &call->signature->arguments[MAX(before, 0)];

	return argument->kind == ARGUMENT_FOLDER && before >= 0 &&
			       (int)call->arguments[before] != AT_FDCWD
		       ? call->files[argument->slot]
		       : scene->table->folder.file;
}

struct tacho_error *effects_follow_path(const struct effect_scene *scene, struct trace_entry *call)
{
	const struct entry_text *path = call_path(call);

	if (!path || call->target || !needs_target(scene, call->signature->effect))
		return NULL;
	const struct open_file *folder = folder_of(scene, call);
	const char *rest = path->bytes, *start = "";
	bool is_relative = *rest != '/';

	if (is_relative) {
		start = folder && folder->name && strlen(folder->name) < PATH_MAX ? folder->name
										  : NULL;
		while (rest[0] == '.' && (rest[1] == '/' || (!rest[1] && !path->is_cut)))
			rest += 1 + strspn(rest + 1, "/");
	}
	AUTO_FREE char *name = text_format(
		"%s%s%s%s", start ?: "...",
		is_relative && *rest && !(start && text_ends_with(start, "/")) ? "/" : "", rest,
		path->is_cut ? "..." : "");
	TRY_ALLOC(name);
	TRY_ALLOC(call->target = open_file_new(name, call->start));
	call->target->is_settled = !path->is_cut && (!is_relative || (start && folder->is_settled));
	return NULL;
}

static enum on_exec on_exec_of(const struct trace_entry *call)
{
	const struct syscall_effect *effect = call->signature->effect;

	return call->arguments[effect->flags_argument] & effect->cloexec_flag ? EXEC_CLOSES
									      : effect->on_exec;
}

/* As the kernel calls the protocol. */
static const char *socket_kind(const struct trace_entry *call)
{
	enum { TYPE_MASK = 0xf };
	int family = (int)call->arguments[0], type = (int)call->arguments[1] & TYPE_MASK;
	int protocol = (int)call->arguments[2];

	if (family == AF_UNIX)
		return type == SOCK_STREAM ? "UNIX-STREAM" : "UNIX";
	if (family != AF_INET && family != AF_INET6)
		return family == AF_NETLINK ? "NETLINK" : "socket";
	if (type == SOCK_STREAM && (!protocol || protocol == IPPROTO_TCP))
		return family == AF_INET ? "TCP" : "TCPv6";
	if (type == SOCK_DGRAM && (!protocol || protocol == IPPROTO_UDP))
		return family == AF_INET ? "UDP" : "UDPv6";
	return "socket";
}

static struct tacho_error *make_file(struct trace_entry *call)
{
	const struct syscall_effect *effect = call->signature->effect;

	if (effect->kind != EFFECT_OPEN ||
	    (effect->cloexec_flag && call->arguments[effect->flags_argument] & TMPFILE_BIT))
		open_file_release(TAKE(call->target));
	if (!call->target) {
		TRY_ALLOC(call->target = open_file_new(effect->label, 0));
		call->target->is_settled = effect->label;
	}
	struct open_file *file = call->target;
	file->opened = call->end;
	file->is_socket = effect->kind == EFFECT_SOCKET || effect->kind == EFFECT_ACCEPT;
	if (effect->kind == EFFECT_SOCKET)
		file->kind = socket_kind(call);
	else if (effect->kind == EFFECT_ACCEPT)
		file->kind =
			call->files[0] && call->files[0]->kind ? call->files[0]->kind : "socket";
	return NULL;
}

static struct tacho_error *give_result(const struct effect_scene *scene,
				       const struct trace_entry *call, enum on_exec on_exec)
{
	if (!call->target || call->result >= DESCRIPTOR_LIMIT)
		scene->table->is_complete = false;
	return descriptor_set(scene->table, (int)MIN(call->result, DESCRIPTOR_LIMIT),
			      (struct descriptor){.file = call->target, .on_exec = on_exec},
			      call->start);
}

static struct tacho_error *duplicate(const struct effect_scene *scene, struct trace_entry *call,
				     enum on_exec on_exec)
{
	open_file_release(call->target);
	call->target = open_file_share(call->files[0]);
	return (int)call->arguments[0] == call->result ? NULL : give_result(scene, call, on_exec);
}

/* The numbers are only in memory, but the kernel always gives out the lowest that are free. */
static struct tacho_error *make_pair(const struct effect_scene *scene,
				     const struct trace_entry *call)
{
	scene->table->is_complete &= !scene->has_other_threads;
	for (int end = 0; end < 2 && scene->table->is_complete; end++) {
		AUTO(open_file_release_p) struct open_file *file = open_file_new(NULL, call->end);

		TRY_ALLOC(file);
		file->kind = call->signature->effect->label;
		TRY(descriptor_set(scene->table, descriptor_lowest_free(scene->table),
				   (struct descriptor){.file = file, .on_exec = on_exec_of(call)},
				   call->start));
	}
	return NULL;
}

static void set_on_exec(const struct effect_scene *scene, const struct trace_entry *call,
			bool closes)
{
	struct descriptor *slot = descriptor_find(scene->table, (int)call->arguments[0]);

	if (slot)
		slot->on_exec = closes ? EXEC_CLOSES : EXEC_KEEPS;
}

static struct tacho_error *control_descriptor(const struct effect_scene *scene,
					      struct trace_entry *call)
{
	int command = (int)call->arguments[1];

	if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
		return duplicate(scene, call, command == F_DUPFD ? EXEC_KEEPS : EXEC_CLOSES);
	if (command == F_SETFD)
		set_on_exec(scene, call, call->arguments[2] & FD_CLOEXEC);
	return NULL;
}

static void control_device(const struct effect_scene *scene, const struct trace_entry *call)
{
	uint32_t command = (uint32_t)call->arguments[1];

	if (command == FIOCLEX || command == FIONCLEX)
		set_on_exec(scene, call, command == FIOCLEX);
	/* Terminals' requests are the usual ones, and the only one to make a descriptor returns it.
	 */
	else if (call->result || _IOC_TYPE(command) != 'T')
		scene->table->is_complete = false;
}

static bool is_inet_socket(const struct open_file *file)
{
	return file && file->kind &&
	       (text_starts_with(file->kind, "TCP") || text_starts_with(file->kind, "UDP"));
}

static struct tacho_error *succeed(const struct effect_scene *scene, struct trace_entry *call)
{
	struct descriptor_table *table = scene->table;

	switch (call->signature->effect->kind) {
	case EFFECT_OPEN:
	case EFFECT_MAKE:
	case EFFECT_SOCKET:
	case EFFECT_ACCEPT:
		TRY(make_file(call));
		return give_result(scene, call, on_exec_of(call));
	case EFFECT_DUP:
	case EFFECT_DUP_ONTO:
		return duplicate(scene, call, on_exec_of(call));
	case EFFECT_PAIR:
		return make_pair(scene, call);
	case EFFECT_FCNTL:
		return control_descriptor(scene, call);
	case EFFECT_IOCTL:
		control_device(scene, call);
		return NULL;
	case EFFECT_CHDIR:
		return descriptor_set(table, AT_FDCWD,
				      (struct descriptor){.file = call->target ?: call->files[0]},
				      call->start);
	case EFFECT_NEW_ROOT:
		descriptor_close(table, AT_FDCWD, call->start);
		return NULL;
	case EFFECT_UNSHARE:
		if (call->arguments[0] & (CLONE_FILES | CLONE_FS | CLONE_NEWNS) &&
		    scene->has_other_threads)
			descriptor_table_abandon(table);
		return NULL;
	case EFFECT_RECEIVE:
		table->is_complete &= is_inet_socket(call->files[0]);
		return NULL;
	case EFFECT_UNSEEN:
		table->is_complete = false;
		return NULL;
	default:
		return NULL;
	}
}

/* Its arguments are unknown, and so is what it may have changed. */
static void end_without_entry(const struct effect_scene *scene, const struct trace_entry *call)
{
	enum effect_kind kind = call->signature->effect->kind;

	scene->table->is_complete = false;
	if (kind <= EFFECT_DUP_ONTO && call->result >= 0 && call->result < DESCRIPTOR_LIMIT)
		descriptor_close(scene->table, (int)call->result, call->end);
}

/* The result says whether the first argument was open. */
static void check_table(struct descriptor_table *table, const struct trace_entry *call)
{
	const struct open_file *file = call->files[0];
	int fd = (int)call->arguments[0];

	if (!file && fd >= 0 && call->result >= 0)
		table->is_complete = false;
	else if (file && call->result == -EBADF && file->opened == call->start &&
		 file == file_at(table, call->arguments[0]))
		descriptor_close(table, fd, 0);
}

struct tacho_error *effects_exit(const struct effect_scene *scene, struct trace_entry *call)
{
	const struct syscall_signature *signature = call->signature;

	if (!call_has_entry(call)) {
		if (signature->effect &&
		    !(signature->effect->kind == EFFECT_CLONE && !call->result))
			end_without_entry(scene, call);
		return NULL;
	}
	if (signature->arguments[0].kind == ARGUMENT_FD)
		check_table(scene->table, call);
	return signature->effect && call->result >= 0 ? succeed(scene, call) : NULL;
}
