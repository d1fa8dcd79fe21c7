#include "debuginfo/dwarf.h"

#include "base/search.h"
#include "base/text.h"
#include "debuginfo/source.h"
#include "debuginfo/split_dwarf.h"
#include "debuginfo/types/access.h"
#include "debuginfo/variable.h"
#include "object/packed_sections.h"

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise)
{
	Dwarf_Attribute found;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, attribute, &found), &value) == 0 ? value : otherwise;
}

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr(die, attribute, &found));
}

const char *die_linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute found;

	return dwarf_formstring(
		dwarf_attr_integrate(die, DW_AT_linkage_name, &found)
			?: dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &found));
}

/* libdw unpacks every section that it knows, and follows links, unless they lose their names. */
static void hide_unwanted_sections(const struct elf_file *file)
{
	static const char *const prefixes[] = {
		".debug_loc",      ".debug_mac",      ".debug_pub", ".debug_names",
		".debug_cu_index", ".debug_tu_index", ".debug_sup", ".gnu_debugaltlink",
	};

	for (struct elf_section section = {0}; elf_file_next_section(file, &section);)
		for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
			if (text_starts_with(section.name, prefixes[i]))
				elf_section_hide(&section);
}

struct tacho_error *dwarf_open_file(struct elf_file *file, Dwarf **dwarf)
{
	hide_unwanted_sections(file);
	TRY(unpack_debug_sections(file));
	TRY_LIBDW(*dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL));
	return NULL;
}

static struct tacho_error *add_ranges(Dwarf_Die *die, size_t value, range_index *index)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		TRY(range_index_add(index, start, end, value));
	return NULL;
}

static struct tacho_error *list_units(struct dwarf_info *info)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;

	while (dwarf_get_units(info->dwarf, unit, &unit, NULL, &type, &die, NULL) == 0)
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			TRY(VEC_PUSH(&info->units,
				     (struct dwarf_unit){.die = die,
							 .contents = die,
							 .offset = dwarf_dieoffset(&die),
							 .split_sought = type != DW_UT_skeleton}));
	return NULL;
}

static struct tacho_error *index_by_summary(struct dwarf_info *info)
{
	Dwarf_Aranges *summary;
	size_t count;

	if (dwarf_getaranges(info->dwarf, &summary, &count) != 0)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		Dwarf_Word length;
		Dwarf_Off offset;

		if (dwarf_getarangeinfo(dwarf_onearange(summary, i), &start, &length, &offset) != 0)
			continue;
		size_t number = COUNT_UP_TO(info->units.items, info->units.count, offset, offset);

		if (!number || info->units.items[number - 1].offset != offset)
			continue;
		info->units.items[number - 1].is_in_summary = true;
		TRY(range_index_add(&info->units_by_address, start, start + length, number - 1));
	}
	return NULL;
}

/* A unit's own ranges take far longer to read than .debug_aranges, but clang leaves that out. */
static struct tacho_error *index_units(struct dwarf_info *info)
{
	TRY(list_units(info));
	TRY(index_by_summary(info));
	for (size_t i = 0; i < info->units.count; i++)
		if (!info->units.items[i].is_in_summary)
			TRY(add_ranges(&info->units.items[i].die, i, &info->units_by_address));
	range_index_finish(&info->units_by_address);
	return NULL;
}

struct tacho_error *dwarf_info_load(struct dwarf_info *info)
{
	if (!elf_file_find_section(info->file, ".debug_loc", &info->old_locations))
		info->old_locations.handle = NULL;
	if (!elf_file_find_section(info->file, ".debug_loclists", &info->locations))
		info->locations.handle = NULL;
	TRY(dwarf_open_file(info->file, &info->dwarf));
	if (info->dwarf && info->shared_file)
		TRY(dwarf_open_file(info->shared_file, &info->shared));
	if (info->shared)
		dwarf_setalt(info->dwarf, info->shared);
	if (info->dwarf)
		TRY_LIBDW(TRY(index_units(info)));
	return NULL;
}

void dwarf_info_destroy(struct dwarf_info *info)
{
	if (!info)
		return;
	VEC_FOREACH(unit, &info->units)
		split_unit_destroy(unit->split);
	known_accesses_destroy(info->accesses);
	type_catalog_destroy(info->types);
	variables_destroy(info->variables);
	source_destroy(info->source);
	arena_free(&info->arena);
	VEC_FREE(&info->units);
	VEC_FREE(&info->units_by_address);
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	elf_file_close(info->shared_file);
	free(info);
}

struct tacho_error *dwarf_location_lists(struct dwarf_info *info, unsigned version,
					 struct bytes *lists)
{
	struct elf_section *section = version < 5 ? &info->old_locations : &info->locations;

	*lists = (struct bytes){0};
	if (!section->handle || !gelf_getshdr(section->handle, &section->header))
		return NULL;
	TRY(unpack_debug_section(info->file, section));
	*lists = elf_section_bytes(section);
	return NULL;
}

struct tacho_error *dwarf_unit_open(const struct dwarf_info *info, struct dwarf_unit *unit)
{
	if (unit->split_sought)
		return NULL;
	unit->split_sought = true;
	return split_unit_open(info, &unit->die, &unit->split, &unit->contents);
}

struct tacho_error *dwarf_unit_ranges(const struct dwarf_unit *unit, Dwarf_Die *die, size_t value,
				      range_index *index)
{
	return unit->split ? split_unit_ranges(unit->split, die, value, index)
			   : add_ranges(die, value, index);
}
