/* Spends its time under main, outer and middle, in an inlined loop. Usage: nested_calls ROUNDS */
#include <stdlib.h>

static volatile long sink;

__attribute__((always_inline)) static inline void count_up(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sink = i;
}

__attribute__((noinline)) static void innermost(long rounds)
{
	count_up(rounds);
}

__attribute__((noinline)) static void middle(long rounds)
{
	innermost(rounds);
	sink = 0;
}

__attribute__((noinline)) static void outer(long rounds)
{
	middle(rounds);
	sink = 0;
}

int main(int argc, char **argv)
{
	outer(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
	return 0;
}
