/* Functions and variables for generated recordings to point at. */
#define LINE __attribute__((aligned(64)))

struct stats {
	long hits, misses;
} LINE stats = {1, 1};

LINE long turn = 1, table[8] = {1};

__attribute__((noinline)) void on_big(void)
{
	stats.hits++;
}

__attribute__((noinline)) void on_little(void)
{
	stats.misses++;
}

__attribute__((noinline)) void on_both(void)
{
	turn += table[0];
}

int main(void)
{
	on_big();
	on_little();
	on_both();
	return 0;
}
