#include "probe/points.h"

#include "base/nearest.h"
#include "base/text.h"
#include "probe/scopes.h"

#include <fnmatch.h>

#define RETURN_MARK "%return"

struct code_line {
	uint64_t address;
	int line;
};

typedef VEC(struct code_line) code_line_vec;
typedef VEC(Dwarf_Die) die_vec;

/* The last of the marks that a number follows, and that is no part of a C++ name. */
static char *find_suffix(char *text, char mark)
{
	char *found = strrchr(text, mark);

	return found && found > text && found[1] >= '0' && found[1] <= '9' ? found : NULL;
}

static bool parse_lines(char *text, struct point_words *words)
{
	char *mark = text + strcspn(text, "-+"), kind = *mark;

	*mark = '\0';
	if (!parse_int(text, &words->line) || (kind && !parse_int(mark + 1, &words->last_line)) ||
	    words->line > INT_MAX / 4 || words->last_line > INT_MAX / 4)
		return false;
	words->last_line += kind == '+' ? words->line - 1 : 0;
	return words->has_line = !kind || words->last_line >= words->line;
}

static bool is_source_name(const char *name)
{
	static const char *const endings[] = {".c",   ".h",  ".cc", ".cpp", ".cxx", ".C",
					      ".hpp", ".hh", ".go", ".rs",  ".S",   ".zig"};

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (text_ends_with(name, endings[i]))
			return true;
	return false;
}

struct tacho_error *point_parse(struct arena *arena, const char *text, struct point_words *words)
{
	char *name = arena_string(arena, text), *mark;
	bool is_valid = true;

	TRY_ALLOC(name);
	*words = (struct point_words){.function = name};
	if (strchr(name, ';'))
		return error_hint(error_new("'%s': tacho does not match lines by a pattern", text),
				  "give the line's number, which 'tacho probe -L' shows");
	if ((mark = strchr(name, '@'))) {
		char *rest = mark + 1 + strcspn(mark + 1, ":+%");

		TRY_ALLOC(words->file = arena_copy(arena, mark + 1, (size_t)(rest - mark - 1)));
		memmove(mark, rest, strlen(rest) + 1);
	}
	if (text_ends_with(name, RETURN_MARK)) {
		name[strlen(name) - strlen(RETURN_MARK)] = '\0';
		words->is_return = true;
		is_valid = !find_suffix(name, '+') && !find_suffix(name, ':');
	} else if ((mark = find_suffix(name, ':'))) {
		*mark = '\0';
		is_valid = parse_lines(mark + 1, words);
	} else if ((mark = find_suffix(name, '+'))) {
		*mark = '\0';
		is_valid = parse_u64(mark + 1, &words->offset);
	}
	if (!words->file && is_source_name(name))
		words->file = TAKE(words->function);
	else if (!*name)
		words->function = NULL;
	if (is_valid && (words->function || (words->file && !words->is_return && !words->offset)))
		return NULL;
	return error_hint(error_new("'%s' names no place", text),
			  "write FUNCTION, FUNCTION+OFFSET, FUNCTION:LINE, FUNCTION%%return or "
			  "FILE:LINE");
}

static bool is_file(const char *path, const char *wanted)
{
	size_t length = path ? strlen(path) : 0, tail = strlen(wanted);

	return path && text_ends_with(path, wanted) &&
	       (length == tail || path[length - tail - 1] == '/' || *wanted == '/');
}

/* libdw's own function takes the file numbered 0 for none, but DWARF 5 uses it. */
static const char *declaring_file(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &number) != 0 ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return NULL;
	return dwarf_filesrc(files, number, NULL, NULL);
}

struct tacho_error *no_such_function(struct program *const *programs, size_t count,
				     const char *name, const char *advice)
{
	struct nearest nearest = {.wanted = name};

	for (size_t i = 0; i < count; i++) {
		VEC_FOREACH(function, &programs[i]->functions) {
			char plain[NEAREST_NAME_LIMIT] = {0};

			memcpy(plain, function->name,
			       MIN(strcspn(function->name, "("), sizeof(plain) - 1));
			nearest_offer(&nearest, plain);
		}
	}
	return nearest_hint(&nearest,
			    error_new("there is no function '%s' in %s%s", name, programs[0]->path,
				      count > 1 ? " or its libraries" : ""),
			    advice);
}

