#include "count/target.h"

#include "base/file.h"
#include "base/text.h"

#include <pwd.h>
#include <stdio.h>

enum { PROC_PATH_SIZE = 64 };

void target_spec_free(struct target_spec *spec)
{
	VEC_FREE(&spec->pids);
	VEC_FREE(&spec->tids);
	VEC_FREE(&spec->cgroups);
}

void target_free(struct target *target)
{
	VEC_FREE(&target->threads);
	VEC_FREE(&target->pids);
	map_free(&target->known_tids);
	arena_free(&target->arena);
}

/* Reads a number of /proc/TID/status, such as "Tgid:". False if the thread has gone. */
static bool read_status_number(pid_t tid, const char *label, long *value)
{
	char path[PROC_PATH_SIZE], text[SYSFS_VALUE_LIMIT];

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	const char *line =
		file_read_value(AT_FDCWD, path, text, sizeof(text)) ? strstr(text, label) : NULL;
	if (line)
		*value = strtol(line + strlen(label), NULL, 10);
	return line;
}

struct tacho_error *target_add_thread(struct target *target, pid_t pid, pid_t tid)
{
	struct target_thread thread = {.pid = pid, .tid = tid};
	char path[PROC_PATH_SIZE];

	if (map_find(&target->known_tids, (uint64_t)tid))
		return NULL;
	snprintf(path, sizeof(path), "/proc/%d/comm", tid);
	file_read_value(AT_FDCWD, path, thread.comm, sizeof(thread.comm));
	TRY(map_put(&target->known_tids, (uint64_t)tid, 0));
	return VEC_PUSH(&target->threads, thread);
}

/* Appends the numbers among a folder's entries. */
static struct tacho_error *list_ids(const char *path, int_vec *ids)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};
	int id;

	TRY(error_unless_optional(folder_list(AT_FDCWD, path, &arena, &names)));
	VEC_FOREACH(name, &names)
		if (parse_int(*name, &id))
			TRY(VEC_PUSH(ids, id));
	return NULL;
}

static struct tacho_error *add_process(struct target *target, pid_t pid)
{
	AUTO_VEC int_vec tids = {0};
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	TRY(list_ids(path, &tids));
	VEC_FOREACH(tid, &tids)
		TRY(target_add_thread(target, pid, *tid));
	return NULL;
}

struct tacho_error *target_add_all_threads(struct target *target)
{
	AUTO_VEC int_vec pids = {0};

	target->by_user = true;
	TRY(list_ids("/proc", &pids));
	VEC_FOREACH(pid, &pids)
		TRY(add_process(target, *pid));
	return NULL;
}

struct tacho_error *target_add_new_threads(struct target *target)
{
	VEC_FOREACH(pid, &target->pids)
		TRY(add_process(target, *pid));
	return NULL;
}

static struct tacho_error *add_task(struct target *target, const char *word, bool whole_process)
{
	const char *kind = whole_process ? "process" : "thread";
	long pid;
	int id;

	if (!parse_int(word, &id) || id <= 0)
		return error_hint(
			error_new("'%s' is not a %s id", word, kind),
			"give numbers with commas between them; pgrep -d, NAME finds them");
	if (!read_status_number(id, "\nTgid:", &pid))
		return error_hint(error_new("there is no %s %d", kind, id),
				  "it may have ended; ps lists those that run");
	if (!whole_process)
		return target_add_thread(target, (pid_t)pid, id);
	TRY(VEC_PUSH(&target->pids, (int)pid));
	return add_process(target, (pid_t)pid);
}

static struct tacho_error *add_tasks(struct target *target, const string_vec *lists,
				     bool whole_processes)
{
	AUTO_VEC string_vec words = {0};
	const char *typed = "";

	VEC_FOREACH(list, lists)
		TRY(text_split(&target->arena, *list, ", \n", &words));
	if (lists->count && !words.count)
		return error_new("the list after -%c is empty", whole_processes ? 'p' : 't');
	VEC_FOREACH(word, &words) {
		TRY(add_task(target, *word, whole_processes));
		TRY_ALLOC(typed = arena_format(&target->arena, "%s%s%s", typed, *typed ? "," : "",
					       *word));
	}
	if (words.count)
		TRY_ALLOC(target->description =
				  arena_format(&target->arena, "%s id '%s'",
					       whole_processes ? "process" : "thread", typed));
	return NULL;
}

static struct tacho_error *add_user(struct target *target, const char *user)
{
	AUTO_VEC int_vec pids = {0};
	struct passwd entry, *found = NULL;
	char strings[4096];
	uint64_t uid;
	long owner;

