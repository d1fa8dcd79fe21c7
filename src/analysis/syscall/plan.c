#include "analysis/syscall/plan.h"

#include "analysis/syscall/sources.h"
#include "base/file.h"
#include "base/text.h"
#include "machine/permissions.h"
#include "machine/tracefs.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

#define TRACEFS "/sys/kernel/tracing"
#define OPEN_TRACEFS "mount -o remount,mode=750,gid=$(id -g) " TRACEFS
#define MOUNT_TRACEFS "mount -t tracefs -o mode=750,gid=$(id -g) nodev " TRACEFS
#define LOWER_PARANOID "sysctl kernel.perf_event_paranoid=2"

/* Up to this many calls get tracepoints of their own, which leave the others at full speed. */
enum { FEW_CALLS = 160 };

struct planned_call {
	const char *suffix;
	int number;
	bool is_selected, has_effect, needs_own_entry;
};

struct planner {
	struct machine *machine;
	const struct trace_request *request;
	struct trace_plan *plan;
	VEC(struct planned_call) calls;
	size_t selected;
	bool user_only;
};

static void planner_free(struct planner *planner)
{
	VEC_FREE(&planner->calls);
}

const char *tracing_remedy(void)
{
	struct permissions have = permissions_read();
	bool is_barred = have.paranoid > 2 && !have.administrator;

	if (getenv("TRACEFS_PATH") || access(TRACEFS "/events/header_page", R_OK) == 0)
		return is_barred ? "sudo " LOWER_PARANOID : NULL;
	if (errno == EACCES)
		return is_barred ? "sudo sh -c \"" OPEN_TRACEFS " && " LOWER_PARANOID "\""
				 : "sudo " OPEN_TRACEFS;
	if (geteuid() == 0 || access(TRACEFS, F_OK) != 0)
		return NULL;
	return is_barred ? "sudo sh -c \"" MOUNT_TRACEFS " && " LOWER_PARANOID "\""
			 : "sudo " MOUNT_TRACEFS;
}

bool kernel_traces_paths(const char *tracefs)
{
	char path[PATH_MAX], format[4096] = {0};

	snprintf(path, sizeof(path), "%s/events/syscalls/sys_enter_openat/format", tracefs);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 && read_fully(fd, format, sizeof(format) - 1, -1) > 0 &&
	       strstr(format, "__filename_val;");
}

static struct tacho_error *consider_call(struct planner *planner, const char *suffix)
{
	const char *name = syscall_name_of_tracepoint(suffix);
	const struct syscall_row *row = syscall_rows;
	struct trace_plan *plan = planner->plan;
	struct syscall_signature *signature;

	while (row->name &&
	       !(text_equal(row->name, name) && syscall_row_number(row, arch_native()) >= 0))
		row++;
	TRY(signature_parse(name, row->arguments, arch_native(), &plan->arena, &signature));
	bool is_selected = selection_has_call(planner->request->selection, signature);
	planner->selected += is_selected;
	plan->follows_descriptors |= is_selected && (signature->file_count || signature->effect ||
						     signature->first_path >= 0);
	return VEC_PUSH(
		&planner->calls,
		(struct planned_call){.suffix = suffix,
				      .number = syscall_row_number(row, arch_native()),
				      .is_selected = is_selected,
				      .has_effect = signature->effect,
				      .needs_own_entry =
					      !row->name ||
					      (signature->text_count && plan->kernel_has_paths &&
					       planner->request->wants_arguments)});
}

static struct tacho_error *add_event(struct planner *planner, const char *prefix,
				     const char *suffix, bool has_stack)
{
	bool has_terms = planner->request->stacks && !has_stack;
	const char *word = arena_format(&planner->plan->arena, "%s%s%s%s", prefix, suffix,
					has_terms ? "/call-graph=no/" : "",
					!planner->user_only ? ""
					: has_terms         ? "u"
							    : ":u");

	TRY_ALLOC(word);
	return VEC_PUSH(&planner->plan->events, word);
}

