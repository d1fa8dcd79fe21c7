/* What to sample, and what each sample holds. */
#pragma once

#include "event/event.h"

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_LBR,
	CALL_GRAPH_UNWIND, /* samples carry stack copies, which a recorder turns into call chains */
};

struct call_graph_options {
	enum call_graph mode;
	uint32_t stack_size; /* bytes to copy; 0: the mode's default */
	uint16_t max_frames; /* 0: the kernel's limit */
};

enum { DEFAULT_FREQUENCY = 4000 };
#define FREQUENCY_MAX UINT64_MAX

/* All zeros is a plain profile at the default frequency. */
struct sampling_options {
	uint64_t frequency, period;
	bool strict_frequency; /* refuse a frequency over the kernel's limit, instead of lowering it
				*/
	struct call_graph_options call_graph;
	bool user_callchains, kernel_callchains;
	uint64_t branch_type;
	uint64_t user_registers, interrupt_registers;

	bool data_address, data_source, data_mmap, physical_address, weight, transaction;
	bool data_page_size, code_page_size, raw, cpu, identifier, running_time;
	bool no_time, with_period, no_samples, thread_counts;
	bool switch_events, namespaces, cgroups;
	bool off_cpu; /* adds "offcpu-time", whose samples at each switch a recorder pairs up */
	bool wall;    /* adds switches, the stacks at them, and wake-ups */

	bool all_stacks;            /* of those, however often the target switches */
	uint64_t thinned_frequency; /* replaces `frequency` once stacks are thinned; 0: it stays */

	bool all_user, all_kernel;
	bool with_children; /* of -p: also those that are running already */
	bool no_inherit, per_thread, overwrite, no_buffering;
	bool no_mmap_build_ids;
	/* What is not described of all that exists before the recording. */
	bool skips_tasks, skips_mappings, skips_cgroups;
	bool no_python_frames;
	bool prompt_mappings; /* sampler_wait returns as soon as a process maps a file */
	const char *
		threads; /* that read the rings, as --threads takes them; NULL: as the load needs */
	bool use_clock;
	int clock;
	size_t ring_pages,
		aux_pages; /* powers of two; 0: as many as are useful and may be locked */
};

static inline bool sampling_follows_waits(const struct sampling_options *options)
{
	return options->off_cpu || options->wall;
}

/* "fp[,DEPTH]", "dwarf[,SIZE]", "unwind[,SIZE]", "lbr" or "none". */
MUST_CHECK struct tacho_error *call_graph_parse(const char *text,
						struct call_graph_options *options);
MUST_CHECK struct tacho_error *stack_size_check(uint64_t size);
/* A number or "max". */
MUST_CHECK struct tacho_error *frequency_parse(const char *text, uint64_t *frequency);
/* Such as "any_call,u". */
MUST_CHECK struct tacho_error *branch_type_parse(const char *text, uint64_t *type);
/* Such as "ax,bx"; "" is all of them. */
MUST_CHECK struct tacho_error *registers_parse(const char *text, uint64_t *mask);
/* "no", "all", or some of "task,mmap,cgroup". */
MUST_CHECK struct tacho_error *synthesis_parse(const char *text, struct sampling_options *options);
MUST_CHECK struct tacho_error *clock_parse(const char *text, int *clock);
/* "PAGES[,AUX_PAGES]", where each may also be a size such as 8M. */
MUST_CHECK struct tacho_error *ring_pages_parse(const char *text, struct sampling_options *options);

/*
 * Appends cycles on every core type, and with `hybrid_instructions` and several types, instructions
 * too. Without counters, sampler_open turns cycles into the CPU clock and says so.
 */
MUST_CHECK struct tacho_error *sampling_default_events(struct event_names *names,
						       bool hybrid_instructions,
						       struct event_list *list);
