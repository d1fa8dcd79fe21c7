#include "profile/memory_keys.h"

#include "perfdata/decode/data_source.h"
#include "profile/memory_place.h"
#include "profile/profile.h"

#include <inttypes.h>

enum { FACET_BITS = 4 };

static inline uint64_t facet_of(struct profile *profile, const struct key_input *input,
				enum source_facet facet)
{
	struct memory_memo *memo = &profile->memory;

	if (!memo->has_source || memo->source_word != input->resolved->sample->data_src) {
		memo->source_word = input->resolved->sample->data_src;
		memo->source = data_source_decode(memo->source_word);
		memo->has_source = true;
	}

	return (uint64_t)data_source_facet(&memo->source, facet) << FACET_BITS | facet;
}

static void format_facet(UNUSED const struct profile *profile, uint64_t value, struct out *out)
{
	data_source_facet_name(value % (1 << FACET_BITS), (uint32_t)(value >> FACET_BITS), out);
}

/* Defines the function of a key whose value is an expression of `input`. */
#define PLAIN_KEY(function, expression)                                                     \
	static struct tacho_error *function(UNUSED struct profile *profile,                 \
					    const struct key_input *input, uint64_t *value) \
	{                                                                                   \
		*value = (uint64_t)(expression);                                            \
		return NULL;                                                                \
	}

PLAIN_KEY(operation_of, facet_of(profile, input, FACET_OPERATION))
PLAIN_KEY(place_of, facet_of(profile, input, FACET_PLACE))
PLAIN_KEY(cache_of, facet_of(profile, input, FACET_CACHE))
PLAIN_KEY(memory_of, facet_of(profile, input, FACET_MEMORY))
PLAIN_KEY(region_of, facet_of(profile, input, FACET_REGION))
PLAIN_KEY(snoop_of, facet_of(profile, input, FACET_SNOOP))
PLAIN_KEY(tlb_of, facet_of(profile, input, FACET_TLB))
PLAIN_KEY(lock_of, facet_of(profile, input, FACET_LOCK))
PLAIN_KEY(blocked_of, facet_of(profile, input, FACET_BLOCKED))
PLAIN_KEY(weight_of, input->resolved->sample->weight)
PLAIN_KEY(instruction_latency_of, input->resolved->sample->instruction_latency)
PLAIN_KEY(retire_latency_of, input->resolved->sample->retire_latency)
PLAIN_KEY(data_page_of, input->resolved->sample->data_page_size)
PLAIN_KEY(code_page_of, input->resolved->sample->code_page_size)
PLAIN_KEY(physical_of, input->resolved->sample->physical_address)
PLAIN_KEY(node_of,
	  physical_node(profile->resolver->info, input->resolved->sample->physical_address))

/*
 * A data address stands for itself, unless it lies in a variable: then its value has top bits that
 * only a pointer's tag could have, the variable's number and the offset.
 */
enum { IN_VARIABLE = 1, MARK_AT = 62, TAG_AT = 56, OFFSET_BITS = 36 };

struct named_variable {
	const char *name;
	uint64_t in_kernel;
};

static struct tacho_error *find_place(struct profile *profile, const struct key_input *input,
				      uint64_t address, struct data_place *place)
{
	struct memory_memo *memo = &profile->memory;
	uint64_t number = profile->resolver->trust.samples;

	if (memo->sample_number != number || memo->address != address) {
		TRY(data_place_find(profile->resolver->table, input->resolved->thread, address,
				    &memo->place));
		memo->sample_number = number;
		memo->address = address;
	}
	*place = memo->place;
	return NULL;
}

static struct tacho_error *name_address(struct profile *profile, const struct key_input *input,
					uint64_t address, uint64_t *value)
{
	struct data_place place;
	uint32_t id;

	TRY(find_place(profile, input, address, &place));
	*value = address >> MARK_AT == IN_VARIABLE ? address % (UINT64_C(1) << TAG_AT) : address;
	if (!place.variable)
		return NULL;
	uint64_t offset = place.linked_address - place.variable->start;
	struct named_variable variable = {.name = place.variable->name,
					  .in_kernel = is_kernel_address(address)};
	TRY(intern(&profile->texts, &variable, sizeof(variable), &id));
	if (!(offset >> OFFSET_BITS) && !(id >> (MARK_AT - OFFSET_BITS)))
		*value = (uint64_t)IN_VARIABLE << MARK_AT | (uint64_t)id << OFFSET_BITS | offset;
	return NULL;
}

