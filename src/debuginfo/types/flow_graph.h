/* A function's basic blocks, and the ways between them. */
#pragma once

#include "arch/step.h"
#include "object/elf_file.h"

#define NO_BLOCK UINT32_MAX

struct basic_block {
	uint32_t first, end;    /* steps */
	uint32_t successors[2]; /* or NO_BLOCK */
	uint32_t rank;          /* in reverse postorder, so only a loop leads to a lower one */
	bool is_root;           /* the entry, or one that is reached in a way that is not known */
};

/* Give it steps in the order of their addresses. */
struct flow_graph {
	step_vec steps;
	VEC(struct basic_block) blocks;
	u32_vec order; /* by rank; without the padding that nothing reaches */
	/* Every computed jump leads to this block without steps, and that to all that tables list.
	 */
	uint32_t hub;
	u32_vec hub_successors;
};

/* Tables of jumps are read from the file. */
MUST_CHECK struct tacho_error *flow_graph_build(struct flow_graph *graph,
						const struct elf_file *file, uint64_t entry);
void flow_graph_free(struct flow_graph *graph);

/* The first step at or after the address; their count if there is none. */
size_t flow_graph_step_from(const struct flow_graph *graph, uint64_t address);
/* Each in turn, and then NO_BLOCK. */
uint32_t flow_graph_successor(const struct flow_graph *graph, uint32_t block, size_t index);
