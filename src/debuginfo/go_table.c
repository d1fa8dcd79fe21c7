#include "debuginfo/go_table.h"

#include "base/text.h"
#include "object/elf_dynamic.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define NO_VALUE UINT32_MAX

/* The words of the table's header, after its first eight bytes. The last five are offsets. */
enum header_word {
	HEADER_FUNCTION_COUNT,
	HEADER_FILE_COUNT,
	HEADER_TEXT,
	HEADER_NAMES,
	HEADER_UNITS,
	HEADER_FILES,
	HEADER_VALUES,
	HEADER_FUNCTIONS,
	HEADER_WORDS
};

/* The words of the runtime's `moduledata`. The base of the functions' data moves between releases.
 */
enum { MODULE_NAMES = 1, MODULE_MAX_PC = 21, MODULE_TEXT = 22 };
enum { MODULE_DATA_FIRST = 38, MODULE_DATA_LAST = 48 };

/* Offsets in a function's record. */
enum { RECORD_NAME = 4, RECORD_FILES = 20, RECORD_LINES = 24, RECORD_TABLE_COUNT = 28 };
enum { RECORD_UNIT = 32, INLINE_INDEX_TABLE = 2, INLINE_TREE_DATA = 3 };

enum { TREES_CHECKED = 64, INLINE_WALK_LIMIT = 1024 };

/* What differs between the formats. */
struct go_format {
	size_t record_size;
	size_t call_size, call_name, call_site; /* of an inlined call */
};

static const struct go_format format_1_18 = {
	.record_size = 40, .call_size = 20, .call_name = 12, .call_site = 16};
static const struct go_format format_1_20 = {
	.record_size = 44, .call_size = 16, .call_name = 4, .call_site = 8};

struct go_table {
	const struct elf_file *file;
	const struct go_format *format;
	uint64_t address, names_address, text, function_count;
	uint8_t instruction_unit;
	struct bytes names, units, files, values, functions;
	struct bytes function_data; /* empty if it was not found, and so no inlined calls are */
};

struct go_function {
	uint64_t start, size;
	struct bytes record;
};

static uint64_t number_in(const struct elf_file *file, struct bytes bytes, uint64_t offset,
			  size_t size)
{
	struct byte_scanner scanner = elf_file_scanner(file, bytes_after(bytes, offset));

	return scan_fixed(&scanner, size);
}

static uint32_t u32_in(const struct go_table *table, struct bytes bytes, uint64_t offset)
{
	return (uint32_t)number_in(table->file, bytes, offset, 4);
}

static struct go_function function_numbered(const struct go_table *table, uint64_t number)
{
	uint32_t start = u32_in(table, table->functions, number * 8);

	return (struct go_function){
		.start = table->text + start,
		.size = u32_in(table, table->functions, number * 8 + 8) - start,
		.record = bytes_after(table->functions,
				      u32_in(table, table->functions, number * 8 + 4))};
}

static const char *name_of(const struct go_table *table, const struct go_function *function)
{
	return string_at(table->names, u32_in(table, function->record, RECORD_NAME));
}

/* `field` of the record leads to runs, each a change of the value and a length of code. */
static uint32_t value_at(const struct go_table *table, const struct go_function *function,
			 size_t field, uint64_t offset)
{
	struct byte_scanner runs = {.bytes = table->values,
				    .at = u32_in(table, function->record, field)};
	uint32_t value = NO_VALUE;

	for (uint64_t end = 0; runs.at;) {
		uint32_t change = (uint32_t)scan_uleb(&runs);

		if (!change && end)
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += scan_uleb(&runs) * table->instruction_unit;
		if (runs.failed)
			break;
		if (offset < end)
			return value;
	}
	return NO_VALUE;
}

/* After a record come the offsets of its tables, and then those of its data. */
static uint32_t inline_tree_of(const struct go_table *table, const struct go_function *function)
{
	size_t size = table->format->record_size;
	uint64_t tables = u32_in(table, function->record, RECORD_TABLE_COUNT);

	return tables > INLINE_INDEX_TABLE && number_in(table->file, function->record, size - 1,
							1) > INLINE_TREE_DATA
		       ? u32_in(table, function->record, size + (tables + INLINE_TREE_DATA) * 4)
		       : NO_VALUE;
}

