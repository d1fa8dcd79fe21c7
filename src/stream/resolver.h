/* Turns records, from a file or a live sampler, into samples with their threads and frames. */
#pragma once

#include "stream/sample_queue.h"
#include "stream/stack.h"
#include "stream/trust.h"

/* The strings must outlive the resolver. */
struct resolver_options {
	const char *path; /* of the recording; may be NULL */
	const char *symfs, *kallsyms, *vmlinux;
	bool keep_mangled;
	bool live;
	enum frame_detail detail;
	bool stacks;      /* false: a sample's stack is just its leaf */
	bool inlines;     /* stacks include inlined functions */
	size_t max_stack; /* 0: any depth */
	struct filter_options filter;
	const struct notes *notes;
};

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

/* Users read `info`, `table`, `frames` and `trust`. */
struct resolver {
	const struct recording_info *info;
	struct resolver_options options;
	struct symbolizer *symbolizer;
	struct process_table *table;
	struct filter filter;
	bool leaves_naming; /* to a leaf_namer: samples then come without frames */
	struct trust trust;
	struct sample_queue queue;
	struct stack_builder builder;
	struct resolved_sample resolved;
	struct run_rest rest;   /* of the last record */
	char apart[CACHE_LINE]; /* from what the namer's thread writes */
	struct frames frames;
};

MUST_CHECK struct tacho_error *resolver_create(const struct recording_info *info,
					       const struct resolver_options *options,
					       struct resolver **resolver);
void resolver_destroy(struct resolver *resolver);
DEFINE_AUTO(struct resolver, resolver_destroy)

/* Takes every record in time order, and one with no header at the end. Then call resolver_next. */
MUST_CHECK struct tacho_error *resolver_add(struct resolver *resolver, const struct record *record);

/* The last record's next sample, valid until the next call, or NULL. */
MUST_CHECK struct tacho_error *resolver_next(struct resolver *resolver,
					     const struct resolved_sample **resolved);

/* The frame of another address of the sample's process or the kernel, such as a branch's. */
MUST_CHECK struct tacho_error *resolver_locate(struct resolver *resolver,
					       const struct resolved_sample *resolved,
					       uint64_t address, uint32_t *frame);

/* True if no filter leaves out the sample's thread or function. */
static inline bool resolved_is_shown(const struct resolver *resolver,
				     const struct resolved_sample *resolved)
{
	return !resolved->hidden && (!filter_has_functions(&resolver->filter) ||
				     !frame_function(&resolver->frames, resolved->leaf)->hidden);
}
