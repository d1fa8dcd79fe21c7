#include "symbol/object.h"

#include "base/search.h"
#include "debuginfo/cfi.h"
#include "debuginfo/dwarf.h"
#include "debuginfo/go_table.h"
#include "object/demangle.h"
#include "object/elf_symbols.h"
#include "object/unpack.h"
#include "symbol/jit.h"
#include "symbol/kernel.h"
#include "symbol/locate.h"
#include "symbol/running_process.h"

enum { LOADER_LIMIT = 4 };

const struct object_key *object_key(const struct object *object)
{
	return &object->key;
}

static uint64_t private_number(const struct object_key *key)
{
	return key->kind == OBJECT_JIT ? (uint32_t)key->pid : file_key_number(key);
}

struct build_id object_joined_id(const struct object *object)
{
	return store_private_id(object->symbolizer->options.first_sample_time,
				private_number(&object->key));
}

/* Each file of a series has its own copies, and the newest map of generated code has the most. */
struct build_id object_private_id(const struct object *object)
{
	const struct symbolizer *symbolizer = object->symbolizer;
	const u64_vec *starts = symbolizer->options.part_starts;
	const struct object_key *key = &object->key;
	bool is_jit = key->kind == OBJECT_JIT;

	char path[PATH_MAX];

	for (size_t i = starts ? starts->count : 0; i--;) {
		struct build_id id = store_private_id(starts->items[i], private_number(key));

		if (store_find(&symbolizer->store, &id, is_jit ? STORE_JIT_MAP : STORE_ELF, path) ||
		    (is_jit && store_find(&symbolizer->store, &id, STORE_JITDUMP, path)))
			return id;
	}
	return object_joined_id(object);
}

struct build_id object_store_id(const struct object *object)
{
	return object->key.build_id.size ? object->key.build_id : object_private_id(object);
}

static struct tacho_error *read_mini_debug_info(struct object *object)
{
	struct bytes packed = elf_file_section_bytes(object->image, ".gnu_debugdata");
	void *bytes;
	size_t size;

	if (!packed.size)
		return NULL;
	TRY(unpack(packed.start, packed.size, object->key.path, &bytes, &size));
	return elf_file_adopt(bytes, size, object->key.path, &object->mini_debug);
}

struct tacho_error *object_need_go_table(struct object *object)
{
	if (object->go_sought || !object->image || object->key.kind != OBJECT_FILE)
		return NULL;
	object->go_sought = true;
	return go_table_find(object->image, &object->go);
}

static struct tacho_error *read_substitute_symbols(struct object *object)
{
	TRY(locate_debug(object));
	TRY(elf_read_symbols(object->debug, &object->symbols));
	if (elf_file_has_section(object->debug, ".symtab"))
		return NULL;
	TRY(error_unless_optional(read_mini_debug_info(object)));
	TRY(elf_read_symbols(object->mini_debug, &object->symbols));
	TRY(object_need_go_table(object));
	return object->go ? go_table_read_symbols(object->go, &object->symbols) : NULL;
}

static struct tacho_error *read_elf_symbols(struct object *object)
{
	TRY(locate_image(object));
	if (object->image && object->image->members.count)
		return NULL;
	if (!elf_file_has_section(object->image, ".symtab"))
		TRY(read_substitute_symbols(object));
	TRY(elf_read_symbols(object->image, &object->symbols));
	if (object->key.kind == OBJECT_KERNEL && object->symbols.entries.count &&
	    !kernel_relocate(&object->key, &object->symbols, &object->shift) &&
	    !object->symbolizer->options.vmlinux) {
		object_tried(object, "vmlinux", "the recording does not say where the kernel lay");
		symbol_table_free(&object->symbols);
	}
	symbol_table_finish(&object->symbols, ALIAS_BEST);
	if (object->image && object->key.kind == OBJECT_FILE)
		TRY(elf_read_plt(object->image, &object->symbols, &object->stubs));
	return NULL;
}

static struct tacho_error *read_symbols(struct object *object)
{
	const struct symbolizer_options *options = &object->symbolizer->options;

	object->symbols_sought = true;
	if (object->key.kind == OBJECT_KERNEL && (options->kallsyms || !options->vmlinux))
		TRY(kernel_read_kallsyms(object));
	if (object->key.kind == OBJECT_MODULE) {
		object->shift = -object->key.load_address;
		TRY(module_read_kallsyms(object));
	}
	return object->symbols.entries.count ? NULL : read_elf_symbols(object);
}

static struct tacho_error *run_loader(void *context, UNUSED void *batch)
{
	struct object *object = context;
	struct tacho_error *error = read_symbols(object);

	atomic_fetch_sub(&object->symbolizer->loaders, 1);
	return error;
}

/* Modules, JIT code and debuginfod use state that all objects share. */
bool object_stands_alone(const struct object *object)
{
	return (object->key.kind == OBJECT_FILE || object->key.kind == OBJECT_KERNEL) &&
	       !object->symbolizer->uses_debuginfod;
}