/* Returns the callee's name, or NULL if that is no call. *site is its offset in the function. */
static const char *read_call(const struct go_table *table, const struct go_function *function,
			     uint32_t tree, uint32_t index, uint64_t *site)
{
	const struct go_format *format = table->format;
	struct bytes call =
		bytes_part(table->function_data, tree + (uint64_t)index * format->call_size,
			   format->call_size);
	uint32_t name = u32_in(table, call, format->call_name);

	*site = u32_in(table, call, format->call_site);
	return call.size && *site < function->size &&
			       (!name || number_at(table->names, name - 1, 1) == 0)
		       ? string_at(table->names, name)
		       : NULL;
}

static bool inline_trees_make_sense(const struct go_table *table)
{
	size_t checked = 0, named = 0;

	for (uint64_t i = 0; i < table->function_count && checked < TREES_CHECKED; i++) {
		struct go_function function = function_numbered(table, i);
		uint32_t tree = inline_tree_of(table, &function);
		uint64_t site;

		if (tree == NO_VALUE)
			continue;
		const char *name = read_call(table, &function, tree, 0, &site);

		if (!name)
			return false;
		checked++;
		named += name != (const char *)table->names.start;
	}
	return named * 2 > checked; /* not a stretch of zeros */
}

/* In position-independent code, some linkers leave a pointer's value only in its relocation. */
static uint64_t pointer_at(const struct elf_file *file, Elf_Data *relocations, uint64_t address)
{
	uint64_t value =
		number_in(file, elf_file_bytes_at(file, address), 0, elf_file_word_size(file));
	GElf_Rela relocation;

	for (size_t i = 0; !value && elf_relocation_at(relocations, i, &relocation); i++)
		if (relocation.r_offset == address)
			return (uint64_t)relocation.r_addend;
	return value;
}

/* It starts with the addresses of the table and of its names. Returns 0 if there is none. */
static uint64_t find_module(const struct go_table *table, Elf_Data *relocations)
{
	const struct elf_file *file = table->file;
	size_t word = elf_file_word_size(file);
	GElf_Rela relocation;

	for (size_t i = 0; elf_relocation_at(relocations, i, &relocation); i++)
		if ((uint64_t)relocation.r_addend == table->address)
			return relocation.r_offset;
	VEC_FOREACH(segment, &file->segments) {
		struct bytes data = elf_file_bytes_at(file, segment->address);

		for (uint64_t at = -segment->address % word; segment->is_writable && at < data.size;
		     at += word)
			if (number_in(file, data, at, word) == table->address &&
			    number_in(file, data, at + MODULE_NAMES * word, word) ==
				    table->names_address)
				return segment->address + at;
	}
	return 0;
}

/* False if the code does not lie in one piece, as in very large programs for some machines. */
static bool read_module(struct go_table *table, Elf_Data *relocations)
{
	const struct elf_file *file = table->file;
	uint64_t module = find_module(table, relocations), word = elf_file_word_size(file);

	if (!module)
		return false;
	table->text = pointer_at(file, relocations, module + MODULE_TEXT * word);
	for (uint64_t i = MODULE_DATA_FIRST; i <= MODULE_DATA_LAST; i++) {
		table->function_data =
			elf_file_bytes_at(file, pointer_at(file, relocations, module + i * word));
		if (inline_trees_make_sense(table))
			break;
		table->function_data = (struct bytes){0};
	}
	return pointer_at(file, relocations, module + MODULE_MAX_PC * word) ==
	       function_numbered(table, table->function_count).start;
}

static bool read_header(const struct elf_file *file, uint64_t address, struct go_table *table)
{
	struct bytes bytes = elf_file_bytes_at(file, address);
	struct byte_scanner header = elf_file_scanner(file, bytes);
	uint64_t magic = scan_fixed(&header, 4), padding = scan_fixed(&header, 2);
	uint64_t unit = scan_fixed(&header, 1), word = scan_fixed(&header, 1), words[HEADER_WORDS];

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || padding || !unit ||
	    word != elf_file_word_size(file))
		return false;
	for (size_t i = 0; i < HEADER_WORDS; i++) {
		words[i] = scan_fixed(&header, word);
		if (i > HEADER_NAMES && words[i] <= words[i - 1])
			return false;
	}
	*table = (struct go_table){.file = file,
				   .format = magic == MAGIC_1_18 ? &format_1_18 : &format_1_20,
				   .address = address,
				   .names_address = address + words[HEADER_NAMES],
				   .function_count = words[HEADER_FUNCTION_COUNT],
				   .instruction_unit = (uint8_t)unit,
				   .names = bytes_part(bytes, words[HEADER_NAMES],
						       words[HEADER_UNITS] - words[HEADER_NAMES]),
				   .units = bytes_after(bytes, words[HEADER_UNITS]),
				   .files = bytes_after(bytes, words[HEADER_FILES]),
				   .values = bytes_after(bytes, words[HEADER_VALUES]),
				   .functions = bytes_after(bytes, words[HEADER_FUNCTIONS])};
	return table->function_count && table->function_count < table->functions.size / 8;
}

