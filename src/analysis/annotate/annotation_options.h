/* What the user can choose about an annotated function. */
#pragma once

#include "base/common.h"

enum annotation_figure { SHOW_PERCENT, SHOW_PERIOD, SHOW_SAMPLES };

/* All zeros is the default. */
struct annotation_options {
	bool intel_syntax;
	const char *source_prefix; /* goes before each source path; may be NULL */
	int source_strip;          /* the leading folders to take off it first */

	/* These change only how it is shown. */
	enum annotation_figure figure;
	bool global;  /* shares are of the whole profile, not of the function */
	bool by_hits; /* and of samples, not of periods */
	bool hides_source, shows_bytes, full_paths;
};