void object_prefetch(struct object *object)
{
	struct symbolizer *symbolizer = object->symbolizer;

	if (object->loading || object->symbols_sought || !object_stands_alone(object) ||
	    atomic_load(&symbolizer->loaders) >= LOADER_LIMIT)
		return;
	atomic_fetch_add(&symbolizer->loaders, 1);
	object->loader =
		(struct relay){.stage = run_loader, .context = object, .waits_for_disk = true};
	object->loading = true;
	tacho_error_free(relay_pass(&object->loader));
}

static struct tacho_error *await_loader(struct object *object)
{
	if (!object->loading)
		return NULL;
	struct tacho_error *error = relay_wait(&object->loader);

	relay_free(&object->loader);
	object->loading = false;
	return error;
}

static struct tacho_error *place_vmlinux(struct object *kernel)
{
	AUTO(symbol_table_free) struct symbol_table table = {0};

	TRY(elf_read_symbols(object_layout(kernel), &table));
	kernel->is_placed = kernel_relocate(&kernel->key, &table, &kernel->linked_shift);
	return NULL;
}

struct tacho_error *object_need_image(struct object *object)
{
	TRY(await_loader(object));
	if (object->layout_sought)
		return NULL;
	TRY(locate_image(object));
	if (!object->image)
		TRY(locate_debug(object));
	object->layout_sought = true;
	return object->key.kind == OBJECT_KERNEL ? place_vmlinux(object) : NULL;
}

struct tacho_error *object_need_symbols(struct object *object)
{
	TRY(await_loader(object));
	return object->symbols_sought ? NULL : read_symbols(object);
}

static struct tacho_error *make_member(struct object *zip, const struct zip_member *member,
				       struct object **object)
{
	struct object *made = arena_alloc(&zip->arena, sizeof(*made));

	TRY_ALLOC(made);
	*made = (struct object){.symbolizer = zip->symbolizer,
				.key = {.kind = OBJECT_FILE, .path = zip->key.path},
				.image_sought = true,
				.displacement = member->offset,
				.searched = OUT_MEMORY};
	*object = made;
	TRY(error_unless_optional(elf_file_open_member(zip->image, member, &made->image)));
	if (made->image)
		made->key.build_id = made->image->build_id;
	return NULL;
}

struct tacho_error *object_enter(struct object **object, uint64_t position)
{
	struct object *zip = *object;

	TRY(object_need_image(zip));
	if (!zip->image)
		return NULL;
	const zip_member_vec *members = &zip->image->members;
	size_t number = COUNT_UP_TO(members->items, members->count, offset, position);

	if (!number)
		return NULL;
	TRY(VEC_EXTEND_TO(&zip->members, number));
	if (!zip->members.items[number - 1])
		TRY(make_member(zip, &members->items[number - 1], &zip->members.items[number - 1]));
	*object = zip->members.items[number - 1];
	return object_need_image(*object);
}

static bool has_run_time_positions(const struct object *object)
{
	return object->key.kind != OBJECT_FILE && object->key.kind != OBJECT_VDSO;
}

bool object_address_of(const struct object *object, uint64_t position, uint64_t *address)
{
	const struct elf_file *layout = object_layout(object);

	if (object->is_placed)
		*address = position + object->linked_shift;
	if (has_run_time_positions(object))
		return object->is_placed;
	return layout && elf_file_address_of(layout, position - object->displacement, address);
}

/* Names are demangled here, when first asked for. `start` is the entry's, as the caller counts. */
static struct tacho_error *name_entry(struct object *object, const struct symbol_entry *entry,
				      uint64_t start, bool is_stub, const struct symbol **symbol)
{
	uint64_t key = (uintptr_t)entry | (start == entry->start);
	const uint32_t *index = map_find(&object->resolved, key);

	if (index) {
		*symbol = object->named.items[*index];
		return NULL;
	}
	struct symbol *made = arena_alloc(&object->arena, sizeof(*made));
	const char *name = object->symbolizer->options.keep_mangled
				   ? entry->name
				   : demangle(&object->arena, entry->name);

	if (name && is_stub)
		name = arena_format(&object->arena, "%s@plt", name);
	TRY_ALLOC(made && name);
	*made = (struct symbol){.name = name, .start = start, .size = entry->size};
	TRY(VEC_PUSH(&object->named, made));
	TRY(map_put(&object->resolved, key, (uint32_t)object->named.count - 1));
	*symbol = made;
	return NULL;
}

/* `address` is the table's, and `asked` is the same place as the caller counts. */
static struct tacho_error *look_up(struct object *object, uint64_t address, uint64_t asked,
				   const struct symbol **symbol)
{
	const struct symbol_entry *stub = symbol_table_find(&object->stubs, address);
	const struct symbol_entry *entry =
		stub ? stub : symbol_table_find(&object->symbols, address);

	return entry ? name_entry(object, entry, asked - (address - entry->start), stub, symbol)
		     : NULL;
}

