#include "cli/machine_names.h"
#include "view/list/explanation.h"

static struct tacho_error *run(struct invocation *call)
{
	AUTO(machine_names_close) struct event_names names = {0};
	AUTO(count_request_free) struct count_request request = {0};
	AUTO(target_free) struct target target = {0};
	AUTO(count_plan_free) struct count_plan plan = {0};

	TRY(parse_options(call, &names));
	if (!call->argc)
		return error_hint(error_new("'explain' needs a metric or a group"),
				  "'tacho list metric' shows them");
	for (int i = 0; i < call->argc; i++)
		TRY(VEC_PUSH(&request.metrics, call->argv[i]));
	TRY(machine_names_open(&names, call->notes));
	TRY(target_resolve(names.machine, &(struct target_spec){.all_cpus = true}, false, &target));
	TRY(count_plan_make(&names, &request, NULL, &target, &plan));
	VEC_FOREACH(instance, &plan.metrics.instances) {
		out_repeat(call->out, '\n', instance > plan.metrics.instances.items);
		TRY(explain_metric(call->out, &plan, instance));
	}
	return NULL;
}

const struct command cmd_explain = {
	.name = "explain",
	.summary = "show how a metric is computed",
	.usage = "[OPTIONS] METRIC...",
	.description = "Show a metric's formula with its references expanded, the events that it "
		       "counts with their encodings, the groups in which 'stat -a' counts them, "
		       "its threshold, and the file that each of these came from.",
	.groups = (const struct option_group[]){{catalog_layer_options, 0}, {0}},
	.pages = true,
	.run = run,
};
