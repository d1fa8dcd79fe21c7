#include "perfdata/decode/data_source.h"

#define NOT_AVAILABLE "N/A"

/* Each level with its number in mem_lvl_num. */
#define NUMBERED_LEVELS(X)                                 \
	X(LEVEL_L0, 7, "L0")                               \
	X(LEVEL_L1, 1, "L1")                               \
	X(LEVEL_FILL_BUFFER, 12, "LFB/MAB")                \
	X(LEVEL_L2, 2, "L2")                               \
	X(LEVEL_L2_MISS_BUFFER, 5, "L2 MHB")               \
	X(LEVEL_L3, 3, "L3")                               \
	X(LEVEL_L4, 4, "L4")                               \
	X(LEVEL_ANY_CACHE, 11, "Any cache")                \
	X(LEVEL_MEMORY_SIDE_CACHE, 6, "Memory-side Cache") \
	X(LEVEL_RAM, 13, "RAM")                            \
	X(LEVEL_CXL, 9, "CXL")                             \
	X(LEVEL_PMEM, 14, "PMEM")                          \
	X(LEVEL_UNCACHED, 8, "Uncached")                   \
	X(LEVEL_IO, 10, "I/O")                             \
	X(LEVEL_NONE, 15, NOT_AVAILABLE)

#define BY_LEVEL(level, number, name) [level] = {number, name},
#define BY_NUMBER(level, number, name) [number] = (level),

static const struct {
	uint8_t number;
	const char *name;
} levels[] = {[LEVEL_SEVERAL] = {15, "Several levels"}, NUMBERED_LEVELS(BY_LEVEL)};

static const uint8_t level_by_number[16] = {[0] = LEVEL_NONE, NUMBERED_LEVELS(BY_NUMBER)};

/* The bits of mem_lvl that follow "not available", "hit" and "miss". */
static const struct {
	enum memory_level level;
	uint8_t hops;
} old_levels[] = {
	{LEVEL_L1},
	{LEVEL_FILL_BUFFER},
	{LEVEL_L2},
	{LEVEL_L3},
	{LEVEL_RAM},
	{LEVEL_RAM, HOPS_SAME_SOCKET},
	{LEVEL_RAM, HOPS_SAME_BOARD},
	{LEVEL_ANY_CACHE, HOPS_SAME_SOCKET},
	{LEVEL_ANY_CACHE, HOPS_SAME_BOARD},
	{LEVEL_IO},
	{LEVEL_UNCACHED},
};

static const char *const hop_names[] = {
	[HOPS_SAME_NODE] = "core, same node",
	[HOPS_SAME_SOCKET] = "node, same socket",
	[HOPS_SAME_BOARD] = "socket, same board",
	[HOPS_OTHER_BOARD] = "board",
};

static const char *const region_names[] = {
	NOT_AVAILABLE,     "Reserved",           "Local shared cache",     "Local non-shared cache",
	"Other I/O agent", "Other shared cache", "Other non-shared cache", "MMIO",
	"Memory region 0", "Memory region 1",    "Memory region 2",        "Memory region 3",
	"Memory region 4", "Memory region 5",    "Memory region 6",        "Memory region 7",
};

static const char *const outcome_names[] = {"", " hit", " miss", " hit or miss"};
static const char *const lock_names[] = {
	[LOCK_UNKNOWN] = NOT_AVAILABLE, [LOCK_NOT_HELD] = "No", [LOCK_HELD] = "Yes"};

/* By bit. */
static const char *const access_names[] = {"LOAD", "STORE", "PFETCH", "EXEC"};
static const char *const snoop_names[] = {"None", "Hit", "Miss", "HitM", "Fwd", "Peer"};
static const char *const tlb_names[] = {"L1", "L2", "Walker", "Fault"};
static const char *const blocked_names[] = {"Data", "Addr"};

static inline unsigned field(uint64_t word, unsigned start, unsigned width)
{
	return (unsigned)(word >> start) & ((1U << width) - 1);
}

/* A field of flags starts with one for "not available", which some drivers leave set beside others.
 */
static inline uint8_t flags(uint64_t word, unsigned start, unsigned count)
{
	return (uint8_t)field(word, start + 1, count);
}

static void fall_back_on_old_bits(unsigned bits, struct data_source *source)
{
	if (bits & (bits - 1)) {
		source->level = LEVEL_SEVERAL;
		source->old_levels = (uint16_t)bits;
	} else if (bits) {
		uint8_t hops = old_levels[__builtin_ctz(bits)].hops;

		source->level = old_levels[__builtin_ctz(bits)].level;
		source->remote |= hops != 0;
		source->hops = source->hops ? source->hops : hops;
	}
}

