#include "probe/kernel_events.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#define TABLE_SIZE_LIMIT (64 * MIB)
#define PASSING_PREFIX "tacho_"
#define CAUSE_MARK "error: "

enum { LINE_LIMIT = 4094 };

static struct tacho_error *open_table(struct machine *machine, enum probe_table table, int flags,
				      int *fd)
{
	bool is_user = table == USER_PROBES;
	char path[PATH_MAX];
	const char *tracefs;

	TRY(machine_tracefs(machine, &tracefs));
	snprintf(path, sizeof(path), "%s/%cprobe_events", tracefs, is_user ? 'u' : 'k');
	*fd = open(path, flags | O_CLOEXEC);
	if (*fd >= 0)
		return NULL;
	if (errno != ENOENT)
		return error_hint(error_from_errno(errno, "cannot open %s", path),
				  "only root may set probes: run the command with sudo");
	return error_hint(error_from_errno(ENOENT, "this kernel has no %cprobes: %s",
					   is_user ? 'u' : 'k', path),
			  "%s",
			  is_user ? "boot one built with CONFIG_UPROBE_EVENTS=y"
				  : "name a program with -x, or boot a kernel built with "
				    "CONFIG_KPROBE_EVENTS=y");
}

struct tacho_error *probes_check_access(struct machine *machine, enum probe_table table)
{
	AUTO_CLOSE int fd = -1;

	return open_table(machine, table, O_WRONLY | O_APPEND, &fd);
}

/* "p:group/name place arguments" */
static bool parse_line(char *line, struct defined_probe *probe)
{
	probe->is_return = *line == 'r';
	strsep(&line, ":");
	probe->group = strsep(&line, "/");
	probe->name = strsep(&line, " ");
	probe->place = strsep(&line, " ");
	probe->arguments = line ? line : "";
	return probe->place != NULL;
}

static struct tacho_error *list_table(struct machine *machine, enum probe_table table,
				      struct arena *arena, defined_probe_vec *probes)
{
	AUTO_FREE char *bytes = NULL;
	AUTO_CLOSE int fd = -1;
	struct tacho_error *error = open_table(machine, table, O_RDONLY, &fd);
	size_t size;

	if (error)
		return tacho_error_errno(error) == ENOENT ? error_unless_optional(error) : error;
	TRY(file_read_all(fd, "the table of probes", TABLE_SIZE_LIMIT, &bytes, &size));
	char *rest = arena_copy(arena, bytes, size);

	TRY_ALLOC(rest);
	for (char *line; (line = text_next_line(&rest));) {
		struct defined_probe probe = {.table = table};

		if (parse_line(line, &probe))
			TRY(VEC_PUSH(probes, probe));
	}
	return NULL;
}

struct tacho_error *probes_list(struct machine *machine, struct arena *arena,
				defined_probe_vec *probes)
{
	TRY(list_table(machine, KERNEL_PROBES, arena, probes));
	return list_table(machine, USER_PROBES, arena, probes);
}

/* The log's last entry is a line with the cause, and then one that repeats the command. */
static struct tacho_error *add_logged_cause(struct machine *machine, const char *command,
					    struct tacho_error *error)
{
	AUTO_FREE char *log = NULL;
	const char *tracefs = "", *cause = NULL, *before = "";
	char path[PATH_MAX];
	size_t size;

	tacho_error_free(machine_tracefs(machine, &tracefs));
	snprintf(path, sizeof(path), "%s/error_log", tracefs);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		tacho_error_free(file_read_all(fd, path, MIB, &log, &size));
	for (char *rest = log, *line; rest && (line = text_next_line(&rest)); before = line)
		if (text_ends_with(text_trim(line), command))
			cause = strstr(before, CAUSE_MARK);
	return cause ? error_hint(error, "the kernel says: %s", cause + strlen(CAUSE_MARK)) : error;
}

