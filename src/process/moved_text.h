/*
 * To get huge pages for their code, programs copy it to anonymous memory at the same address. The
 * kernel reports that as it does generated code, but the file still has its names and tables.
 */
#pragma once

#include "process/table.h"

/* As address_space_map() for a process, but text that was only moved stays mapped to its file. */
MUST_CHECK struct tacho_error *map_keeping_moved_text(struct process_table *table,
						      struct address_space *space,
						      struct mapping mapping, uint64_t time);
