#include "view/probe/probe_text.h"

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "probe/points.h"
#include "probe/values.h"

#include <fnmatch.h>
#include <inttypes.h>

#define TEXT_FILE_LIMIT (256 * MIB)

enum { EVENT_WIDTH = 20, LINE_NUMBER_WIDTH = 7 };

static void print_line(struct out *out, const char *text)
{
	out_terminal_text(out, text, 0);
	out_char(out, '\n');
}

void print_probe_line(struct out *out, const struct defined_probe *probe, const char *description)
{
	out_printf(out, "  %s:%s", probe->group, probe->name);
	out_repeat(out, ' ', EVENT_WIDTH - (long)(strlen(probe->group) + 1 + strlen(probe->name)));
	out_text(out, " (on ");
	out_terminal_text(out, description, 0);
	out_text(out, ")\n");
}

void print_definitions(struct out *out, const struct probe_plan *plan)
{
	VEC_FOREACH(planned, &plan->probes) {
		const struct defined_probe *probe = &planned->probe;

		out_printf(out, "%c:%s/%s ", probe->is_return ? 'r' : 'p', probe->group,
			   probe->name);
		out_terminal_text(out, probe->place, 0);
		out_repeat(out, ' ', *probe->arguments != '\0');
		print_line(out, probe->arguments);
	}
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct tacho_error *list_kernel_functions(char **listing, string_vec *names)
{
	TRY(file_read_text(AT_FDCWD, "/proc/kallsyms", TEXT_FILE_LIMIT, listing));
	/* "address type name\t[module]" */
	for (char *rest = *listing, *line; (line = text_next_line(&rest));) {
		strsep(&line, " ");
		const char *type = strsep(&line, " "), *name = strsep(&line, "\t");

		if (name && strchr("tTwW", *type) && !text_starts_with(name, "__pfx_"))
			TRY(VEC_PUSH(names, name));
	}
	return NULL;
}

struct tacho_error *print_functions(struct out *out, struct program *program, const char *filter,
				    bool keep_mangled)
{
	AUTO_VEC string_vec names = {0};
	AUTO_FREE char *listing = NULL;
	bool is_negated = *filter == '!';

	TRY(program ? program_need_functions(program) : list_kernel_functions(&listing, &names));
	for (size_t i = 0; program && i < program->functions.count; i++) {
		const struct program_function *function = &program->functions.items[i];

		if (function_matches(function, filter + is_negated) != is_negated)
			TRY(VEC_PUSH(&names, keep_mangled ? function->symbol : function->name));
	}
	VEC_SORT(&names, compare_names);
	VEC_FOREACH(name, &names)
		if ((name == names.items || !text_equal(name[-1], *name)) &&
		    (program || (fnmatch(filter + is_negated, *name, 0) == 0) != is_negated))
			print_line(out, *name);
	return NULL;
}

static struct tacho_error *read_source(const char *path, const char *folder, char **text)
{
	for (const char *tail = path; folder && tail; tail = strchr(tail + 1, '/')) {
		AUTO_FREE char *moved = text_format("%s/%s", folder, tail);

		TRY_ALLOC(moved);
		if (access(moved, F_OK) == 0)
			return file_read_text(AT_FDCWD, moved, TEXT_FILE_LIMIT, text);
	}
	struct tacho_error *error = file_read_text(AT_FDCWD, path, TEXT_FILE_LIMIT, text);

	return error ? error_hint(error, "say where the sources are with -s") : NULL;
}

struct tacho_error *print_source_lines(struct out *out, struct program *program, const char *place,
				       const char *folder)
{
	AUTO(source_span_free) struct source_span span = {0};
	AUTO_FREE char *text = NULL;
	struct point_words words;

	TRY(point_parse(&program->arena, place, &words));
	TRY(source_span_find(program, &words, &span));
	TRY(read_source(span.path, folder, &text));
	out_char(out, '<');
	out_terminal_text(out, words.function ?: "", 0);
	out_repeat(out, '@', words.function != NULL);
	out_terminal_text(out, span.path, 0);
	out_printf(out, ":%d>\n", span.first - span.base);
	char *rest = text, *line;

	for (int number = 1; number <= span.last && (line = text_next_line(&rest)); number++) {
		if (number < span.first)
			continue;
		if (map_find(&span.probed_lines, (uint64_t)number))
			out_i64(out, number - span.base, LINE_NUMBER_WIDTH);
		else
			out_repeat(out, ' ', LINE_NUMBER_WIDTH);
		out_text(out, "  ");
		out_terminal_lines(out, line);
		out_char(out, '\n');
	}
	return NULL;
}

static struct tacho_error *print_point(struct out *out, struct program *program,
				       const struct probe_point *point)
{
	AUTO_VEC probe_value_vec values = {0};
	AUTO_OUT struct out line = OUT_MEMORY;
	struct probe_scopes scopes;
	size_t shown = 0;

	TRY(scopes_find(program, point->address, point->inlined.addr ? &point->inlined : NULL,
			&scopes));
	TRY(values_list(&scopes, true, &values));
	out_printf(&line, "\t@<%s+%" PRIu64 ">\n", point->function.name,
		   point->address - point->function.start);
	VEC_FOREACH(value, &values) {
		if (!value->fetch)
			continue;
		shown++;
		out_text(&line, "\t\t");
		value_write_type(value, &line);
		out_printf(&line, "\t%s\n", value->name);
	}
	out_text(&line, shown ? "" : "\t\t(No matched variables)\n");
	out_terminal_lines(out, out_string(&line));
	return out_flush(&line);
}

struct tacho_error *print_variables(struct out *out, struct program *program, const char *place)
{
	AUTO_VEC probe_point_vec points = {0};
	struct point_words words;
	Dwarf *dwarf;

	TRY(point_parse(&program->arena, place, &words));
	TRY(program_need_dwarf(program, &dwarf));
	TRY(points_find(program, &words, &points));
	out_text(out, "Available variables at ");
	print_line(out, place);
	VEC_FOREACH(point, &points)
		TRY(print_point(out, program, point));
	return NULL;
}
