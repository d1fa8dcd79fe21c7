#include "probe/program.h"

#include "base/file.h"
#include "base/search.h"
#include "base/text.h"
#include "debuginfo/go_table.h"
#include "object/demangle.h"
#include "object/elf_symbols.h"
#include "object/identity.h"
#include "object/packed_sections.h"
#include "symbol/locate.h"

#include <fnmatch.h>
#include <inttypes.h>

static void program_destroy(struct program *program)
{
	if (!program)
		return;
	dwarf_end(program->dwarf);
	dwarf_end(program->shared);
	elf_file_close(program->dwarf_file);
	elf_file_close(program->shared_file);
	VEC_FREE(&program->functions);
	close_fd(&program->fd);
	arena_free(&program->arena);
	free(program);
}
DEFINE_AUTO(struct program, program_destroy)

void program_set_free(struct program_set *set)
{
	VEC_FOREACH(program, &set->programs)
		program_destroy(*program);
	VEC_FREE(&set->programs);
	symbolizer_destroy(TAKE(set->symbolizer));
}

static struct program *find_same_file(const struct program_set *set, const struct stat *wanted)
{
	struct stat status;

	VEC_FOREACH(program, &set->programs)
		if (fstat((*program)->fd, &status) == 0 && status.st_ino == wanted->st_ino &&
		    status.st_dev == wanted->st_dev)
			return *program;
	return NULL;
}

struct tacho_error *program_set_add(struct program_set *set, const char *path,
				    struct program **program)
{
	AUTO(program_destroy_p) struct program *made = calloc(1, sizeof(*made));
	struct object_key key = {.kind = OBJECT_FILE};
	struct stat status;

	TRY_ALLOC(made);
	made->fd = -1;
	TRY(file_open_regular(AT_FDCWD, path, &made->fd, &status));
	*program = find_same_file(set, &status);
	if (*program)
		return NULL;
	if (!set->symbolizer)
		TRY(symbolizer_create(
			&(struct symbolizer_options){.live = true, .notes = set->notes},
			&set->symbolizer));
	TRY_ALLOC(key.path = made->path = arena_string(&made->arena, path));
	TRY(build_id_of_file(path, &key.build_id));
	TRY(symbolizer_object(set->symbolizer, &key, &made->object));
	TRY(object_need_image(made->object));
	made->file = made->object->image;
	if (!made->file || !made->file->elf || !made->file->has_code)
		return error_new("%s is not an ELF program or library", path);
	made->convention = calling_convention_of(made->file->header.e_machine);
	TRY(VEC_PUSH(&set->programs, made));
	*program = TAKE(made);
	return NULL;
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	VEC_FOREACH(segment, &file->segments) {
		if (address - segment->address < segment->size) {
			*offset = segment->offset + address - segment->address;
			return true;
		}
	}
	return false;
}

static bool is_code(const struct elf_file *file, uint64_t address)
{
	VEC_FOREACH(segment, &file->segments)
		if (address - segment->address < segment->size)
			return segment->is_code;
	return false;
}

/* Sets the type of each symbol's address. Code and constants may share a segment. */
static struct tacho_error *read_symbol_types(const struct elf_file *file, struct map *types)
{
	GElf_Sym symbol;

	for (struct elf_section section = {0}; file && elf_file_next_section(file, &section);) {
		if (section.header.sh_type != SHT_SYMTAB && section.header.sh_type != SHT_DYNSYM)
			continue;
		Elf_Data *symbols = elf_getdata(section.handle, NULL);

		for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); i++) {
			unsigned type = GELF_ST_TYPE(symbol.st_info);

			if (type == STT_GNU_IFUNC || (type == STT_OBJECT && symbol.st_size))
				TRY(map_put(types, symbol.st_value, type));
		}
	}
	return NULL;
}

static int compare_functions(const void *left, const void *right)
{
	const struct program_function *a = left, *b = right;

	return COMPARE(a->start, b->start)
		       ?: COMPARE(strspn(a->name, "_"), strspn(b->name, "_"))
			  ?: strcmp(a->name, b->name);
}

