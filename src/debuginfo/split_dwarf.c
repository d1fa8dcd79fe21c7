#include "debuginfo/split_dwarf.h"

#include "base/text.h"

struct split_unit {
	struct elf_file *file;
	Dwarf *dwarf;
	Dwarf_Die contents;
	uint64_t id, base_address;
	struct bytes entries, addresses, ranges;
	uint8_t address_size, offset_size;
	Dwarf_Half version;
	bool is_package;
	struct build_id package_key;
};

static void narrow_section(const struct elf_file *package, uint64_t column, uint64_t version,
			   uint64_t offset, uint64_t size)
{
	const char *const names[] = {
		[1] = ".debug_info.dwo",
		[3] = ".debug_abbrev.dwo",
		[6] = ".debug_str_offsets.dwo",
		[8] = version >= 5 ? ".debug_rnglists.dwo" : NULL,
	};
	struct elf_section section;

	if (column >= ARRAY_SIZE(names) || !names[column] ||
	    !elf_file_find_section(package, names[column], &section))
		return;
	section.header.sh_offset += offset;
	section.header.sh_size = offset + size <= section.header.sh_size ? size : 0;
	gelf_update_shdr(section.handle, &section.header);
}

/* Cuts a package's sections down to one unit's share, which makes it look like a .dwo file. */
static void narrow_package(const struct elf_file *package, uint64_t id)
{
	enum { HEADER_SIZE = 16, COLUMN_LIMIT = 16 };
	struct bytes index = elf_file_section_bytes(package, ".debug_cu_index");
	uint64_t version = number_at(index, 0, 2), columns = number_at(index, 4, 4);
	uint64_t rows = number_at(index, 8, 4), slots = number_at(index, 12, 4), row = 0;

	for (uint64_t slot = 0; slot < MIN(slots, index.size / 8) && !row; slot++)
		if (number_at(index, HEADER_SIZE + slot * 8, 8) == id)
			row = number_at(index, HEADER_SIZE + slots * 8 + slot * 4, 4);
	struct bytes table = bytes_after(index, HEADER_SIZE + slots * 12);

	for (uint64_t i = 0; row && i < MIN(columns, COLUMN_LIMIT); i++)
		narrow_section(package, number_at(table, i * 4, 4), version,
			       number_at(table, (row * columns + i) * 4, 4),
			       number_at(table, ((rows + row) * columns + i) * 4, 4));
}

static void close_file(struct split_unit *unit)
{
	dwarf_end(TAKE(unit->dwarf));
	elf_file_close(TAKE(unit->file));
}

static bool find_contents(struct split_unit *unit)
{
	Dwarf_CU *candidate = NULL;
	uint64_t id;
	uint8_t type;

	while (dwarf_get_units(unit->dwarf, candidate, &candidate, NULL, &type, NULL, NULL) == 0)
		if (type == DW_UT_split_compile &&
		    dwarf_cu_info(candidate, NULL, NULL, &unit->contents, NULL, &id, NULL, NULL) ==
			    0 &&
		    id == unit->id)
			return true;
	return false;
}

/* Does nothing once the unit has its file. */
PRINTF_LIKE(2) static struct tacho_error *try_file(struct split_unit *unit, const char *format, ...)
{
	bool found;
	va_list arguments;

	if (unit->file)
		return NULL;
	va_start(arguments, format);
	AUTO_FREE char *path = text_vformat(format, arguments);
	va_end(arguments);
	TRY_ALLOC(path);
	TRY(elf_error_unless_absent(elf_file_open(path, &unit->file)));
	if (!unit->file)
		return NULL;
	unit->is_package = elf_file_has_section(unit->file, ".debug_cu_index");
	narrow_package(unit->file, unit->id);
	TRY(dwarf_open_file(unit->file, &unit->dwarf));
	TRY_LIBDW(found = find_contents(unit));
	if (!found)
		close_file(unit);
	return NULL;
}

