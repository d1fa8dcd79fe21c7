#include <errno.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/text.h"
#include "catalog/import/import.h"
#include "catalog/layers.h"
#include "catalog/tree.h"
#include "cli/commands/catalog/perf_listing.h"
#include "cli/commands/catalog/progress_bar.h"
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

/* One run of 'import' or 'update'. */
struct replacement {
	const char *source;
	struct import import;
	struct progress_bar bar;
	struct machine *machine;
	string_vec cpuids;
};

static void replacement_free(struct replacement *replacement)
{
	import_close(&replacement->import);
	progress_bar_close(&replacement->bar);
	VEC_FREE(&replacement->cpuids);
	machine_destroy(replacement->machine);
}

static struct tacho_error *begin(struct invocation *call, struct replacement *replacement)
{
	TRY(refuse_operands(call));
	TRY(machine_create(&replacement->machine));
	TRY(list_cpuids(replacement->machine, &replacement->cpuids));
	TRY(progress_bar_open(call, &replacement->bar));
	replacement->import.progress = &replacement->bar.progress;
	replacement->import.notes = &replacement->bar.notes;
	return import_open(&replacement->import);
}

static struct tacho_error *finish(struct invocation *call, struct replacement *replacement)
{
	struct import *import = &replacement->import;
	const string_vec *cpuids = &replacement->cpuids;
	const char *variable = getenv("TACHO_CATALOG");
	size_t covered;

	TRY(import_commit(import, cpuids, &covered));
	out_printf(call->out, "Imported %zu files into ", import->files);
	out_terminal_text(call->out, import->destination, 0);
	if (import->version) {
		out_text(call->out, " (");
		out_terminal_text(call->out, import->version, 0);
		out_char(call->out, ')');
	}
	out_char(call->out, '\n');
	if (covered < cpuids->count)
		note(import->notes,
		     "the catalog does not know this machine's CPU (%s); a newer kernel's may",
		     cpuids->items[cpuids->count - 1]);
	if (variable && *variable && !import->into)
		note(import->notes,
		     "TACHO_CATALOG is set, and takes the place of the import until it is unset");
	return NULL;
}

static struct tacho_error *take_kernel(struct import *import, const char *path)
{
	return path_is_folder(path) ? import_folder(import, path, GENERATORS_RUN)
				    : import_tarball(import, path);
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
	if (source &&
	    (S_ISDIR(status.st_mode) ||
	     !(status.st_mode & S_IXUSR && text_starts_with(path_base_name(source), "perf") &&
	       !strstr(path_base_name(source), ".t"))))
		return take_kernel(import, source);
	TRY(real_perf_list(source, &listing));
	return import_perf_list(import, listing, cpuids);
}

static struct tacho_error *run_import(struct invocation *call)
{
	AUTO(replacement_free) struct replacement replacement = {0};

	TRY(parse_options(call, NULL));
	take_operand(call, &replacement.source);
	TRY(begin(call, &replacement));
	TRY(take_source(&replacement.import, replacement.source, &replacement.cpuids));
	return finish(call, &replacement);
}

/* git takes whatever has a colon before its first slash for a URL. */
static struct tacho_error *take_named(struct import *import, const char *source)
{
	if (access(source, F_OK) == 0 && !text_ends_with(source, ".git"))
		return take_kernel(import, source);
	if (access(source, F_OK) < 0 && source[strcspn(source, ":/")] != ':')
		return error_hint(error_from_errno(errno, "cannot open '%s'", source),
				  "name a kernel's git URL, tarball or tree");
	if (strstr(path_base_name(source), ".tar"))
		return error_hint(
			error_new("%s is a tarball, and a URL must be a git repository's", source),
			"download it, and name the file");
	return import_git(import, source, GENERATORS_RUN);
}

/* That of the catalog which the update would replace or override; NULL if there is none. */
static struct tacho_error *find_current_version(const struct import *import, char **version)
{
	if (path_is_folder(import->destination))
		return catalog_version_in(import->destination, version);
	return import->into || getenv("TACHO_CATALOG") ? NULL : catalog_version(version);
}