static struct tacho_error *read_symbols(struct object *object, struct symbol_table *table,
					struct map *types)
{
	TRY(object_need_symbols(object));
	const struct elf_file *files[] = {object->image, object->debug, object->mini_debug};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		TRY(elf_read_symbols(files[i], table));
		TRY(read_symbol_types(files[i], types));
	}
	return object->go && !elf_file_has_section(object->image, ".symtab")
		       ? go_table_read_symbols(object->go, table)
		       : NULL;
}

struct tacho_error *program_need_functions(struct program *program)
{
	AUTO(symbol_table_free) struct symbol_table table = {0};
	AUTO(map_free) struct map types = {0};

	if (program->has_functions)
		return NULL;
	program->has_functions = true;
	TRY(read_symbols(program->object, &table, &types));
	VEC_FOREACH(entry, &table.entries) {
		const uint32_t *type = map_find(&types, entry->start);

		if (!(entry->merit & MERIT_TYPED) || !is_code(program->file, entry->start) ||
		    (type && *type == STT_OBJECT))
			continue;
		/* Without its version, as in "memcpy@GLIBC_2.2.5". */
		const char *symbol =
			arena_copy(&program->arena, entry->name, strcspn(entry->name, "@"));

		TRY_ALLOC(symbol);
		struct program_function function = {
			.name = demangle(&program->arena, symbol),
			.symbol = symbol,
			.start = entry->start,
			.size = entry->merit & MERIT_SIZED ? entry->size : 0,
			.is_local = entry->merit & MERIT_NOT_WEAK && !(entry->merit & MERIT_GLOBAL),
			.is_indirect = type != NULL};

		TRY_ALLOC(function.name);
		TRY(VEC_PUSH(&program->functions, function));
	}
	VEC_SORT(&program->functions, compare_functions);
	return NULL;
}

bool function_is_fragment(const struct program_function *function)
{
	const char *mark = function->symbol ? strstr(function->symbol, ".cold") : NULL;

	return mark && (!mark[strlen(".cold")] || mark[strlen(".cold")] == '.');
}

/* What may follow a name: parameters, an ABI tag, or the mark of a compiler's copy. */
static bool is_suffix(const char *text)
{
	static const char *const starts[] = {"(",      "[abi:",      ".constprop.",
					     ".isra.", ".lto_priv.", ".llvm."};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (text_starts_with(text, starts[i]))
			return true;
	return !*text;
}

bool function_matches(const struct program_function *function, const char *pattern)
{
	const char *name = function->name;

	if (text_equal(function->symbol, pattern))
		return true;
	/* A part is what remains of a function whose start was inlined. */
	if (text_starts_with(name, pattern) && is_suffix(name + strlen(pattern)) &&
	    !strstr(function->symbol, ".part."))
		return true;
	/* A template's name starts with the type of its result. */
	for (const char *space = strchr(name, ' '); space && space < strchrnul(name, '(');
	     space = strchr(space + 1, ' '))
		if (text_starts_with(space + 1, pattern) && is_suffix(space + 1 + strlen(pattern)))
			return true;
	return strpbrk(pattern, "*?[") &&
	       (fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, function->symbol, 0) == 0);
}

static struct tacho_error *measure_by_unwind_table(struct program *program, uint64_t address,
						   struct program_function *function)
{
	uint64_t offset, start, other;
	bool known = false;

	if (elf_file_offset_of(program->file, address, &offset))
		TRY(object_function_start(program->object, offset, &known, &start));
	if (!known)
		return NULL;
	uint64_t inside = offset, outside = offset + elf_file_bytes_at(program->file, address).size;

	while (outside - inside > 1) {
		uint64_t middle = inside + (outside - inside) / 2;

		TRY(object_function_start(program->object, middle, &known, &other));
		*(known && other == start ? &inside : &outside) = middle;
	}
	function->start = address - (offset - start);
	function->size = outside - start;
	TRY_ALLOC(function->name = arena_format(&program->arena, "0x%" PRIx64, function->start));
	return NULL;
}

