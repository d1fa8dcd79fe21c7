#include "cli/interactive.h"

#include "base/text.h"
#include "cli/pager.h"
#include "cli/stop_signals.h"
#include "config/settings.h"

#define AT(field) .offset = offsetof(struct interface_arguments, field)

static struct tacho_error *set_colour(void *field, const char *text)
{
	bool always = text_equal_nocase(text, "always");

	if (always || text_equal_nocase(text, "never") || !setting_is_on(text))
		*(enum choice *)field = always ? CHOICE_YES : CHOICE_NO;
	else if (text_equal_nocase(text, "auto") || setting_is_switch(text))
		*(enum choice *)field = CHOICE_DEFAULT;
	else
		return error_new("'%s' is not always, never or auto", text);
	return NULL;
}

const struct option interface_options[] = {
	{0, "stdio", NULL, "print plain text (default: where there is no terminal)", OPTION_FLAG,
	 AT(stdio)},
	{0, "tui", NULL, "open the browser (default: on a terminal)", OPTION_FLAG, AT(tui)},
	{0, "stdio-color", "always|never|auto",
	 "colour large shares in plain text (default: on a terminal)", OPTION_CALL, AT(colour),
	 .parse = set_colour, .implied = "always", .detached = true},
	{0},
};

struct tacho_error *interface_open(const struct invocation *call,
				   const struct interface_arguments *arguments, struct tui **tui)
{
	*tui = NULL;
	if (arguments->stdio && !arguments->tui)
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

struct tacho_error *interface_use_text(struct invocation *call,
				       const struct interface_arguments *arguments)
{
	if (arguments->colour != CHOICE_DEFAULT)
		call->out->colours = arguments->colour == CHOICE_YES;
	return pager_start(call);
}

struct tacho_error *interface_open_recording(const struct invocation *call, struct tui *tui,
					     struct recording_arguments *arguments,
					     struct stream **stream)
{
	arguments->stream.on_progress = tui ? tui_progress : NULL;
	arguments->stream.progress_context = tui;
	return open_recording(arguments, interface_notes(call, tui), stream);
}
