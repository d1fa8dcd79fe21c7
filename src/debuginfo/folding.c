#include "debuginfo/folding.h"

#include "base/text.h"
#include "object/demangle.h"

#include <stdio.h>

static bool is_mangled(const char *name)
{
	return text_starts_with(name, "_Z") || text_starts_with(name, "_R");
}

/* A symbol may go on with a version, or with a compiler's ".cold" or ".part.0". */
static bool is_spelled(const char *symbol, const char *name)
{
	return text_starts_with(symbol, name) && strchr(".@", symbol[strlen(name)]);
}

/* gcc gives no linkage name to a C++ function that other units cannot see. */
static bool mentions(const char *mangled, const char *name)
{
	char identifier[256];

	name += *name == '~';
	int length = (int)strcspn(name, "<");

	snprintf(identifier, sizeof(identifier), "%d%.*s", length, length, name);
	return text_starts_with(name, "operator") || strstr(mangled, identifier);
}

static bool has_name(Dwarf_Die *function, const char *symbol)
{
	const char *linked = die_linkage_name(function), *plain = dwarf_diename(function);

	if (linked && (is_spelled(symbol, linked) || is_mangled(symbol)))
		return is_spelled(symbol, linked);
	return plain && (is_mangled(symbol) ? mentions(symbol, plain) : is_spelled(symbol, plain));
}

/* As with the several entry points of a constructor. */
static struct tacho_error *read_alike(const char *linked, const char *symbol, bool *alike)
{
	AUTO(arena_free) struct arena arena = {0};
	const char *bare = arena_copy(&arena, symbol, strcspn(symbol, ".@"));
	const char *first = demangle(&arena, linked),
		   *second = bare ? demangle(&arena, bare) : NULL;

	TRY_ALLOC(first && second);
	*alike = text_equal(first, second);
	return NULL;
}

/* A compiler that folds a function still describes it, without code. */
static bool unit_defines(struct dwarf_unit *unit, const char *symbol)
{
	FOREACH_CHILD(die, &unit->contents)
	{
		if (dwarf_tag(die) == DW_TAG_subprogram && !dwarf_hasattr(die, DW_AT_declaration) &&
		    has_name(die, symbol))
			return true;
	}
	return false;
}

/* These fold across units, and only reading every unit would show whether they did. */
static bool linker_may_fold(const struct elf_file *file)
{
	struct bytes comment = elf_file_section_bytes(file, ".comment");

	return elf_file_has_section(file, ".note.gnu.gold-version") ||
	       (comment.size && (memmem(comment.start, comment.size, "LLD ", 4) ||
				 memmem(comment.start, comment.size, "mold ", 5)));
}

struct tacho_error *relate_to_symbol(const struct dwarf_info *dwarf, struct dwarf_unit *unit,
				     Dwarf_Die *function, const struct symbol_entry *symbol,
				     enum symbol_relation *relation)
{
	const char *linked = die_linkage_name(function);
	bool same = has_name(function, symbol->name);

	if (!same && linked)
		TRY(read_alike(linked, symbol->name, &same));
	if (same)
		*relation = RELATION_SAME;
	else if (symbol->has_aliases && (is_mangled(symbol->name) || linker_may_fold(dwarf->file) ||
					 unit_defines(unit, symbol->name)))
		*relation = RELATION_FOLDED;
	else
		*relation = RELATION_ALIAS;
	return NULL;
}
