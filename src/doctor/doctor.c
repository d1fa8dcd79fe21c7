#include "doctor/checks.h"

#include "base/text.h"
#include "config/config.h"

struct tacho_error *add_finding(struct diagnosis *diagnosis, const char *topic, const char *fix,
				const char *format, ...)
{
	struct finding finding = {.topic = topic};
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = text_vformat(format, arguments);
	va_end(arguments);
	TRY_ALLOC(text);
	TRY_ALLOC(finding.text = arena_string(&diagnosis->arena, text));
	if (fix)
		TRY_ALLOC(finding.fix = arena_string(&diagnosis->arena, fix));
	return VEC_PUSH(&diagnosis->findings, finding);
}

static struct tacho_error *check_settings(struct diagnosis *diagnosis)
{
	AUTO(config_free) struct config config = {0};
	struct tacho_error *fault = config_load(&config);

	if (!fault || error_is_no_memory(fault))
		return fault;
	struct tacho_error *error =
		add_finding(diagnosis, "settings", "correct or remove that line", "%s",
			    tacho_error_message(fault));
	tacho_error_free(fault);
	return error;
}

struct tacho_error *diagnose(struct machine *machine, struct diagnosis *diagnosis)
{
	TRY(check_access(machine, diagnosis));
	TRY(check_tracing(diagnosis));
	TRY(check_probes(machine, diagnosis));
	TRY(check_hardware(machine, diagnosis));
	return check_settings(diagnosis);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	VEC_FREE(&diagnosis->findings);
	arena_free(&diagnosis->arena);
}
