/* Finds the DWARF and the unwind tables of an object, and asks them about its positions. */
#include "debuginfo/cfi.h"
#include "debuginfo/dwarf.h"
#include "debuginfo/go_table.h"
#include "debuginfo/types/access.h"
#include "symbol/code.h"
#include "symbol/locate.h"

static bool find_split_file(const void *store, const struct build_id *key, char path[PATH_MAX])
{
	return store_find(store, key, STORE_SPLIT_DWARF, path) ||
	       store_find_in_perf(store, key, STORE_SPLIT_DWARF, path);
}

/* Leaves object->dwarf->dwarf NULL if there is none. */
static struct tacho_error *need_dwarf(struct object *object)
{
	const struct symbolizer *symbolizer = object->symbolizer;

	if (object->dwarf)
		return NULL;
	TRY(object_need_image(object));
	if (!elf_file_has_dwarf(object->image))
		TRY(locate_debug(object));
	AUTO(dwarf_info_destroy_p) struct dwarf_info *info = malloc(sizeof(*info));

	TRY_ALLOC(info);
	*info = (struct dwarf_info){.file = elf_file_has_dwarf(object->image) ? object->image
									      : object->debug,
				    .keep_mangled = symbolizer->options.keep_mangled,
				    .places_lambdas = symbolizer->options.places_lambdas,
				    .root = symbolizer->options.symfs ?: "",
				    .path = object->key.path,
				    .find_stored = find_split_file,
				    .store = &symbolizer->store,
				    .store_id = object_store_id(object)};
	/* A kernel module's DWARF would have to be relocated first. */
	if (elf_file_has_dwarf(info->file) && info->file->header.e_type != ET_REL) {
		TRY(locate_shared_debug(object, info->file, &info->shared_file));
		TRY(dwarf_info_load(info));
	}
	if (!info->dwarf)
		TRY(object_need_go_table(object));
	object->dwarf = TAKE(info);
	return NULL;
}

bool object_lacks_source(const struct object *object)
{
	return object->dwarf && !object->dwarf->dwarf && !object->go &&
	       !(object->image && object->image->members.count);
}

static struct tacho_error *find_source(struct object *object, uint64_t position, bool with_lines,
				       struct source_frame *frames, size_t *count)
{
	uint64_t address;

	*count = 0;
	TRY(object_enter(&object, position));
	TRY(need_dwarf(object));
	if (object_lacks_source(object) || !object_address_of(object, position, &address))
		return NULL;
	if (!object->dwarf->dwarf) {
		*count = object->go ? go_table_source(object->go, address, frames) : 0;
		return NULL;
	}
	const struct symbol_entry *symbol = NULL;

	if (object->key.kind == OBJECT_FILE) {
		TRY(object_need_symbols(object));
		symbol = symbol_table_find(&object->symbols, address);
	}
	return source_find(object->dwarf, address, symbol, with_lines, frames, count);
}

struct tacho_error *object_source(struct object *object, uint64_t position,
				  struct source_frame frames[INLINE_DEPTH_LIMIT], size_t *count)
{
	return find_source(object, position, true, frames, count);
}

struct tacho_error *object_inlines(struct object *object, uint64_t position,
				   struct source_frame frames[INLINE_DEPTH_LIMIT], size_t *count)
{
	return find_source(object, position, false, frames, count);
}

struct tacho_error *object_variable_part(struct object *object, uint64_t linked_address,
					 struct variable_part *part)
{
	*part = (struct variable_part){0};
	TRY(need_dwarf(object));
	if (!object->dwarf->dwarf)
		return NULL;
	return variable_find(object->dwarf, linked_address + object->linked_shift, part);
}

struct tacho_error *object_data_access(struct object *object, uint64_t position,
				       struct data_access *access)
{
	const struct symbol_entry *symbol = NULL;
	uint64_t address;

	*access = (struct data_access){.kind = DATA_UNDESCRIBED};
	TRY(object_enter(&object, position));
	TRY(need_dwarf(object));
	const struct elf_file *file = object_layout(object);

	if (!object->dwarf->dwarf || !file->has_code ||
	    !object_address_of(object, position, &address))
		return NULL;
	if (object->key.kind == OBJECT_FILE) {
		TRY(object_need_symbols(object));
		symbol = symbol_table_find(&object->symbols, address);
	}
	if (!object->cfi)
		TRY(cfi_create(file, &object->cfi));
	return data_access_find(
		&(struct described_code){.dwarf = object->dwarf, .file = file, .cfi = object->cfi},
		address, symbol, access);
}

struct tacho_error *object_variable_access(struct object *object, uint64_t linked_address,
					   struct data_access *access)
{
	*access = (struct data_access){0};
	TRY(need_dwarf(object));
	if (!object->dwarf->dwarf)
		return NULL;
	return data_access_at(object->dwarf, linked_address + object->linked_shift, access);
}

static struct tacho_error *seek_debug_frame(struct object *object)
{
	static const char name[] = ".debug_frame";

	object->debug_frame_sought = true;
	if (!elf_file_has_section(object->image, name))
		TRY(locate_debug(object));
	struct elf_file *file =
		elf_file_has_section(object->image, name) ? object->image : object->debug;

	if (!elf_file_has_section(file, name))
		return NULL;
	/* First, since opening a file hides the link to its dwz file. */
	TRY(need_dwarf(object));
	return cfi_add_debug_frame(object->cfi, file);
}

struct tacho_error *object_cfi_row(struct object *object, uint16_t machine, uint64_t position,
				   const struct cfi_row **row)
{
	uint64_t address;

	*row = NULL;
	if (object->key.kind != OBJECT_FILE && object->key.kind != OBJECT_VDSO)
		return NULL;
	TRY(object_enter(&object, position));
	if (!object_address_of(object, position, &address) ||
	    object_layout(object)->header.e_machine != machine)
		return NULL;
	if (!object->cfi)
		TRY(cfi_create(object_layout(object), &object->cfi));
	TRY(cfi_find(object->cfi, address, row));
	if (*row || object->debug_frame_sought)
		return NULL;
	TRY(seek_debug_frame(object));
	return cfi_find(object->cfi, address, row);
}

struct tacho_error *object_function_start(struct object *object, uint64_t position, bool *known,
					  uint64_t *start)
{
	uint64_t address, linked_start;

	*known = false;
	*start = position;
	if (object->key.kind != OBJECT_FILE && object->key.kind != OBJECT_VDSO)
		return NULL;
	TRY(object_enter(&object, position));
	if (!object_address_of(object, position, &address))
		return NULL;
	if (!object->cfi)
		TRY(cfi_create(object_layout(object), &object->cfi));
	TRY(cfi_function_start(object->cfi, address, &linked_start));
	*known = linked_start != 0;
	*start = position - (address - linked_start);
	return NULL;
}
