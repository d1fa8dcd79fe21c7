#include "unwind/unwind_site.h"

#include "symbol/code.h"

#include <elf.h>

static bool code_starts_with(const struct object_code *code, const char *bytes, size_t size)
{
	return code->size >= size && memcmp(code->bytes, bytes, size) == 0;
}

/* Code that was interrupted may be about to make its frame, or have just given it up. */
static enum unwind_site_kind classify_instruction(const struct object_code *code)
{
	static const struct {
		uint16_t machine;
		const char *bytes;
		enum unwind_site_kind kind;
	} instructions[] = {
		{EM_X86_64, "\xf3\x0f\x1e\xfa", SITE_NO_FRAME},    /* endbr64 */
		{EM_X86_64, "\x55\x48\x89\xe5", SITE_NO_FRAME},    /* push %rbp; mov %rsp, %rbp */
		{EM_X86_64, "\x48\x89\xe5", SITE_FRAME_HALF_MADE}, /* mov %rsp, %rbp */
		{EM_X86_64, "\xc3", SITE_NO_FRAME},                /* ret */
		{EM_AARCH64, "\xfd\x7b\xbf\xa9", SITE_NO_FRAME},   /* stp x29, x30, [sp, #-16]! */
		{EM_AARCH64, "\xc0\x03\x5f\xd6", SITE_NO_FRAME},   /* ret */
	};

	for (size_t i = 0; i < ARRAY_SIZE(instructions); i++)
		if (code->machine == instructions[i].machine &&
		    code_starts_with(code, instructions[i].bytes, strlen(instructions[i].bytes)))
			return instructions[i].kind;
	return SITE_FRAME_POINTER;
}

static enum unwind_site_kind classify_without_table(const struct object *object,
						    const struct object_code *code,
						    bool interrupted)
{
	enum code_role role = code->size ? object_code_role(object, code) : CODE_ORDINARY;

	if (role == CODE_ENTRY_POINT)
		return SITE_OUTERMOST;
	if (!interrupted)
		return SITE_FRAME_POINTER;
	return role == CODE_PLT ? SITE_NO_FRAME : classify_instruction(code);
}

struct tacho_error *site_examine(struct process_table *table, const struct unwind_arch *arch,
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
	/* arm64's table for a signal return, where there is one, restores only two registers. */
	if (site->row && !(site->row->is_signal_frame && arch->machine == EM_AARCH64)) {
		site->kind = site->row->is_outermost ? SITE_OUTERMOST : SITE_TABLE;
		return NULL;
	}
	TRY(object_code(object, site->pc + mapping->to_position, &code));
	site->kind = code_starts_with(&code, arch->sigreturn, arch->sigreturn_size)
			     ? SITE_SIGNAL_RETURN
			     : classify_without_table(object, &code, site->interrupted);
	return NULL;
}

bool site_has_link_unsaved(const struct unwind_site *site)
{
	if (site->kind != SITE_TABLE)
		return site->kind == SITE_NO_FRAME;
	return !((site->row->saved | site->row->computed) >> site->row->return_register & 1);
}
