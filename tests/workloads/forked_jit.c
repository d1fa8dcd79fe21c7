/*
 * A child runs generated code that its parent named, and then its own, in a place where the parent
 * puts something else. Prints the paths of both maps.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* A loop that counts its argument down. */
#ifdef __aarch64__
static const uint32_t loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#else
static const uint8_t loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#endif

static void generate(char *code, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "a");
	memcpy(code, loop, sizeof(loop));
	__builtin___clear_cache(code, code + sizeof(loop));
	fprintf(map, "%lx %zx %s\n", (unsigned long)code, sizeof(loop), name);
	fclose(map);
	puts(path);
	fflush(stdout);
}

int main(void)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	generate(code, "inherited");
	if (fork()) {
		generate(code + 64, "never_run");
		return wait(NULL) < 0;
	}
	generate(code + 64, "childs_own");
	((void (*)(long))code)(200000000);
	((void (*)(long))(code + 64))(200000000);
	return 0;
}
