/* What the parts of the script printer share. */
#pragma once

#include "view/script/script.h"
#include "view/script/script_writer.h"

struct script_event {
	uint64_t fields;
	bool with_stack;
	const char *label; /* escaped, padded and followed by ": " */
	size_t label_length;
	size_t frame_texts; /* index in script_printer.frame_texts */
};

/* Each frame's text after its address, for one choice of fields. */
struct frame_texts {
	uint64_t fields;
	bool in_stack;
	VEC(const struct frame_text *) by_frame; /* NULL: not formatted yet */
};

/* The counts that the latest sample read, until its metrics are printed. */
struct script_metrics {
	struct bound_metrics list;
	double *counts;       /* by event; NULL if no metric is asked for */
	struct sample sample; /* with no event if none waits; its pointers are stale */
	uint64_t first_count;
	const char *comm;
};

/* The start of a thread's lines. */
struct task_text {
	const struct script_event *event;
	const char *comm;
	int32_t pid, tid;
	size_t length;
	char bytes[48];
};

enum { TASK_TEXTS = 64 };

struct script_printer {
	struct out *out; /* the writer's lines, unless each event has a place of its own */
	struct script_writer writer;
	const struct script_options *options;
	struct stream *stream;
	VEC(struct script_event) events;
	VEC(struct frame_texts) frame_texts;

	struct script_metrics metrics;

	struct task_text task_texts[TASK_TEXTS]; /* by a hash of the event and the thread */
	const struct resolved_sample *current;
	uint64_t first_time, last_time;
	bool is_live;
	uint64_t without_code; /* samples whose instruction was asked for */
	struct out scratch;
	struct arena arena;
};

MUST_CHECK struct tacho_error *script_event_of(struct script_printer *printer,
					       const struct recorded_event *recorded,
					       const struct script_event **event);

/* The fields from the command to the time. */
void print_line_start(struct script_printer *printer, const struct script_event *event,
		      const struct sample *sample, const char *comm);

/* The frame's symbol, object and line, each after a space, as far as `fields` has them. */
MUST_CHECK struct tacho_error *print_frame(struct script_printer *printer, uint32_t frame,
					   uint64_t fields, bool in_stack, struct out *out);

/* The fields that few recordings have, which come before and after the instruction's address. */
MUST_CHECK struct tacho_error *print_data_fields(struct script_printer *printer, uint64_t fields);
MUST_CHECK struct tacho_error *print_trailing_fields(struct script_printer *printer,
						     uint64_t fields);

/* Prints a record other than a sample, if the options ask for its kind. */
MUST_CHECK struct tacho_error *print_side_record(struct script_printer *printer,
						 const struct stream_event *side);

MUST_CHECK struct tacho_error *script_metrics_start(struct script_printer *printer);
/* Takes a sample before it is printed. Prints the metrics of the one before, if that has ended. */
MUST_CHECK struct tacho_error *script_metrics_add(struct script_printer *printer,
						  const struct resolved_sample *resolved,
						  bool is_wanted);
MUST_CHECK struct tacho_error *script_metrics_flush(struct script_printer *printer);
