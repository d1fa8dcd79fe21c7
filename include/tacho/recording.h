/* The samples of a perf.data file, in order of time, with names for their stacks. */
#ifndef TACHO_RECORDING_H
#define TACHO_RECORDING_H

#include <tacho/error.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For one thread at a time. Different handles are independent. */
struct tacho_recording;

enum {
	TACHO_RECORDING_INLINES = 1, /* inlined functions get frames of their own */
	TACHO_RECORDING_LINES = 2,   /* frames have files and lines */
	TACHO_RECORDING_MANGLED = 4, /* C++ and Rust names stay as the linker has them */
};

/* Zero is the default of every field but `size`. Strings are copied. */
struct tacho_recording_options {
	size_t size;          /* sizeof(struct tacho_recording_options) */
	uint64_t flags;       /* TACHO_RECORDING_... */
	size_t max_stack;     /* 0: any depth */
	const char *symfs;    /* look for programs and libraries under this folder */
	const char *kallsyms; /* a copy of the recorded kernel's /proc/kallsyms */
	const char *vmlinux;  /* the recorded kernel's image */
	/* Told of a file cut short, lost samples, cut stacks and missing names; NULL drops them. */
	void (*on_note)(void *context, const char *text);
	void *note_context;
};

/* The library owns frames and samples, and may add fields at their end. */
struct tacho_frame {
	uint64_t address;
	const char *function; /* NULL: it has no name */
	uint64_t offset;      /* from the start of the symbol that holds the address */
	const char *object;   /* a path, or a name such as "[kernel.kallsyms]"; NULL: not mapped */
	const char *file;     /* NULL: unknown, or not asked for */
	uint32_t line;
	bool inlined; /* into the next frame */
	bool kernel;
};

struct tacho_sample {
	const char *event;
	const char *comm;
	int32_t pid, tid, cpu;                   /* -1: not recorded */
	uint64_t time;                           /* in nanoseconds; 0: not recorded */
	uint64_t period;                         /* how many events the sample stands for */
	uint64_t data_address;                   /* 0: not recorded */
	size_t depth;                            /* at least 1 */
	const struct tacho_frame *const *frames; /* the sampled instruction first */
};

/* A path of "-" is standard input. `options` may be NULL. */
TACHO_API struct tacho_error *tacho_recording_open(const char *path,
						   const struct tacho_recording_options *options,
						   struct tacho_recording **recording);

/*
 * Sets *sample, to NULL at the end. It and its strings are valid until the next call. After an
 * error, the recording can only be closed.
 */
TACHO_API struct tacho_error *tacho_recording_next(struct tacho_recording *recording,
						   const struct tacho_sample **sample);

/* How many samples the kernel dropped, in the part that has been read. */
TACHO_API uint64_t tacho_recording_lost_samples(const struct tacho_recording *recording);

/* Accepts NULL. */
TACHO_API void tacho_recording_close(struct tacho_recording *recording);

#ifdef __cplusplus
}
#endif

#endif
