/*
 * libdw allocates for every register up to the highest that an unwind table names, and again for
 * each state that the table saves. So a few damaged bytes would cost gigabytes, and every entry is
 * checked before libdw gets to run it.
 */
#pragma once

#include "debuginfo/cfi_entry.h"

struct eh_frame_guard {
	struct cfi_table table;
	bool usable;
	/* The sorted pairs of .eh_frame_hdr: a function and its entry, both from `index_address`.
	 */
	const uint8_t *index;
	size_t count; /* 0: there is no index, so all entries have been checked */
	uint64_t index_address, table_address;
};

/* Must come before libdw opens the table. */
struct eh_frame_guard eh_frame_guard_of(const struct elf_file *file);
bool eh_frame_guard_allows(const struct eh_frame_guard *guard, uint64_t address);
/* The offset of the only entry that may cover the address. Needs an index. */
uint64_t eh_frame_indexed_entry(const struct eh_frame_guard *guard, uint64_t address);

/* For a file that libdw has opened. */
bool debug_frame_is_modest(const struct elf_file *file);
