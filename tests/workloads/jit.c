/* Runs generated code under two names in turn, told through a map or a jitdump. Usage: jit map|dump
 */
#include <elf.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* A loop that counts its argument down. */
#ifdef __aarch64__
static const uint32_t loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
enum { MACHINE = EM_AARCH64 };
#else
static const uint8_t loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
enum { MACHINE = EM_X86_64 };
#endif

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static FILE *start_dump(void)
{
	struct {
		uint32_t magic, version, size, machine, padding, pid;
		uint64_t time, flags;
	} header = {0x4a695444, 1, sizeof(header), MACHINE, 0, getpid(), now()};
	char path[64];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	FILE *file = fopen(path, "w+");
	fwrite(&header, sizeof(header), 1, file);
	return mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED
		       ? NULL
		       : file;
}

static void dump_load(FILE *file, const void *code, const char *name, uint64_t index)
{
	struct {
		uint32_t kind, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t address, code_address, code_size, index;
	} load = {0,
		  sizeof(load) + strlen(name) + 1 + sizeof(loop),
		  now(),
		  getpid(),
		  getpid(),
		  (uintptr_t)code,
		  (uintptr_t)code,
		  sizeof(loop),
		  index};

	fwrite(&load, sizeof(load), 1, file);
	fwrite(name, strlen(name) + 1, 1, file);
	fwrite(loop, sizeof(loop), 1, file);
}

int main(int argc, char **argv)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	     path[64];
	int dumps = argc > 1 && strcmp(argv[1], "dump") == 0;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *file = dumps ? start_dump() : fopen(path, "w");
	memcpy(code, loop, sizeof(loop));
	__builtin___clear_cache(code, code + sizeof(loop));
	for (int turn = 0; turn <= dumps; turn++) {
		if (dumps)
			dump_load(file, code, turn ? "second_version" : "first_version", turn);
		else
			fprintf(file, "%lx %zx mapped code\n", (unsigned long)code, sizeof(loop));
		fflush(file);
		((void (*)(long))code)(300000000);
	}
	printf("%s\n", path);
	return 0;
}
