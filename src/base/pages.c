#include "base/pages.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * MIB)
#define WORTH_A_CALL (64 * KIB)
/* MADV_POPULATE_WRITE, from Linux 5.14. */
#define MAP_FOR_WRITING 23

/* To whole pages, since a mapping that advice has split cannot grow in place. */
static void advise(void *block, size_t size, int advice)
{
	size_t lead = (uintptr_t)block % (size_t)getpagesize();

	madvise((char *)block - lead, lead + size, advice);
}

void pages_prefer_huge(void *block, size_t size)
{
	if (size >= HUGE_PAGE)
		advise(block, malloc_usable_size(block), MADV_HUGEPAGE);
}

void *pages_allocate_table(size_t count, size_t item_size)
{
	size_t size;

	if (__builtin_mul_overflow(count, item_size, &size) || !size)
		return NULL;
	bool is_huge = size % HUGE_PAGE == 0;
	void *table = is_huge ? aligned_alloc(HUGE_PAGE, size) : calloc(1, size);

	if (!table || size < WORTH_A_CALL)
		return table;
	pages_prefer_huge(table, size);
	advise(table, size, MAP_FOR_WRITING);
	return is_huge ? memset(table, 0, size) : table;
}
