/* What is measured: a command, running tasks, or CPUs. */
#pragma once

#include "base/hash.h"
#include "event/event.h"

#include <sys/types.h>

/* As typed. All zeros is the command, or every CPU if there is none. */
struct target_spec {
	string_vec pids, tids; /* each item a comma-separated list */
	const char *cpus;
	const char *user;
	bool all_cpus;
	string_vec cgroups; /* each item a comma-separated list, with a name for each event */
};

void target_spec_free(struct target_spec *spec);

enum target_kind {
	TARGET_COMMAND,
	TARGET_TASKS, /* -p, -t or -u */
	TARGET_CPUS,  /* -a or -C */
};

struct target_thread {
	pid_t pid, tid;
	char comm[16];
};

struct target {
	enum target_kind kind;
	struct cpu_list cpus; /* those of -C, or all that are online */
	bool cpus_chosen;     /* by -C */
	/* Empty for CPUs, and for a command until target_add_thread. */
	VEC(struct target_thread) threads;
	int_vec pids;            /* of -p: whole processes */
	const char *description; /* "process id '12'", "'system wide'"; NULL for a command */
	bool by_user; /* of -u or every process: threads that refuse to be measured are left out */
	bool every_thread;
	struct map known_tids;
	struct arena arena;
};

/* Fails for a task that does not exist, a CPU that is offline and options that conflict. */
MUST_CHECK struct tacho_error *target_resolve(struct machine *machine,
					      const struct target_spec *spec, bool has_command,
					      struct target *target);
void target_free(struct target *target);

MUST_CHECK struct tacho_error *target_add_thread(struct target *target, pid_t pid, pid_t tid);
/* Appends the threads of every process that is running. */
MUST_CHECK struct tacho_error *target_add_all_threads(struct target *target);
/* Appends the threads that the processes of -p have started since they were last listed. */
MUST_CHECK struct tacho_error *target_add_new_threads(struct target *target);
void target_drop_ended_threads(struct target *target);
/* Whether any of its threads or processes still runs. */
bool target_is_alive(const struct target *target);

/* Gives each typed event its name from -G; a single name goes to all of them. */
MUST_CHECK struct tacho_error *target_assign_cgroups(const struct target_spec *spec,
						     struct event_list *list);
