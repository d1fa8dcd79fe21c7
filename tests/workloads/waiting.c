/*
 * Programs whose waits are known. Each thread that matters prints its name and the nanoseconds that
 * the scheduler says it ran, was runnable and was blocked.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

enum { ROUNDS = 10, MS = 1000000 };

pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER, journal = PTHREAD_MUTEX_INITIALIZER;
static sem_t turns[3], never;
static pthread_barrier_t both;
static atomic_int stops;
static int ends[2];

static long long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

struct account {
	long long wall, running, runnable;
};

static struct account take_account(void)
{
	struct account account = {0};
	FILE *file = fopen("/proc/thread-self/schedstat", "r");

	if (!file || fscanf(file, "%*d %lld", &account.runnable) != 1)
		exit(77);
	account.running = now(CLOCK_THREAD_CPUTIME_ID);
	account.wall = now(CLOCK_MONOTONIC);
	fclose(file);
	return account;
}

struct job {
	const char *name;
	void (*work)(void);
	pthread_t thread;
};

static void *do_job(void *argument)
{
	const struct job *job = argument;
	struct account start = take_account();

	pthread_setname_np(pthread_self(), job->name);
	job->work();
	struct account end = take_account();

	printf("%s %lld %lld %lld\n", job->name, end.running, end.runnable,
	       end.wall - start.wall - (end.running - start.running) -
		       (end.runnable - start.runnable));
	return NULL;
}

static void start(struct job *job)
{
	pthread_create(&job->thread, NULL, do_job, job);
}

static void run_both(struct job first, struct job second)
{
	start(&first);
	start(&second);
	pthread_join(first.thread, NULL);
	pthread_join(second.thread, NULL);
}

INLINED void burn(int ms)
{
	for (long long end = now(CLOCK_THREAD_CPUTIME_ID) + (long long)ms * MS;
	     now(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (volatile int i = 0; i < 20000;)
			i = i + 1;
}

NAMED static void spin(void)
{
	burn(200);
}

NAMED static void stand_by(void)
{
	while (!stops)
		continue;
}

NAMED static void wait_for_work(void)
{
	sem_wait(&never);
}

NAMED static void lead(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		sem_post(&turns[1]);
		sem_wait(&turns[0]);
	}
}

NAMED static void compute(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		sem_wait(&turns[1]);
		burn(15);
		sem_post(&turns[2]);
	}
}

NAMED static void doze(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		sem_wait(&turns[2]);
		usleep(30000);
		sem_post(&turns[0]);
	}
}

static void chain(void)
{
	struct job jobs[] = {{"a", lead},
			     {"b", compute},
			     {"c", doze},
			     {"bystander", stand_by},
			     {"spare", wait_for_work}};

	for (int i = 0; i < 5; i++)
		start(&jobs[4 - i]);
	pthread_join(jobs[0].thread, NULL);
	stops = 1;
	sem_post(&never);
	for (int i = 1; i < 5; i++)
		pthread_join(jobs[i].thread, NULL);
}

NAMED static void hold_ledger(void)
{
	pthread_mutex_lock(&ledger);
	sem_post(&turns[0]);
	usleep(300000);
	pthread_mutex_unlock(&ledger);
}

NAMED static void take_ledger(void)
{
	while (sem_trywait(&turns[0]))
		sched_yield();
	pthread_mutex_lock(&ledger);
	pthread_mutex_unlock(&ledger);
}

NAMED static void flush_log(void)
{
	static char block[1 << 16];
	int fd = open("log.bin", O_WRONLY | O_CREAT, 0600);

	for (long long end = now(CLOCK_MONOTONIC) + 300 * MS; now(CLOCK_MONOTONIC) < end;)
		if (pwrite(fd, block, sizeof(block), 0) < 0 || fsync(fd))
			exit(1);
}

NAMED static void produce(void)
{
	for (int i = 0; i < ROUNDS; i++)
		if (usleep(30000) || write(ends[1], "x", 1) != 1)
			exit(1);
}

NAMED static void consume(void)
{
	for (int i = 0; i < ROUNDS; i++)
		if (read(ends[0], (char[1]){0}, 1) != 1)
			exit(1);
}

static void connect_on_loopback(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	ends[0] = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (void *)&address, &size) ||
	    connect(ends[0], (void *)&address, size))
		exit(1);
	ends[1] = accept(listener, NULL, NULL);
	printf("port %d\n", ntohs(address.sin_port));
}

NAMED static void lock_in_order(pthread_mutex_t *first, pthread_mutex_t *second)
{
	pthread_mutex_lock(first);
	pthread_barrier_wait(&both);
	puts("locking");
	fflush(stdout);
	pthread_mutex_lock(second);
	abort();
}

NAMED static void debit(void)
{
	lock_in_order(&ledger, &journal);
}

NAMED static void credit(void)
{
	lock_in_order(&journal, &ledger);
}

static void keep_to_one_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
}

/* On a busy machine the recorder may be slow to look at the descriptors. */
static void linger(void)
{
	usleep(250000);
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";

	pthread_barrier_init(&both, NULL, 2);
	if (!strcmp(name, "spinners")) {
		keep_to_one_cpu();
		run_both((struct job){"left", spin}, (struct job){"right", spin});
	} else if (!strcmp(name, "chain")) {
		chain();
	} else if (!strcmp(name, "mutex")) {
		run_both((struct job){"waiter", take_ledger}, (struct job){"holder", hold_ledger});
	} else if (!strcmp(name, "fsync")) {
		struct job logger = {"logger", flush_log};

		start(&logger);
		pthread_join(logger.thread, NULL);
		linger();
	} else if (!strcmp(name, "deadlock")) {
		run_both((struct job){"debtor", debit}, (struct job){"creditor", credit});
	} else {
		if (!strcmp(name, "socket"))
			connect_on_loopback();
		else if (pipe(ends))
			return 1;
		run_both((struct job){"reader", consume}, (struct job){"writer", produce});
		linger();
	}
	return 0;
}
