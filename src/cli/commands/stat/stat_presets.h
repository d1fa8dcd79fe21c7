/* perf's flags that stand for a group of the catalog's metrics. */
#pragma once

#include "cli/commands/stat/stat_options.h"

/* Turns -T, --smi-cost and --iostat into metrics and a way to show them. */
MUST_CHECK struct tacho_error *stat_presets_apply(struct stat_arguments *arguments);

/* Which PCIe root port each I/O unit counts. */
MUST_CHECK struct tacho_error *print_root_ports(struct out *out, struct machine *machine);

/* All zeros has changed nothing. */
struct smi_freeze {
	char *path;
};

/* Has the counters stand still during SMIs, which is what tells their cycles apart. */
MUST_CHECK struct tacho_error *smi_freeze_begin(struct smi_freeze *freeze,
						const struct machine *machine,
						const struct notes *notes);
void smi_freeze_end(struct smi_freeze *freeze);
