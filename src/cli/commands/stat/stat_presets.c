#include "cli/commands/stat/stat_presets.h"

#include "base/file.h"
#include "base/text.h"
#include "machine/pmu.h"

#include <errno.h>
#include <fcntl.h>

#define FREEZE_SETTING "bus/event_source/devices/cpu/freeze_on_smi"

struct tacho_error *stat_presets_apply(struct stat_arguments *arguments)
{
	struct stat_output_arguments *output = &arguments->output;

	if (arguments->transactions)
		TRY(VEC_PUSH(&arguments->request.metrics, "transaction"));
	if (arguments->smi_cost)
		TRY(VEC_PUSH(&arguments->request.metrics, "smi"));
	output->metric_only |= arguments->smi_cost;
	if (!arguments->iostat)
		return NULL;
	if (*arguments->iostat && !text_equal(arguments->iostat, "list"))
		return error_hint(error_new("--iostat takes only 'list'; it shows every root port"),
				  HINT_LEFT_TO_PERF);
	arguments->target.all_cpus |= !arguments->target.cpus;
	output->no_merge = true;
	if (!output->has_aggregation)
		output->aggregation = AGGREGATE_DIE;
	output->has_aggregation = true;
	return VEC_PUSH(&arguments->request.metrics, "iostat");
}

struct tacho_error *print_root_ports(struct out *out, struct machine *machine)
{
	const string_vec *names;
	char port[32];
	bool found = false;

	TRY(machine_pmu_names(machine, &names));
	VEC_FOREACH(name, names) {
		for (int die = 0; pmu_name_matches(*name, "iio") &&
				  machine_read(machine, port, sizeof(port),
					       "bus/event_source/devices/%s/die%d", *name, die);
		     die++) {
			found = true;
			if (*port)
				out_printf(out, "S%d-%s<%s>\n", die, *name, port);
		}
	}
	return found ? NULL
		     : error_hint(
			       error_new(
				       "the kernel does not say which root port each I/O unit has"),
			       "it does on Intel's servers from Skylake on, since Linux 5.9");
}

static int write_setting(const char *path, char value)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd < 0 ? errno : write_fully(fd, &value, 1);
}

struct tacho_error *smi_freeze_begin(struct smi_freeze *freeze, const struct machine *machine,
				     const struct notes *notes)
{
	AUTO_FREE char *path = text_format("%s/" FREEZE_SETTING, machine->sysfs);
	int value = 0;

	TRY_ALLOC(path);
	if (file_read_int(AT_FDCWD, path, &value) && value)
		return NULL;
	int failure = write_setting(path, '1');

	if (failure)
		note(notes, "smi_cycles will read too low, since %s cannot be set: %s%s", path,
		     strerror(failure), failure == EACCES ? "; run as root" : "");
	else
		freeze->path = TAKE(path);
	return NULL;
}

void smi_freeze_end(struct smi_freeze *freeze)
{
	if (freeze->path)
		write_setting(freeze->path, '0');
	free(freeze->path);
}
