/* The kernel's own work: interrupts, soft interrupts and the items of work queues. */
#pragma once

#include "analysis/sched/interval_sum.h"
#include "stream/tracepoint_roles.h"

enum kwork_class { KWORK_IRQ, KWORK_SOFTIRQ, KWORK_WORKQUEUE, KWORK_CLASSES };

/* One kind of work on one CPU. It lives as long as the kwork. */
struct kwork_item {
	enum kwork_class kind;
	int cpu;
	int64_t number; /* of an interrupt, or -1 */
	const char *name;
	const char *label; /* as "(s)RCU:9" */
	struct interval_sum runs, delays;
};

struct kwork_run {
	const struct kwork_item *item;
	uint64_t start, end;
	uint64_t delay; /* since it was raised or queued; may be UNKNOWN_TIME */
};

struct kwork_options {
	unsigned classes; /* a bit for each; 0: all */
	const char *name; /* NULL: all */
	struct tacho_error *(*on_run)(void *context, const struct kwork_run *run); /* may be NULL */
	void *context;
};

/* What has been raised, or is running, in one place. */
struct kwork_slot {
	uint64_t time, delay;
	struct kwork_item *item;
	bool is_open;
};

/* All zeros is an empty one. */
struct kwork {
	VEC(struct kwork_item *) items;
	uint64_t elapsed;
	uint64_t unpaired; /* runs of which only the start or the end was seen */

	struct stream *stream;
	struct kwork_options options;
	struct filter filter;
	struct tracepoint_roles roles;
	struct interner item_keys, slot_keys;
	VEC(struct kwork_slot) slots;
	uint64_t first_time, last_time;
	struct arena arena;
};

/* "irq", "softirq" or "workqueue". */
const char *kwork_class_name(enum kwork_class kind);
MUST_CHECK struct tacho_error *kwork_parse_classes(const char *text, unsigned *classes);
/* Appends the tracepoints that the classes need. */
MUST_CHECK struct tacho_error *kwork_events(unsigned classes, string_vec *events);

/* Reads the whole stream, and applies its filter to the results. */
MUST_CHECK struct tacho_error *kwork_load(struct kwork *kwork, struct stream *stream,
					  const struct kwork_options *options);
void kwork_state_trust(const struct kwork *kwork, const struct notes *notes);
void kwork_free(struct kwork *kwork);
