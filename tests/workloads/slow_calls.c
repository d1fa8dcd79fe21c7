/* Calls whose number, length and arguments are known. The first word chooses which. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CALLED __attribute__((noipa))

enum mood { CALM, HURRIED };

struct order {
	int id;
	unsigned low : 3, flags : 5;
	const char *owner;
	char tag[8];
	struct order *next;
	short sizes[2][3];
};

long orders_seen = 41;
static jmp_buf way_out;

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* NOLINTNEXTLINE: the probes read the arguments */
CALLED int serve(int id, const char *kind, long microseconds, enum mood mood)
{
	for (long end = now() + 1000 * microseconds; now() < end;)
		;
	return -id;
}

CALLED long fibonacci(int n)
{
	volatile long sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);

	return sum;
}

/* Optimised, these end with a jump: into a library, to a neighbour, and to who knows where. */
CALLED int nap(unsigned microseconds)
{
	return usleep(microseconds + 1);
}

CALLED int pass_on(int id)
{
	return serve(id, "passed", 2000, CALM);
}

CALLED int dispatch(int (*next)(unsigned), unsigned microseconds)
{
	return next(microseconds + 1);
}

CALLED const char *escape(int how)
{
	if (how)
		longjmp(way_out, 1);
	return "stayed";
}

static inline __attribute__((always_inline)) long weigh(int weight)
{
	return orders_seen += weight;
}

CALLED long ship(struct order *order, int copies)
{
	volatile int total = order->id * copies;

	orders_seen += total; /* the line with a local */
	return weigh(copies) + total;
}

static void *recurse(void *unused)
{
	fibonacci(10);
	return unused;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	struct order second = {.id = -9};
	struct order first = {7, 1, 21, "ada", "rush", &second, {{1, 2, 3}, {4, 5, 6}}};
	pthread_t threads[3];

	for (int i = 0; !strcmp(mode, "serve") && i < 1000; i++)
		serve(i, i % 100 == 7 ? "slow" : "quick", i % 100 == 7 ? 10000 : 100, HURRIED);
	if (!strcmp(mode, "family")) {
		for (int i = 0; i < 3; i++)
			if (pthread_create(&threads[i], NULL, recurse, NULL))
				return 1;
		for (int i = 0; i < 3; i++)
			pthread_join(threads[i], NULL);
		if (fork() == 0)
			_exit(fibonacci(10) != 55);
		wait(NULL);
		return 3;
	}
	for (int i = 0; !strcmp(mode, "jumps") && i < 4; i++) {
		nap(20000);
		pass_on(i);
		dispatch(usleep, 1000);
	}
	for (volatile int i = 0; !strcmp(mode, "escape") && i < 10; i++)
		if (!setjmp(way_out))
			escape(i < 3);
	if (!strcmp(mode, "ship"))
		ship(&first, 3);
	while (!strcmp(mode, "forever"))
		nap(1000);
	return 0;
}
