/*
 * Two functions run in turn, and only `faults` touches new pages. It runs long enough to have a
 * rate even if one sample holds a stall of the whole machine.
 */
#include <stddef.h>
#include <sys/mman.h>
#include <time.h>

enum { PAGE = 4096, PAGES = 256, WORK_PER_PAGE = 5000 };

static volatile unsigned long sink;

static double cpu_seconds(void)
{
	return (double)clock() / CLOCKS_PER_SEC;
}

__attribute__((noinline)) static void faults(volatile char *pages)
{
	for (size_t page = 0; page < PAGES; page++) {
		pages[page * PAGE] = 1;
		for (int i = 0; i < WORK_PER_PAGE; i++)
			sink += page;
	}
}

__attribute__((noinline)) static void sums(void)
{
	for (int i = 0; i < PAGES * WORK_PER_PAGE; i++)
		sink += (unsigned long)i;
}

/* With any argument, it goes on until it is killed. */
int main(int argc, char **argv)
{
	(void)argv;
	size_t size = (size_t)PAGES * PAGE;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int round = 0; (!round || argc > 1) && pages != MAP_FAILED; round++) {
		for (double end = cpu_seconds() + 0.6; cpu_seconds() < end;) {
			faults(pages);
			madvise(pages, size, MADV_DONTNEED);
		}
		for (double end = cpu_seconds() + 0.2; cpu_seconds() < end;)
			sums();
	}
	return pages == MAP_FAILED;
}
