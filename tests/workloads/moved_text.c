/* Copies a page of its code to anonymous memory in the same place, and runs it there. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 1 << 16 }; /* the largest */

#define MOVED __attribute__((noinline, section("moved")))

static volatile long sink;

MOVED __attribute__((aligned(PAGE))) static void leaf(void)
{
	for (long i = 0; i < 150000000; i++)
		sink = i;
}

MOVED static void middle(void)
{
	leaf();
	sink = 0;
}

/* Fills the page, so that nothing else moves with it. */
__asm__(".pushsection moved, 1, \"ax\"; .balign 65536; .popsection");

int main(int argc, char **argv)
{
	static char saved[PAGE];
	void *page = (void *)leaf;

	memcpy(saved, page, PAGE);
	if (mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		 0) != page)
		return 1;
	memcpy(page, saved, PAGE);
	__builtin___clear_cache(page, (char *)page + PAGE);
	mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	puts("moved");
	fflush(stdout);
	do
		middle();
	while (argc > 1 && strcmp(argv[1], "forever") == 0);
	return 0;
}
