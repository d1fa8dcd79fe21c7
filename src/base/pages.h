/* Advice to the kernel about large allocations, where page faults would outweigh the work. */
#pragma once

#include "base/common.h"

/* For a block from malloc. Does nothing for one that is too small to hold a huge page. */
void pages_prefer_huge(void *block, size_t size);

/* As calloc, for a table that is not empty, and whose every page will soon be read and then
 * written. */
void *pages_allocate_table(size_t count, size_t item_size);
