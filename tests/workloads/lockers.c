/* Threads that wait for known times. The argument names the scene. */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
enum { ROUNDS = 5, SLEEP_US = 20000 };

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static int held[2], done[2];

static void pass(int fd, int is_write)
{
	char byte = 0;

	if ((is_write ? write(fd, &byte, 1) : read(fd, &byte, 1)) != 1)
		_exit(1);
}

KEPT static void hold_through_sleep(void)
{
	pthread_mutex_lock(&ledger);
	pass(held[1], 1);
	usleep(SLEEP_US);
	pthread_mutex_unlock(&ledger);
	pass(done[0], 0);
}

KEPT static void *want_ledger(void *unused)
{
	pthread_setname_np(pthread_self(), "waiter");
	for (int i = 0; i < ROUNDS; i++) {
		pass(held[0], 0);
		pthread_mutex_lock(&ledger);
		pthread_mutex_unlock(&ledger);
		pass(done[1], 1);
	}
	return unused;
}

KEPT static void *map_and_unmap(void *unused)
{
	for (int i = 0; i < 1500; i++) {
		char *page = mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

		munmap(page, 1 << 16);
	}
	return unused;
}

int main(int argc, char **argv)
{
	int maps = argc > 1 && !strcmp(argv[1], "mmap"), count = maps ? 4 : 1;
	pthread_t threads[4];

	if (pipe(held) || pipe(done))
		return 1;
	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, maps ? map_and_unmap : want_ledger, NULL);
	for (int i = 0; i < ROUNDS && !maps; i++)
		hold_through_sleep();
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
