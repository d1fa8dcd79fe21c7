#include "unwind/link_register.h"

#include "symbol/code.h"

#include <endian.h>
#include <string.h>

enum { INSTRUCTION_SIZE = 4 };

static bool is_call(const uint8_t *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	word = le32toh(word);
	/* bl, or else blr with or without pointer authentication */
	return (word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000;
}

struct tacho_error *link_leads_to_caller(struct process_table *table, struct address_space *space,
					 uint64_t pc, uint64_t link, bool *leads)
{
	uint64_t call = link - INSTRUCTION_SIZE;
	const struct mapping *here = address_space_find(space, pc);
	const struct mapping *there = address_space_find(space, call);
	const struct symbol *function, *caller;
	struct object_code code;
	struct object *object;

	*leads = false;
	if (!here || !there || !there->executable || link % INSTRUCTION_SIZE)
		return NULL;
	TRY(image_object(table, there->image, &object));
	TRY(object_code(object, call + there->to_position, &code));
	if (code.size >= INSTRUCTION_SIZE && !is_call(code.bytes))
		return NULL;
	*leads = here->image != there->image;
	/* Generated code jumps between its named pieces, so its names do not mark functions. */
	if (*leads || !code.size)
		return NULL;
	TRY(object_symbol(object, pc + here->to_position, 0, &function));
	TRY(object_symbol(object, call + there->to_position, 0, &caller));
	*leads = function != caller;
	return NULL;
}