static struct tacho_error *add_point(struct program *program, uint64_t address, const char *name,
				     const Dwarf_Die *inlined, probe_point_vec *points)
{
	struct probe_point point = {.address = address};

	VEC_FOREACH(known, points)
		if (known->address == address)
			return NULL;
	TRY(program_function_at(program, address, &point.function));
	point.name = name ?: point.function.name;
	if (inlined)
		point.inlined = *inlined;
	return point.function.size ? VEC_PUSH(points, point) : NULL;
}

static struct tacho_error *find_inlined(Dwarf_Die *parent, const char *pattern, int depth,
					die_vec *found)
{
	FOREACH_CHILD(die, parent)
	{
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_inlined_subroutine && dwarf_diename(die) &&
		    fnmatch(pattern, dwarf_diename(die), 0) == 0)
			TRY(VEC_PUSH(found, *die));
		if (depth < DIE_DEPTH_LIMIT &&
		    (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
		     tag == DW_TAG_lexical_block || tag == DW_TAG_namespace))
			TRY(find_inlined(die, pattern, depth + 1, found));
	}
	return NULL;
}

static struct tacho_error *add_inlined(struct program *program, const struct point_words *words,
				       probe_point_vec *points)
{
	AUTO_VEC die_vec calls = {0};
	Dwarf_CU *next = NULL;
	Dwarf_Die unit;
	Dwarf *dwarf;

	TRY(program_dwarf(program, &dwarf));
	while (dwarf && dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL) == 0)
		TRY(find_inlined(&unit, words->function, 0, &calls));
	VEC_FOREACH(call, &calls) {
		Dwarf_Addr address, base, end;

		if ((!words->file || is_file(declaring_file(call), words->file)) &&
		    (dwarf_entrypc(call, &address) == 0 ||
		     dwarf_ranges(call, 0, &base, &address, &end) > 0))
			TRY(add_point(program, address, dwarf_diename(call), call, points));
	}
	return NULL;
}

static struct tacho_error *find_entries(struct program *program, const struct point_words *words,
					probe_point_vec *points)
{
	struct probe_scopes scopes;
	uint64_t address;

	if (text_starts_with(words->function, "0x") && parse_u64(words->function, &address))
		TRY(add_point(program, address, NULL, NULL, points));
	TRY(program_need_functions(program));
	VEC_FOREACH(function, &program->functions) {
		if (!function_matches(function, words->function) ||
		    (function_is_fragment(function) &&
		     !text_equal(function->symbol, words->function)))
			continue;
		if (words->file) {
			TRY(scopes_find(program, function->start, NULL, &scopes));
			if (!scopes.count || !is_file(declaring_file(scopes.dies), words->file))
				continue;
		}
		TRY(add_point(program, function->start, function->name, NULL, points));
	}
	if (!words->offset && !words->is_return)
		TRY(add_inlined(program, words, points));
	if (points->count)
		return NULL;
	return no_such_function(&program, 1, words->function,
				words->is_return || words->offset
					? "an inlined function has no offsets and no return; "
					  "'tacho probe -F' lists the others"
					: "'tacho probe -F' lists the functions");
}

static bool unit_has_file(Dwarf_Die *unit, const char *file)
{
	Dwarf_Files *files;
	size_t count = 0;

	dwarf_getsrcfiles(unit, &files, &count);
	while (count--)
		if (is_file(dwarf_filesrc(files, count, NULL, NULL), file))
			return true;
	return false;
}

static const char *full_path(struct program *program, Dwarf_Die *unit, const char *path)
{
	const char *folder = die_string(unit, DW_AT_comp_dir);

	return *path == '/' || !folder ? path
				       : arena_format(&program->arena, "%s/%s", folder, path);
}

/* Appends where the file's statements start, and sets its whole path. */
static struct tacho_error *read_lines(struct program *program, const char *file,
				      code_line_vec *found, const char **path)
{
	Dwarf_CU *next = NULL;
	Dwarf_Die unit;
	Dwarf *dwarf;

	*path = NULL;
	TRY(program_need_dwarf(program, &dwarf));
	while (dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL) == 0) {
		Dwarf_Lines *lines;
		size_t count = 0;

		if (unit_has_file(&unit, file))
			dwarf_getsrclines(&unit, &lines, &count);
		for (size_t i = 0; i < count; i++) {
			Dwarf_Line *line = dwarf_onesrcline(lines, i);
			const char *source = dwarf_linesrc(line, NULL, NULL);
			bool starts = false, ends = true;
			struct code_line row;

			dwarf_linebeginstatement(line, &starts);
			dwarf_lineendsequence(line, &ends);
			if (!starts || ends || !is_file(source, file) ||
			    dwarf_lineaddr(line, &row.address) != 0 ||
			    dwarf_lineno(line, &row.line) != 0)
				continue;
			if (!*path)
				TRY_ALLOC(*path = full_path(program, &unit, source));
			TRY(VEC_PUSH(found, row));
		}
	}
	return *path ? NULL : error_new("%s has no code from a file '%s'", program->path, file);
}