static struct tacho_error *run_update(struct invocation *call)
{
	AUTO(replacement_free) struct replacement replacement = {0};
	struct import *import = &replacement.import;
	AUTO_FREE char *current = NULL;

	TRY(parse_options(call, &replacement));
	TRY(begin(call, &replacement));
	TRY(find_current_version(import, &current));
	TRY(replacement.source ? take_named(import, replacement.source)
			       : import_newest(import, current));
	if (import->files || !current)
		return finish(call, &replacement);
	out_text(call->out, "The distribution has nothing newer than ");
	out_terminal_text(call->out, current, 0);
	out_char(call->out, '\n');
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

static struct tacho_error *print_coverage(struct out *out, const char *root)
{
	AUTO(machine_destroy_p) struct machine *machine = NULL;
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec cpuids = {0};

	TRY(machine_create(&machine));
	TRY(list_cpuids(machine, &cpuids));
	VEC_FOREACH(cpuid, &cpuids) {
		AUTO(tree_files_free) struct tree_files files = {0};

		TRY(tree_find_files(&arena, root, *cpuid, &files));
		out_text(out, "this CPU: ");
		out_terminal_text(out, **cpuid ? *cpuid : "without an identity", 0);
		out_text(out, files.model ? ", known as " : ", not known");
		out_terminal_text(out, files.model ? files.model : "", 0);
		out_text(out, !files.model && **cpuid
				      ? "; 'tacho catalog update' looks for a newer catalog\n"
				      : "\n");
	}
	return NULL;
}

static struct tacho_error *run(struct invocation *call)
{
	static const char *const origins[] = {
		"none; 'tacho catalog update' gets the vendors' catalog", " (from TACHO_CATALOG)",
		"", " (installed with tacho)"};
	AUTO_FREE char *imported = NULL;
	AUTO_FREE char *own = NULL, *version = NULL;
	enum import_origin origin;

	TRY(parse_options(call, NULL));
	TRY(refuse_operands(call));
	TRY(imported_root(&imported, &origin));
	TRY(catalog_version(&version));
	TRY(user_path(USER_CONFIG, USER_CATALOG_FOLDER, &own));
	out_text(call->out, "built in: tacho " TACHO_VERSION "\nimported: ");
	out_terminal_text(call->out, imported ? imported : "", 0);
	out_printf(call->out, "%s\n", origins[origin]);
	if (version) {
		out_text(call->out, " version: ");
		out_terminal_text(call->out, version, 0);
		out_char(call->out, '\n');
		TRY(print_coverage(call->out, imported));
	}
	out_text(call->out, "your own: ");
	out_terminal_text(call->out, own ? own : "none, since HOME is not set", 0);
	out_char(call->out, '\n');
	return NULL;
}

static const struct option update_options[] = {
	{0, "from", "SOURCE", "take it from this kernel's git URL, tarball or tree", OPTION_TEXT,
	 offsetof(struct replacement, source), .completion = COMPLETE_FILE},
	{0, "into", "FOLDER", "write a copy to ship, compiled for every CPU, to this folder",
	 OPTION_TEXT, offsetof(struct replacement, import.into), .completion = COMPLETE_FOLDER},
	{0},
};

static const struct command catalog_update = {
	.name = "catalog update",
	.summary = "get the newest events and metrics of every CPU",
	.usage = "[OPTIONS]",
	.description =
		"Fetch the vendors' catalog from the distribution's signed kernel source, or "
		"else from the kernel's git repository. If that fails or is interrupted, the "
		"old catalog stays.",
	.groups = (const struct option_group[]){{update_options, 0}, {0}},
	.run = run_update,
};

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
	.summary = "update and check definitions of events and metrics",
	.usage = "[update|import|check ...]",
	.description =
		"Show where the layers of the catalog are, the version of the vendors' layer, and "
		"whether that knows this CPU. Each layer overrides the one before it.",
	.options_first = true,
	.subcommands = (const struct command *const[]){&catalog_update, &catalog_import,
						       &catalog_check, NULL},
	.run = run,
};
