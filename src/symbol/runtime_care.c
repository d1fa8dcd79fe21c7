#include "symbol/runtime_care.h"

#include "base/file.h"
#include "base/text.h"
#include "runtime/running.h"
#include "runtime/runtime.h"
#include "symbol/jit.h"
#include "symbol/watched_processes.h"

#include <stdio.h>

/* A log that anyone asked for is larger. */
#define UNWANTED_LOG_LIMIT (8 * KIB)

struct prepared_runtime {
	const struct runtime *runtime;
	const char *setting; /* the first that it added */
	bool was_named;      /* to the user */
};

/* A watched process's tag is the index of one of these, plus 1. Forked children share it. */
struct cared_process {
	int32_t pid;
	const struct runtime *runtime;
	bool has_code, words_are_known;
	bool keeps_map, keeps_log; /* the user asked for them */
	bool was_asked, has_refused;
};

struct runtime_care {
	struct runtime_care_options options;
	struct runtime_launch launch;
	VEC(struct prepared_runtime) prepared;
	int32_t command;
	struct watched_processes watched;
	VEC(struct cared_process) cared;
};

struct tacho_error *runtime_care_create(const struct runtime_care_options *options,
					struct runtime_care **care)
{
	AUTO(runtime_care_destroy_p) struct runtime_care *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	made->options = *options;
	made->launch.reads_frames = options->reads_frames;
	string_vec *settings = &made->launch.settings;

	for (const struct runtime *const *each = runtimes; options->launches && *each; each++) {
		size_t first = settings->count;

		if ((*each)->prepare_launch)
			TRY((*each)->prepare_launch(&made->launch));
		if (settings->count > first)
			TRY(VEC_PUSH(&made->prepared,
				     (struct prepared_runtime){.runtime = *each,
							       .setting = settings->items[first]}));
	}
	TRY(VEC_PUSH(settings, NULL));
	int here = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);

	TRY(watched_hold_folder(&made->watched, &here));
	*care = TAKE(made);
	return NULL;
}

void runtime_care_destroy(struct runtime_care *care)
{
	if (!care)
		return;
	VEC_FREE(&care->launch.settings);
	arena_free(&care->launch.arena);
	VEC_FREE(&care->prepared);
	VEC_FREE(&care->cared);
	watched_free(&care->watched);
	free(care);
}

const char *const *runtime_care_settings(const struct runtime_care *care)
{
	return care->launch.settings.items;
}

void runtime_care_set_command(struct runtime_care *care, int32_t pid)
{
	care->command = care->options.launches ? pid : 0;
}

static struct cared_process *cared_of(const struct runtime_care *care,
				      const struct watched_process *process)
{
	return process && process->tag ? &care->cared.items[process->tag - 1] : NULL;
}

/* NULL unless the process has that runtime's settings from tacho. */
static struct prepared_runtime *preparation_of(const struct runtime_care *care,
					       const struct cared_process *cared)
{
	VEC_FOREACH(prepared, &care->prepared)
		if (prepared->runtime == cared->runtime &&
		    watched_descends_from(&care->watched, cared->pid, care->command))
			return prepared;
	return NULL;
}

static void tell_of_setting(const struct runtime_care *care, const struct cared_process *cared)
{
	struct prepared_runtime *prepared = preparation_of(care, cared);

	if (!prepared || prepared->was_named)
		return;
	prepared->was_named = true;
	note(care->options.notes,
	     "%s runs with tacho's options in %.*s, for its names and stacks; --no-runtimes leaves "
	     "them out",
	     prepared->runtime->name, (int)strcspn(prepared->setting, "="), prepared->setting);
}

struct tacho_error *runtime_care_note_file(struct runtime_care *care, int32_t pid,
					   const struct runtime *runtime)
{
	const struct cared_process *known = cared_of(care, watched_find(&care->watched, pid));
	struct watched_process *process;

	if (!runtime->prepare_launch || (known && known->pid == pid && known->runtime == runtime))
		return NULL;
	TRY(watched_add(&care->watched, pid, &process));
	TRY(VEC_PUSH(&care->cared, (struct cared_process){.pid = pid, .runtime = runtime}));
	process->tag = (uint32_t)care->cared.count;
	tell_of_setting(care, cared_of(care, process));
	return NULL;
}

struct tacho_error *runtime_care_note_fork(struct runtime_care *care, int32_t parent, int32_t child)
{
	return watched_note_fork(&care->watched, parent, child);
}

static bool is_unwanted_log(const struct runtime_care *care, int folder, const char *name)
{
	struct stat status;

	for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
		int32_t own_pid = (*runtime)->pid_of_log ? (*runtime)->pid_of_log(name) : 0;

		if (!own_pid || fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
			continue;
		VEC_FOREACH(process, &care->watched.all) {
			const struct cared_process *cared = cared_of(care, process);

			if (cared && process->facts.own_pid == own_pid &&
			    cared->runtime == *runtime)
				return preparation_of(care, cared) && !cared->keeps_log &&
				       (cared->words_are_known ||
					(!process_state(process->pid) &&
					 (size_t)status.st_size < UNWANTED_LOG_LIMIT));
		}
	}
	return false;
}