static struct tacho_error *find_declaration(struct program *program,
					    const struct probe_point *entry, Dwarf_Die *die,
					    const char **file, int *line)
{
	struct probe_scopes scopes;
	Dwarf *dwarf;

	TRY(program_need_dwarf(program, &dwarf));
	TRY(scopes_find(program, entry->address, NULL, &scopes));
	*die = entry->inlined.addr ? entry->inlined : scopes.dies[0];
	*file = die->addr ? declaring_file(die) : NULL;
	if (!*file || dwarf_decl_line(die, line) != 0)
		return error_new("the debug information does not say where %s is", entry->name);
	return NULL;
}

/* The line's first statement in each function or inlined call that has one. */
static struct tacho_error *add_line(struct program *program, const char *file, int line,
				    Dwarf_Die *within, probe_point_vec *points)
{
	AUTO(map_free) struct map calls = {0};
	AUTO_VEC code_line_vec lines = {0};
	struct probe_scopes scopes;
	const char *path;

	TRY(read_lines(program, file, &lines, &path));
	VEC_FOREACH(row, &lines) {
		if (row->line != line || (within && dwarf_haspc(within, row->address) <= 0))
			continue;
		TRY(scopes_find(program, row->address, NULL, &scopes));
		Dwarf_Die *call =
			scopes.count ? &scopes.dies[scopes_innermost_call(&scopes)] : NULL;

		if (!call || map_find(&calls, (uintptr_t)call->addr))
			continue;
		TRY(map_put(&calls, (uintptr_t)call->addr, 0));
		TRY(add_point(program, row->address, dwarf_diename(call), NULL, points));
	}
	return NULL;
}

struct tacho_error *points_find(struct program *program, const struct point_words *words,
				probe_point_vec *points)
{
	AUTO_VEC probe_point_vec entries = {0};
	const char *file;
	Dwarf_Die die;
	int line;

	if (words->last_line || (!words->function && !words->has_line))
		return error_new("a probe in a file takes one line, as FILE:LINE");
	if (words->function)
		TRY(find_entries(program, words, &entries));
	else
		TRY(add_line(program, words->file, words->line, NULL, points));
	VEC_FOREACH(entry, &entries) {
		if (words->line) {
			TRY(find_declaration(program, entry, &die, &file, &line));
			TRY(add_line(program, file, line + words->line, &die, points));
			continue;
		}
		if (words->offset >= entry->function.size)
			return error_new("the offset lies past the end of %s", entry->name);
		entry->address += words->offset;
		TRY(VEC_PUSH(points, *entry));
	}
	if (points->count)
		return NULL;
	return error_hint(error_new("no statement starts on line %d of %s", words->line,
				    words->function ?: words->file),
			  "'tacho probe -L' numbers the lines that can be probed");
}

struct tacho_error *source_span_find(struct program *program, const struct point_words *words,
				     struct source_span *span)
{
	AUTO_VEC probe_point_vec entries = {0};
	AUTO_VEC code_line_vec lines = {0};
	const char *file = words->file;
	Dwarf_Die die;
	int end = 0;

	if (words->function) {
		TRY(find_entries(program, words, &entries));
		ASSUME(entries.items);
		TRY(find_declaration(program, entries.items, &die, &file, &span->base));
	}
	TRY(read_lines(program, file, &lines, &span->path));
	VEC_FOREACH(row, &lines) {
		if (words->function && dwarf_haspc(&die, row->address) <= 0)
			continue;
		TRY(map_put(&span->probed_lines, (uint64_t)row->line, 0));
		struct probe_scopes scopes;

		/* Lines of what was inlined into it may come later in the file. */
		if (!words->function || row->line <= end)
			continue;
		TRY(scopes_find(program, row->address, NULL, &scopes));
		if (scopes.count && scopes.dies[scopes_innermost_call(&scopes)].addr == die.addr)
			end = row->line;
	}
	if (words->function)
		TRY(map_put(&span->probed_lines, (uint64_t)span->base, 0));
	span->first = MAX(span->base + words->line, 1);
	span->last = words->last_line  ? span->base + words->last_line
		     : words->function ? MAX(end, span->base)
				       : INT_MAX;
	return NULL;
}

void source_span_free(struct source_span *span)
{
	map_free(&span->probed_lines);
}
