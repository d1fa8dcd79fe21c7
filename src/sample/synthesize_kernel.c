/* Where the running kernel and its modules lie. */
#include "base/file.h"
#include "base/text.h"
#include "object/identity.h"
#include "sample/synthesize.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

enum { LINE_SIZE = 1024 };

/* For a kernel that does not tell its size. */
#define LARGEST_KERNEL (256 * MIB)
/* arm64's "Kernel code" leaves out this much at the start. */
#define KERNEL_HEAD_SIZE (64 * KIB)
#define UPPER_HALF (UINT64_C(1) << 63)

static void close_stream(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

/* The first of the two symbols that can anchor the kernel. It lies early in a long list. */
static const char *find_anchor(uint64_t *address)
{
	AUTO(close_stream) FILE *symbols = fopen("/proc/kallsyms", "re");
	const char *anchor = "_text";
	char line[LINE_SIZE];

	*address = 0;
	while (symbols && fgets(line, sizeof(line), symbols)) {
		uint64_t here = strtoull(line, NULL, 16);

		if (text_ends_with(line, " _text\n")) {
			*address = here;
			return "_text";
		}
		if (text_ends_with(line, " _stext\n")) {
			anchor = "_stext";
			*address = here;
			if (!here)
				break;
		} else if (*address && here > *address) {
			break;
		}
	}
	return anchor;
}

/* The list of symbols would tell too, but reading all of it takes a tenth of a second. */
static uint64_t kernel_size(void)
{
	AUTO(close_stream) FILE *ranges = fopen("/proc/iomem", "re");
	char line[LINE_SIZE], *next;

	while (ranges && fgets(line, sizeof(line), ranges)) {
		uint64_t first = strtoull(line, &next, 16), last = strtoull(next + 1, NULL, 16);

		if (text_ends_with(line, ": Kernel code\n") && last > first)
			return last - first + 1 + KERNEL_HEAD_SIZE;
	}
	return LARGEST_KERNEL;
}

/* A line of /proc/modules: "NAME SIZE USERS DEPENDENTS STATE ADDRESS". */
static struct tacho_error *synthesize_modules(struct synthesizer *synthesizer)
{
	AUTO(close_stream) FILE *modules = fopen("/proc/modules", "re");
	char line[4 * LINE_SIZE], path[sizeof(line) + 2];

	while (modules && fgets(line, sizeof(line), modules)) {
		char *size = strchr(line, ' ');
		const char *address = strstr(line, " 0x");

		if (!size || !address)
			continue;
		struct mmap_record module = {.pid = -1,
					     .start = strtoull(address, NULL, 16),
					     .length = strtoull(size, NULL, 10),
					     .protection = PROT_READ | PROT_EXEC,
					     .path = path};
		*size = '\0';
		snprintf(path, sizeof(path), "[%s]", line);
		if (!module.start)
			continue;
		module.build_id = build_id_of_module(line);
		TRY(synthesize_mapping(synthesizer, &module, PERF_RECORD_MISC_KERNEL));
	}
	return NULL;
}

struct tacho_error *synthesize_kernel(struct synthesizer *synthesizer)
{
	char path[32];
	struct mmap_record kernel = {.pid = -1,
				     .protection = PROT_READ | PROT_EXEC,
				     .build_id = build_id_of_kernel(),
				     .path = path};

	snprintf(path, sizeof(path), "[kernel.kallsyms]%s", find_anchor(&kernel.file_offset));
	kernel.start = kernel.file_offset ? kernel.file_offset : UPPER_HALF;
	kernel.length = kernel.file_offset ? kernel_size() : UPPER_HALF - 1;
	if (!kernel.file_offset)
		note(synthesizer->notes,
		     "the kernel hides its addresses, so its functions will have no names; "
		     "'sudo sysctl kernel.kptr_restrict=0' shows them");
	TRY(synthesize_mapping(synthesizer, &kernel, PERF_RECORD_MISC_KERNEL));
	return synthesize_modules(synthesizer);
}