struct tacho_error *program_function_at(struct program *program, uint64_t address,
					struct program_function *function)
{
	const program_function_vec *all = &program->functions;

	*function = (struct program_function){0};
	TRY(program_need_functions(program));
	size_t number = COUNT_UP_TO(all->items, all->count, start, address);

	while (number > 1 && all->items[number - 2].start == all->items[number - 1].start)
		number--;
	if (!number || address - all->items[number - 1].start >= all->items[number - 1].size)
		return measure_by_unwind_table(program, address, function);
	*function = all->items[number - 1];
	return NULL;
}

struct tacho_error *program_is_go_at(struct program *program, uint64_t address, bool *is_go)
{
	struct source_frame frames[INLINE_DEPTH_LIMIT];

	TRY(object_need_go_table(program->object));
	*is_go = program->object->go && go_table_source(program->object->go, address, frames);
	return NULL;
}

struct tacho_error *program_place(struct program *program, uint64_t address, uint64_t semaphore,
				  const char **place)
{
	struct arena *arena = &program->arena;
	uint64_t offset, counter = 0;

	if (!is_code(program->file, address) ||
	    !elf_file_offset_of(program->file, address, &offset))
		return error_new("%s has no code at 0x%" PRIx64, program->path, address);
	if (semaphore && !elf_file_offset_of(program->file, semaphore, &counter))
		return error_new("the semaphore at 0x%" PRIx64 " lies outside %s", semaphore,
				 program->path);
	/* A definition has no quotes. */
	const char *path = strpbrk(program->path, " \t\n\r\v\f#")
				   ? arena_format(arena, "/proc/self/fd/%d", program->fd)
				   : program->path;

	TRY_ALLOC(path);
	TRY_ALLOC(*place = counter ? arena_format(arena, "%s:0x%" PRIx64 "(0x%" PRIx64 ")", path,
						  offset, counter)
				   : arena_format(arena, "%s:0x%" PRIx64, path, offset));
	return NULL;
}

static struct tacho_error *begin_dwarf(struct elf_file *file, Dwarf **dwarf)
{
	struct elf_section link;

	/* libdw would open whatever that names. */
	if (elf_file_find_section(file, ".gnu_debugaltlink", &link))
		elf_section_hide(&link);
	TRY(unpack_debug_sections(file));
	TRY_LIBDW(*dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL));
	return NULL;
}

static struct tacho_error *load_dwarf(struct program *program)
{
	struct object *object = program->object;

	program->dwarf_sought = true;
	if (!elf_file_has_dwarf(object->image))
		TRY(locate_debug(object));
	const struct elf_file *found =
		elf_file_has_dwarf(object->image) ? object->image : object->debug;

	if (!elf_file_has_dwarf(found))
		return NULL;
	TRY(elf_file_open(found->path, &program->dwarf_file));
	TRY(locate_shared_debug(object, program->dwarf_file, &program->shared_file));
	TRY(begin_dwarf(program->dwarf_file, &program->dwarf));
	if (program->dwarf && program->shared_file)
		TRY(begin_dwarf(program->shared_file, &program->shared));
	if (program->shared)
		dwarf_setalt(program->dwarf, program->shared);
	return NULL;
}

struct tacho_error *program_dwarf(struct program *program, Dwarf **dwarf)
{
	if (!program->dwarf_sought)
		TRY(load_dwarf(program));
	*dwarf = program->dwarf;
	return NULL;
}

struct tacho_error *program_need_dwarf(struct program *program, Dwarf **dwarf)
{
	TRY(program_dwarf(program, dwarf));
	if (*dwarf)
		return NULL;
	return error_hint(error_new("%s has no debug information, which lines and variables need",
				    program->path),
			  "build it with -g, install its debug package, or set DEBUGINFOD_URLS");
}
