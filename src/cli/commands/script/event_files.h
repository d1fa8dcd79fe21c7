/* The files of --per-event-dump. */
#pragma once

#include "cli/output_file.h"
#include "perfdata/format/info.h"

struct event_file {
	struct output_file file;
	char *path;
	uint64_t samples;
};

/* Set the first two, and zero the rest. */
struct event_files {
	const struct invocation *call;
	const char *recording;
	VEC(struct event_file *) files; /* by event; NULL until its first sample */
};

/* A script_options.choose_out. */
MUST_CHECK struct tacho_error *event_files_choose(void *files, const struct recorded_event *event,
						  struct out **out);
/* Says what each file holds. */
MUST_CHECK struct tacho_error *event_files_commit(struct event_files *files);
void event_files_close(struct event_files *files);