static struct tacho_error *remove_logs(const struct runtime_care *care, int folder)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};

	TRY(error_unless_optional(folder_list(folder, ".", &arena, &names)));
	VEC_FOREACH(name, &names)
		if (is_unwanted_log(care, folder, *name))
			unlinkat(folder, *name, 0);
	return NULL;
}

static bool user_gave(const struct runtime_care *care, const struct cared_process *cared,
		      const char *word)
{
	const struct prepared_runtime *prepared = preparation_of(care, cared);
	AUTO_FREE char *variable =
		prepared ? strndup(prepared->setting, strcspn(prepared->setting, "=")) : NULL;
	const char *own = variable ? getenv(variable) : NULL;

	return word &&
	       ((own && strstr(own, word)) || process_file_holds(cared->pid, "cmdline", word));
}

/* By now its command line can be read, which it cannot while the exec maps its program. */
struct tacho_error *runtime_care_note_code(struct runtime_care *care, int32_t pid)
{
	struct cared_process *cared = cared_of(care, watched_find(&care->watched, pid));
	char path[32];

	if (!cared || cared->pid != pid)
		return NULL;
	bool is_first = !cared->has_code;

	if (is_first) {
		cared->has_code = true;
		cared->keeps_map = user_gave(care, cared, cared->runtime->map_switch);
		cared->keeps_log = cared->keeps_map || user_gave(care, cared, "--prof") ||
				   user_gave(care, cared, "--log");
		cared->words_are_known = process_file_holds(pid, "cmdline", "");
		tell_of_setting(care, cared);
	}
	if (!cared->runtime->pid_of_log || !preparation_of(care, cared))
		return NULL;
	snprintf(path, sizeof(path), "/proc/%d/cwd", pid);
	int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	TRY(watched_hold_folder(&care->watched, &folder));
	/* At once, so that the program does not come across it. */
	return is_first && folder >= 0 ? remove_logs(care, folder) : NULL;
}

static const char *map_name(const struct watched_process *process, char path[static 32])
{
	snprintf(path, 32, JIT_MAP_FORMAT, process->facts.own_pid);
	return path_base_name(path);
}

static void ask_for_map(const struct runtime_care *care, const struct watched_process *process,
			struct cared_process *cared)
{
	const struct runtime *runtime = cared->runtime;

	if (!cared->was_asked && !preparation_of(care, cared)) {
		cared->keeps_map =
			faccessat(process->tmp, map_name(process, (char[32]){0}), F_OK, 0) == 0;
		if (care->options.has_stacks && runtime->stack_switch &&
		    !process_was_given(process->pid, runtime->stack_switch))
			note(care->options.notes,
			     "process %d was not started with %s, without which its stacks are cut "
			     "or "
			     "skip callers",
			     process->pid, runtime->stack_switch);
	}
	cared->was_asked = true;
	struct tacho_error *error =
		runtime->ask_for_map(&(struct running_runtime){.pid = process->pid,
							       .own_pid = process->facts.own_pid,
							       .user = process->facts.user,
							       .tmp = process->tmp});

	cared->has_refused = error;
	if (error && !preparation_of(care, cared))
		error = error_prefix(error, "cannot get the names of %s process %d", runtime->name,
				     process->pid);
	note_error(preparation_of(care, cared) ? NULL : care->options.notes, error);
}

bool runtime_care_ask_for_maps(struct runtime_care *care)
{
	bool own_ran = false;

	VEC_FOREACH(process, &care->watched.all) {
		struct cared_process *cared = cared_of(care, process);

		/* Without generated code it has only loaded the library, and no one would answer.
		 */
		if (!cared || cared->pid != process->pid || !cared->runtime->ask_for_map ||
		    !process_state(process->pid) ||
		    !process_file_holds(process->pid, "maps", "rwx"))
			continue;
		own_ran |= preparation_of(care, cared) != NULL;
		if (!cared->has_refused && (care->options.attaches || preparation_of(care, cared)))
			ask_for_map(care, process, cared);
	}
	return own_ran;
}

struct tacho_error *runtime_care_tidy(struct runtime_care *care, bool maps_are_stored)
{
	bool has_logs = false;
	size_t kept = 0;
	char path[32];

	TRY(watched_add_descendants(&care->watched));
	VEC_FOREACH(process, &care->watched.all) {
		const struct cared_process *cared = cared_of(care, process);

		if (!cared || (!preparation_of(care, cared) && !cared->was_asked))
			continue;
		tell_of_setting(care, cared);
		has_logs |= cared->runtime->pid_of_log != NULL;
		if (cared->keeps_map)
			continue;
		if (maps_are_stored)
			unlinkat(process->tmp, map_name(process, path), 0);
		else
			kept += faccessat(process->tmp, map_name(process, path), F_OK, 0) == 0;
	}
	if (kept)
		note(care->options.notes,
		     "%zu files /tmp/perf-PID.map stay, since the store has no copies for this "
		     "recording to take its names from",
		     kept);
	for (size_t i = 0; has_logs && i < care->watched.folders.count; i++)
		TRY(remove_logs(care, care->watched.folders.items[i].fd));
	return NULL;
}
