/*
 * On arm64 a call leaves its return address in a register. Until the function stores that in a
 * frame record, which a leaf never does, frame pointers lead past its caller.
 */
#pragma once

#include "process/table.h"

/*
 * Whether `link`, as seen at `pc`, follows a call in another function. It does not once the
 * function has made a call of its own, or has used the register for something else.
 */
MUST_CHECK struct tacho_error *link_leads_to_caller(struct process_table *table,
						    struct address_space *space, uint64_t pc,
						    uint64_t link, bool *leads);
