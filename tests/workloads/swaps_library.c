/*
 * Usage: swaps_library FIRST SECOND [forks]
 *
 * Stops its parent, the recorder, and fills that one's ring with mappings. Unseen, it replaces one
 * library by another, and then runs the second one's function: before the recorder is back and
 * after.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef FUNCTION
volatile long sink;
void FUNCTION(void);

void FUNCTION(void)
{
	for (int i = 0; i < 100000; i++)
		sink += i;
}
#else
static void run_for(void (*function)(void), long milliseconds)
{
	clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		function();
}

static off_t recorded_size(void)
{
	struct stat status = {0};

	stat("perf.data", &status);
	return status.st_size;
}

int main(int argc, char **argv)
{
	enum { RING_OF_MAPPINGS = 128 * 1024 };
	void *library = argc > 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
	int fd = open(argv[0], O_RDONLY);
	pid_t recorder = getppid();

	if (!library)
		return 2;
	while (!recorded_size())
		usleep(1000);
	kill(recorder, SIGSTOP);
	usleep(50000);
	off_t before = recorded_size();

	for (int i = 0; i < 8000; i++)
		munmap(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0), 4096);
	if (argc > 3 && fork()) {
		wait(NULL);
		return 0;
	}
	dlclose(library);
	void (*second)(void) =
		__extension__(void (*)(void)) dlsym(dlopen(argv[2], RTLD_NOW), "second");

	run_for(second, 30);
	kill(recorder, SIGCONT);
	while (recorded_size() < before + RING_OF_MAPPINGS / 2)
		usleep(1000);
	run_for(second, 100);
	return 0;
}
#endif
