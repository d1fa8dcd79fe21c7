/* The state and the stack of a thread that was there before its events were. */
#pragma once

#include "record/wall/proc_look.h"
#include "stream/stream.h"

struct found_thread {
	char letter;
	uint64_t argument, pc, sp;
	const uint64_t *addresses; /* valid until the stream unwinds again */
	size_t depth;
};

/* The letter is 0 for one that has ended. The stream must know the process's mappings. */
MUST_CHECK struct tacho_error *survey_thread(struct stream *stream, pid_t pid, pid_t tid,
					     struct found_thread *found, struct out *kernel_names);
