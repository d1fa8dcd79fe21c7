#include "unwind/unwind_site.h"

#include "symbol/code.h"

static bool code_starts_with(const struct object_code *code, const char *bytes, size_t size)
{
	return size && code->size >= size && memcmp(code->bytes, bytes, size) == 0;
}

/* Code that was interrupted may be about to make its frame, or have just given it up. */
static enum unwind_site_kind classify_instruction(const struct object_code *code)
{
	const struct frameless_code *known = arch_of_machine(code->machine)->frameless;

	for (; known->bytes; known++)
		if (code_starts_with(code, known->bytes, strlen(known->bytes)))
			return known->pushed_frame_pointer ? SITE_FRAME_HALF_MADE : SITE_NO_FRAME;
	return SITE_FRAME_POINTER;
}

static enum unwind_site_kind
classify_without_table(const struct image *image, const struct object_code *code, bool interrupted)
{
	/* perf gives every function that it injects as the entry point of its file. */
	enum code_role role = code->size && !image->is_injected
				      ? object_code_role(image->object, code)
				      : CODE_ORDINARY;

	if (role == CODE_ENTRY_POINT)
		return SITE_OUTERMOST;
	if (!interrupted)
		return SITE_FRAME_POINTER;
	return role == CODE_PLT ? SITE_NO_FRAME : classify_instruction(code);
}

struct tacho_error *site_examine(struct process_table *table, const struct arch *arch,
				 struct address_space *space, struct unwind_site *site)
{
	/* A call may be the last instruction of its function. */
	uint64_t address = site->pc - !site->interrupted;
	const struct mapping *mapping = address_space_find(space, address);
	struct object_code code;
	struct object *object;

	if (!mapping || !mapping->executable) {
		site->kind = site->interrupted ? SITE_FRAME_POINTER : SITE_NOT_CODE;
		return NULL;
	}
	TRY(image_object(table, mapping->image, &object));
	TRY(object_cfi_row(object, arch->machine, address + mapping->to_position, &site->row));
	if (site->row && !(site->row->is_signal_frame && arch->has_partial_signal_table)) {
		site->kind = site->row->is_outermost ? SITE_OUTERMOST : SITE_TABLE;
		return NULL;
	}
	TRY(object_code(object, site->pc + mapping->to_position, &code));
	if (code_starts_with(&code, arch->sigreturn, arch->sigreturn_size))
		site->kind = SITE_SIGNAL_RETURN;
	else if (!code.size && mapping->image->key.kind == OBJECT_VDSO && arch->leave_vdso)
		site->kind = SITE_UNSEEN_VDSO;
	else
		site->kind = classify_without_table(mapping->image, &code, site->interrupted);
	return NULL;
}

bool site_has_link_unsaved(const struct unwind_site *site)
{
	if (site->kind != SITE_TABLE)
		return site->kind == SITE_NO_FRAME;
	return !((site->row->saved | site->row->computed) >> site->row->return_register & 1);
}

struct tacho_error *link_leads_to_caller(struct process_table *table, const struct arch *arch,
					 struct address_space *space, uint64_t pc, uint64_t link,
					 bool *leads)
{
	uint64_t call = link - arch->call_size;
	const struct mapping *here = address_space_find(space, pc);
	const struct mapping *there = address_space_find(space, call);
	const struct symbol *function, *caller;
	struct object_code code;
	struct object *object;

	*leads = false;
	if (!here || !there || !there->executable || link % arch->call_size)
		return NULL;
	TRY(image_object(table, there->image, &object));
	TRY(object_code(object, call + there->to_position, &code));
	if (code.size >= arch->call_size && !arch->is_call(code.bytes))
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