/* Another linker than Go's own may merge the table into a larger section. */
static bool seek_table(const struct elf_file *file, Elf_Data *relocations, struct go_table *table)
{
	enum { TABLE_ALIGNMENT = 4, CANDIDATE_LIMIT = 16 };
	size_t candidates = 0;

	for (struct elf_section section = {0}; elf_file_next_section(file, &section);)
		if (text_ends_with(section.name, ".gopclntab") &&
		    read_header(file, section.header.sh_addr, table))
			return read_module(table, relocations);
	VEC_FOREACH(segment, &file->segments) {
		struct bytes data = elf_file_bytes_at(file, segment->address);

		/* In either byte order, the middle of the magic number is the same. */
		for (uint64_t at = -segment->address % TABLE_ALIGNMENT;
		     at + 2 < data.size && candidates < CANDIDATE_LIMIT; at += TABLE_ALIGNMENT) {
			if (data.start[at + 1] != 0xff || data.start[at + 2] != 0xff ||
			    !read_header(file, segment->address + at, table))
				continue;
			if (read_module(table, relocations))
				return true;
			candidates++;
		}
	}
	return false;
}

static bool may_hold_go(const struct elf_file *file)
{
	for (struct elf_section section = {0}; elf_file_next_section(file, &section);)
		if (text_starts_with(section.name, ".go.") ||
		    text_equal(section.name, ".noptrdata"))
			return true;
	return !elf_file_has_section(file, ".text");
}

struct tacho_error *go_table_find(const struct elf_file *file, struct go_table **table)
{
	struct elf_dynamic dynamic;
	struct go_table found;

	*table = NULL;
	if (!file->has_code || !may_hold_go(file))
		return NULL;
	TRY(elf_read_dynamic(file, &dynamic));
	if (!seek_table(file, dynamic.relocations, &found))
		return NULL;
	TRY_ALLOC(*table = malloc(sizeof(**table)));
	**table = found;
	return NULL;
}

struct tacho_error *go_table_read_symbols(const struct go_table *table,
					  struct symbol_table *symbols)
{
	for (uint64_t i = 0; i < table->function_count; i++) {
		struct go_function function = function_numbered(table, i);
		const char *name = name_of(table, &function);

		if (name && *name && function.size)
			TRY(symbol_table_add(symbols, name, function.start, function.size,
					     MERIT_SIZED | MERIT_TYPED));
	}
	return NULL;
}

static struct source_frame line_at(const struct go_table *table, const struct go_function *function,
				   uint64_t offset)
{
	uint64_t file = value_at(table, function, RECORD_FILES, offset);
	uint32_t line = value_at(table, function, RECORD_LINES, offset);

	if (file == NO_VALUE || line == NO_VALUE)
		return (struct source_frame){0};
	file += u32_in(table, function->record, RECORD_UNIT);
	return (struct source_frame){
		.file = string_at(table->files, u32_in(table, table->units, file * 4)),
		.line = line};
}

size_t go_table_source(const struct go_table *table, uint64_t address,
		       struct source_frame frames[INLINE_DEPTH_LIMIT])
{
	uint64_t low = 0;

	for (uint64_t high = table->function_count; high - low > 1;) {
		uint64_t middle = low + (high - low) / 2;

		*(function_numbered(table, middle).start <= address ? &low : &high) = middle;
	}
	struct go_function function = function_numbered(table, low);
	uint64_t offset = address - function.start, site;
	uint32_t tree = inline_tree_of(table, &function);
	size_t indexes = table->format->record_size + INLINE_INDEX_TABLE * sizeof(uint32_t);
	size_t count = 0;

	if (offset >= function.size)
		return 0;
	for (int step = 0; tree != NO_VALUE && step < INLINE_WALK_LIMIT; step++, offset = site) {
		uint32_t index = value_at(table, &function, indexes, offset);
		const char *name =
			index == NO_VALUE ? NULL : read_call(table, &function, tree, index, &site);

		if (!name)
			break;
		frames[count] = line_at(table, &function, offset);
		frames[count].function = name;
		count += count < INLINE_DEPTH_LIMIT - 1;
	}
	frames[count] = line_at(table, &function, offset);
	frames[count].function = name_of(table, &function);
	return count + 1;
}
