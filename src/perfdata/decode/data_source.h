/*
 * The one decoder of a sample's data_src word, for Linux 7.3's ABI whatever the system's headers
 * say. Each facet of a word is a number, and two words share a number exactly when they share a
 * name.
 */
#pragma once

#include "base/out.h"

/* Where each field of the word starts. */
enum {
	SOURCE_OPERATION_AT = 0,
	SOURCE_OLD_LEVEL_AT = 5,
	SOURCE_SNOOP_AT = 19,
	SOURCE_LOCK_AT = 24,
	SOURCE_TLB_AT = 26,
	SOURCE_LEVEL_AT = 33,
	SOURCE_REMOTE_AT = 37,
	SOURCE_MORE_SNOOP_AT = 38,
	SOURCE_BLOCKED_AT = 40,
	SOURCE_HOPS_AT = 43,
	SOURCE_REGION_AT = 46,
	SOURCE_RESERVED_AT = 51,
};

/* Nearest first, which is not the ABI's order. */
enum memory_level {
	LEVEL_L0,
	LEVEL_L1,
	LEVEL_FILL_BUFFER,
	LEVEL_L2,
	LEVEL_L2_MISS_BUFFER,
	LEVEL_L3,
	LEVEL_L4,
	LEVEL_ANY_CACHE,
	LEVEL_MEMORY_SIDE_CACHE,
	LEVEL_RAM,
	LEVEL_CXL,
	LEVEL_PMEM,
	LEVEL_UNCACHED,
	LEVEL_IO,
	LEVEL_SEVERAL, /* the old bits name more than one */
	LEVEL_NONE,
};

/* Each of these is a set of bits, and 0 where the hardware does not say. */
enum { ACCESS_LOAD = 1, ACCESS_STORE = 2, ACCESS_PREFETCH = 4, ACCESS_EXECUTE = 8 };
enum { OUTCOME_HIT = 1, OUTCOME_MISS = 2 };
enum {
	SNOOP_NONE = 1,
	SNOOP_HIT = 2,
	SNOOP_MISS = 4,
	SNOOP_HITM = 8,
	SNOOP_FORWARD = 16,
	SNOOP_PEER = 32
};
enum { TLB_HIT = 1, TLB_MISS = 2, TLB_L1 = 4, TLB_L2 = 8, TLB_WALKER = 16, TLB_FAULT = 32 };
enum { BLOCKED_BY_DATA = 1, BLOCKED_BY_ADDRESS = 2 };

enum lock_state { LOCK_UNKNOWN, LOCK_NOT_HELD, LOCK_HELD };
enum { HOPS_SAME_NODE = 1, HOPS_SAME_SOCKET, HOPS_SAME_BOARD, HOPS_OTHER_BOARD };

struct data_source {
	enum memory_level level;
	enum lock_state lock;
	uint16_t old_levels; /* of LEVEL_SEVERAL */
	uint16_t reserved;   /* bits that no known ABI defines */
	uint8_t access, outcome, snoop, tlb, blocked, hops, region;
	bool remote;
};

struct data_source data_source_decode(uint64_t word);
/* In the new fields, with the old bits of the outcome. Not for LEVEL_SEVERAL. */
uint64_t data_source_encode(const struct data_source *source);

/* An atomic operation that is marked as both counts as a load. 0 for what is neither. */
static inline unsigned data_source_kind(const struct data_source *source)
{
	return source->access & ACCESS_LOAD ? ACCESS_LOAD : source->access & ACCESS_STORE;
}

enum source_facet {
	FACET_OPERATION,
	FACET_PLACE,  /* level, distance and outcome; numbers rise with the distance */
	FACET_CACHE,  /* which cache, at any distance */
	FACET_MEMORY, /* which kind of memory, at any distance */
	FACET_REGION,
	FACET_SNOOP,
	FACET_TLB,
	FACET_LOCK,
	FACET_BLOCKED,
	FACET_COUNT,
};

uint32_t data_source_facet(const struct data_source *source, enum source_facet facet);
void data_source_facet_name(enum source_facet facet, uint32_t value, struct out *out);

/* A source with only the level, distance and outcome of a FACET_PLACE value. */
struct data_source data_source_of_place(uint32_t place);

/* As "L2 MHB". */
const char *memory_level_name(enum memory_level level);

/* As `script -F data_src` has it after the number: "|OP LOAD|LVL L1 hit|SNP None|...". */
void data_source_describe(uint64_t word, struct out *out);
