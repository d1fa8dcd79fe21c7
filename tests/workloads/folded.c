/* Two functions with the same code, each with an inlined call of its own, and a true alias. */
#define INLINED static inline __attribute__((always_inline))

void first(volatile long *sum);
void second(volatile long *sum);
void aliased(void);

#ifndef ONLY_SECOND
INLINED void in_first(volatile long *sum)
{
	for (long i = 0; i < 1000; i++)
		*sum += i;
}

__attribute__((noinline)) void first(volatile long *sum)
{
	in_first(sum);
}
#endif

#ifndef ONLY_FIRST
volatile long sink;

INLINED void in_second(volatile long *sum)
{
	for (long i = 0; i < 1000; i++)
		*sum += i;
}

__attribute__((noinline)) void second(volatile long *sum)
{
	in_second(sum);
}

INLINED void shared(void)
{
	sink *= 3;
}

__attribute__((noinline)) void aliased(void)
{
	shared();
}

void aliased_with_a_longer_name(void) __attribute__((alias("aliased")));

int main(void)
{
	first(&sink);
	second(&sink);
	aliased();
	shared();
	return 0;
}
#endif
