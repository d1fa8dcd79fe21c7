/* The mappings of one process, or of the kernel. */
#pragma once

#include "base/vec.h"
#include "symbol/symbolizer.h"

struct address_space;

/* What is mapped. It lives as long as the process table. */
struct image {
	struct object_key key;
	const char *long_name;         /* as script prints it */
	const char *short_name;        /* as report prints it */
	uint32_t index;                /* 0, 1, 2... in order of first sight */
	struct object *object;         /* use image_object() */
	struct symbol only_symbol;     /* a BPF program has a name and no file */
	const struct runtime *runtime; /* whose program or library it is; may be NULL */
	bool is_injected; /* a file that `perf inject --jit` made for one generated function */
	/* For the generated code of a child: its parent's, and when the two parted. */
	struct image *forked_from;
	uint64_t forked_at;
};

struct mapping {
	uint64_t start, end;
	uint64_t to_position; /* added to an address, it gives the position in the object */
	struct image *image;
	bool executable;
	/* Names the memory of a MAP_SHARED mapping in every process; 0 for a private one. */
	uint64_t shared_file, to_file_offset;
};

/*
 * The mapping that holds the address, valid until the next record, or NULL. After another call, one
 * of generated code may describe another range of the same image.
 */
const struct mapping *address_space_find(struct address_space *space, uint64_t address);

/*
 * Makes *view, which starts as NULL and is the caller's to free(), answer as the space does until
 * the next record. Threads that search one space side by side each need one.
 */
MUST_CHECK struct tacho_error *address_space_view(const struct address_space *space,
						  struct address_space **view);

/* Unique among all spaces of a table, and new after every change: a key for caches. */
uint64_t address_space_version(const struct address_space *space);

/* The rest is for the process table, whose counter of versions must outlive its spaces. */
MUST_CHECK struct tacho_error *address_space_create(uint64_t *versions,
						    struct address_space **space);
struct address_space *address_space_share(struct address_space *space);
void address_space_release(struct address_space *space);

/* These know only what was mapped since the last exec, and may return NULL. */
const struct mapping *address_space_first_after(const struct address_space *space,
						uint64_t address);
struct image *address_space_program(const struct address_space *space); /* the first file of code */
struct image *address_space_generated(const struct address_space *space);

/* Gives a new space its parent's mappings, with `generated` for those of generated code. */
void address_space_inherit(struct address_space *space, const struct address_space *parent,
			   struct image *generated);
/* Replaces whatever lay in the range. A mapping with no image only clears it. */
MUST_CHECK struct tacho_error *address_space_map(struct address_space *space,
						 struct mapping mapping);
/* The mappings stay until the next exec, since the kernel still returns to the caller's address. */
void address_space_exec(struct address_space *space);
