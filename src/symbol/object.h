/* What the files of this folder share about a symbolizer and its objects. */
#pragma once

#include "base/hash.h"
#include "base/intern.h"
#include "base/out.h"
#include "base/relay.h"
#include "object/elf_file.h"
#include "object/symbol_table.h"
#include "store/store.h"
#include "symbol/symbolizer.h"

#include <stdatomic.h>

/* Whether the recording was made here. */
enum sameness { SAMENESS_UNKNOWN, SAMENESS_SAME, SAMENESS_DIFFERENT };

struct jitdump_file {
	int32_t pid;
	const char *path;
	uint64_t mapped_at;
};

/* Threads that load objects read the part above `keys`, which never changes. */
struct symbolizer {
	struct symbolizer_options options;
	struct store store;
	enum sameness host, release; /* by their names */
	bool uses_debuginfod;
	struct interner keys;
	VEC(struct object *) objects; /* by key */
	VEC(struct jitdump_file) jitdumps;
	const struct object *kernel; /* may be NULL */
	char *module_symbols;        /* the lines of kallsyms that belong to modules */
	struct debuginfod *debuginfod;
	atomic_int loaders;
	struct arena arena;
};

struct object {
	struct symbolizer *symbolizer;
	struct object_key key;
	enum sameness kernel; /* whether the recording's kernel is the one that is running */

	/* Each may be NULL, and a separate debug file may stand in for a missing image. */
	struct elf_file *image, *debug, *mini_debug;
	bool image_sought, debug_sought, debug_frame_sought, layout_sought, symbols_sought;
	uint64_t displacement; /* how much further into the mapped file than into these the code lay
				*/
	bool is_variant; /* the image is the recording's own copy, since another has its build ID */
	bool lacked_memory;  /* to map one of them */
	struct out searched; /* the places that were tried, for the user */
	const char *refusal; /* the first of those that had something wrong with it; may be NULL */

	struct symbol_table symbols, stubs;
	char *kallsyms; /* holds the names, where they came from such a list */
	const char *kallsyms_path;
	uint64_t shift; /* takes a run-time address of the kernel or a module to the table's */
	uint64_t linked_shift; /* takes one of the kernel to vmlinux's, if is_placed */
	bool is_placed;
	struct map resolved; /* from a table's entry to its index in `named` */
	VEC(struct symbol *) named;
	struct map closure_numbers;    /* by start; empty until asked for */
	VEC(struct object *) members;  /* parallel to a zip file's; each NULL until hit */
	struct object *unnamed_member; /* the last one that lacked a name */
	struct jit *jit;
	struct object *forked_from; /* may be NULL */
	uint64_t forked_at;
	struct go_table *go;
	bool go_sought;
	struct dwarf_info *dwarf;
	struct cfi *cfi;

	struct arena arena;

	struct relay loader;
	bool loading;
};

/* Each waits for object_prefetch, and leaves object->image or ->debug NULL if there is none. */
MUST_CHECK struct tacho_error *object_need_image(struct object *object);
MUST_CHECK struct tacho_error *object_need_symbols(struct object *object);

/* Leaves object->go NULL if there is none. Needs the image. */
MUST_CHECK struct tacho_error *object_need_go_table(struct object *object);

/* Needs the image, and replaces a zip file with the library in it that holds the position. */
MUST_CHECK struct tacho_error *object_enter(struct object **object, uint64_t position);

static inline const struct elf_file *object_layout(const struct object *object)
{
	return object->image ? object->image : object->debug;
}

/* False if the position lies outside the object, or that is missing. Needs the image. */
bool object_address_of(const struct object *object, uint64_t position, uint64_t *address);

/* A key that holds for this recording alone. The size may be 0. */
struct build_id object_private_id(const struct object *object);
/* The same for the recording as one file, where it is read from several. */
struct build_id object_joined_id(const struct object *object);
/* Its build ID, or else that. */
struct build_id object_store_id(const struct object *object);

/* Notes a place that was tried, and what was wrong there, if anything was there. */
void object_tried(struct object *object, const char *place, const char *problem);
/* The one problem that is no surprise. */
#define PROBLEM_STRIPPED "stripped"

/* Frees all but the struct, which is in the symbolizer's arena. Accepts NULL. */
void object_destroy(struct object *object);
