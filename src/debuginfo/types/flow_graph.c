#include "debuginfo/types/flow_graph.h"

#include "base/search.h"

enum { STARTS_BLOCK = 1, IS_LISTED = 2 };
enum { TABLE_LIMIT = 4096, DISPATCH_LENGTH = 12 };
#define UNSEEN UINT32_MAX

struct graph_builder {
	struct flow_graph *graph;
	const struct elf_file *file;
	uint8_t *marks;     /* for each step */
	uint32_t *block_of; /* the same */
};

size_t flow_graph_step_from(const struct flow_graph *graph, uint64_t address)
{
	return address ? COUNT_UP_TO(graph->steps.items, graph->steps.count, address, address - 1)
		       : 0;
}

static bool find_step(const struct flow_graph *graph, uint64_t address, size_t *index)
{
	*index = flow_graph_step_from(graph, address);
	return *index < graph->steps.count && graph->steps.items[*index].address == address;
}

static bool mark(const struct graph_builder *builder, uint64_t address, uint8_t marks)
{
	size_t index;

	if (!find_step(builder->graph, address, &index))
		return false;
	builder->marks[index] |= marks;
	return true;
}

/* To take other data for a table, or to read past one's end, only adds ways that are never taken.
 */
static void read_table(const struct graph_builder *builder, uint64_t address, size_t width)
{
	struct bytes table = elf_file_bytes_at(builder->file, address);

	for (size_t at = 0; at < MIN(table.size, TABLE_LIMIT * width); at += width) {
		uint64_t entry = number_at(table, at, width);

		if (!mark(builder, width == POINTER_SIZE ? entry : address + sign_extend(entry, 32),
			  STARTS_BLOCK | IS_LISTED))
			return;
	}
}

/* arm64 compares the index, loads a small entry, and adds it in instructions to a label. */
static void read_compact_table(const struct graph_builder *builder, const struct step *jump,
			       const uint64_t *linked)
{
	const struct step *first = builder->graph->steps.items, *load = NULL, *step = jump;

	while (step > first && jump - step < DISPATCH_LENGTH) {
		step--;
		if (!load && step->access == STEP_MEMORY && step->place.scale && step->width <= 4)
			load = step;
		if (load && !step->access && step->assigned == NO_REGISTER &&
		    step->sum.displacement < 0)
			break;
	}
	if (!load || step->sum.displacement >= 0 || step->sum.displacement < -TABLE_LIMIT)
		return;
	struct bytes table = elf_file_bytes_at(builder->file, linked[load->place.base]);
	uint64_t label = linked[jump[-1].sum.base];

	for (size_t i = 0; i <= (size_t)-step->sum.displacement; i++) {
		uint64_t entry = number_at(table, i * load->width, load->width);

		mark(builder, label + entry * 4, STARTS_BLOCK | IS_LISTED);
		mark(builder, label + sign_extend(entry, 8 * load->width) * 4,
		     STARTS_BLOCK | IS_LISTED);
	}
}

static void read_tables(const struct graph_builder *builder)
{
	uint64_t linked[STEP_REGISTERS + 1] = {0}; /* the last address that each register got */

	VEC_FOREACH(step, &builder->graph->steps) {
		const struct step_sum *sum = &step->sum;

		if (step->place.scale == POINTER_SIZE)
			read_table(builder, (uint64_t)step->place.displacement, POINTER_SIZE);
		if (step->flow == STEP_COMPUTED_JUMP &&
		    builder->file->header.e_machine == EM_AARCH64)
			read_compact_table(builder, step, linked);
		if (step->assigned == NO_REGISTER || sum->scale ||
		    (sum->base != NO_REGISTER && !linked[sum->base]))
			continue;
		linked[step->assigned] = linked[sum->base] + (uint64_t)sum->displacement;
		read_table(builder, linked[step->assigned], POINTER_SIZE);
		read_table(builder, linked[step->assigned], 4);
	}
}

static bool goes_on(const struct flow_graph *graph, size_t index)
{
	const struct step *step = &graph->steps.items[index];

	return index + 1 < graph->steps.count && step[1].address == step->address + step->size &&
	       (step->flow == STEP_ON || step->flow == STEP_BRANCH || step->flow == STEP_CALL);
}

static bool jumps(const struct step *step)
{
	return step->flow == STEP_BRANCH || step->flow == STEP_JUMP;
}

static void mark_starts(const struct graph_builder *builder)
{
	const struct flow_graph *graph = builder->graph;
	bool computes = false, is_unreached = false;

	for (size_t i = 0; i < graph->steps.count; i++) {
		const struct step *step = &graph->steps.items[i];

		computes |= step->flow == STEP_COMPUTED_JUMP;
		if (jumps(step))
			mark(builder, step->target, STARTS_BLOCK);
		/* Padding after a jump is a block of its own. */
		if (!i || (is_unreached && !step->is_padding))
			builder->marks[i] |= STARTS_BLOCK;
		is_unreached = !goes_on(graph, i) || (is_unreached && step->is_padding);
		if (!goes_on(graph, i) || jumps(step))
			builder->marks[i + 1] |= STARTS_BLOCK;
	}
	if (computes)
		read_tables(builder);
}