struct data_source data_source_decode(uint64_t word)
{
	struct data_source source = {
		.access = flags(word, SOURCE_OPERATION_AT, 4),
		.level = level_by_number[field(word, SOURCE_LEVEL_AT, 4)],
		.outcome = flags(word, SOURCE_OLD_LEVEL_AT, 2),
		.remote = field(word, SOURCE_REMOTE_AT, 1),
		.hops = (uint8_t)field(word, SOURCE_HOPS_AT, 3),
		.snoop = (uint8_t)(flags(word, SOURCE_SNOOP_AT, 4) |
				   field(word, SOURCE_MORE_SNOOP_AT, 2) << 4),
		.tlb = flags(word, SOURCE_TLB_AT, 6),
		.lock = flags(word, SOURCE_LOCK_AT, 1)   ? LOCK_HELD
			: field(word, SOURCE_LOCK_AT, 1) ? LOCK_UNKNOWN
							 : LOCK_NOT_HELD,
		.blocked = flags(word, SOURCE_BLOCKED_AT, 2),
		.region = (uint8_t)field(word, SOURCE_REGION_AT, 5),
		.reserved = (uint16_t)(word >> SOURCE_RESERVED_AT),
	};

	if (source.level == LEVEL_NONE)
		fall_back_on_old_bits(field(word, SOURCE_OLD_LEVEL_AT + 3, ARRAY_SIZE(old_levels)),
				      &source);
	return source;
}

static uint64_t encode_flags(unsigned bits, unsigned start)
{
	return (uint64_t)(bits ? bits << 1 : 1) << start;
}

uint64_t data_source_encode(const struct data_source *source)
{
	uint64_t word = encode_flags(source->access, SOURCE_OPERATION_AT) |
			encode_flags(source->outcome, SOURCE_OLD_LEVEL_AT) |
			encode_flags(source->tlb, SOURCE_TLB_AT) |
			encode_flags(source->blocked, SOURCE_BLOCKED_AT) |
			(uint64_t)(source->snoop >> 4) << SOURCE_MORE_SNOOP_AT |
			(uint64_t)levels[source->level].number << SOURCE_LEVEL_AT |
			(uint64_t)source->remote << SOURCE_REMOTE_AT |
			(uint64_t)source->hops << SOURCE_HOPS_AT |
			(uint64_t)source->region << SOURCE_REGION_AT |
			(uint64_t)source->reserved << SOURCE_RESERVED_AT;

	if (!source->snoop || source->snoop % SNOOP_FORWARD)
		word |= encode_flags(source->snoop % SNOOP_FORWARD, SOURCE_SNOOP_AT);
	if (source->lock != LOCK_NOT_HELD)
		word |= encode_flags(source->lock == LOCK_HELD, SOURCE_LOCK_AT);
	return word;
}

/* The parts of a place's number. A source with no level comes after every distance. */
enum {
	PLACE_OUTCOME_AT = 0,
	PLACE_OLD_LEVELS_AT = 2,
	PLACE_HOPS_AT = 13,
	PLACE_LEVEL_AT = 16,
	PLACE_REMOTE_AT = 20,
	PLACE_UNPLACED_AT = 21
};
/* For FACET_CACHE and FACET_MEMORY: served by the other of the two. */
#define ELSEWHERE UINT32_MAX

static inline uint32_t place_of(const struct data_source *source)
{
	return (uint32_t)source->outcome << PLACE_OUTCOME_AT |
	       (uint32_t)source->old_levels << PLACE_OLD_LEVELS_AT |
	       (uint32_t)source->hops << PLACE_HOPS_AT | (uint32_t)source->level << PLACE_LEVEL_AT |
	       (uint32_t)source->remote << PLACE_REMOTE_AT |
	       (uint32_t)(source->level == LEVEL_NONE) << PLACE_UNPLACED_AT;
}

struct data_source data_source_of_place(uint32_t place)
{
	return (struct data_source){
		.level = field(place, PLACE_LEVEL_AT, 4),
		.outcome = (uint8_t)field(place, PLACE_OUTCOME_AT, 2),
		.old_levels = (uint16_t)field(place, PLACE_OLD_LEVELS_AT, ARRAY_SIZE(old_levels)),
		.hops = (uint8_t)field(place, PLACE_HOPS_AT, 3),
		.remote = field(place, PLACE_REMOTE_AT, 1),
	};
}

