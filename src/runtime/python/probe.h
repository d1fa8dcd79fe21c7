/* The BPF program of walk.bpf.c, in the kernel. */
#pragma once

#include "base/error.h"
#include "runtime/python/walk.h"

/*
 * A child's events get the program that their parent's had at the fork, long before anyone knows
 * that it will run Python. So events get a gate of a few instructions, which costs next to nothing
 * and leads to the real program once that is loaded.
 */
struct python_probe {
	int gate, gate_target;
	struct bpf_object *object; /* NULL until it is loaded */
	int processes, outputs;    /* its maps */
};

/* The error says why Python's frames cannot be read. The program must be closed even then. */
MUST_CHECK struct tacho_error *python_probe_open(struct python_probe *probe);
void python_probe_close(struct python_probe *probe);
/* Whether this build and this user can open one. */
bool python_probe_is_possible(void);

MUST_CHECK struct tacho_error *python_probe_load(struct python_probe *probe);
/* The program's messages on that CPU go to a bpf-output event. */
MUST_CHECK struct tacho_error *python_probe_set_output(struct python_probe *probe, int cpu,
						       int event);
MUST_CHECK struct tacho_error *python_probe_add_process(struct python_probe *probe,
							const struct python_process_key *key,
							const struct python_process *process);
