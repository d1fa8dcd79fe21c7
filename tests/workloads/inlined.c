/* Spends its time in a function that is inlined into another. */
static volatile long sink;

static inline __attribute__((always_inline)) void helper(void)
{
	for (long i = 0; i < 1000; i++)
		sink += i;
}

__attribute__((noinline)) static void holder(void)
{
	for (long i = 0; i < 150000; i++)
		helper();
}

int main(void)
{
	holder();
	return 0;
}
