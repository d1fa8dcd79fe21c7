#include "cli/real_perf.h"

#include "base/hash.h"
#include "base/text.h"
#include "cli/pager.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

/* "HASH:N": this command line has gone to N perfs, and a script among them has led back here. */
#define HANDED_OVER "TACHO_HANDED_OVER"

#define TRACE_FLAGS "--itrace= "

static const char perfs_commands[] = "bench daemon ftrace iostat kmem kvm test timechart ";

struct command_flags {
	const char *command, *flags;
};

/* perf's options that tacho lacks, and that start one that it has. */
static const struct command_flags prefix_lookalikes[] = {
	{.command = "list", .flags = "debug "},
};

/* For hardware trace, guests and scripts. */
static const struct command_flags perfs_flags[] = {
	{.command = "record", .flags = "--aux-sample -S --snapshot "},
	{.command = "report", .flags = TRACE_FLAGS},
	{.command = "annotate", .flags = TRACE_FLAGS},
	{.command = "data convert", .flags = "--to-ctf --all --tod "},
	{.command = "inject",
	 .flags = TRACE_FLAGS "-s --sched-stat --aslr --itrace --strip --guest-data --guestmount "
			      "--vm-time-correlation "},
	{.command = "script",
	 .flags = TRACE_FLAGS "-s --script -g --gen-script -l --list --dlfilter --dlarg "
			      "--list-dlfilters --insn-trace --call-trace --call-ret-trace --xed "
			      "--graph-function --guest-code --guestmount --guestvmlinux "
			      "--guestkallsyms --guestmodules "},
};

/* Each of the words has a space after it. */
static bool has_word(const char *words, const char *word, size_t length)
{
	for (; *words; words = strchr(words, ' ') + 1)
		if (strncmp(words, word, length) == 0 && words[length] == ' ')
			return true;
	return false;
}

struct tacho_error *refuse_perfs_command(const char *name)
{
	return has_word(perfs_commands, name, strlen(name))
		       ? error_hint(error_new("tacho does not have perf's '%s' command", name),
				    HINT_LEFT_TO_PERF)
		       : NULL;
}

struct tacho_error *refuse_perfs_flag(const struct command *command, const char *word)
{
	size_t length = strcspn(word, "=");

	for (size_t i = 0; i < ARRAY_SIZE(perfs_flags); i++)
		if (text_equal(perfs_flags[i].command, command->name) &&
		    (has_word(perfs_flags[i].flags, word, length) ||
		     (word[length] && has_word(perfs_flags[i].flags, word, length + 1))))
			return error_hint(error_new("'%s' has no option %s", command->name, word),
					  HINT_LEFT_TO_PERF);
	return NULL;
}

bool is_lacking_flag(const struct command *command, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(prefix_lookalikes); i++)
		if (text_equal(prefix_lookalikes[i].command, command->name))
			return has_word(prefix_lookalikes[i].flags, name, strlen(name));
	return false;
}

static bool is_tacho(const char *program, const struct stat *found)
{
	AUTO_FREE char *target = realpath(program, NULL);
	struct stat self = {0};

	stat("/proc/self/exe", &self);
	return (found->st_ino == self.st_ino && found->st_dev == self.st_dev) ||
	       (target && text_starts_with(path_base_name(target), "tacho"));
}

struct tacho_error *real_perf_find(struct arena *arena, string_vec *programs)
{
	AUTO_VEC string_vec folders = {0};
	struct stat found;

	TRY(text_split(arena, getenv("PATH") ?: "/usr/bin", ":", &folders));
	VEC_FOREACH(folder, &folders) {
		const char *program = arena_format(arena, "%s/perf", *folder);

		TRY_ALLOC(program);
		if (stat(program, &found) == 0 && S_ISREG(found.st_mode) &&
		    access(program, X_OK) == 0 && !is_tacho(program, &found))
			TRY(VEC_PUSH(programs, program));
	}
	return NULL;
}

static struct tacho_error *run_perf(struct invocation *call, const char *reason)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec programs = {0};
	AUTO_VEC string_vec words = {0};
	const char *before = getenv(HANDED_OVER) ?: "", *mark;
	uint64_t hash = 0, tried = 0;

	TRY(real_perf_find(&arena, &programs));
	TRY(VEC_PUSH(&words, "perf"));
	for (char *const *word = call->command_line + 1; *word; word++) {
		hash = hash_mix(hash, hash_bytes(*word, strlen(*word)));
		TRY(VEC_PUSH(&words, *word));
	}
	TRY(VEC_PUSH(&words, NULL));
	TRY_ALLOC(mark = arena_format(&arena, "%llx:", (unsigned long long)hash));
	if (text_starts_with(before, mark))
		parse_u64(before + strlen(mark), &tried);
	if (tried >= programs.count)
		return NULL;
	TRY_ALLOC(mark = arena_format(&arena, "%s%zu", mark, (size_t)tried + 1));
	TRY_ALLOC(setenv(HANDED_OVER, mark, 1) == 0);
	pager_finish(call);
	call->quiet = false;
	note(call->notes, "%s; running %s", reason, programs.items[tried]);
	execv(programs.items[tried], (char *const *)words.items);
	return error_from_errno(errno, "cannot run %s", programs.items[tried]);
}

struct tacho_error *hand_over_to_perf(struct invocation *call, struct tacho_error *error)
{
	if (!error || !text_equal(tacho_error_hint(error) ?: "", HINT_LEFT_TO_PERF))
		return error;
	return error_first(run_perf(call, tacho_error_message(error)), error);
}
