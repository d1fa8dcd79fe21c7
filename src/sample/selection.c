#include "sample/selection.h"

#include "base/file.h"
#include "base/text.h"
#include "machine/permissions.h"

#include <pwd.h>
#include <stdio.h>

enum { PROC_PATH_SIZE = 64 };

bool process_user(pid_t pid, uid_t *user)
{
	static const char label[] = "\nUid:";
	char path[PROC_PATH_SIZE], text[SYSFS_VALUE_LIMIT];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	const char *line =
		file_read_value(AT_FDCWD, path, text, sizeof(text)) ? strstr(text, label) : NULL;
	if (line)
		*user = (uid_t)strtoul(line + strlen(label), NULL, 10);
	return line;
}

/* 0 for a process that has ended. The file has "PID (NAME) STATE PARENT ...". */
static pid_t parent_of(pid_t pid)
{
	char path[PROC_PATH_SIZE], text[128];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	const char *rest =
		file_read_value(AT_FDCWD, path, text, sizeof(text)) ? strrchr(text, ')') : NULL;
	return rest && strlen(rest) > 4 && rest[2] != 'Z' ? (pid_t)strtol(rest + 4, NULL, 10) : 0;
}

struct tacho_error *process_add_descendants(int_vec *pids)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO(map_free) struct map family = {0};
	AUTO_VEC string_vec names = {0};
	AUTO_VEC int_vec others = {0}, parents = {0};
	size_t before;
	pid_t pid;

	VEC_FOREACH(known, pids)
		TRY(map_put(&family, (uint64_t)*known, 0));
	TRY(folder_list(AT_FDCWD, "/proc", &arena, &names));
	VEC_FOREACH(name, &names) {
		if (!parse_int(*name, &pid) || pid == getpid())
			continue;
		TRY(VEC_PUSH(&others, pid));
		TRY(VEC_PUSH(&parents, parent_of(pid)));
	}
	do {
		before = pids->count;
		for (size_t i = 0; i < parents.count; i++) {
			if (!map_find(&family, (uint64_t)parents.items[i]) ||
			    map_find(&family, (uint64_t)others.items[i]))
				continue;
			TRY(map_put(&family, (uint64_t)others.items[i], 0));
			TRY(VEC_PUSH(pids, others.items[i]));
		}
	} while (pids->count > before);
	return NULL;
}

static struct tacho_error *find_user(const char *name, uid_t *user)
{
	struct passwd entry, *found = NULL;
	char strings[4096];
	uint64_t number;

	if (parse_u64(name, &number) && number < UINT32_MAX) {
		*user = (uid_t)number;
		return NULL;
	}
	getpwnam_r(name, &entry, strings, sizeof(strings), &found);
	if (!found)
		return error_new("there is no user '%s'", name);
	*user = found->pw_uid;
	return NULL;
}

/* Why a user's samples cannot be picked from those of whole CPUs, or NULL if they can. */
static const char *obstacle(const struct target_spec *spec, const struct event_list *events,
			    const struct sampling_options *options)
{
	struct permissions permissions = permissions_read();

	if (!permissions.privileged && permissions.paranoid > 0)
		return "take root or kernel.perf_event_paranoid=0";
	if (spec->pids.count || spec->tids.count)
		return "are seen only without -p and -t";
	if (options->per_thread || options->thread_counts || options->no_inherit)
		return "are seen only without --per-thread, -s and -i";
	VEC_FOREACH(event, &events->events)
		if (event->sample_read ||
		    (event->pmu && text_starts_with(event->pmu->name, "arm_spe")))
			return "are seen only without :S and SPE";
	return NULL;
}

struct tacho_error *selection_resolve(struct machine *machine, const struct target_spec *spec,
				      bool has_command, const struct event_list *events,
				      const struct sampling_options *options,
				      const struct notes *notes, struct target *target,
				      struct user_selection *selection)
{
	struct target_spec cpus = {.cpus = spec->cpus, .all_cpus = true, .cgroups = spec->cgroups};

	if (options->with_children && !spec->pids.count)
		return error_hint(error_new("--with-children needs -p"),
				  "the children of a command are always sampled");
	if (!spec->user)
		return target_resolve(machine, spec, has_command, target);
	const char *why_not = obstacle(spec, events, options);

	TRY(find_user(spec->user, &selection->user));
	selection->has_user = true;
	selection->by_owner = !why_not;
	TRY(target_resolve(machine, why_not ? spec : &cpus, has_command, target));
	if (why_not)
		note(notes,
		     "sampling the processes that user '%s' has now%s; those that others start for "
		     "that user, as at a login, %s",
		     spec->user,
		     options->no_inherit || options->per_thread ? "" : ", and their children",
		     why_not);
	TRY_ALLOC(target->description = arena_format(&target->arena, "user '%s'", spec->user));
	return NULL;
}
