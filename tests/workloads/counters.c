/* A global whose fields share a cache line. */
struct stats {
	long hits, misses;
} __attribute__((aligned(64)));

struct stats stats = {1, 1};

int main(void)
{
	return stats.hits != stats.misses;
}
