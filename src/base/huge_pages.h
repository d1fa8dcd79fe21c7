/* Large tables are read at random, and with small pages most reads also miss the TLB. */
#pragma once

#include "base/common.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORTH_HUGE_PAGES (2 * MIB)

/* For a block from malloc, before it is first written. */
static inline void prefer_huge_pages(void *block, size_t size)
{
	if (size < WORTH_HUGE_PAGES)
		return;
	size_t lead = (uintptr_t)block % (size_t)getpagesize();

	/* All of its mapping, since realloc must copy one that advice has split. */
	madvise((char *)block - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
}
