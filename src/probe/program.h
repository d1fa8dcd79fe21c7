/* A program or library in which probes are set. Addresses are linked ones. */
#pragma once

#include "base/hash.h"
#include "debuginfo/dwarf.h"
#include "probe/convention.h"
#include "symbol/symbolizer.h"

struct program_function {
	const char *name;   /* demangled */
	const char *symbol; /* as in the file; NULL for one that only the unwind table knows */
	uint64_t start, size;
	bool is_local;
	bool is_indirect; /* an IFUNC, whose code only chooses the real function */
};

typedef VEC(struct program_function) program_function_vec;

struct program {
	const char *path;
	const struct elf_file *file;
	const struct calling_convention *convention; /* NULL for another machine */
	struct object *object;
	struct arena arena;

	int fd;
	bool has_functions, dwarf_sought;
	program_function_vec functions; /* by address, with every alias */
	struct elf_file *dwarf_file, *shared_file;
	Dwarf *dwarf, *shared;
};

/* All zeros is an empty one. */
struct program_set {
	VEC(struct program *) programs;
	struct symbolizer *symbolizer;
	const struct notes *notes;
};

/* The program lasts as long as the set. A file that is in it already is not added again. */
MUST_CHECK struct tacho_error *program_set_add(struct program_set *set, const char *path,
					       struct program **program);
void program_set_free(struct program_set *set);

MUST_CHECK struct tacho_error *program_need_functions(struct program *program);
/* Whether a name or a glob means it: as in the file, demangled, or without its parameters. */
bool function_matches(const struct program_function *function, const char *pattern);
/* Whether it is the rarely run part of another function, and so is not called. */
bool function_is_fragment(const struct program_function *function);
/* By the symbols, or else the unwind table. Its size is 0 if neither knows the address. */
MUST_CHECK struct tacho_error *program_function_at(struct program *program, uint64_t address,
						   struct program_function *function);
MUST_CHECK struct tacho_error *program_is_go_at(struct program *program, uint64_t address,
						bool *is_go);

/* False outside the bytes that the file holds. */
bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset);
/* As "/bin/ls:0x1234", for a probe's definition. A semaphore of 0 is none. */
MUST_CHECK struct tacho_error *program_place(struct program *program, uint64_t address,
					     uint64_t semaphore, const char **place);

/* With its lists of locations, which naming does without. *dwarf is NULL if there is none. */
MUST_CHECK struct tacho_error *program_dwarf(struct program *program, Dwarf **dwarf);
/* The same, where having none is an error. */
MUST_CHECK struct tacho_error *program_need_dwarf(struct program *program, Dwarf **dwarf);
