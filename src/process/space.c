#include "process/space.h"

#include "process/mapping_list.h"

#include <string.h>

enum { RECENT_MAPPINGS = 16, RECENT_SPAN = 2 * MIB };

struct address_space {
	struct mapping_list *mappings, *before_exec; /* apart from each other too */
	struct image *program, *generated;
	struct mapping inherited; /* the last one found of a parent's generated code */
	size_t users;
	uint64_t version, *versions;
	const struct mapping
		*recent[RECENT_MAPPINGS]; /* by the address they were found for; may be NULL */
};

static void mark_changed(struct address_space *space)
{
	space->version = ++*space->versions;
	memset(space->recent, 0, sizeof(space->recent));
}

struct tacho_error *address_space_create(uint64_t *versions, struct address_space **space)
{
	TRY_ALLOC(*space = calloc(1, sizeof(**space)));
	(*space)->users = 1;
	(*space)->versions = versions;
	mark_changed(*space);
	return NULL;
}

struct address_space *address_space_share(struct address_space *space)
{
	space->users++;
	return space;
}

void address_space_release(struct address_space *space)
{
	if (!space || --space->users)
		return;
	mapping_list_release(space->mappings);
	mapping_list_release(space->before_exec);
	free(space);
}

struct tacho_error *address_space_view(const struct address_space *space,
				       struct address_space **view)
{
	if (!*view)
		TRY_ALLOC(*view = malloc(sizeof(**view)));
	**view = *space;
	return NULL;
}

uint64_t address_space_version(const struct address_space *space)
{
	return space->version;
}

struct image *address_space_program(const struct address_space *space)
{
	return space->program;
}

struct image *address_space_generated(const struct address_space *space)
{
	return space->generated;
}

const struct mapping *address_space_first_after(const struct address_space *space, uint64_t address)
{
	return mapping_list_first_after(space->mappings, address);
}

const struct mapping *address_space_find(struct address_space *space, uint64_t address)
{
	const struct mapping **recent = &space->recent[address / RECENT_SPAN % RECENT_MAPPINGS],
			     *found = *recent;

	if (found && address - found->start < found->end - found->start)
		return found;
	found = mapping_list_first_after(space->mappings, address);
	if (!found || found->start > address) {
		found = mapping_list_first_after(space->before_exec, address);
		return found && found->start <= address ? found : NULL;
	}
	if (!space->generated || found->image == space->generated ||
	    found->image->key.kind != OBJECT_JIT)
		return *recent = found;
	/* The list is the parent's too, and so cannot name the child. */
	space->inherited = *found;
	space->inherited.image = space->generated;
	return &space->inherited;
}

void address_space_inherit(struct address_space *space, const struct address_space *parent,
			   struct image *generated)
{
	space->mappings = mapping_list_share(parent->mappings);
	space->before_exec = mapping_list_share(parent->before_exec);
	space->program = parent->program;
	space->generated = generated;
	mark_changed(space);
}

struct tacho_error *address_space_map(struct address_space *space, struct mapping mapping)
{
	struct image *image = mapping.image;

	mark_changed(space);
	TRY(mapping_list_map(&space->before_exec,
			     (struct mapping){.start = mapping.start, .end = mapping.end}));
	TRY(mapping_list_map(&space->mappings, mapping));
	if (!image || !mapping.executable)
		return NULL;
	if (image->key.kind == OBJECT_FILE && !space->program)
		space->program = image;
	if (image->key.kind == OBJECT_JIT && !space->generated)
		space->generated = image;
	return NULL;
}

void address_space_exec(struct address_space *space)
{
	mapping_list_release(space->before_exec);
	space->before_exec = TAKE(space->mappings);
	space->program = space->generated = NULL;
	mark_changed(space);
}
