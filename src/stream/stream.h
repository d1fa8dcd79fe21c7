/* The events of a recording or of the live rings, in time order, and the driver of every analysis.
 */
#pragma once

#include "base/choice.h"
#include "perfdata/decode/tracepoints.h"
#include "perfdata/read/order.h"
#include "perfdata/read/reader.h"
#include "stream/ahead/look_ahead.h"
#include "stream/sample_queue.h"
#include "stream/shape/reshape.h"
#include "stream/stack.h"
#include "stream/trust.h"

enum name_form {
	NAMES_AS_GIVEN, /* by the symbols: for programs */
	NAMES_SHORT,    /* in the spelling of their language, and with tiers merged */
	NAMES_WHOLE,    /* the same, with nothing left out */
};

/* The strings must outlive the stream. */
struct stream_options {
	const char *path;              /* of the recording; NULL for the live rings */
	const char *const *more_paths; /* as in struct reader_options */
	const char
		*needed_times; /* the same, for an analysis that chooses them without the filter */
	const char *symfs, *kallsyms, *vmlinux;
	bool keep_mangled;
	enum name_form names;
	size_t kept_name_length;          /* a name of up to so many bytes is not shortened */
	struct short_names *shared_names; /* of streams that are compared; may be NULL */
	bool inlines;                     /* stacks include inlined functions */
	bool folds_interpreter; /* its plumbing gives way to the frames of the program that it runs
				 */
	bool skips_trace;       /* the user knows that hardware trace is not decoded */
	size_t max_stack;       /* 0: any depth */
	struct filter_options filter;
	struct reshape_options shape;
	bool raw_trace;  /* a tracepoint's fields are shown as they are, not by its format */
	bool is_verbose; /* notes say where files were looked for */
	bool file_order; /* for a caller that takes the reader's records itself */
	const struct notes *notes;
	/* Called now and then with a number from 0 to 1, or with 0 for a pipe. May be NULL. */
	void (*on_progress)(void *context, double done);
	void *progress_context;
};

enum stream_event_kind {
	STREAM_END = 0, /* of a recording, or of what the rings have given so far */
	STREAM_SAMPLE = 1 << 0,
	STREAM_SWITCH = 1 << 1, /* a thread takes or leaves a CPU */
	STREAM_TASK = 1 << 2,   /* a fork, an exit or a new name */
	STREAM_LOSS = 1 << 3,
	STREAM_ROUND = 1 << 4, /* a pass over the rings has ended */
	STREAM_OTHER = 1 << 5, /* any other record, such as a mapping */
	STREAM_EVERYTHING = (1 << 6) - 1,
};

/* What an analysis does not ask for costs nothing. */
struct stream_needs {
	unsigned kinds; /* a bit for each; 0: samples */
	enum frame_detail detail;
	bool stacks;         /* false: a sample's stack is just its leaf */
	bool leaves_unnamed; /* the analysis finds the frames of the leaves, and counts the unnamed
			      */
	bool without_code;   /* a sample has no leaf and no stack */
	/* For a recorder: one sample for each record, as the kernel wrote it, and with no frames.
	 */
	bool records_as_they_are;
};

/* For another record of the kernel's, only the first two fields are set. */
struct resolved_sample {
	const struct sample *sample;
	const struct thread *thread;
	uint32_t leaf;             /* the frame of the sampled instruction, in its real function */
	const uint32_t *stack;     /* frames, leaf first; never empty */
	const uint64_t *addresses; /* of each */
	const uint64_t *positions; /* the same in each one's object */
	struct image *leaf_image;  /* may be NULL */
	uint64_t leaf_position;
	size_t depth;
	bool hidden; /* the filter leaves its thread out, but it counts towards totals */
};

/* Valid until the next one. The process table has already taken its record in. */
struct stream_event {
	enum stream_event_kind kind;
	const struct record *record;
	const struct resolved_sample *resolved; /* NULL for a tool's record */
	uint64_t lost; /* of a loss: how many records, in the ring of the sample's event and CPU */
};

struct analysis {
	struct stream_needs needs;
	void *context;
	struct tacho_error *(*on_event)(void *context,
					const struct stream_event *event); /* may be NULL */
	struct tacho_error *(*finish)(void *context);                      /* may be NULL */
};

/* Users read the fields down to `frames`. Those after `reader` are set once it has started. */
struct stream {
	const struct recording_info *info;
	struct stream_options options;
	struct reader *reader; /* NULL for the live rings */
	struct stream_needs needs;
	struct symbolizer *symbolizer;
	struct process_table *table;
	struct filter filter;
	struct trust trust;
	struct frames frames;
	char apart[CACHE_LINE];

	struct order *order; /* of the live rings */
	bool round_is_due, ended;
	struct look_ahead ahead;
	struct record record;
	struct sample trailer;
	struct sample_queue queue;
	struct stack_builder builder;
	struct reshaper reshaper;
	enum choice switched_on; /* by the filter's events; the default before the first */
	struct short_names own_names;
	struct resolved_sample resolved;
	struct tracepoints *tracepoints;
	struct tacho_error *naming_failure;
	struct arena arena; /* for what lives as long as the stream */
};

MUST_CHECK struct tacho_error *stream_open(const struct stream_options *options,
					   struct stream **stream);
/* A stream of what stream_add is given. The info must outlive it. */
MUST_CHECK struct tacho_error *stream_open_live(const struct recording_info *info,
						const struct stream_options *options,
						struct stream **stream);
void stream_close(struct stream *stream);
DEFINE_AUTO(struct stream, stream_close)

/* Takes a kernel's record from any ring. */
MUST_CHECK struct tacho_error *stream_add(struct stream *stream, const struct record *record);
/* For a record of this round that does not go through the stream. */
void stream_pass_time(struct stream *stream, uint64_t time);
/*
 * Every ring has been read once more, so what is no later than the pass before is in its final
 * order. With `drains` everything is. Run the stream before adding more.
 */
void stream_end_round(struct stream *stream, bool drains);

/* Feeds the analysis every event that there is. A live stream is run again after each round. */
MUST_CHECK struct tacho_error *stream_run(struct stream *stream, const struct analysis *analysis);
/* The two halves of that, for a caller that must keep control. Only the first start counts. */
MUST_CHECK struct tacho_error *stream_start(struct stream *stream, struct stream_needs needs);
MUST_CHECK struct tacho_error *stream_next(struct stream *stream, struct stream_event *event);

/* Drops all that a live stream knows of processes and their files. It starts anew when it is run.
 */
void stream_forget(struct stream *stream);

/* The frame of another address of the sample's process or the kernel, such as a branch's. */
MUST_CHECK struct tacho_error *stream_locate(struct stream *stream,
					     const struct resolved_sample *resolved,
					     uint64_t address, uint32_t *frame);
/* The format of a tracepoint's samples; NULL for another event, or if the recording lacks it. */
MUST_CHECK struct tacho_error *stream_tracepoint(struct stream *stream,
						 const struct recorded_event *event,
						 struct tracepoint_format **format);
/* Writes the current sample's fields as the kernel would, with the names of its functions.
 */
MUST_CHECK struct tacho_error *stream_print_fields(struct stream *stream, struct out *out);
/* Sends the notes of trust_state() for what has been read. */
void stream_state_trust(const struct stream *stream, const struct notes *notes);

/* True if no filter leaves out the sample's thread or function. */
static inline bool resolved_is_shown(const struct stream *stream,
				     const struct resolved_sample *resolved)
{
	return !resolved->hidden && (!filter_has_functions(&stream->filter) ||
				     !frame_function(&stream->frames, resolved->leaf)->hidden);
}
