/* What the parts of a python_sampler share. */
#pragma once

#include "process/images.h"
#include "runtime/python/code_table.h"
#include "runtime/python/interpreter.h"
#include "runtime/python/probe.h"
#include "sample/python/python_sampler.h"
#include "sample/sampler_state.h"

/* Why some processes get no frames. A recording is told once one of them is sampled. */
struct python_problem {
	const char *text;
	bool is_told;
};

struct python_file {
	bool is_read;
	struct python_interpreter interpreter;
	uint64_t code_shift; /* from a file offset of its code to the linked address */
	uint32_t problem;    /* one more than its index; 0: none */
};

/* A process that has mapped an interpreter. Its forks share this. */
struct python_instance {
	struct python_process process;
	uint32_t problem;
};

struct python_thread_state {
	uint64_t address;
	uint32_t tid; /* perhaps: each state is listed once for each C library */
};

struct python_sampler {
	struct sampler *sampler;
	struct python_probe probe;
	uint32_t problem; /* of all processes */
	bool is_expected, has_started;
	int_vec outputs;
	uint64_t lost;
	size_t message_offset; /* in a record of an output */

	struct images images;
	VEC(struct python_file) files; /* by image */
	struct interner instances;
	struct map instance_by_pid;
	int_vec unregistered; /* processes that were still in their exec */
	VEC(struct python_problem) problems;
	size_t untold_problems;
	struct arena arena;

	struct {
		uint64_t pid, at;
		VEC(struct python_thread_state) states;
	} looked; /* the last process whose threads were looked at from outside */

	struct python_code_table codes;
	uint32_t told_functions;
	VEC(struct out) held; /* by outlet: the frames for its next record */
	struct out built;
	struct record_sink watching;
	const struct record_sink *watched;
};

/* Takes over the error, and sets *problem to its number. */
MUST_CHECK struct tacho_error *python_add_problem(struct python_sampler *python,
						  struct tacho_error *error, uint32_t *problem);
MUST_CHECK struct tacho_error *python_tell_status(struct python_sampler *python, const char *text,
						  const struct record_sink *sink);
MUST_CHECK struct tacho_error *python_tell_functions(struct python_sampler *python,
						     const struct record_sink *sink);
/* Loads the program and leads it into the rings, unless that has been tried. */
MUST_CHECK struct tacho_error *python_start(struct python_sampler *python,
					    const struct record_sink *sink);

/* Takes in mappings, forks and execs, and tells the problem of a process that is sampled. */
MUST_CHECK struct tacho_error *python_follow_processes(struct python_sampler *python,
						       const struct record *record,
						       const struct record_sink *sink);
/* NULL for a process that runs no Python. */
const struct python_instance *python_instance_of(const struct python_sampler *python, int32_t pid);
