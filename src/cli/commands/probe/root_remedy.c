#include "cli/commands/probe/root_remedy.h"

#include "base/escape.h"

#include <errno.h>

struct tacho_error *with_root_remedy(const struct invocation *call, struct tacho_error *error)
{
	AUTO_OUT struct out line = OUT_MEMORY;

	if (!error || geteuid() == 0 ||
	    (tacho_error_errno(error) != EACCES && tacho_error_errno(error) != EPERM))
		return error;
	for (char *const *word = call->command_line; *word; word++) {
		out_char(&line, ' ');
		out_shell_word(&line, *word);
	}
	return error_hint(error, "the kernel lets only root set probes: sudo%s", out_string(&line));
}
