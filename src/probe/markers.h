/* USDT markers, as the events sdt_PROVIDER:NAME. */
#pragma once

#include "machine/machine.h"

struct marker_listing {
	const char *event, *path;
	const char *arguments; /* of its first place */
	size_t places;
	bool has_semaphore;
};

typedef VEC(struct marker_listing) marker_listing_vec;

/* Appends those of a file. One that is not ELF has none. */
MUST_CHECK struct tacho_error *markers_list(const char *path, struct arena *arena,
					    marker_listing_vec *markers);

/* Where markers are sought. What it points to must outlive the machine. */
struct marker_scope {
	char *const *command;          /* may be NULL */
	const string_vec *pids, *tids; /* each item a comma-separated list */
	bool has_other_tasks;          /* more is measured than those */
	const struct notes *notes;
};

/*
 * From now on the machine's tracepoints include the markers of the command or the tasks, or else
 * those of running processes and of the PATH. Their probes are removed with the machine.
 */
MUST_CHECK struct tacho_error *markers_offer(struct machine *machine,
					     const struct marker_scope *scope);

/* The kernel's way to read an operand such as "-4@8(%rbp)". False if it has none. */
struct marker_argument {
	int size; /* negative: signed */
	bool is_constant;
	char fetch[48];
};

bool marker_argument_parse(uint16_t machine, const char *operand, struct marker_argument *argument);