static struct tacho_error *find_file(const struct dwarf_info *info, Dwarf_Die *skeleton,
				     struct split_unit *unit)
{
	const char *root = info->root;
	const char *name =
		die_string(skeleton, unit->version >= 5 ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
	const char *built_in = die_string(skeleton, DW_AT_comp_dir), *path = info->path;
	int folder = (int)(path_base_name(path) - path);
	const struct build_id keys[] = {build_id_from(&unit->id, sizeof(unit->id)),
					unit->package_key};
	char stored[PATH_MAX];

	if (name && name[0] == '/')
		TRY(try_file(unit, "%s%s", root, name));
	if (name && built_in)
		TRY(try_file(unit, "%s%s/%s", root, built_in, name));
	TRY(try_file(unit, "%s%s.dwp", root, path));
	if (name) {
		TRY(try_file(unit, "%s%.*s%s", root, folder, path, name));
		TRY(try_file(unit, "%s%.*s%s", root, folder, path, path_base_name(name)));
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (info->find_stored(info->store, &keys[i], stored))
			TRY(try_file(unit, "%s", stored));
	return NULL;
}

/* With type units, a file has several sections of that name. */
static struct bytes section_holding(const struct elf_file *file, const void *entry)
{
	for (struct elf_section section = {0}; elf_file_next_section(file, &section);) {
		struct bytes bytes = text_equal(section.name, ".debug_info.dwo")
					     ? elf_section_bytes(&section)
					     : (struct bytes){0};

		if ((uintptr_t)entry - (uintptr_t)bytes.start < bytes.size)
			return bytes;
	}
	return (struct bytes){0};
}

struct tacho_error *split_unit_open(const struct dwarf_info *info, Dwarf_Die *skeleton,
				    struct split_unit **result, Dwarf_Die *contents)
{
	AUTO(split_unit_destroy_p) struct split_unit *unit = calloc(1, sizeof(*unit));
	const struct elf_file *linked = info->file;

	TRY_ALLOC(unit);
	if (linked->header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    dwarf_cu_info(skeleton->cu, &unit->version, NULL, NULL, NULL, &unit->id,
			  &unit->address_size, &unit->offset_size) != 0)
		return NULL;
	unit->package_key = info->store_id;
	TRY(find_file(info, skeleton, unit));
	if (!unit->file)
		return NULL;
	dwarf_lowpc(skeleton, &unit->base_address);
	unit->entries = section_holding(unit->file, unit->contents.addr);
	unit->addresses = bytes_after(elf_file_section_bytes(linked, ".debug_addr"),
				      die_number(skeleton, DW_AT_addr_base,
						 die_number(skeleton, DW_AT_GNU_addr_base, 0)));
	unit->ranges = unit->version >= 5
			       ? elf_file_section_bytes(unit->file, ".debug_rnglists.dwo")
			       : bytes_after(elf_file_section_bytes(linked, ".debug_ranges"),
					     die_number(skeleton, DW_AT_GNU_ranges_base, 0));
	*contents = unit->contents;
	*result = TAKE(unit);
	return NULL;
}

void split_unit_destroy(struct split_unit *unit)
{
	if (unit)
		close_file(unit);
	free(unit);
}

const struct elf_file *split_unit_file(const struct split_unit *unit, struct build_id *key)
{
	*key = unit->is_package ? unit->package_key : build_id_from(&unit->id, sizeof(unit->id));
	return unit->file;
}

uint64_t split_unit_address(const struct split_unit *unit, uint64_t index)
{
	return number_at(unit->addresses, index * unit->address_size, unit->address_size);
}

static struct tacho_error *read_old_range_list(const struct split_unit *unit,
					       struct byte_scanner *list, size_t value,
					       range_index *index)
{
	uint64_t base = unit->base_address,
		 new_base = unit->address_size == 4 ? UINT32_MAX : UINT64_MAX;

	for (;;) {
		uint64_t start = scan_fixed(list, unit->address_size);
		uint64_t end = scan_fixed(list, unit->address_size);

		if (list->failed || (!start && !end))
			return NULL;
		if (start == new_base)
			base = end;
		else
			TRY(range_index_add(index, base + start, base + end, value));
	}
}

static struct tacho_error *read_range_list(const struct split_unit *unit, struct byte_scanner *list,
					   size_t value, range_index *index)
{
	for (uint64_t base = unit->base_address, start, end;;) {
		switch (scan_fixed(list, 1)) {
		case DW_RLE_base_addressx:
			base = split_unit_address(unit, scan_uleb(list));
			continue;
		case DW_RLE_startx_endx:
			start = split_unit_address(unit, scan_uleb(list));
			end = split_unit_address(unit, scan_uleb(list));
			break;
		case DW_RLE_startx_length:
			start = split_unit_address(unit, scan_uleb(list));
			end = start + scan_uleb(list);
			break;
		case DW_RLE_offset_pair:
			start = base + scan_uleb(list);
			end = base + scan_uleb(list);
			break;
		default: /* the end; the other kinds hold addresses */
			return NULL;
		}
		TRY(range_index_add(index, start, end, value));
	}
}

struct tacho_error *split_unit_ranges(const struct split_unit *unit, Dwarf_Die *die, size_t value,
				      range_index *index)
{
	struct byte_scanner list = {.bytes = unit->ranges};
	Dwarf_Attribute ranges;

	if (dwarf_hasattr(die, DW_AT_low_pc)) {
		uint64_t start =
			split_unit_address(unit, die_number(die, DW_AT_low_pc, UINT32_MAX));

		return range_index_add(index, start, start + die_number(die, DW_AT_high_pc, 0),
				       value);
	}
	if (!dwarf_attr(die, DW_AT_ranges, &ranges))
		return NULL;
	/* libdw would check the attribute against a section that it has not been given. */
	struct byte_scanner attribute = {.bytes = unit->entries,
					 .at = (uintptr_t)ranges.valp -
					       (uintptr_t)unit->entries.start};

	if (ranges.form == DW_FORM_rnglistx) {
		uint64_t table =
			unit->offset_size == 4 ? 12 : 20; /* follows the section's header */

		list.at = table + number_at(unit->ranges,
					    table + scan_uleb(&attribute) * unit->offset_size,
					    unit->offset_size);
	} else {
		list.at = scan_fixed(&attribute, unit->offset_size);
	}
	return (unit->version >= 5 ? read_range_list : read_old_range_list)(unit, &list, value,
									    index);
}