static struct tacho_error *add_calls(struct planner *planner)
{
	struct trace_plan *plan = planner->plan;
	/* The raw tracepoints count as the kernel's, and a call's own as the user's. */
	bool is_raw =
		!planner->user_only && (planner->selected > FEW_CALLS || !planner->calls.count);

	plan->sees_32_bit_calls = is_raw;
	if (is_raw) {
		TRY(add_event(planner, RAW_ENTRY_EVENT, "", true));
		TRY(add_event(planner, RAW_EXIT_EVENT, "", false));
	}
	VEC_FOREACH(call, &planner->calls) {
		if (!call->is_selected && !(call->has_effect && plan->follows_descriptors))
			continue;
		if (!is_raw || call->needs_own_entry)
			TRY(add_event(planner, NAMED_ENTRY_PREFIX, call->suffix,
				      !is_raw && call->is_selected));
		if (is_raw && call->needs_own_entry && !planner->request->stacks &&
		    text_equal(call->suffix, "write"))
			TRY_ALLOC(plan->first_filter =
					  arena_format(&plan->arena, "id != %d", call->number));
		if (!is_raw)
			TRY(add_event(planner, NAMED_EXIT_PREFIX, call->suffix, false));
	}
	return NULL;
}

static struct tacho_error *add_if_there(struct planner *planner, const char *name)
{
	AUTO_VEC tracepoint_vec found = {0};
	char *rest = arena_string(&planner->plan->arena, name);

	TRY_ALLOC(rest);
	const char *system = strsep(&rest, ":");
	TRY(tracepoints_match(planner->machine, system, rest, &found));
	return found.count ? add_event(planner, name, "", false) : NULL;
}

static struct tacho_error *find_calls(struct planner *planner)
{
	AUTO_VEC tracepoint_vec found = {0};
	const char *remedy = tracing_remedy(), *tracefs;

	if (remedy)
		return error_hint(error_new("this user may not trace system calls"),
				  "run as root, or allow it for your own programs with: %s",
				  remedy);
	TRY(machine_tracefs(planner->machine, &tracefs));
	planner->plan->kernel_has_paths = kernel_traces_paths(tracefs);
	TRY(tracepoints_match(planner->machine, "syscalls", "sys_enter_*", &found));
	VEC_FOREACH(tracepoint, &found)
		TRY(consider_call(planner, tracepoint->name + strlen("sys_enter_")));
	if (!found.count && planner->user_only)
		return error_hint(error_new("this kernel has no tracepoint for each system call "
					    "(CONFIG_FTRACE_SYSCALLS)"),
				  "run as root, or run 'sudo sysctl kernel.perf_event_paranoid=1'");
	if (found.count && !planner->selected)
		return error_new("-e leaves none of this machine's system calls");
	planner->plan->follows_descriptors |= !found.count;
	return NULL;
}

struct tacho_error *trace_plan_make(struct machine *machine, const struct trace_request *request,
				    struct trace_plan *plan)
{
	struct permissions have = permissions_read();
	AUTO(planner_free)
	struct planner planner = {.machine = machine,
				  .request = request,
				  .plan = plan,
				  .user_only = !have.privileged && have.paranoid > 1};

	TRY(find_calls(&planner));
	plan->follows_descriptors &= request->wants_arguments && request->may_follow_descriptors;
	TRY(add_calls(&planner));
	if (!request->wants_arguments || (!have.privileged && have.paranoid >= 0))
		return NULL;
	TRY(add_if_there(&planner, EXEC_EVENT));
	if (!plan->follows_descriptors)
		return NULL;
	TRY(add_if_there(&planner, NEW_TASK_EVENT));
	return add_if_there(&planner, SOCKET_EVENT);
}

void trace_plan_free(struct trace_plan *plan)
{
	VEC_FREE(&plan->events);
	arena_free(&plan->arena);
}
