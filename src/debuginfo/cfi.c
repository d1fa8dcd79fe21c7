#include "debuginfo/cfi.h"

#include "debuginfo/cfi_guard.h"
#include "debuginfo/dwarf.h"

enum { X86_64_REGISTERS = 17, X86_64_SP = 7, AARCH64_SP = 31 };

struct cfi {
	Dwarf_CFI *eh_frame;
	struct eh_frame_guard guard;
	Dwarf *debug_frame;
	bool debug_frame_sought;
	struct interner distinct; /* of rows, of which most positions share a few hundred */
	struct map by_position;   /* to ids there */
};

#define NO_ROW UINT32_MAX

static void read_cfa_rule(Dwarf_Frame *frame, struct cfi_row *row)
{
	Dwarf_Op *ops;
	size_t count;

	row->cfa_register = CFI_REGISTERS;
	if (dwarf_frame_cfa(frame, &ops, &count) == 0 && count == 1 && ops->atom == DW_OP_bregx &&
	    ops->number < CFI_REGISTERS && (int64_t)ops->number2 == (int32_t)ops->number2) {
		row->cfa_register = (uint8_t)ops->number;
		row->cfa_offset = (int32_t)ops->number2;
	}
}

static void read_register_rule(Dwarf_Frame *frame, int number, bool is_sp, struct cfi_row *row)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
		return;
	if (count == 0) {
		/* With no operations, NULL means "unchanged" and anything else "undefined". */
		row->is_outermost |= ops && number == row->return_register;
		return;
	}
	/* libdw spells out what every step does anyway: the caller's stack pointer is the CFA. */
	if (is_sp && count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
	    ops[1].atom == DW_OP_stack_value)
		return;
	int64_t offset = count == 2 ? (int64_t)ops[1].number : 0;

	if (ops[0].atom == DW_OP_call_frame_cfa && offset == (int16_t)offset &&
	    (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst))) {
		row->saved |= UINT32_C(1) << number;
		row->saved_at[number] = (int16_t)offset;
	} else {
		row->computed |= UINT32_C(1) << number;
	}
}

/* Takes over the frame. */
static struct tacho_error *make_row(struct cfi *cfi, uint16_t machine, Dwarf_Frame *frame,
				    uint32_t *id)
{
	AUTO_FREE Dwarf_Frame *owned = frame;
	int registers = machine == EM_X86_64 ? X86_64_REGISTERS : CFI_REGISTERS;
	struct cfi_row row;

	memset(&row, 0, sizeof(row));
	int return_register = dwarf_frame_info(frame, NULL, NULL, &row.is_signal_frame);

	if (return_register < 0 || return_register >= registers)
		return NULL;
	row.return_register = (uint8_t)return_register;
	read_cfa_rule(frame, &row);
	for (int number = 0; number < registers; number++)
		read_register_rule(frame, number,
				   number == (machine == EM_X86_64 ? X86_64_SP : AARCH64_SP), &row);
	if (row.computed || row.cfa_register == CFI_REGISTERS)
		row.frame = frame;
	TRY(intern(&cfi->distinct, &row, sizeof(row), id));
	if (row.frame)
		owned = NULL;
	return NULL;
}

static struct tacho_error *need_debug_frame(struct object *object)
{
	static const char name[] = ".debug_frame";
	struct dwarf_info *unused;

	if (object->cfi->debug_frame_sought)
		return NULL;
	object->cfi->debug_frame_sought = true;
	if (!elf_file_has_section(object->image, name))
		TRY(object_need_debug(object));
	struct elf_file *file =
		elf_file_has_section(object->image, name) ? object->image : object->debug;

	if (!elf_file_has_section(file, name))
		return NULL;
	/* First, since opening a file hides the link to its dwz file. */
	TRY(object_need_dwarf(object, &unused));
	TRY(dwarf_open_file(file, &object->cfi->debug_frame));
	if (!debug_frame_is_modest(file))
		dwarf_end(TAKE(object->cfi->debug_frame));
	return NULL;
}

static struct tacho_error *open_eh_frame(struct cfi *cfi, const struct elf_file *image)
{
	TRY_LIBDW(cfi->guard = eh_frame_guard_of(image));
	if (cfi->guard.usable)
		TRY_LIBDW(cfi->eh_frame = dwarf_getcfi_elf(image->elf));
	return NULL;
}

/* Leaves *id alone if the table, which may be NULL, has nothing for the address. */
static struct tacho_error *find_in_table(struct cfi *cfi, Dwarf_CFI *table, uint16_t machine,
					 uint64_t address, uint32_t *id)
{
	Dwarf_Frame *frame;

	return dwarf_cfi_addrframe(table, address, &frame) == 0 ? make_row(cfi, machine, frame, id)
								: NULL;
}

static struct tacho_error *read_row(struct object *object, uint16_t machine, uint64_t position,
				    uint32_t *id)
{
	struct cfi *cfi = object->cfi;
	uint64_t address;

	if (!object_address_of(object, position, &address) ||
	    (object->image ? object->image : object->debug)->header.e_machine != machine)
		return NULL;
	if (eh_frame_guard_allows(&cfi->guard, address))
		TRY_LIBDW(TRY(find_in_table(cfi, cfi->eh_frame, machine, address, id)));
	if (*id != NO_ROW)
		return NULL;
	TRY(need_debug_frame(object));
	TRY_LIBDW(TRY(find_in_table(cfi, dwarf_getcfi(cfi->debug_frame), machine, address, id)));
	return NULL;
}

struct tacho_error *object_cfi_row(struct object *object, uint16_t machine, uint64_t position,
				   const struct cfi_row **row)
{
	*row = NULL;
	if (object->key.kind != OBJECT_FILE && object->key.kind != OBJECT_VDSO)
		return NULL;
	if (!object->cfi) {
		TRY(object_need_image(object));
		TRY_ALLOC(object->cfi = calloc(1, sizeof(*object->cfi)));
		if (object->image && object->image->has_code)
			TRY(open_eh_frame(object->cfi, object->image));
	}
	const uint32_t *known = map_find(&object->cfi->by_position, position);
	uint32_t id = known ? *known : NO_ROW;

	if (!known) {
		TRY(read_row(object, machine, position, &id));
		TRY(map_put(&object->cfi->by_position, position, id));
	}
	if (id != NO_ROW)
		*row = interned_bytes(&object->cfi->distinct, id);
	return NULL;
}

void cfi_destroy(struct cfi *cfi)
{
	if (!cfi)
		return;
	VEC_FOREACH(key, &cfi->distinct.keys)
		free(((const struct cfi_row *)key->bytes)->frame);
	interner_free(&cfi->distinct);
	map_free(&cfi->by_position);
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->debug_frame);
	free(cfi);
}
