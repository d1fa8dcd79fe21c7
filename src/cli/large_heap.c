#include "cli/large_heap.h"

#include "base/common.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_SIZE (2 * MIB)
/* Enough for the tables that every sample reads. More would only keep the holes of grown arrays. */
#define HEAP_ROOM (24 * MIB)
/* Past that room, larger blocks get their own mappings, which grow without a copy. */
#define OWN_MAPPING_FROM MIB

/* A profile's tables are read at random, and with small pages most reads miss the TLB. */
void prefer_huge_pages(void)
{
#ifdef __GLIBC__
	enum { USUAL_TOP_PAD = 128 * KIB };
	char *start = sbrk(0);

	if (!mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_FROM) ||
	    !mallopt(M_TRIM_THRESHOLD, 2 * HEAP_ROOM) || !mallopt(M_TOP_PAD, HEAP_ROOM))
		return;
	void *volatile makes_it_grow = malloc(OWN_MAPPING_FROM / 2);

	free(makes_it_grow);
	mallopt(M_TOP_PAD, USUAL_TOP_PAD);
	char *end = sbrk(0);

	start += -(uintptr_t)start % HUGE_PAGE_SIZE;
	if (start < end)
		madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
#endif
}