static uint32_t level_among(const struct data_source *source, enum memory_level first,
			    enum memory_level last)
{
	struct data_source level = {.level = source->level, .old_levels = source->old_levels};

	if (source->level < LEVEL_SEVERAL && (source->level < first || source->level > last))
		return ELSEWHERE;
	if (source->level != LEVEL_NONE && source->outcome == OUTCOME_MISS)
		level.outcome = OUTCOME_MISS;
	return place_of(&level);
}

uint32_t data_source_facet(const struct data_source *source, enum source_facet facet)
{
	switch (facet) {
	case FACET_OPERATION:
		return source->access;
	case FACET_PLACE:
		return place_of(source);
	case FACET_CACHE:
		return level_among(source, LEVEL_L0, LEVEL_ANY_CACHE);
	case FACET_MEMORY:
		return level_among(source, LEVEL_MEMORY_SIDE_CACHE, LEVEL_IO);
	case FACET_REGION:
		return source->region;
	case FACET_SNOOP:
		return source->snoop;
	case FACET_TLB:
		return source->tlb;
	case FACET_LOCK:
		return source->lock;
	default:
		return source->blocked;
	}
}

const char *memory_level_name(enum memory_level level)
{
	return levels[level].name;
}

static void name_flags(unsigned bits, const char *const *names, const char *between,
		       struct out *out)
{
	if (!bits)
		out_text(out, NOT_AVAILABLE);
	for (; bits; bits &= bits - 1) {
		out_text(out, names[__builtin_ctz(bits)]);
		if (bits & (bits - 1))
			out_text(out, between);
	}
}

static void name_distance(bool remote, unsigned hops, struct out *out)
{
	if (remote)
		out_text(out, "Remote ");
	if (hops >= ARRAY_SIZE(hop_names)) {
		out_printf(out, "(unknown hops %u) ", hops);
	} else if (hops) {
		out_text(out, hop_names[hops]);
		out_char(out, ' ');
	}
}

static void name_place(uint32_t place, struct out *out)
{
	struct data_source source = data_source_of_place(place);
	bool bracketed = source.old_levels && (source.remote || source.hops);

	name_distance(source.remote, source.hops, out);
	out_text(out, bracketed ? "(" : source.old_levels ? "" : levels[source.level].name);
	for (unsigned bits = source.old_levels; bits; bits &= bits - 1) {
		unsigned hops = old_levels[__builtin_ctz(bits)].hops;

		name_distance(hops, hops, out);
		out_text(out, levels[old_levels[__builtin_ctz(bits)].level].name);
		out_text(out, bits & (bits - 1) ? " or " : bracketed ? ")" : "");
	}
	out_text(out, outcome_names[source.outcome]);
}

void data_source_facet_name(enum source_facet facet, uint32_t value, struct out *out)
{
	switch (facet) {
	case FACET_OPERATION:
		name_flags(value, access_names, " or ", out);
		break;
	case FACET_PLACE:
	case FACET_CACHE:
	case FACET_MEMORY:
		if (value == ELSEWHERE)
			out_text(out, facet == FACET_CACHE ? "Other (memory)" : "Other (cache)");
		else
			name_place(value, out);
		break;
	case FACET_REGION:
		if (value < ARRAY_SIZE(region_names))
			out_text(out, region_names[value]);
		else
			out_printf(out, "Unknown region %u", value);
		break;
	case FACET_SNOOP:
		name_flags(value, snoop_names, " or ", out);
		break;
	case FACET_TLB:
		name_flags(value / TLB_L1, tlb_names, " or ", out);
		out_text(out, outcome_names[value % TLB_L1]);
		break;
	case FACET_LOCK:
		out_text(out, lock_names[value]);
		break;
	default:
		name_flags(value, blocked_names, " ", out);
	}
}

void data_source_describe(uint64_t word, struct out *out)
{
	static const struct {
		const char *label;
		enum source_facet facet;
	} parts[] = {{"|OP ", FACET_OPERATION}, {"|LVL ", FACET_PLACE}, {"|SNP ", FACET_SNOOP},
		     {"|TLB ", FACET_TLB},      {"|LCK ", FACET_LOCK},  {"|BLK  ", FACET_BLOCKED},
		     {"|Region ", FACET_REGION}};
	struct data_source source = data_source_decode(word);

	for (size_t i = 0; i < ARRAY_SIZE(parts) - !source.region; i++) {
		out_text(out, parts[i].label);
		data_source_facet_name(parts[i].facet, data_source_facet(&source, parts[i].facet),
				       out);
	}
	if (source.reserved)
		out_printf(out, "|Unknown bits 0x%x", source.reserved);
}
