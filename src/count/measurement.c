#include "count/measurement.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/text.h"

/* Tasks that are not tacho's children send no signal when they end. */
#define LIVENESS_PERIOD (50 * NS_PER_MS)

/* The argument of the commands that -D gives, which nobody waits to have acknowledged. */
static const char from_delay[] = "";

static struct tacho_error *parse_delay(struct measurement *measurement, const char *text)
{
	const uint64_t longest = UINT64_MAX / NS_PER_MS / 2;
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec words = {0};
	uint64_t milliseconds, earliest = 0;

	measurement->delayed = !text_equal(text, "0");
	if (!measurement->delayed || text_equal(text, "-1"))
		return NULL;
	TRY(text_split(&arena, text, "-,", &words));
	bool valid = *text != '-' && (words.count == 1 ||
				      (words.count && words.count % 2 == 0 && strchr(text, '-')));
	for (size_t i = 0; valid && i < words.count; i++) {
		valid = parse_u64(words.items[i], &milliseconds) && milliseconds >= earliest &&
			milliseconds < longest;
		if (valid)
			TRY(VEC_PUSH(&measurement->toggles, (earliest = milliseconds) * NS_PER_MS));
	}
	return valid ? NULL
		     : error_hint(error_new("--delay: '%s' is not a delay", text),
				  "give milliseconds, -1, or rising ranges such as 10-20,30-40");
}

struct tacho_error *measurement_open(const struct measurement_options *options,
				     struct target *target, struct measurement *measurement)
{
	measurement->options = *options;
	measurement->target = target;
	getrlimit(RLIMIT_NOFILE, &measurement->descriptor_limit);
	if (options->delay)
		TRY(parse_delay(measurement, options->delay));
	TRY(control_open(options->control, &measurement->control));
	return options->stop->watch(&measurement->signal_fd);
}

void measurement_close(struct measurement *measurement)
{
	workload_close(&measurement->workload);
	control_close(&measurement->control);
	VEC_FREE(&measurement->toggles);
}

static struct tacho_error *with_shell_status(struct measurement *measurement,
					     struct tacho_error *error)
{
	if (error)
		*measurement->options.exit_status = workload_failure_status(error);
	return error;
}

struct tacho_error *measurement_prepare(struct measurement *measurement)
{
	struct workload_options options = {.stdout_to_stderr =
						   measurement->options.stdout_to_stderr,
					   .settings = measurement->options.settings,
					   .descriptor_limit = &measurement->descriptor_limit};
	struct target *target = measurement->target;
	char *const *command = measurement->options.command;

	if (!*command)
		return NULL;
	TRY(with_shell_status(measurement,
			      workload_prepare(command, &options, &measurement->workload)));
	if (target->kind != TARGET_COMMAND)
		return NULL;
	target->threads.count = 0;
	map_free(&target->known_tids);
	TRY(target_add_thread(target, measurement->workload.pid, measurement->workload.pid));
	VEC_FOREACH(thread, &target->threads)
		snprintf(thread->comm, sizeof(thread->comm), "%s", path_base_name(command[0]));
	return NULL;
}

struct tacho_error *measurement_start(struct measurement *measurement)
{
	measurement->start = clock_now();
	measurement->next_toggle = 0;
	return measurement->workload.pid
		       ? with_shell_status(measurement, workload_release(&measurement->workload))
		       : NULL;
}

uint64_t measurement_elapsed(const struct measurement *measurement)
{
	return clock_now() - measurement->start;
}

int measurement_watch(const struct measurement *measurement, struct pollfd fds[MEASUREMENT_FDS],
		      uint64_t deadline)
{
	uint64_t now = measurement_elapsed(measurement);

	fds[0] = (struct pollfd){.fd = measurement->signal_fd, .events = POLLIN};
	fds[1] = (struct pollfd){.fd = measurement->control.fd, .events = POLLIN};
	if (measurement->next_toggle < measurement->toggles.count)
		deadline = MIN(deadline, measurement->toggles.items[measurement->next_toggle]);
	if (measurement->target->kind == TARGET_TASKS && !measurement->workload.pid)
		deadline = MIN(deadline, now + LIVENESS_PERIOD);
	return deadline <= now ? 0 : (int)MIN((deadline - now - 1) / NS_PER_MS + 1, INT32_MAX);
}

enum control_command measurement_next_command(struct measurement *measurement,
					      const char **argument)
{
	size_t next = measurement->next_toggle;

	if (next < measurement->toggles.count &&
	    measurement->toggles.items[next] <= measurement_elapsed(measurement)) {
		measurement->next_toggle++;
		*argument = from_delay;
		return next % 2 ? CONTROL_DISABLE : CONTROL_ENABLE;
	}
	return control_next(&measurement->control, argument);
}

void measurement_acknowledge(struct measurement *measurement, const char *argument)
{
	if (argument != from_delay)
		control_acknowledge(&measurement->control);
}

bool measurement_is_over(struct measurement *measurement)
{
	if (measurement->options.stop->check())
		return true;
	if (measurement->workload.pid)
		return workload_has_ended(&measurement->workload);
	return measurement->target->kind == TARGET_TASKS && !target_is_alive(measurement->target);
}

void measurement_end(struct measurement *measurement)
{
	struct workload *workload = &measurement->workload;
	int received = measurement->options.stop->check();

	if (!workload->pid)
		return;
	bool ended_by_tacho = !received && !workload_has_ended(workload);
	workload_stop(workload, !received                                 ? SIGTERM
				: measurement->options.stop->was_shared() ? 0
									  : received);
	/* Reaching a limit that the user set is no failure of the command. */
	if (workload_exit_status(workload) &&
	    !(ended_by_tacho && WIFSIGNALED(workload->wait_status)))
		*measurement->options.exit_status = workload_exit_status(workload);
}
