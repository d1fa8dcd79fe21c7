#include "cli/interactive.h"

#include "cli/stop_signals.h"

#define AT(field) .offset = offsetof(struct interface_arguments, field)

const struct option interface_options[] = {
	{0, "stdio", NULL, "print plain text (default: where there is no terminal)", OPTION_FLAG,
	 AT(stdio)},
	{0, "tui", NULL, "open the browser (default: on a terminal)", OPTION_FLAG, AT(tui)},
	{0},
};

struct tacho_error *interface_open(const struct invocation *call,
				   const struct interface_arguments *arguments, struct tui **tui)
{
	*tui = NULL;
	if (arguments->stdio)
		return NULL;
	const char *obstacle = tui_obstacle();
	if (obstacle && (arguments->tui || isatty(STDOUT_FILENO)))
		note(call->notes, "printing plain text, since %s", obstacle);
	return obstacle
		       ? NULL
		       : tui_create(&(struct tui_options){.notes = call->notes,
							  .catch_stop_signals = stop_signals_catch,
							  .check_stop_signals = stop_signals_check},
				    tui);
}

struct tacho_error *interface_open_recording(const struct invocation *call, struct tui *tui,
					     struct recording_arguments *arguments,
					     struct stream **stream)
{
	arguments->stream.on_progress = tui ? tui_progress : NULL;
	arguments->stream.progress_context = tui;
	return open_recording(arguments, interface_notes(call, tui), stream);
}
