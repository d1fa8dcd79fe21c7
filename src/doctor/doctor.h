/* What this machine and user can measure, and how to close each gap. It changes nothing. */
#pragma once

#include "machine/machine.h"

struct finding {
	const char *topic; /* a fixed name, such as "paranoid" */
	const char *text;
	const char *fix; /* NULL: there is no gap */
};

/* All zeros is an empty one. */
struct diagnosis {
	VEC(struct finding) findings;
	bool can_measure; /* at least this user's own programs */
	struct arena arena;
};

MUST_CHECK struct tacho_error *diagnose(struct machine *machine, struct diagnosis *diagnosis);
void diagnosis_free(struct diagnosis *diagnosis);
