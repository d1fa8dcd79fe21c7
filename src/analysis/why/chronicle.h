/* All that the threads of a recording did, kept so that it can be walked backwards. */
#pragma once

#include "analysis/why/stack_meaning.h"

/* A span, less what its thread's story says. */
struct stretch {
	uint64_t start, end;
	struct waker waker;
	uint32_t stack;
	uint32_t argument; /* of a blocked one, in chronicle.arguments */
	uint32_t wait;     /* of a blocked one, once causes are found: in why.waits */
	uint8_t state;
	bool is_cut;
};

struct running_sample {
	uint64_t time;
	uint32_t stack;
	uint32_t weight; /* never 0; the rate of samples can change */
};

struct thread_story {
	VEC(struct stretch) stretches; /* with no gaps */
	VEC(struct running_sample) samples;
	const char *comm, *command;
	uint32_t argument; /* at its last switch */
	/* The last look that found it waiting for a mutex. */
	uint64_t mutex_seen_at;
	uint32_t mutex_holder;
};

struct descriptor_look {
	uint64_t time;
	const char *name;
};

/* A system call's first argument in one process: a futex's address, a descriptor or neither. */
struct wait_argument {
	uint64_t value;
	const char *lock; /* its variable, or else its address */
	bool was_sought;  /* among the variables */
	VEC(struct descriptor_look) looks;
};

struct path_leg {
	uint64_t start, end;
	uint32_t thread;
};

/* Set `why`, whose texts it uses and whose quotas it fills, and zero the rest. */
struct chronicle {
	struct why *why;
	struct span_reader reader;
	struct stack_meanings meanings;
	VEC(struct thread_story) threads; /* as in the tracker */
	struct interner argument_keys;
	VEC(struct wait_argument) arguments; /* the first stands for none */
	VEC(struct time_range) losses;
	const struct recorded_event *sampled; /* the event that says where threads run */
	uint32_t command;          /* the thread that the recorder started, or NO_THREAD */
	struct time_range range;   /* that is explained */
	VEC(struct path_leg) path; /* the critical one, from its end */
};

MUST_CHECK struct tacho_error *chronicle_read(struct chronicle *chronicle, struct stream *stream);
void chronicle_free(struct chronicle *chronicle);

/* The stretch that holds the nanosecond before `time`, or NULL. */
const struct stretch *chronicle_stretch_before(const struct thread_story *thread, uint64_t time);

static inline const struct tracked_thread *chronicle_tracked(const struct chronicle *chronicle,
							     size_t thread)
{
	return &chronicle->reader.tracker.threads.items[thread];
}

/* The first thread of the thread's process; itself if that is not known. */
uint32_t chronicle_leader(const struct chronicle *chronicle, size_t thread);

/* How much of the stretch lies in the range that is explained. */
static inline uint64_t chronicle_length(const struct chronicle *chronicle,
					const struct stretch *stretch)
{
	uint64_t start = MAX(stretch->start, chronicle->range.start);

	return MAX(MIN(stretch->end, chronicle->range.end), start) - start;
}

/* Takes the sample's share from what is left of a time, and its weight from those that are left. */
static inline uint64_t running_share(const struct running_sample *sample, uint64_t *time,
				     uint64_t *weights)
{
	uint64_t share = sample->weight == *weights
				 ? *time
				 : (uint64_t)((double)*time * sample->weight / (double)*weights);

	*time -= share;
	*weights -= sample->weight;
	return share;
}

/* All that why_explain does after reading. Set the range first. */
MUST_CHECK struct tacho_error *chronicle_explain(struct chronicle *chronicle,
						 const struct why_options *options);
/* Its steps, in order. */
MUST_CHECK struct tacho_error *find_causes(struct chronicle *chronicle);
MUST_CHECK struct tacho_error *find_critical_path(struct chronicle *chronicle, int tid);
MUST_CHECK struct tacho_error *find_deadlocks(struct chronicle *chronicle);
