#include "cli/command.h"

#include "base/escape.h"
#include "base/json_out.h"
#include "doctor/doctor.h"

enum { TOPIC_WIDTH = 16, STATE_WIDTH = 5 };

static const struct option options[] = {
	{'j', "json", NULL, "print the findings as JSON", .kind = OPTION_FLAG},
	{0},
};

static void print_json(struct out *out, const struct diagnosis *diagnosis)
{
	struct json_out json = {.out = out};

	json_out_begin_object(&json, NULL);
	json_out_bool(&json, "can_measure", diagnosis->can_measure);
	json_out_begin_array(&json, "findings");
	VEC_FOREACH(finding, &diagnosis->findings) {
		json_out_begin_object(&json, NULL);
		json_out_string(&json, "topic", finding->topic);
		json_out_bool(&json, "ok", !finding->fix);
		json_out_string(&json, "text", finding->text);
		json_out_string(&json, "fix", finding->fix);
		json_out_end_object(&json);
	}
	json_out_end_array(&json);
	json_out_end_object(&json);
	out_char(out, '\n');
}

static void print_text(struct out *out, const struct diagnosis *diagnosis)
{
	VEC_FOREACH(finding, &diagnosis->findings) {
		out_padded(out, finding->fix ? "GAP" : "ok", -STATE_WIDTH);
		out_padded(out, finding->topic, -TOPIC_WIDTH);
		out_terminal_lines(out, finding->text);
		if (finding->fix) {
			out_printf(out, "\n%*sfix: ", STATE_WIDTH + TOPIC_WIDTH, "");
			out_terminal_lines(out, finding->fix);
		}
		out_char(out, '\n');
	}
}

static struct tacho_error *run(struct invocation *call)
{
	AUTO(machine_destroy_p) struct machine *machine = NULL;
	AUTO(diagnosis_free) struct diagnosis diagnosis = {0};
	bool json = false;

	TRY(parse_options(call, &json));
	TRY(refuse_operands(call));
	TRY(machine_create(&machine));
	TRY(diagnose(machine, &diagnosis));
	(json ? print_json : print_text)(call->out, &diagnosis);
	call->exit_status = !diagnosis.can_measure;
	return NULL;
}

const struct command cmd_doctor = {
	.name = "doctor",
	.summary = "say what this machine and user can measure",
	.usage = "[--json]",
	.description =
		"Check the PMUs, virtualisation, permissions, kernel symbols, tracefs, limits, "
		"the NMI watchdog and the catalog, and give the command that closes each gap. "
		"It changes no setting. The status is 1 if you can measure nothing at all.",
	.groups = (const struct option_group[]){{options, 0}, {0}},
	.run = run,
};
