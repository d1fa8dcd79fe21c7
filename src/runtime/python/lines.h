/* The tables that lead from a code object's instructions to its lines. */
#pragma once

#include "object/scanner.h"

/* `instruction` is in bytes, and negative before the first. 0 if the table gives it no line. */
uint32_t python_line_at(struct bytes table, unsigned minor, uint32_t first_line,
			int32_t instruction);
