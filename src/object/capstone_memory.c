#include "object/capstone_memory.h"

#include "base/error.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

struct capstone_block {
	size_t size;
	uint64_t bytes[];
};

static _Thread_local struct arena blocks;
static _Thread_local jmp_buf *way_out;

static void *allocate_array(size_t count, size_t each)
{
	struct capstone_block *block =
		each && count > SIZE_MAX / 2 / each
			? NULL
			: arena_alloc(&blocks, sizeof(*block) + count * each);

	if (!block)
		longjmp(*way_out, 1);
	block->size = count * each;
	return block->bytes;
}

static void *allocate(size_t size)
{
	return allocate_array(1, size);
}

static void *reallocate(void *old, size_t size)
{
	void *bytes = allocate(size);

	return old ? memcpy(bytes, old, MIN(size, ((const struct capstone_block *)old - 1)->size))
		   : bytes;
}

static void keep(UNUSED void *bytes)
{
}

const cs_opt_mem capstone_allocator = {allocate, allocate_array, reallocate, keep, vsnprintf};

struct tacho_error *with_capstone_memory(struct tacho_error *(*job)(void *context), void *context)
{
	struct tacho_error *error;
	jmp_buf here;

	way_out = &here;
	if (setjmp(here))
		error = error_no_memory();
	else
		error = job(context);
	way_out = NULL;
	arena_free(&blocks);
	return error;
}
