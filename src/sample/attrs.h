/* From the options and each event's own terms to what the kernel is asked for. */
#pragma once

#include "sample/sampler.h"

#define OFF_CPU_EVENT "offcpu-time"

/* What an event needs beyond its attribute. */
struct event_plan {
	bool unwinds;       /* its stack copies are for unwinding while recording */
	bool default_stack; /* the size of that copy is tacho's choice */
	bool keeps_newest;  /* it is overwritten after unwinding, and not in its ring */
	bool has_aux_area;
	enum event_purpose purpose;
};

/* Appends the event that samples each context switch. */
MUST_CHECK struct tacho_error *attrs_add_off_cpu_event(struct event_list *list);

/* Completes each event's attribute. `plans` has an entry for each. */
MUST_CHECK struct tacho_error *attrs_configure(const struct sampler_setup *setup,
					       struct event_plan *plans);

/* The registers by which a sample without a stack is matched with one that has it. */
uint64_t attrs_place_registers(enum event_purpose purpose);

/* Once the events are open: the default ones' names get the precision that :P came to. */
MUST_CHECK struct tacho_error *attrs_state_precision(const struct sampler_setup *setup);

/*
 * Events that take no samples: one reports processes and their mappings, the other context
 * switches. Their records are laid out as the first event's.
 */
struct event attrs_side_band_event(const struct sampler_setup *setup);
struct event attrs_switch_event(const struct sampler_setup *setup);

/* Gives up the newest thing that an older kernel may refuse. False if nothing is left. */
bool attr_ask_older_kernel(struct event_attr *attr);