static struct tacho_error *make_blocks(const struct graph_builder *builder)
{
	struct flow_graph *graph = builder->graph;
	struct basic_block empty = {.successors = {NO_BLOCK, NO_BLOCK}, .rank = UNSEEN};

	graph->hub = 0;
	TRY(VEC_PUSH(&graph->blocks, empty));
	for (uint32_t i = 0; i < graph->steps.count; i++) {
		empty.first = i;
		if (builder->marks[i] & IS_LISTED)
			TRY(VEC_PUSH(&graph->hub_successors, (uint32_t)graph->blocks.count));
		if (builder->marks[i] & STARTS_BLOCK)
			TRY(VEC_PUSH(&graph->blocks, empty));
		builder->block_of[i] = (uint32_t)graph->blocks.count - 1;
		graph->blocks.items[builder->block_of[i]].end = i + 1;
	}
	for (size_t i = 1; i < graph->blocks.count; i++) {
		struct basic_block *block = &graph->blocks.items[i];
		const struct step *last = &graph->steps.items[block->end - 1];
		uint32_t *next = block->successors;
		size_t target;

		if (goes_on(graph, block->end - 1))
			*next++ = builder->block_of[block->end];
		if (jumps(last) && find_step(graph, last->target, &target))
			*next = builder->block_of[target];
		else if (last->flow == STEP_COMPUTED_JUMP)
			*next = graph->hub;
	}
	return NULL;
}

uint32_t flow_graph_successor(const struct flow_graph *graph, uint32_t block, size_t index)
{
	if (block == graph->hub)
		return index < graph->hub_successors.count ? graph->hub_successors.items[index]
							   : NO_BLOCK;
	return index < 2 ? graph->blocks.items[block].successors[index] : NO_BLOCK;
}

/* Appends what it reaches for the first time, in postorder. Meanwhile a rank counts successors. */
static struct tacho_error *search_from(struct flow_graph *graph, uint32_t root)
{
	struct basic_block *blocks = graph->blocks.items;
	AUTO_VEC u32_vec path = {0};

	blocks[root].is_root = true;
	blocks[root].rank = 0;
	TRY(VEC_PUSH(&path, root));
	while (path.count) {
		uint32_t block = path.items[path.count - 1];
		uint32_t next = flow_graph_successor(graph, block, blocks[block].rank++);

		if (next == NO_BLOCK) {
			TRY(VEC_PUSH(&graph->order, block));
			path.count--;
		} else if (blocks[next].rank == UNSEEN) {
			blocks[next].rank = 0;
			TRY(VEC_PUSH(&path, next));
		}
	}
	return NULL;
}

static struct tacho_error *rank_blocks(struct flow_graph *graph, uint32_t entry)
{
	TRY(search_from(graph, entry));
	for (uint32_t i = 1; i < graph->blocks.count; i++)
		if (graph->blocks.items[i].rank == UNSEEN &&
		    !graph->steps.items[graph->blocks.items[i].first].is_padding)
			TRY(search_from(graph, i));
	uint32_t *order = graph->order.items;

	for (size_t low = 0, high = graph->order.count - 1; low < high; low++, high--) {
		uint32_t block = order[low];

		order[low] = order[high];
		order[high] = block;
	}
	for (uint32_t rank = 0; rank < graph->order.count; rank++)
		graph->blocks.items[order[rank]].rank = rank;
	return NULL;
}

struct tacho_error *flow_graph_build(struct flow_graph *graph, const struct elf_file *file,
				     uint64_t entry)
{
	AUTO_FREE uint8_t *marks = calloc(graph->steps.count + 1, sizeof(*marks));
	AUTO_FREE uint32_t *block_of = calloc(graph->steps.count + 1, sizeof(*block_of));
	struct graph_builder builder = {
		.graph = graph, .file = file, .marks = marks, .block_of = block_of};
	size_t first;

	TRY_ALLOC(marks && block_of);
	if (!find_step(graph, entry, &first))
		return NULL;
	marks[first] = STARTS_BLOCK;
	mark_starts(&builder);
	TRY(make_blocks(&builder));
	return rank_blocks(graph, block_of[first]);
}

void flow_graph_free(struct flow_graph *graph)
{
	VEC_FREE(&graph->steps);
	VEC_FREE(&graph->blocks);
	VEC_FREE(&graph->order);
	VEC_FREE(&graph->hub_successors);
}
