#include "base/text.h"
#include "cli/commands/probe/root_remedy.h"
#include "probe/program_paths.h"
#include "view/probe/probe_text.h"

#include <fnmatch.h>

struct probe_arguments {
	const char *program, *vmlinux, *source;
	string_vec additions, removals, definitions, variables;
	const char *list, *functions, *lines, *filter;
	bool dry_run, force, quiet, keeps_mangled;
};

struct probe_job {
	struct probe_arguments arguments;
	struct invocation *call;
	struct machine *machine;
	struct program_set programs;
	struct probe_plan plan;
	defined_probe_vec existing;
	struct arena arena;
};

#define AT(field) .offset = offsetof(struct probe_arguments, field)

static const struct option options[] = {
	{'x', "exec", "FILE", "probe this program or library, and not the kernel", OPTION_TEXT,
	 AT(program), .completion = COMPLETE_FILE, .only_once = true},
	{'a', "add", "PROBE", "add a probe, which stays until it is removed", OPTION_LIST,
	 AT(additions)},
	{'d', "del", "[GROUP:]EVENT", "remove the probes that match this glob", OPTION_LIST,
	 AT(removals)},
	{'l', "list", "[GROUP:]EVENT", "list the probes that are set", OPTION_TEXT, AT(list),
	 .implied = "*", .detached = true},
	{'F', "funcs", "GLOB", "list the functions; !GLOB leaves some out", OPTION_TEXT,
	 AT(functions), .implied = "*", .detached = true},
	{0, "filter", "GLOB", "the same, for -F", OPTION_TEXT, AT(filter)},
	{'L', "line", "FUNCTION[:N[-M]]", "show the lines that can be probed; also of FILE:N[-M]",
	 OPTION_TEXT, AT(lines)},
	{'V', "vars", "PLACE", "list the variables that can be read there", OPTION_LIST,
	 AT(variables)},
	{'D', "definition", "PROBE", "print the kernel's definition of a probe, and add nothing",
	 OPTION_LIST, AT(definitions)},
	{'n', "dry-run", NULL, "say what would be added or removed, and change nothing",
	 OPTION_FLAG, AT(dry_run)},
	{'f', "force", NULL, "number a probe whose name is taken", OPTION_FLAG, AT(force)},
	{'k', "vmlinux", "FILE", "read the kernel's lines and variables from this file",
	 OPTION_TEXT, AT(vmlinux), .completion = COMPLETE_FILE},
	{'s', "source", "FOLDER", "look for sources here", OPTION_TEXT, AT(source),
	 .completion = COMPLETE_FOLDER},
	{0, "no-demangle", NULL, "list functions by their mangled names", OPTION_FLAG,
	 AT(keeps_mangled)},
	{'v', "verbose", NULL, "no effect: -D prints what a probe becomes", OPTION_NO_EFFECT},
	{'q', "quiet", NULL, "do not say what was added or removed", OPTION_FLAG, AT(quiet)},
	{0},
};

static void job_free(struct probe_job *job)
{
	probe_plan_free(&job->plan);
	program_set_free(&job->programs);
	machine_destroy(job->machine);
	arena_free(&job->arena);
	VEC_FREE(&job->existing);
	VEC_FREE(&job->arguments.additions);
	VEC_FREE(&job->arguments.removals);
	VEC_FREE(&job->arguments.definitions);
	VEC_FREE(&job->arguments.variables);
}

/* As in perf, the other words together are one more definition. */
static struct tacho_error *take_definition(struct probe_job *job)
{
	const char *text = NULL;

	for (int i = 0; i < job->call->argc; i++)
		TRY_ALLOC(
			text = arena_format(&job->arena, "%s %s", text ?: "", job->call->argv[i]));
	return text ? VEC_PUSH(&job->arguments.additions, text) : NULL;
}

static struct tacho_error *open_program(struct probe_job *job)
{
	AUTO(program_paths_free) struct program_paths file = {.arena = &job->arena};
	const struct probe_arguments *arguments = &job->arguments;

	if (arguments->program && arguments->vmlinux)
		return error_new("-x and -k both say what to probe: give one of them");
	if (!arguments->program && !arguments->vmlinux)
		return arguments->lines || arguments->variables.count
			       ? error_hint(
					 error_new("-L and -V need debug information"),
					 "name a program with -x, or the kernel's vmlinux with -k")
			       : NULL;
	TRY(program_paths_add_named(&file, arguments->program ?: arguments->vmlinux));
	return program_set_add(&job->programs, file.paths.items[0], &job->plan.program);
}

static struct tacho_error *read_existing(struct probe_job *job)
{
	job->existing.count = 0;
	if (!job->arguments.dry_run)
		passing_probes_sweep(job->machine);
	return with_root_remedy(job->call, probes_list(job->machine, &job->arena, &job->existing));
}

static struct tacho_error *find_match(struct probe_job *job, const struct defined_probe *probe,
				      const char *glob, bool *matches)
{
	const char *name = strchr(glob, ':')
				   ? arena_format(&job->arena, "%s:%s", probe->group, probe->name)
				   : probe->name;

	TRY_ALLOC(name);
	*matches = fnmatch(glob, name, 0) == 0;
	return NULL;
}

static struct tacho_error *list(struct probe_job *job)
{
	const char *description;
	bool matches;

