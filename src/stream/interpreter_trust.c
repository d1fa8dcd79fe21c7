#include "stream/interpreter_trust.h"

#include "runtime/python/walk.h"

#include <inttypes.h>
#include <stdio.h>

void interpreter_trust_add_record(struct interpreter_trust *trust,
				  const struct perf_event_header *header)
{
	if (!record_has_texts(header, TAG_INTERPRETER_STATUS))
		return;
	const char *text = ((const struct interpreter_status_record *)header)->text;

	trust->is_explained = true;
	for (size_t i = 0; i < INTERPRETER_PROBLEM_LIMIT; i++) {
		if (!*trust->problems[i])
			snprintf(trust->problems[i], INTERPRETER_PROBLEM_SIZE, "%s", text);
		if (strncmp(trust->problems[i], text, INTERPRETER_PROBLEM_SIZE - 1) == 0)
			return;
	}
}

void interpreter_trust_state(const struct interpreter_trust *trust, const struct notes *notes)
{
	enum { NEGLIGIBLE_ONE_IN = 50 };
	const uint64_t *samples = trust->samples;
	uint64_t all = samples[SPLICE_MISSING] + samples[SPLICE_WHOLE] + samples[SPLICE_CUT];

	for (size_t i = 0; i < INTERPRETER_PROBLEM_LIMIT && *trust->problems[i]; i++)
		note(notes, "%s", trust->problems[i]);
	if (!*trust->problems[0] && samples[SPLICE_MISSING] > all / NEGLIGIBLE_ONE_IN)
		note(notes,
		     "%" PRIu64 " of %" PRIu64 " samples in Python lack its frames, which start "
		     "only once tacho has seen a new "
		     "interpreter; run for longer, or give Python itself as the command",
		     samples[SPLICE_MISSING], all);
	if (!*trust->problems[0] && trust->waits_without_frames)
		note(notes,
		     "%" PRIu64
		     " waits in Python lack its frames, which a tracepoint does not bring; "
		     "run 'tacho why' with Python itself as the command, or as the process of -p",
		     trust->waits_without_frames);
	if (samples[SPLICE_CUT])
		note(notes, "%" PRIu64 " stacks have only the innermost %d of their Python frames",
		     samples[SPLICE_CUT], PYTHON_DEPTH_LIMIT);
}
