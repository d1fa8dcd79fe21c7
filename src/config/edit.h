/* Changes one setting in the text of a config, and keeps the rest as it was written. */
#pragma once

#include "base/out.h"
#include "config/config.h"

MUST_CHECK struct tacho_error *config_edit(const struct config *config, const char *name,
					   const char *value, struct out *text);
