#include "debuginfo/types/access.h"

#include "base/search.h"
#include "debuginfo/source.h"
#include "debuginfo/types/data_flow.h"
#include "debuginfo/variable.h"
#include "object/steps.h"

#define FUNCTION_SIZE_LIMIT (4 * MIB)

/* Each step of the function that has an operand in memory. */
struct function_accesses {
	size_t first, count;
	bool is_followed;
};

struct placed_access {
	uint64_t address;
	struct data_access access;
};

struct known_accesses {
	struct map by_function; /* from a DIE */
	VEC(struct function_accesses) functions;
	VEC(struct placed_access) accesses;
};

/* A function's ranges are its hot and its cold part, and the first that DWARF lists has the entry.
 */
static struct tacho_error *decode_function(const struct described_code *code,
					   const struct dwarf_unit *unit, Dwarf_Die *function,
					   step_vec *steps, uint64_t *entry)
{
	AUTO_VEC range_index ranges = {0};
	uint64_t done = 0, room = FUNCTION_SIZE_LIMIT;

	TRY(dwarf_unit_ranges(unit, function, 0, &ranges));
	*entry = ranges.count ? ranges.items[0].start : 0;
	range_index_finish(&ranges);
	VEC_FOREACH(range, &ranges) {
		struct bytes bytes = elf_file_bytes_at(code->file, range->start);
		uint64_t size = range->end - range->start;

		if (range->start < done || size > MIN(room, bytes.size)) {
			steps->count = 0;
			return NULL;
		}
		TRY(steps_decode(&(struct object_code){.bytes = bytes.start,
						       .size = size,
						       .address = range->start,
						       .machine = code->file->header.e_machine},
				 steps));
		done = range->end;
		room -= size;
	}
	return NULL;
}

static void take_callee(struct type_catalog *catalog, Dwarf_Die *callee, struct step *call,
			struct data_type **result)
{
	struct data_type *type = type_of_die(catalog, callee);

	if (type && type->kind == TYPE_POINTER)
		*result = type_target(catalog, type);
	if (dwarf_hasattr_integrate(callee, DW_AT_noreturn))
		call->flow = STEP_STOP;
}

/* Optimised code has a DIE for most calls. For the rest, the target's own DIE is sought. */
static struct tacho_error *find_callees(struct type_catalog *catalog,
					const struct function_locations *locations,
					struct flow_graph *graph, struct data_type **results)
{
	struct step *steps = graph->steps.items;

	VEC_FOREACH(call, &locations->calls) {
		size_t next = flow_graph_step_from(graph, call->return_address);

		if (next && steps[next - 1].flow == STEP_CALL &&
		    steps[next - 1].address + steps[next - 1].size == call->return_address) {
			take_callee(catalog, &call->callee, &steps[next - 1], &results[next - 1]);
			steps[next - 1].target = 0;
		}
	}
	VEC_FOREACH(step, &graph->steps) {
		struct dwarf_unit *unit = NULL;
		Dwarf_Die callee;

		if (step->flow == STEP_CALL && step->target)
			TRY(source_function(catalog->dwarf, step->target, NULL, &unit, &callee));
		if (unit)
			take_callee(catalog, &callee, step, &results[step - steps]);
	}
	return NULL;
}

static struct tacho_error *follow_function(const struct described_code *code,
					   const struct dwarf_unit *unit, Dwarf_Die *die,
					   struct function_accesses *function)
{
	AUTO(function_locations_free) struct function_locations locations = {0};
	AUTO(flow_graph_free) struct flow_graph graph = {0};
	struct known_accesses *known = code->dwarf->accesses;
	struct flow_input input = {.code = code, .graph = &graph, .locations = &locations};

	TRY(dwarf_types(code->dwarf, &input.catalog));
	TRY(decode_function(code, unit, die, &graph.steps, &input.entry));
	if (!graph.steps.count)
		return NULL;
	AUTO_FREE struct data_type **results =
		calloc(graph.steps.count, sizeof(struct data_type *));
	AUTO_FREE struct data_access *accesses = calloc(graph.steps.count, sizeof(*accesses));

	TRY_ALLOC(results && accesses);
	input.results = results;
	TRY(function_locations_read(input.catalog, unit, die, &locations));
	TRY(find_callees(input.catalog, &locations, &graph, results));
	TRY(flow_graph_build(&graph, code->file, input.entry));
	TRY(data_flow_solve(&input, accesses));
	*function = (struct function_accesses){.first = known->accesses.count, .is_followed = true};
	for (size_t i = 0; i < graph.steps.count; i++)
		if (graph.steps.items[i].access || accesses[i].width)
			TRY(VEC_PUSH(&known->accesses,
				     (struct placed_access){.address = graph.steps.items[i].address,
							    .access = accesses[i]}));
	function->count = known->accesses.count - function->first;
	return TAKE(input.catalog->failure);
}

static struct data_access access_in(const struct known_accesses *known,
				    const struct function_accesses *function, uint64_t address)
{
	const struct placed_access *first =
		function->count ? known->accesses.items + function->first : NULL;
	size_t number = COUNT_UP_TO(first, function->count, address, address);

	if (first && number && first[number - 1].address == address)
		return first[number - 1].access;
	return (struct data_access){.kind = function->is_followed ? DATA_NONE : DATA_UNKNOWN};
}

struct tacho_error *data_access_find(const struct described_code *code, uint64_t address,
				     const struct symbol_entry *symbol, struct data_access *access)
{
	struct dwarf_info *dwarf = code->dwarf;
	struct function_accesses function = {0};
	struct dwarf_unit *unit = NULL;
	Dwarf_Die die;

	*access = (struct data_access){.kind = DATA_UNDESCRIBED};
	TRY(source_function(dwarf, address, symbol, &unit, &die));
	if (!unit)
		return NULL;
	if (!dwarf->accesses)
		TRY_ALLOC(dwarf->accesses = calloc(1, sizeof(*dwarf->accesses)));
	struct known_accesses *known = dwarf->accesses;
	const uint32_t *index = map_find(&known->by_function, (uintptr_t)die.addr);

	if (index) {
		function = known->functions.items[*index];
	} else {
		TRY_LIBDW(TRY(follow_function(code, unit, &die, &function)));
		TRY(VEC_PUSH(&known->functions, function));
		TRY(map_put(&known->by_function, (uintptr_t)die.addr,
			    (uint32_t)known->functions.count - 1));
	}
	*access = access_in(known, &function, address);
	return NULL;
}

struct tacho_error *data_access_at(struct dwarf_info *dwarf, uint64_t address,
				   struct data_access *access)
{
	struct type_catalog *catalog;
	struct data_type *type;
	uint64_t offset = 0;

	TRY(dwarf_types(dwarf, &catalog));
	TRY_LIBDW(type = variable_type_at(catalog, address, &offset));
	*access = (struct data_access){
		.field = field_at((struct type_place){.type = type, .offset = (int64_t)offset},
				  false),
		.is_global = true,
		.catalog = catalog};
	access->kind = access->field.type ? DATA_TYPED : DATA_UNKNOWN;
	return TAKE(catalog->failure);
}

void known_accesses_destroy(struct known_accesses *accesses)
{
	if (!accesses)
		return;
	map_free(&accesses->by_function);
	VEC_FREE(&accesses->functions);
	VEC_FREE(&accesses->accesses);
	free(accesses);
}
