/*
 * Two threads that hand a byte back and forth as fast as they can. It prints how often the kernel
 * says that each of two callers blocked. Late in the storm, it sleeps once and starts a program.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))

static int there[2], back[2];
static long blocked_often, blocked_rarely;

static long count_waits(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

NAMED static void *answer(void *unused)
{
	for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
		continue;
	return unused;
}

NAMED static long ask(void)
{
	long before = count_waits();
	char byte = 0;

	if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
		exit(1);
	return count_waits() - before;
}

NAMED static void ask_often(void)
{
	blocked_often += ask();
}

NAMED static void ask_rarely(void)
{
	volatile long room[8] = {0};

	blocked_rarely += ask() + room[0];
}

/* However slow the machine, there are many more waits than it takes to notice a storm. */
static void storm(long milliseconds, int least_rounds)
{
	struct timespec start, now;

	clock_gettime(CLOCK_MONOTONIC, &start);
	do {
		ask_often();
		ask_often();
		ask_rarely();
		clock_gettime(CLOCK_MONOTONIC, &now);
	} while (--least_rounds > 0 ||
		 (now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 <
			 milliseconds);
}

NAMED static int pause_once(void)
{
	return usleep(300000) != 0;
}

int main(void)
{
	pthread_t thread;

	if (pipe(there) || pipe(back) || pthread_create(&thread, NULL, answer, NULL))
		return 1;
	storm(400, 8000);
	if (pause_once() || system("sleep 0.3")) /* NOLINT(cert-env33-c) */
		return 1;
	storm(50, 100);
	printf("ask_often %ld\nask_rarely %ld\n", blocked_often, blocked_rarely);
	return 0;
}