static struct tacho_error *write_command(struct machine *machine, enum probe_table table,
					 const char *command, int *failure)
{
	AUTO_CLOSE int fd = -1;

	if (strlen(command) > LINE_LIMIT || strpbrk(command, "\n#"))
		return error_new("a probe's definition must be one line of at most %d bytes, "
				 "without a #",
				 LINE_LIMIT);
	/* Truncating the file would remove everyone's probes. */
	TRY(open_table(machine, table, O_WRONLY | O_APPEND, &fd));
	*failure = write_fully(fd, command, strlen(command));
	return NULL;
}

struct tacho_error *probe_define(struct machine *machine, const struct defined_probe *probe)
{
	AUTO_FREE char *command =
		text_format("%c:%s/%s %s %s", probe->is_return ? 'r' : 'p', probe->group,
			    probe->name, probe->place, probe->arguments);
	int failure = 0;

	TRY_ALLOC(command);
	TRY(write_command(machine, probe->table, text_trim(command), &failure));
	if (!failure)
		return NULL;
	return add_logged_cause(
		machine, command,
		error_from_errno(failure, "the kernel refuses the probe '%s'", command));
}

struct tacho_error *probe_remove(struct machine *machine, const struct defined_probe *probe)
{
	char command[2 * PROBE_NAME_LIMIT + 8];
	int failure = 0;

	snprintf(command, sizeof(command), "-:%s/%s", probe->group, probe->name);
	TRY(write_command(machine, probe->table, command, &failure));
	if (!failure || failure == ENOENT)
		return NULL;
	struct tacho_error *error =
		error_from_errno(failure, "cannot remove %s:%s", probe->group, probe->name);

	return failure == EBUSY ? error_hint(error, "end what is measuring it first") : error;
}

void probe_name_mend(char *name)
{
	for (char *at = name; *at; at++)
		if (!isalpha((unsigned char)*at) && (at == name || !isdigit((unsigned char)*at)))
			*at = '_';
	name[strnlen(name, PROBE_NAME_LIMIT)] = '\0';
}

uint64_t pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

/* "tacho_PID_NAMESPACE", since containers share the tables but not their pids. */
static bool parse_group(const char *group, uint64_t *pid, uint64_t *space)
{
	char numbers[PROBE_NAME_LIMIT + 1], *second = numbers;

	if (!text_starts_with(group, PASSING_PREFIX))
		return false;
	snprintf(numbers, sizeof(numbers), "%s", group + strlen(PASSING_PREFIX));
	strsep(&second, "_");
	return second && parse_u64(numbers, pid) && parse_u64(second, space);
}

bool is_passing_group(const char *group)
{
	uint64_t pid, space;

	return parse_group(group, &pid, &space);
}

static bool is_over(const char *group, uint64_t own_space)
{
	uint64_t pid, space;
	struct stat status;
	char path[64];

	if (!parse_group(group, &pid, &space) || space != own_space)
		return false;
	/* A process that has ended but was not waited for has no program either. */
	snprintf(path, sizeof(path), "/proc/%" PRIu64 "/exe", pid);
	return pid == (uint64_t)getpid() || (stat(path, &status) < 0 && errno == ENOENT);
}

void passing_probes_sweep(struct machine *machine)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC defined_probe_vec probes = {0};
	uint64_t space = pid_namespace();

	tacho_error_free(list_table(machine, USER_PROBES, &arena, &probes));
	VEC_FOREACH(probe, &probes) {
		bool is_repeat = probe > probes.items && text_equal(probe[-1].name, probe->name) &&
				 text_equal(probe[-1].group, probe->group);

		if (!is_repeat && is_over(probe->group, space))
			tacho_error_free(probe_remove(machine, probe));
	}
}

struct tacho_error *passing_probes_open(struct machine *machine, struct passing_probes *probes)
{
	TRY(probes_check_access(machine, USER_PROBES));
	passing_probes_sweep(machine);
	probes->machine = machine;
	snprintf(probes->group, sizeof(probes->group), PASSING_PREFIX "%d_%" PRIu64, getpid(),
		 pid_namespace());
	return NULL;
}

void passing_probes_close(struct passing_probes *probes)
{
	if (probes->machine)
		passing_probes_sweep(TAKE(probes->machine));
}