	TRY(read_existing(job));
	VEC_FOREACH(probe, &job->existing) {
		TRY(find_match(job, probe, job->arguments.list, &matches));
		if (!matches)
			continue;
		TRY(probe_describe(&job->programs, &job->arena, probe, &description));
		print_probe_line(job->call->out, probe, description);
	}
	return NULL;
}

static struct tacho_error *remove_matches(struct probe_job *job, const char *glob)
{
	const struct probe_arguments *arguments = &job->arguments;
	const struct defined_probe *last = NULL;
	struct tacho_error *failure = NULL;
	bool matches;

	TRY(read_existing(job));
	VEC_FOREACH(probe, &job->existing) {
		struct tacho_error *error = find_match(job, probe, glob, &matches);

		/* A running tacho removes its own. */
		if (!error &&
		    (!matches ||
		     (is_passing_group(probe->group) && !text_starts_with(glob, "tacho_")) ||
		     (last && text_equal(last->group, probe->group) &&
		      text_equal(last->name, probe->name))))
			continue;
		last = probe;
		if (!error && !arguments->dry_run)
			error = with_root_remedy(job->call, probe_remove(job->machine, probe));
		if (!error && !arguments->quiet)
			out_printf(job->call->err, "%s event: %s:%s\n",
				   arguments->dry_run ? "Would remove" : "Removed", probe->group,
				   probe->name);
		failure = error_first(failure, error);
	}
	if (last || strpbrk(glob, "*?["))
		return failure;
	return error_first(failure, error_hint(error_new("there is no probe '%s'", glob),
					       "'tacho probe -l' lists them"));
}

static struct tacho_error *add(struct probe_job *job)
{
	const struct probe_arguments *arguments = &job->arguments;
	struct probe_plan *plan = &job->plan;
	struct out *out = job->call->err;

	if (!arguments->dry_run)
		TRY(with_root_remedy(job->call, probes_check_access(job->machine, plan->table)));
	struct tacho_error *error = read_existing(job);

	TRY(arguments->dry_run ? error_unless_optional(error) : error);
	VEC_FOREACH(definition, &arguments->additions)
		TRY(probe_plan_add(plan, *definition));
	if (!arguments->dry_run)
		TRY(probe_plan_apply(plan, job->machine));
	if (arguments->quiet)
		return NULL;
	const struct defined_probe *last = &plan->probes.items[plan->probes.count - 1].probe;

	out_printf(out, "%s new event%s:\n", arguments->dry_run ? "Would add" : "Added",
		   plan->probes.count > 1 ? "s" : "");
	VEC_FOREACH(planned, &plan->probes)
		print_probe_line(out, &planned->probe, planned->description);
	if (!arguments->dry_run)
		out_printf(out,
			   "\nUse it as an event, and remove it afterwards:\n\n"
			   "\ttacho record -e %s:%s -a sleep 1\n\ttacho probe -d %s:%s\n\n",
			   last->group, last->name, last->group, last->name);
	return NULL;
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(job_free) struct probe_job job = {.call = call, .programs.notes = call->notes};
	struct probe_arguments *arguments = &job.arguments;

	TRY(parse_options(call, arguments));
	TRY(take_definition(&job));
	if ((arguments->additions.count || arguments->removals.count) + !!arguments->list +
		    !!arguments->functions + !!arguments->lines + !!arguments->variables.count +
		    !!arguments->definitions.count !=
	    1)
		return error_hint(
			error_new("give one of --add or --del, --list, -F, -L, -V and -D"),
			"'tacho probe --help' explains them");
	job.plan = (struct probe_plan){.table = arguments->program ? USER_PROBES : KERNEL_PROBES,
				       .existing = &job.existing,
				       .renames = arguments->force,
				       .notes = call->notes};
	TRY(machine_create(&job.machine));
	TRY(open_program(&job));
	if (arguments->list)
		return list(&job);
	if (arguments->functions)
		return print_functions(call->out, job.plan.program,
				       arguments->filter ?: arguments->functions,
				       arguments->keeps_mangled);
	if (arguments->lines)
		return print_source_lines(call->out, job.plan.program, arguments->lines,
					  arguments->source);
	VEC_FOREACH(place, &arguments->variables)
		TRY(print_variables(call->out, job.plan.program, *place));
	VEC_FOREACH(definition, &arguments->definitions)
		TRY(probe_plan_add(&job.plan, *definition));
	print_definitions(call->out, &job.plan);
	VEC_FOREACH(glob, &arguments->removals)
		TRY(remove_matches(&job, *glob));
	return arguments->additions.count ? add(&job) : NULL;
}

const struct command cmd_probe = {
	.name = "probe",
	.summary = "make events of functions, lines and variables",
	.usage = "[-x FILE] --add '[[GROUP:]EVENT=]PLACE [[NAME=]VARIABLE[:TYPE]]...'\n"
		 "--del [GROUP:]EVENT\n"
		 "--list\n"
		 "-x FILE -F|-L FUNCTION|-V PLACE",
	.description =
		"Set probes in a program or the kernel, which stat, record and trace then take "
		"as events. A place is FUNCTION, FUNCTION+OFFSET, FUNCTION:LINE, "
		"FUNCTION%return or FILE:LINE. A variable may have fields and indexes, or be "
		"$retval, $params, $vars or a %register.",
	.groups = (const struct option_group[]){{options, 0}, {0}},
	.run = run,
};
