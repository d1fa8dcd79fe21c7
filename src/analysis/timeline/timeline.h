/* A recording's stacks as one prefix tree, with who ran each and when: what exports are made of. */
#pragma once

#include "profile/weighing.h"

/* Of samples that keep their times. A browser cannot load a page with many more. */
#define TIMELINE_SAMPLE_LIMIT 30000000

enum site_kind { SITE_USER, SITE_KERNEL, SITE_JIT, SITE_INLINED, SITE_UNNAMED, SITE_COMMAND };

/* What a stack is made of: a function, an object's unnamed code, a command, or one address. */
struct site {
	const char *name;          /* never NULL: unnamed code has its object's name in brackets */
	const struct image *image; /* may be NULL */
	enum site_kind kind;
	uint32_t frame; /* the first one seen */
};

enum { ROOT_NODE = 0 };

/* A stack is the index of its leaf's node. A parent comes before its children. */
struct stack_node {
	uint32_t parent, site;
};

/* With the last names that its samples had. */
struct timeline_thread {
	int32_t pid, tid;
	const char *name, *process;
	/* How many programs had these ids before, through an exec or the reuse of an id. */
	uint32_t earlier_processes, earlier_threads;
};

/* An event and a thread, with the names that it had at the time. */
struct sample_source {
	uint32_t event, thread;
	const char *name, *process;
	const char *cgroup; /* NULL: not recorded */
};

/* All the samples of one source with one stack. */
struct stack_total {
	uint32_t source, stack;
	struct period_tally tally;
};

struct timed_sample {
	uint64_t time, period;
	uint32_t source, stack;
	uint32_t frame; /* the innermost */
};

struct timeline_options {
	bool keeps_times;   /* fills `samples`; otherwise memory follows the distinct stacks */
	bool keeps_places;  /* and their frames tell addresses and lines apart */
	bool under_command; /* every stack starts with its command */
	bool by_address; /* needs DETAIL_ADDRESS; a site is an innermost frame and those that hold
			    it */
};

/* Set the first two fields, and zero the rest. The stream must outlive it. */
struct timeline {
	struct stream *stream;
	struct timeline_options options;
	VEC(struct site) sites;
	VEC(struct stack_node) nodes; /* empty until the first sample */
	VEC(struct timeline_thread) threads;
	VEC(struct sample_source) sources;
	VEC(struct stack_total) totals;
	VEC(struct timed_sample) samples; /* mostly in the recording's order */
	uint64_t first_time, last_time;
	struct interner stack_keys; /* each stack that a sample had, as its sites, leaf first */
	u32_vec node_of_stack;      /* by those keys */

	u32_vec waits; /* the samples that are not spread yet */
	struct interner site_keys, source_keys, texts;
	u32_vec site_of_frame; /* + 1, or 0 */
	u32_vec scratch;
	struct map node_by_parent, thread_by_serial, process_by_serial, threads_by_tid,
		processes_by_pid, total_by_key;
};

/* Ignores a sample that a filter hides. */
MUST_CHECK struct tacho_error *timeline_add(struct timeline *timeline,
					    const struct resolved_sample *resolved);
/* The same for a sample whose period is the time that ended with it. */
MUST_CHECK struct tacho_error *timeline_add_wait(struct timeline *timeline,
						 const struct resolved_sample *resolved);
/* Once all are added: cuts each wait into a sample for each slice that it lasted through. */
MUST_CHECK struct tacho_error *timeline_spread_waits(struct timeline *timeline);

/* The nanoseconds in each of the few thousand slices that a picture divides the time into. */
static inline uint64_t timeline_slice(const struct timeline *timeline)
{
	enum { SLICE_LIMIT = 4096 };

	return (timeline->last_time - timeline->first_time) / SLICE_LIMIT + 1;
}

/* Gives the sites their short names, once no more functions can come. */
void timeline_shorten_names(const struct timeline *timeline);
void timeline_free(struct timeline *timeline);

static inline struct amount weigh_total(const struct timeline *timeline,
					const struct weighing *weighing,
					const struct stack_total *total)
{
	return weigh_tally(weighing, timeline->sources.items[total->source].event, &total->tally);
}

static inline double weigh_timed(const struct timeline *timeline, const struct weighing *weighing,
				 const struct timed_sample *sample)
{
	return weigh_sample(weighing, timeline->sources.items[sample->source].event,
			    sample->period);
}

/* Replaces the vector's items with the stack's sites, leaf first. */
MUST_CHECK struct tacho_error *timeline_stack_sites(const struct timeline *timeline, uint32_t stack,
						    u32_vec *sites);

/* The short name of the site's object, or "" if it has none. */
const char *site_object(const struct site *site);

/* A weighing's samples, by thread and then by time. All zeros is an empty one. */
struct tracks {
	VEC(const struct timed_sample *) samples;
	VEC(size_t) ends; /* by thread */
};

struct track {
	const struct timeline_thread *thread;
	const struct timed_sample *const *samples;
	size_t count;
};

MUST_CHECK struct tacho_error *tracks_build(const struct timeline *timeline,
					    const struct weighing *weighing, struct tracks *tracks);
struct track tracks_get(const struct tracks *tracks, const struct timeline *timeline,
			size_t thread);
void tracks_free(struct tracks *tracks);
