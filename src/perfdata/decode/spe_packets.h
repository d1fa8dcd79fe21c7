/* Records of Arm's Statistical Profiling Extension, as the Arm ARM's chapter on their format has
 * them. */
#pragma once

#include "perfdata/format/cursor.h"

/* One sampled operation. What its packets do not give is 0. */
struct spe_record {
	uint64_t pc, address, physical_address, timestamp, events, source;
	uint32_t context, latency;
	uint8_t exception_level;
	uint8_t access; /* ACCESS_LOAD or ACCESS_STORE; 0 for another operation */
	bool atomic;
	bool has_pc, has_context, has_source;
};

/* Takes the next whole record, and counts the broken ones before it. False at the end. */
bool spe_next_record(struct cursor *trace, struct spe_record *record, uint64_t *broken);

/* A load's or store's data_src word. Source packets mean what the core with this MIDR says. */
uint64_t spe_data_source(const struct spe_record *record, uint64_t midr);
