#include <errno.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/text.h"
#include "catalog/import.h"
#include "catalog/layers.h"
#include "cli/commands/catalog/real_perf.h"
#include "cli/machine_names.h"
#include "config/folders.h"
#include "metric/check.h"

static struct tacho_error *list_cpuids(struct machine *machine, string_vec *cpuids)
{
	const pmu_vec *cores;
	const char *cpuid;

	TRY(machine_core_pmus(machine, &cores));
	for (size_t i = 0; i < MAX(cores->count, 1); i++) {
		TRY(machine_cpuid(machine, cores->count ? cores->items[i] : NULL, &cpuid));
		if (!i || !text_equal(cpuid, cpuids->items[cpuids->count - 1]))
			TRY(VEC_PUSH(cpuids, cpuid));
	}
	return NULL;
}

static struct tacho_error *take_source(struct import *import, const char *source,
				       const string_vec *cpuids)
{
	AUTO_FREE char *listing = NULL;
	struct stat status;

	if (source && stat(source, &status) < 0) {
		if (!text_equal(source, "perf"))
			return error_hint(error_from_errno(errno, "cannot import %s", source),
					  "name a kernel's source tree or tarball, a pmu-events "
					  "folder, or perf");
		source = NULL;
	}
	if (source && S_ISDIR(status.st_mode))
		return import_folder(import, source);
	if (source &&
	    !(status.st_mode & S_IXUSR && text_starts_with(path_base_name(source), "perf") &&
	      !strstr(path_base_name(source), ".t")))
		return import_tarball(import, source);
	TRY(real_perf_list(source, &listing));
	return import_perf_list(import, listing, cpuids);
}

static struct tacho_error *run_import(struct invocation *call)
{
	AUTO(machine_destroy_p) struct machine *machine = NULL;
	AUTO(import_close) struct import import = {0};
	AUTO_VEC string_vec cpuids = {0};
	const char *source = NULL, *variable = getenv("TACHO_CATALOG");
	size_t covered;

	TRY(parse_options(call, NULL));
	take_operand(call, &source);
	TRY(refuse_operands(call));
	TRY(machine_create(&machine));
	TRY(list_cpuids(machine, &cpuids));
	TRY(import_open(&import));
	TRY(take_source(&import, source, &cpuids));
	TRY(import_commit(&import, &cpuids, &covered));
	out_printf(call->out, "Imported %zu files into ", import.files);
	out_terminal_text(call->out, import.destination, 0);
	out_char(call->out, '\n');
	if (covered < cpuids.count)
		note(call->notes,
		     "the catalog does not know this machine's CPU (%s); a newer kernel's may",
		     cpuids.items[cpuids.count - 1]);
	if (variable && *variable)
		note(call->notes,
		     "TACHO_CATALOG is set, and takes the place of the import until it is unset");
	return NULL;
}

static void print_problem(void *out, const char *text)
{
	out_terminal_lines(out, text);
	out_char(out, '\n');
}

static struct tacho_error *run_check(struct invocation *call)
{
	AUTO(machine_names_close) struct event_names names = {0};
	struct check_totals totals = {0};

	TRY(parse_options(call, &names));
	if (!call->argc)
		return error_new("'catalog check' needs a JSON file to check");
	for (int i = 0; i < call->argc; i++)
		TRY(VEC_PUSH(&names.metric_files, call->argv[i]));
	TRY(machine_names_open(&names, NULL));
	for (int i = 0; i < call->argc; i++)
		TRY(check_catalog_file(&names, call->argv[i],
				       &(struct notes){.emit = print_problem, .context = call->err},
				       &totals));
	if (totals.problems)
		return error_new("found %zu problem%s", totals.problems,
				 totals.problems > 1 ? "s" : "");
	out_printf(call->out, "No problems in %zu events and %zu metrics.\n", totals.events,
		   totals.metrics);
	if (totals.elsewhere)
		out_printf(call->out,
			   "%zu of the metrics are for another machine, so their events were not "
			   "tried.\n",
			   totals.elsewhere);
	return NULL;
}

static struct tacho_error *run(struct invocation *call)
{
	static const char *const origins[] = {"none; 'tacho catalog import' adds the kernel's",
					      " (from TACHO_CATALOG)", "",
					      " (installed with tacho)"};
	AUTO_FREE char *imported = NULL;
	AUTO_FREE char *own = NULL;
	enum import_origin origin;

	TRY(parse_options(call, NULL));
	TRY(refuse_operands(call));
	TRY(imported_root(&imported, &origin));
	TRY(user_path(USER_CONFIG, USER_CATALOG_FOLDER, &own));
	out_text(call->out, "built in: tacho " TACHO_VERSION "\nimported: ");
	out_terminal_text(call->out, imported ? imported : "", 0);
	out_printf(call->out, "%s\nyour own: ", origins[origin]);
	out_terminal_text(call->out, own ? own : "none, since HOME is not set", 0);
	out_char(call->out, '\n');
	return NULL;
}

static const struct command catalog_import = {
	.name = "catalog import",
	.summary = "take in the kernel's events and metrics",
	.usage = "[KERNEL_TREE | KERNEL_TARBALL | PMU_EVENTS_FOLDER | PERF]",
	.description = "Copy the vendors' events and metrics from a kernel's source, or by default "
		       "from the installed perf, in place of an earlier import.",
	.run = run_import,
};

static const struct command catalog_check = {
	.name = "catalog check",
	.summary = "find the mistakes in a file of events and metrics",
	.usage = "[OPTIONS] FILE...",
	.description = "Report bad syntax, unknown names and fields, cycles and duplicates, each "
		       "with its line. The status is 1 if there are any.",
	.groups = (const struct option_group[]){{catalog_layer_options, 0}, {0}},
	.run = run_check,
};

const struct command cmd_catalog = {
	.name = "catalog",
	.summary = "import and check definitions of events and metrics",
	.usage = "[import|check ...]",
	.description =
		"Show where the layers of the catalog are. Each overrides the one before it.",
	.options_first = true,
	.subcommands = (const struct command *const[]){&catalog_import, &catalog_check, NULL},
	.run = run,
};