	if (!parse_u64(user, &uid)) {
		getpwnam_r(user, &entry, strings, sizeof(strings), &found);
		if (!found)
			return error_new("there is no user '%s'", user);
		uid = found->pw_uid;
	}
	TRY(list_ids("/proc", &pids));
	VEC_FOREACH(pid, &pids)
		if (*pid != getpid() && read_status_number(*pid, "\nUid:", &owner) &&
		    (uint64_t)owner == uid)
			TRY(add_process(target, *pid));
	if (!target->threads.count)
		return error_new("the user '%s' has no running process", user);
	target->by_user = true;
	TRY_ALLOC(target->description = arena_format(&target->arena, "user '%s'", user));
	return NULL;
}

static struct tacho_error *choose_cpus(struct target *target, const char *text)
{
	struct cpu_list online = target->cpus;

	TRY(cpu_list_parse(&target->arena, text, &target->cpus));
	if (!target->cpus.count)
		return error_new("the list after -C is empty");
	target->cpus_chosen = true;
	for (size_t i = 0; i < target->cpus.count; i++) {
		if (cpu_list_has(online, target->cpus.items[i]))
			continue;
		const char *choices = cpu_list_format(&target->arena, online);
		TRY_ALLOC(choices);
		return error_hint(
			error_new("CPU %d is offline or does not exist", target->cpus.items[i]),
			"the online CPUs are %s", choices);
	}
	return NULL;
}

struct tacho_error *target_resolve(struct machine *machine, const struct target_spec *spec,
				   bool has_command, struct target *target)
{
	bool has_tasks = spec->pids.count || spec->tids.count || spec->user;

	*target = (struct target){.kind = TARGET_COMMAND};
	if (has_tasks && spec->cgroups.count)
		return error_hint(error_new("-G does not go with -p, -t or -u"),
				  "cgroups are measured on CPUs: use -a or -C");
	TRY(machine_online_cpus(machine, &target->cpus));
	if (spec->cpus)
		TRY(choose_cpus(target, spec->cpus));
	if (has_tasks) {
		target->kind = TARGET_TASKS;
		TRY(add_tasks(target, &spec->tids, false));
		TRY(add_tasks(target, &spec->pids, true));
		return spec->user ? add_user(target, spec->user) : NULL;
	}
	if (spec->all_cpus || spec->cpus || spec->cgroups.count || !has_command) {
		target->kind = TARGET_CPUS;
		target->description =
			spec->cpus && !spec->all_cpus
				? arena_format(&target->arena, "'CPU(s) %s'", spec->cpus)
				: "'system wide'";
		TRY_ALLOC(target->description);
	}
	return NULL;
}

static bool thread_runs(pid_t tid)
{
	char path[PROC_PATH_SIZE], text[128];

	snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	const char *name_end =
		file_read_value(AT_FDCWD, path, text, sizeof(text)) ? strrchr(text, ')') : NULL;
	return name_end && !text_starts_with(name_end, ") Z") && !text_starts_with(name_end, ") X");
}

void target_drop_ended_threads(struct target *target)
{
	size_t kept = 0;

	VEC_FOREACH(thread, &target->threads) {
		if (thread_runs(thread->tid))
			target->threads.items[kept++] = *thread;
		else
			map_remove(&target->known_tids, (uint64_t)thread->tid);
	}
	target->threads.count = kept;
}

bool target_is_alive(const struct target *target)
{
	long threads;

	/* A process goes on after its first thread has ended. */
	VEC_FOREACH(pid, &target->pids)
		if (thread_runs(*pid) ||
		    (read_status_number(*pid, "\nThreads:", &threads) && threads > 1))
			return true;
	VEC_FOREACH(thread, &target->threads)
		if (thread_runs(thread->tid))
			return true;
	return false;
}

struct tacho_error *target_assign_cgroups(const struct target_spec *spec, struct event_list *list)
{
	AUTO_VEC string_vec names = {0};
	size_t next = 0;

	VEC_FOREACH(item, &spec->cgroups) {
		char *rest = arena_string(&list->arena, *item);

		TRY_ALLOC(rest);
		while (rest)
			TRY(VEC_PUSH(&names, strsep(&rest, ",")));
	}
	for (size_t i = 0; names.count && i < list->events.count; i++) {
		struct event *event = &list->events.items[i];
		const char *name = names.count == 1     ? names.items[0]
				   : next < names.count ? names.items[next]
							: "";

		next += event->origin == i;
		event->cgroup = event->origin != i ? list->events.items[event->origin].cgroup
				: *name            ? name
						   : NULL;
	}
	if (names.count > MAX(next, 1))
		return error_hint(
			error_new("-G names %zu cgroups for %zu events", names.count, next),
			"repeat the event for each cgroup, as in -e cycles,cycles -G a,b");
	return NULL;
}
