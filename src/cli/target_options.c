#include "cli/target_options.h"

#define FIELD(name) .offset = offsetof(struct target_spec, name)

const struct option target_options[] = {
	{'p', "pid", "PID,...", "measure these running processes", OPTION_LIST, FIELD(pids),
	 .completion = COMPLETE_PID},
	{'t', "tid", "TID,...", "measure these running threads", OPTION_LIST, FIELD(tids),
	 .completion = COMPLETE_PID},
	{'a', "all-cpus", NULL, "measure everything on every CPU", OPTION_FLAG, FIELD(all_cpus)},
	{'C', "cpu", "CPUS", "measure on these CPUs, such as 0,2-3", OPTION_TEXT, FIELD(cpus)},
	{'u', "uid", "USER", "measure this user's running processes", OPTION_TEXT, FIELD(user)},
	{0},
};

const struct option cgroup_options[] = {
	{'G', "cgroup", "NAME,...", "measure only in these cgroups, one for each event or for all",
	 OPTION_LIST, FIELD(cgroups)},
	{0},
};
