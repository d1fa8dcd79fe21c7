#include "profile/memory/memory_keys.h"

#include "perfdata/decode/data_source.h"
#include "profile/memory/memory_place.h"
#include "profile/memory/type_keys.h"
#include "profile/profile.h"

#include <inttypes.h>

enum { FACET_BITS = 4 };

static struct tacho_error *facet_of(struct profile *profile, const struct key_input *input,
				    uint64_t *value)
{
	enum source_facet facet = *(const enum source_facet *)input->key->context;
	struct memory_memo *memo = &profile->memory;

	if (!memo->has_source || memo->source_word != input->resolved->sample->data_src) {
		memo->source_word = input->resolved->sample->data_src;
		memo->source = data_source_decode(memo->source_word);
		memo->has_source = true;
	}

	*value = (uint64_t)data_source_facet(&memo->source, facet) << FACET_BITS | facet;
	return NULL;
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

PLAIN_KEY(weight_of, input->resolved->sample->weight)
PLAIN_KEY(instruction_latency_of, input->resolved->sample->instruction_latency)
PLAIN_KEY(retire_latency_of, input->resolved->sample->retire_latency)
PLAIN_KEY(data_page_of, input->resolved->sample->data_page_size)
PLAIN_KEY(code_page_of, input->resolved->sample->code_page_size)
PLAIN_KEY(physical_of, input->resolved->sample->physical_address)
PLAIN_KEY(node_of, physical_node(profile->stream->info, input->resolved->sample->physical_address))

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
	uint64_t number = profile->stream->trust.samples;

	if (memo->sample_number != number || memo->address != address) {
		TRY(data_place_find(profile->stream->table, input->resolved->thread, address,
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

static const struct named_variable *variable_in(const struct profile *profile, uint64_t value)
{
	return value >> MARK_AT != IN_VARIABLE
		       ? NULL
		       : interned_bytes(
				 &profile->texts,
				 (uint32_t)(value % (UINT64_C(1) << MARK_AT) >> OFFSET_BITS));
}

static void mark_data_address(const struct profile *profile, uint64_t value, struct out *out)
{
	const struct named_variable *variable = variable_in(profile, value);

	out_text(out,
		 (variable ? variable->in_kernel : is_kernel_address(value)) ? "[k] " : "[.] ");
}

static void format_data_address(const struct profile *profile, uint64_t value, struct out *out)
{
	const struct named_variable *variable = variable_in(profile, value);

	if (!variable) {
		out_full_hex(out, value);
		return;
	}
	out_text(out, variable->name);
	out_text(out, "+0x");
	out_hex(out, value % (UINT64_C(1) << OFFSET_BITS), 0);
}

/* Programs get the mark of a line too. */
static void format_cache_line(const struct profile *profile, uint64_t value, struct out *out)
{
	mark_data_address(profile, value, out);
	format_data_address(profile, value, out);
}

static struct tacho_error *data_symbol_of(struct profile *profile, const struct key_input *input,
					  uint64_t *value)
{
	return name_address(profile, input, input->resolved->sample->address, value);
}

static struct tacho_error *cache_line_of(struct profile *profile, const struct key_input *input,
					 uint64_t *value)
{
	uint64_t size = cache_line_size(profile->stream->info);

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
	int node = physical_node(profile->stream->info, value);

	out_text(out, !value ? "N/A" : is_kernel_address(value) ? "[k] " : "[.] ");
	if (value)
		out_full_hex(out, value);
	if (node != NO_NODE) {
		out_text(out, " node ");
		out_i64(out, node, 0);
	}
}

static struct tacho_error *range_of(struct profile *profile, const struct key_input *input,
				    uint64_t *value)
{
	const struct recording_info *info = profile->stream->info;
	const struct recorded_memory_range *range =
		physical_range(info, input->resolved->sample->physical_address);

	*value = range ? (uint64_t)(range - info->memory_ranges.items) : UINT64_MAX;
	return NULL;
}

static void format_range(const struct profile *profile, uint64_t value, struct out *out)
{
	if (value >= profile->stream->info->memory_ranges.count) {
		out_text(out, "N/A");
		return;
	}
	const struct recorded_memory_range *range =
		&profile->stream->info->memory_ranges.items[value];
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

static const struct key_type facet_type = {.format = format_facet};
static const struct key_type address_type = {.format = format_data_address,
					     .mark = mark_data_address};
static const struct key_type line_type = {.format = format_cache_line};
static const struct key_type physical_type = {.format = format_physical};
static const struct key_type node_type = {.format = format_node};
static const struct key_type range_type = {.format = format_range};
static const struct key_type page_type = {.format = format_page_size};

#define OF(function, field, flag)                                                     \
	.of_sample = (function), .needs = PERF_SAMPLE_##field, .record_flag = (flag), \
	.is_thread_safe = true
#define OF_FACET(facet)                                                                     \
	OF(facet_of, DATA_SRC, "'tacho mem record'"), .context = &(const enum source_facet) \
	{                                                                                   \
		FACET_##facet                                                               \
	}
#define OF_ADDRESS(function) \
	OF(function, ADDR, "-d, or 'tacho mem record'"), .looks_up_addresses = true
#define OF_TYPE(facet)                                                                \
	.of_sample = type_key_of, .is_thread_safe = true, .looks_up_addresses = true, \
	.context = &(const enum type_facet)                                           \
	{                                                                             \
		TYPE_##facet                                                          \
	}
#define OF_PHYSICAL(function) OF(function, PHYS_ADDR, "--phys-data")
#define OF_LATENCY(function) OF(function, WEIGHT_TYPE, "-W")

const struct sort_key memory_keys[] = {
	{"mem", "Memory access", &facet_type, OF_FACET(PLACE)},
	{"cache", "Cache", &facet_type, OF_FACET(CACHE)},
	{"memory", "Memory", &facet_type, OF_FACET(MEMORY)},
	{"region", "Memory Region", &facet_type, OF_FACET(REGION)},
	{"snoop", "Snoop", &facet_type, OF_FACET(SNOOP)},
	{"tlb", "TLB access", &facet_type, OF_FACET(TLB), .alias = "dtlb"},
	{"locked", "Locked", &facet_type, OF_FACET(LOCK)},
	{"blocked", "Blocked", &facet_type, OF_FACET(BLOCKED)},
	{"op", "Mem Op", &facet_type, OF_FACET(OPERATION)},
	{"symbol_daddr", "Data Symbol", &address_type, OF_ADDRESS(data_symbol_of)},
	{"variable", "Variable", &text_type, OF_ADDRESS(variable_of)},
	{"dso_daddr", "Data Object", &text_type, OF_ADDRESS(data_object_of)},
	{"dcacheline", "Data Cacheline", &line_type, OF_ADDRESS(cache_line_of)},
	{"type", "Data Type", &text_type, OF_TYPE(WHOLE)},
	{"typeoff", "Data Type Offset", &text_type, OF_TYPE(OFFSET)},
	{"typecln", "Data Type Cacheline", &text_type, OF_TYPE(CACHE_LINE)},
	{"phys_daddr", "Data Physical Address", &physical_type, OF_PHYSICAL(physical_of)},
	{"phys_node", "Data Node", &node_type, OF_PHYSICAL(node_of), .alias = "node"},
	{"phys_range", "Data Physical Range", &range_type, OF_PHYSICAL(range_of)},
	{"data_page_size", "Data Page Size", &page_type,
	 OF(data_page_of, DATA_PAGE_SIZE, "--data-page-size")},
	{"code_page_size", "Code Page Size", &page_type,
	 OF(code_page_of, CODE_PAGE_SIZE, "--code-page-size")},
	{"local_weight", "Local Weight", &number_type, OF_LATENCY(weight_of), .alias = "weight"},
	{"local_ins_lat", "Local INSTR Latency", &number_type, OF_LATENCY(instruction_latency_of),
	 .alias = "ins_lat"},
	{"local_retire_lat", "Local Retire Latency", &number_type, OF_LATENCY(retire_latency_of),
	 .alias = "retire_lat"},
	{"local_p_stage_cyc", "Local Pipeline Stage Cycle", &number_type,
	 OF_LATENCY(retire_latency_of), .alias = "p_stage_cyc"},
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
