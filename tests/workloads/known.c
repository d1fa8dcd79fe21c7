/* Programs whose counts and profiles are known. Usage: known MODE [NUMBER] */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile long sink;
volatile long watched;

__attribute__((always_inline)) static inline void work(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sink += i;
}

static long cpu_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* By the clock, so that neither the machine's speed nor its load changes the answer. */
__attribute__((always_inline)) static inline void work_for(long milliseconds)
{
	for (long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
		work(100000);
}

APART static void heavy(long milliseconds)
{
	work_for(3 * milliseconds);
}

APART static void light(long milliseconds)
{
	work_for(milliseconds);
}

APART static void split(long milliseconds)
{
	heavy(milliseconds / 4);
	light(milliseconds / 4);
	sink = 0;
}

static void pages(long count)
{
	size_t size = (size_t)sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, size * (count + 1), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size * (count + 1), MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++)
		memory[size * i] = 1;
}

static void writes(long count)
{
	for (int fd = open("/dev/null", O_WRONLY); count--;)
		sink += write(fd, "ab", 1 + count % 2);
}

static void stores(long count)
{
	while (count--)
		watched = count;
}

APART static void descend(int frames, long milliseconds)
{
	volatile char room[1024];

	room[0] = (char)frames;
	if (frames)
		descend(frames - 1, milliseconds);
	else
		light(milliseconds);
	sink += room[0];
}

static void deep(long frames)
{
	descend((int)frames, 200);
}

APART static void on_signal(int number)
{
	light(200);
	sink = number;
}

APART static void handler(long unused)
{
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	sink = unused;
}

APART static void clocks(long count)
{
	for (struct timespec now; count--;)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

APART static void naps(long milliseconds)
{
	for (int i = 0; i < 4; i++)
		usleep(milliseconds * 250);
	light(20);
}

static void *brief(void *argument)
{
	work(20000);
	return argument;
}

/* A brief thread ends before its first sample is due. */
static void *sampled(void *argument)
{
	work_for(2);
	return argument;
}

static void churn(long milliseconds)
{
	pthread_t thread;

	for (long end = cpu_milliseconds() + milliseconds, i = 0; cpu_milliseconds() < end; i++)
		if (pthread_create(&thread, NULL, i % 32 ? brief : sampled, NULL) == 0)
			pthread_join(thread, NULL);
}

static void named(long milliseconds)
{
	prctl(PR_SET_NAME, "a\"b\\c,\033[1m<i>");
	light(milliseconds);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long number);
	} modes[] = {{"split", split}, {"pages", pages},     {"writes", writes}, {"stores", stores},
		     {"deep", deep},   {"handler", handler}, {"clocks", clocks}, {"naps", naps},
		     {"churn", churn}, {"named", named}};

	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(modes[0]); i++) {
		if (strcmp(argv[1], modes[i].name) == 0) {
			modes[i].run(argc > 2 ? strtol(argv[2], NULL, 10) : 0);
			return 0;
		}
	}
	fputs("no such mode\n", stderr);
	return 2;
}