struct tacho_error *object_symbol(struct object *object, uint64_t position, uint64_t time,
				  const struct symbol **symbol)
{
	uint64_t address;

	*symbol = NULL;
	if (object->key.kind == OBJECT_JIT)
		return jit_symbol(object, position, time, symbol);
	TRY(object_need_symbols(object));
	if (has_run_time_positions(object))
		return look_up(object, position + object->shift, position, symbol);
	if (object_address_of(object, position, &address))
		return look_up(object, address, position, symbol);
	struct object *member = object;

	TRY(object_enter(&member, position));
	if (member == object)
		return NULL;
	TRY(object_symbol(member, position, time, symbol));
	if (!*symbol)
		object->unnamed_member = member;
	return NULL;
}

/* The part of a closure's mangled name before its hash, or 0. */
static uint64_t closure_key(const char *name)
{
	const char *end = strstr(name, "closure$u7d$$u7d$17h");

	return end ? hash_bytes(name, (size_t)(end - name)) : 0;
}

static struct tacho_error *number_closures(struct object *object)
{
	AUTO(map_free) struct map counts = {0};

	VEC_FOREACH(entry, &object->symbols.entries) {
		uint64_t key = closure_key(entry->name);
		const uint32_t *count = key ? map_find(&counts, key) : NULL;
		uint32_t number = count ? *count + 1 : 1;

		if (!key)
			continue;
		TRY(map_put(&counts, key, number));
		TRY(map_put(&object->closure_numbers, entry->start, number));
	}
	VEC_FOREACH(entry, &object->symbols.entries) {
		uint32_t *number = map_find(&object->closure_numbers, entry->start);

		if (number && *map_find(&counts, closure_key(entry->name)) == 1)
			*number = 0;
	}
	return NULL;
}

struct tacho_error *object_number_closure(struct object *object, const struct symbol *symbol,
					  uint32_t *number)
{
	uint64_t address;

	*number = 0;
	if (object->key.kind != OBJECT_FILE || !object_address_of(object, symbol->start, &address))
		return NULL;
	if (!object->closure_numbers.count)
		TRY(number_closures(object));
	const uint32_t *found = map_find(&object->closure_numbers, address);

	*number = found ? *found : 0;
	return NULL;
}

struct tacho_error *object_variable(struct object *object, uint64_t linked_address,
				    const struct symbol **symbol)
{
	*symbol = NULL;
	TRY(object_need_symbols(object));
	return look_up(object, linked_address + object->shift, linked_address, symbol);
}

bool object_changes_over_time(const struct object *object)
{
	return object->key.kind == OBJECT_JIT && (object->symbolizer->options.live ||
						  jitdump_of(object->symbolizer, object->key.pid));
}

bool object_data_address(struct object *object, uint64_t position, uint64_t *linked_address)
{
	*linked_address = position;
	if (has_run_time_positions(object))
		return object->key.kind == OBJECT_KERNEL || object->key.kind == OBJECT_MODULE;
	tacho_error_free(object_need_image(object));
	const struct elf_file *layout = object_layout(object);

	if (!layout || !layout->segments.count)
		return false;
	const struct elf_segment *last = &layout->segments.items[layout->segments.count - 1];

	position -= object->displacement;
	*linked_address = position - last->offset + last->address;
	return elf_file_address_of(layout, position, linked_address) ||
	       position - last->offset < last->memory_size;
}

bool object_code_shift(struct object *object, uint64_t position, uint64_t length, uint64_t *shift)
{
	tacho_error_free(object_need_image(object));
	const struct elf_file *layout = object_layout(object);

	for (size_t i = 0; layout && i < layout->segments.count; i++) {
		const struct elf_segment *segment = &layout->segments.items[i];
		uint64_t start = segment->offset + object->displacement;

		if (segment->is_code && start < position + length &&
		    position < start + segment->size) {
			*shift = segment->address - start;
			return true;
		}
	}
	return false;
}

bool object_is_loaded_at(const struct object *object, uint64_t linked_address)
{
	VEC_FOREACH(segment, &object_layout(object)->segments)
		if (linked_address - segment->address < segment->memory_size)
			return true;
	return false;
}

void object_destroy(struct object *object)
{
	if (!object)
		return;
	tacho_error_free(await_loader(object));
	VEC_FOREACH(member, &object->members)
		object_destroy(*member);
	VEC_FREE(&object->members);
	jit_destroy(object->jit);
	free(object->go);
	cfi_destroy(object->cfi);
	dwarf_info_destroy(object->dwarf);
	symbol_table_free(&object->symbols);
	symbol_table_free(&object->stubs);
	map_free(&object->resolved);
	map_free(&object->closure_numbers);
	VEC_FREE(&object->named);
	free(object->kallsyms);
	elf_file_close(object->image);
	elf_file_close(object->debug);
	elf_file_close(object->mini_debug);
	out_free(&object->searched);
	arena_free(&object->arena);
}
