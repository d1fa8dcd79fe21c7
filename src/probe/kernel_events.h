/* The kernel's tables of probes, uprobe_events and kprobe_events. */
#pragma once

#include "machine/tracefs.h"

enum probe_table { USER_PROBES, KERNEL_PROBES };
enum { PROBE_NAME_LIMIT = 63 };

/* One line of a table. Lines with the same group and name are one event. */
struct defined_probe {
	enum probe_table table;
	bool is_return;
	const char *group, *name;
	const char *place;     /* "/bin/ls:0x1234" or "vfs_read+4" */
	const char *arguments; /* may be empty */
};

typedef VEC(struct defined_probe) defined_probe_vec;

/* Fails if the kernel lacks the table, or, with EACCES, if this user may not change it. */
MUST_CHECK struct tacho_error *probes_check_access(struct machine *machine, enum probe_table table);
/* Appends those of both tables. */
MUST_CHECK struct tacho_error *probes_list(struct machine *machine, struct arena *arena,
					   defined_probe_vec *probes);
MUST_CHECK struct tacho_error *probe_define(struct machine *machine,
					    const struct defined_probe *probe);
/* Removes its whole event. Fails with EBUSY while that is being measured. */
MUST_CHECK struct tacho_error *probe_remove(struct machine *machine,
					    const struct defined_probe *probe);

/* Makes a text a name that the kernel takes, in place. */
void probe_name_mend(char *name);

/* User probes that last for one run. Their group is named after the process. All zeros: none. */
struct passing_probes {
	struct machine *machine;
	char group[PROBE_NAME_LIMIT + 1];
};

/* Also removes those of runs that were killed. */
MUST_CHECK struct tacho_error *passing_probes_open(struct machine *machine,
						   struct passing_probes *probes);
/* Their events must be closed by now. */
void passing_probes_close(struct passing_probes *probes);
void passing_probes_sweep(struct machine *machine);
bool is_passing_group(const char *group);

/* Names the namespace of this process's pids, or is 0. */
uint64_t pid_namespace(void);