static void out_address(struct out *out, uint64_t address)
{
	out_text(out, is_kernel_address(address) ? "[k] 0x" : "[.] 0x");
	out_repeat(out, '0', __builtin_clzll(address | 1) / 4);
	out_hex(out, address, 0);
}

static void format_data_address(const struct profile *profile, uint64_t value, struct out *out)
{
	if (value >> MARK_AT != IN_VARIABLE) {
		out_address(out, value);
		return;
	}
	const struct named_variable *variable = interned_bytes(
		&profile->texts, (uint32_t)(value % (UINT64_C(1) << MARK_AT) >> OFFSET_BITS));
	out_text(out, variable->in_kernel ? "[k] " : "[.] ");
	out_text(out, variable->name);
	out_text(out, "+0x");
	out_hex(out, value % (UINT64_C(1) << OFFSET_BITS), 0);
}

static struct tacho_error *data_symbol_of(struct profile *profile, const struct key_input *input,
					  uint64_t *value)
{
	return name_address(profile, input, input->resolved->sample->address, value);
}

static struct tacho_error *cache_line_of(struct profile *profile, const struct key_input *input,
					 uint64_t *value)
{
	uint64_t size = cache_line_size(profile->resolver->info);

	return name_address(profile, input, input->resolved->sample->address & ~(size - 1), value);
}

static struct tacho_error *variable_of(struct profile *profile, const struct key_input *input,
				       uint64_t *value)
{
	struct data_place place;

	TRY(find_place(profile, input, input->resolved->sample->address, &place));
	return profile_text(profile, place.variable ? place.variable->name : UNKNOWN_NAME, value);
}

static struct tacho_error *data_object_of(struct profile *profile, const struct key_input *input,
					  uint64_t *value)
{
	struct data_place place;

	TRY(find_place(profile, input, input->resolved->sample->address, &place));
	struct memory_memo *memo = &profile->memory;
	if (memo->object_name != data_place_object_name(&place)) {
		TRY(profile_text(profile, data_place_object_name(&place), &memo->object_value));
		memo->object_name = data_place_object_name(&place);
	}
	*value = memo->object_value;
	return NULL;
}

static void format_node(UNUSED const struct profile *profile, uint64_t value, struct out *out)
{
	if ((int)value == NO_NODE)
		out_text(out, "N/A");
	else
		out_printf(out, "node %d", (int)value);
}

static void format_physical(const struct profile *profile, uint64_t value, struct out *out)
{
	int node = physical_node(profile->resolver->info, value);

	if (value)
		out_address(out, value);
	else
		out_text(out, "N/A");
	if (node != NO_NODE) {
		out_text(out, " node ");
		out_i64(out, node, 0);
	}
}

static struct tacho_error *range_of(struct profile *profile, const struct key_input *input,
				    uint64_t *value)
{
	const struct recording_info *info = profile->resolver->info;
	const struct recorded_memory_range *range =
		physical_range(info, input->resolved->sample->physical_address);

	*value = range ? (uint64_t)(range - info->memory_ranges.items) : UINT64_MAX;
	return NULL;
}

static void format_range(const struct profile *profile, uint64_t value, struct out *out)
{
	if (value >= profile->resolver->info->memory_ranges.count) {
		out_text(out, "N/A");
		return;
	}
	const struct recorded_memory_range *range =
		&profile->resolver->info->memory_ranges.items[value];
	out_printf(out, "0x%" PRIx64 "-0x%" PRIx64 " node %" PRIu32, range->start, range->end - 1,
		   range->node);
}

