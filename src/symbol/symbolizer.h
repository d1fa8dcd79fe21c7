/*
 * Names for addresses. Nothing is read until an object is first asked about, and a name is right
 * or absent: a file that is not the one that was recorded gives none.
 *
 * A "position" is a file offset in a file or the vDSO, and a run-time address in anything else.
 * A symbolizer and its objects are for one thread at a time. Symbols live as long as it does.
 */
#pragma once

#include "base/build_id.h"
#include "debuginfo/source.h"
#include "debuginfo/variable.h"
#include "object/symbol_table.h"

struct recording_info;
struct runtime;
struct symbolizer;
struct object;

struct symbolizer_options {
	const char *symfs, *kallsyms, *vmlinux; /* the user's; each may be NULL */
	const char *kcore; /* a copy of the recorded kernel's code; may be NULL */
	bool keep_mangled;
	bool places_lambdas; /* in source frames, which takes reading their units' file tables */
	bool live;           /* the processes are running on this machine now */
	const char *hostname, *osrelease, *arch; /* of the recording; each may be NULL */
	const struct notes *notes;
	/* More about the recording; what is not known is zero. */
	uint64_t first_sample_time; /* tells it from other recordings */
	const u64_vec *part_starts; /* the same of each, where it is several files; may be NULL */
	uint64_t finished_at;       /* nanoseconds on the wall clock */
	uint32_t owner;             /* of the file */
	const char *path;           /* of the file; may be NULL */
	bool monotonic_times;       /* its times are CLOCK_MONOTONIC's, as jitdump's are */
};

/* Fills in everything that the options say about the recording. `path` is NULL or "-" for a pipe.
 */
void symbolizer_options_describe(struct symbolizer_options *options,
				 const struct recording_info *info, const char *path);

enum object_kind {
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_KERNEL,
	OBJECT_MODULE,
	OBJECT_JIT,      /* one process's executable anonymous memory */
	OBJECT_NAMELESS, /* [heap], [stack] and the like */
};

/* Where a process mapped some of a file's code. */
struct code_mapping {
	uint64_t start, length, file_offset;
};

/* What a recording knows about a mapped object. What it does not know is zero. */
struct object_key {
	enum object_kind kind;
	const char *path;
	struct build_id build_id;
	uint32_t major, minor;
	uint64_t inode, generation;
	int32_t pid; /* of a process that mapped it; part of the identity of a JIT object only */
	/* The kernel: where the symbol `anchor` (as "_text") lay. A module: where it starts. */
	uint64_t load_address;
	const char *anchor;
	uint64_t length; /* of the kernel's or a module's mapping */
	/* A file's first executable mapping, which tells apart layouts that share a build ID. */
	struct code_mapping code;
};

/* The options' strings must outlive the symbolizer. */
MUST_CHECK struct tacho_error *symbolizer_create(const struct symbolizer_options *options,
						 struct symbolizer **symbolizer);
void symbolizer_destroy(struct symbolizer *symbolizer);
DEFINE_AUTO(struct symbolizer, symbolizer_destroy)

/* The same key gives the same object, which lives as long as the symbolizer. Reads nothing. */
MUST_CHECK struct tacho_error *symbolizer_object(struct symbolizer *symbolizer,
						 const struct object_key *key,
						 struct object **object);

/* Whether the path is that of a jit-PID.dump file. */
bool is_jitdump_path(const char *path);

/* A process mapped this jit-PID.dump file at this time, which is 0 if unknown. */
MUST_CHECK struct tacho_error *symbolizer_map_jitdump(struct symbolizer *symbolizer, int32_t pid,
						      const char *path, uint64_t time);

/* Generated code that a child does not name itself has the name that its parent had at the fork. */
void object_set_forked(struct object *child, struct object *parent, uint64_t time);

/* Whether a JIT map or jitdump that has been read for it names anything. */
bool object_names_generated_code(const struct object *object);

const struct object_key *object_key(const struct object *object);

/* True if one thread may ask for its symbols while another uses the symbolizer. */
bool object_stands_alone(const struct object *object);

/* Starts loading the symbols on another thread, for an object that will be asked about soon. */
void object_prefetch(struct object *object);

/* Sets *symbol, to NULL where there is none. Fails only for lack of memory. */
MUST_CHECK struct tacho_error *object_symbol(struct object *object, uint64_t position,
					     uint64_t time, const struct symbol **symbol);

/* Rust calls all the closures of a function the same. Counts them from 1; 0 for the only one. */
MUST_CHECK struct tacho_error *object_number_closure(struct object *object,
						     const struct symbol *symbol, uint32_t *number);

/* For a position without a name: where the unwind table says that its function starts. */
MUST_CHECK struct tacho_error *object_function_start(struct object *object, uint64_t position,
						     bool *known, uint64_t *start);

/* True if object_symbol's answer depends on the time or may change, so it must not be cached. */
bool object_changes_over_time(const struct object *object);

/* The variable at an address in the object's own (linked) address space, .bss included. */
MUST_CHECK struct tacho_error *object_variable(struct object *object, uint64_t linked_address,
					       const struct symbol **symbol);

/* What DWARF says about the same. The first call reads all of the object's. */
MUST_CHECK struct tacho_error *object_variable_part(struct object *object, uint64_t linked_address,
						    struct variable_part *part);

/* What object_variable takes for a position, .bss included. False outside the object. */
bool object_data_address(struct object *object, uint64_t position, uint64_t *linked_address);
/*
 * What takes a position in this mapping of the object's code to a linked address. Data lies at the
 * same distance from the code in both. False if the mapping has none of its code.
 */
bool object_code_shift(struct object *object, uint64_t position, uint64_t length, uint64_t *shift);
/* After either of those: whether a segment has the linked address. */
bool object_is_loaded_at(const struct object *object, uint64_t linked_address);

/*
 * The source of a position: the innermost inlined function first and the real one last, each with
 * the line reached in it. *count is 0 without debug information. Strings live with the symbolizer.
 */
MUST_CHECK struct tacho_error *object_source(struct object *object, uint64_t position,
					     struct source_frame frames[INLINE_DEPTH_LIMIT],
					     size_t *count);

/* The same without files and lines, which take most of the time and memory. */
MUST_CHECK struct tacho_error *object_inlines(struct object *object, uint64_t position,
					      struct source_frame frames[INLINE_DEPTH_LIMIT],
					      size_t *count);

/* True once it is known that the object has no debug information. */
bool object_lacks_source(const struct object *object);

/*
 * Why some of the object's addresses have no name, where tacho looked, and the remedy. `runtime` is
 * the one that generated its code, and may be NULL.
 */
const char *object_explain_missing_names(struct object *object, const struct runtime *runtime,
					 bool in_full);
