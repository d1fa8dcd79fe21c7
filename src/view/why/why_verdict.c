#include "view/why/why_view.h"

#include "base/escape.h"
#include "table/table.h"

#include <inttypes.h>

/* The state that takes most of the critical path, or of all threads where there is no path. */
struct main_state {
	enum span_state state;
	double percent;
	const struct why_part *part; /* the largest in that state; may be NULL */
};

static struct main_state find_main_state(const struct why *why)
{
	uint64_t states[SPAN_STATE_COUNT] = {0}, whole = 0;
	struct main_state found = {.state = SPAN_UNKNOWN};

	VEC_FOREACH(part, &why->critical_path)
		states[part->state] += part->total;
	if (!why->critical_path.count)
		memcpy(states, why->states, sizeof(states));
	for (enum span_state state = 0; state < SPAN_STATE_COUNT; state++) {
		whole += states[state];
		found.state = states[state] > states[found.state] ? state : found.state;
	}
	found.percent = percent_of((double)states[found.state], (double)whole);
	VEC_FOREACH(part, &why->critical_path)
		if (!found.part && part->state == found.state)
			found.part = part;
	return found;
}

static const struct why_quota *main_quota(const struct why *why)
{
	VEC_FOREACH(quota, &why->quotas)
		if (quota->throttled >= MIN(why->states[SPAN_RUNNABLE], why->elapsed) / 2)
			return quota;
	return NULL;
}

/* A program that makes its own locks says which one it is some calls further out. */
static const char *telling_function(const struct why_wait *wait)
{
	const char *name = wait->function;

	if (name && name[0] == '[' && wait->callers[0])
		name = wait->callers[0];
	for (size_t i = 0; wait->kind == WAIT_LOCK && i < WHY_CALLERS && wait->callers[i]; i++)
		name = strcasestr(wait->callers[i], "lock") ? wait->callers[i] : name;
	return name;
}

static void write_wait(struct out *out, const struct why_wait *wait)
{
	out_text(out, wait_kind_name(wait->kind));
	if (wait->kind == WAIT_LOCK && wait->object)
		out_printf(out, " %s", wait->object);
	if (telling_function(wait))
		out_printf(out, " in %s", telling_function(wait));
}

/* The path passes through a lock to its holder, so it does not show how many wait for it. */
static const struct why_wait *contended_lock(const struct why *why)
{
	VEC_FOREACH(wait, &why->waits)
		if (wait->kind == WAIT_LOCK && wait->is_for_lock &&
		    wait->on_path < wait->total / 2 && wait->total >= why->elapsed / 2)
			return wait;
	return NULL;
}

static void write_state(struct out *out, const struct why *why, struct main_state found)
{
	const struct why_part *part = found.part;

	if (found.state == SPAN_UNKNOWN) {
		out_text(out, "unknown, since events are missing");
	} else if (found.state == SPAN_RUNNABLE && main_quota(why)) {
		out_printf(out, "throttled by the CPU quota of cgroup %s", main_quota(why)->cgroup);
	} else if (found.state == SPAN_RUNNABLE) {
		out_text(out, "spent waiting for a CPU");
	} else if (found.state == SPAN_BLOCKED) {
		out_text(out, part ? "blocked, above all on " : "blocked");
		if (part)
			write_wait(out, part->wait);
	} else {
		out_text(out, "spent running");
		if (part && (part->function || part->comm))
			out_printf(out, ", above all in %s",
				   part->function ? part->function : part->comm);
	}
}

void why_write_verdict(struct out *out, const struct why *why)
{
	struct main_state found = find_main_state(why);

	if (why->deadlocks.count) {
		const struct why_deadlock *cycle = why->deadlocks.items;

		out_printf(out, "a deadlock of %zu thread%s", cycle->count,
			   cycle->count > 1 ? "s" : "");
		for (size_t i = 0; i < cycle->count && cycle->threads[i].lock; i++)
			out_printf(out, "%s%s", i ? ", " : " on ", cycle->threads[i].lock);
		return;
	}
	out_printf(out, "%.0f%% of %s is ", found.percent,
		   why->critical_path.count ? "the critical path" : "the threads' time");
	write_state(out, why, found);
	if (contended_lock(why)) {
		out_text(out, "; threads queue on ");
		write_wait(out, contended_lock(why));
	}
}

void why_write_next_command(struct out *out, const struct why *why, const char *path)
{
	enum span_state state = find_main_state(why).state;

	if (why->deadlocks.count) {
		out_printf(out, "gdb -p %" PRId32 " -batch -ex 'thread apply all bt'",
			   why->deadlocks.items->threads->pid);
	} else if (state == SPAN_RUNNABLE && main_quota(why)) {
		out_text(out, "raise the quota in cpu.max (cpu.cfs_quota_us in cgroup v1)");
	} else if (state == SPAN_RUNNABLE) {
		out_text(out, "tacho top, to see what else uses the CPUs");
	} else if (state == SPAN_UNKNOWN) {
		out_text(out, "record again with --wall, larger buffers (-m 64M) and no pauses");
	} else if (state == SPAN_BLOCKED && !why->has_wakers) {
		out_text(out, "run 'tacho why' on the same program as root");
	} else {
		out_text(out, state == SPAN_RUNNING ? "tacho report -i " : "tacho why --all -i ");
		out_shell_word(out, path);
	}
}