void out_page_size(struct out *out, uint64_t size)
{
	const char *unit = "BKMGT";

	for (; size && size % KIB == 0 && unit[1]; size /= KIB)
		unit++;
	if (size)
		out_printf(out, "%" PRIu64 "%c", size, *unit);
	else
		out_text(out, "N/A");
}

static void format_page_size(UNUSED const struct profile *profile, uint64_t value, struct out *out)
{
	out_page_size(out, value);
}

#define OF_SOURCE NULL, format_facet, NULL, PERF_SAMPLE_DATA_SRC, "'tacho mem record'"
#define NEEDS_ADDRESS .needs = PERF_SAMPLE_ADDR, .record_flag = "-d, or 'tacho mem record'"
#define NEEDS_PHYSICAL .needs = PERF_SAMPLE_PHYS_ADDR, .record_flag = "--phys-data"
#define OF_LATENCY NULL, format_number_key, NULL, PERF_SAMPLE_WEIGHT_TYPE, "-W"

const struct sort_key memory_keys[] = {
	{"mem", NULL, "Memory access", place_of, OF_SOURCE},
	{"cache", NULL, "Cache", cache_of, OF_SOURCE},
	{"memory", NULL, "Memory", memory_of, OF_SOURCE},
	{"region", NULL, "Memory Region", region_of, OF_SOURCE},
	{"snoop", NULL, "Snoop", snoop_of, OF_SOURCE},
	{"tlb", "dtlb", "TLB access", tlb_of, OF_SOURCE},
	{"locked", NULL, "Locked", lock_of, OF_SOURCE},
	{"blocked", NULL, "Blocked", blocked_of, OF_SOURCE},
	{"op", NULL, "Mem Op", operation_of, OF_SOURCE},
	{"symbol_daddr", NULL, "Data Symbol", data_symbol_of, NULL, format_data_address,
	 NEEDS_ADDRESS},
	{"variable", NULL, "Variable", variable_of, NULL, format_text_key, compare_text_key,
	 NEEDS_ADDRESS},
	{"dso_daddr", NULL, "Data Object", data_object_of, NULL, format_text_key, compare_text_key,
	 NEEDS_ADDRESS},
	{"dcacheline", NULL, "Data Cacheline", cache_line_of, NULL, format_data_address,
	 NEEDS_ADDRESS},
	{"phys_daddr", NULL, "Data Physical Address", physical_of, NULL, format_physical,
	 NEEDS_PHYSICAL},
	{"phys_node", "node", "Data Node", node_of, NULL, format_node, NEEDS_PHYSICAL},
	{"phys_range", NULL, "Data Physical Range", range_of, NULL, format_range, NEEDS_PHYSICAL},
	{"data_page_size", NULL, "Data Page Size", data_page_of, NULL, format_page_size, NULL,
	 PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size"},
	{"code_page_size", NULL, "Code Page Size", code_page_of, NULL, format_page_size, NULL,
	 PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size"},
	{"local_weight", "weight", "Local Weight", weight_of, OF_LATENCY},
	{"local_ins_lat", "ins_lat", "Local INSTR Latency", instruction_latency_of, OF_LATENCY},
	{"local_retire_lat", "retire_lat", "Local Retire Latency", retire_latency_of, OF_LATENCY},
	{"local_p_stage_cyc", "p_stage_cyc", "Local Pipeline Stage Cycle", retire_latency_of,
	 OF_LATENCY},
	{0},
};

const char *memory_default_sort(const struct recording_info *info)
{
	uint64_t fields = 0;

	VEC_FOREACH(event, &info->events)
		if ((*event)->attr.type != PERF_TYPE_SOFTWARE)
			fields |= (*event)->attr.sample_type;
	/* Page faults have an address, and no source or latency. */
	if (!(fields & PERF_SAMPLE_DATA_SRC))
		return "sym,dso,symbol_daddr,dso_daddr";
	if (fields & PERF_SAMPLE_WEIGHT_STRUCT)
		return "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,"
		       "local_ins_lat,local_retire_lat";
	if (fields & PERF_SAMPLE_WEIGHT)
		return "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked";
	return "mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked";
}
