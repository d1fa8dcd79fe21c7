#include "probe/definitions.h"

#include "base/text.h"
#include "probe/exits.h"
#include "probe/points.h"
#include "probe/values.h"
#include "symbol/object.h"

#include <inttypes.h>
#include <stdio.h>

enum { POINT_LIMIT = 128, ARGUMENT_STEM_LIMIT = 28 };

struct probe_request {
	const char *group, *event; /* each may be NULL */
	const char *place;
	struct point_words words;
	string_vec arguments;
};

static void request_free(struct probe_request *request)
{
	VEC_FREE(&request->arguments);
}

void probe_plan_free(struct probe_plan *plan)
{
	VEC_FREE(&plan->probes);
	arena_free(&plan->arena);
}

static struct tacho_error *check_name(const char *name)
{
	AUTO_FREE char *mended = strdup(name);

	TRY_ALLOC(mended);
	probe_name_mend(mended);
	if (!*name || !text_equal(name, mended))
		return error_hint(error_new("the kernel takes no name such as '%s'", name),
				  "use up to %d letters, digits and underscores", PROBE_NAME_LIMIT);
	return is_passing_group(name)
		       ? error_new("the name %s is kept for tacho's own probes", name)
		       : NULL;
}

static struct tacho_error *parse_request(struct arena *arena, const char *text,
					 struct probe_request *request)
{
	string_vec *words = &request->arguments;

	TRY(text_split(arena, text, " \t", words));
	if (!words->count)
		return error_new("a probe's definition is empty");
	char *place = (char *)words->items[0], *mark = strchr(place, '=');

	memmove(words->items, words->items + 1, --words->count * sizeof(*words->items));
	if (mark && !memmem(place, (size_t)(mark - place), "operator", strlen("operator"))) {
		char *event = strsep(&place, "=");

		if (strchr(event, ':')) {
			request->group = strsep(&event, ":");
			TRY(check_name(request->group));
		}
		request->event = event;
		TRY(check_name(event));
	}
	request->place = place;
	if (*place == '%' || (text_starts_with(place, "sdt_") && strchr(place, ':') &&
			      !strchr("0123456789:", strchr(place, ':')[1])))
		return error_hint(error_new("a USDT marker needs no probe to be added"),
				  "give it to stat, record or trace: -e %s",
				  place + (*place == '%'));
	return point_parse(arena, place, &request->words);
}

/* Two fields may have one name, which the kernel refuses. */
static void write_name(struct out *out, const char *name)
{
	char stem[PROBE_NAME_LIMIT + 1] = {0}, word[2 * PROBE_NAME_LIMIT];

	memcpy(stem, name, strnlen(name, ARGUMENT_STEM_LIMIT));
	probe_name_mend(stem);
	snprintf(word, sizeof(word), " %s=", stem);
	for (int i = 1; strstr(out_string(out), word); i++)
		snprintf(word, sizeof(word), " %s_%d=", stem, i);
	out_text(out, word);
}

static struct tacho_error *write_value(const struct probe_value *value, const char *name,
				       const char *type, struct out *out)
{
	bool is_text =
		type ? text_equal(type, "string") || text_equal(type, "ustring")
		     : value->kind == VALUE_OTHER && value->text_fetch && !value->fetch_is_length;
	char sign = "xsuuxx"[value->kind];

	if (!value->fetch)
		return error_hint(
			error_new("the kernel cannot read it here: it is optimised out, not "
				  "yet set, or in a floating-point register"),
			"'tacho probe -V' lists the variables that can be read");
	if (is_text && !value->text_fetch && value->kind != VALUE_POINTER)
		return error_new("it is neither a pointer nor an array of char");
	if (!is_text && value->kind == VALUE_OTHER && !type)
		return error_hint(error_new("a probe cannot fetch a whole struct or array"),
				  "name a field or an element, or give a type such as :x64");
	write_name(out, name ?: value->name);
	if (is_text && value->text_fetch)
		out_printf(out, "%s:%s", value->text_fetch, type ?: "string");
	else if (is_text)
		out_printf(out, "+0(%s):%s", value->fetch, type);
	else if (type && strlen(type) > 1)
		out_printf(out, "%s:%s", value->fetch, type);
	else if (value->bits)
		out_printf(out, "%s:b%u@%u/%u", value->fetch, value->bits, value->first_bit,
			   8 * value->size);
	else
		out_printf(out, "%s:%c%u", value->fetch, type ? *type : sign, 8 * value->size);
	return NULL;
}

static struct tacho_error *write_all_values(struct probe_scopes *scopes, bool with_locals,
					    struct out *out)
{
	AUTO_VEC probe_value_vec values = {0};

	TRY(values_list(scopes, with_locals, &values));
	VEC_FOREACH(value, &values)
		if (value->fetch && value->kind != VALUE_OTHER)
			TRY(write_value(value, NULL, NULL, out));
	return NULL;
}

/* What is not a name is in the kernel's own words, which without DWARF may include names too. */
static struct tacho_error *write_argument(struct probe_plan *plan, bool is_return,
					  const struct probe_point *point, const char *argument,
					  struct out *out)
{
	char *type = arena_string(&plan->arena, argument);

	TRY_ALLOC(type);
	const char *name = strchr(type, '=') ? strsep(&type, "=") : NULL;
	const char *expression = strsep(&type, ":");
	bool is_all = text_equal(expression, "$vars") || text_equal(expression, "$params");
	struct probe_scopes scopes;
	struct probe_value value;
	Dwarf *dwarf;

	if (text_equal(expression, "$retval") && !is_return)
		return error_new("only a probe on FUNCTION%%return has it");
	if (!plan->program || (!is_all && strchr("%$@+-\\", *expression))) {
		bool reads_pointer = type && strstr(type, "string") && strchr("%$", *expression) &&
				     !text_equal(expression, "$comm");

		out_char(out, ' ');
		out_printf(out, reads_pointer ? "%s%s+0(%s)%s%s" : "%s%s%s%s%s", name ?: "",
			   name ? "=" : "", expression, type ? ":" : "", type ?: "");
		return NULL;
	}
	if (is_return)
		return error_hint(error_new("variables are gone once their function returns"),
				  "use $retval, or a probe on the function's last line");
	TRY(program_need_dwarf(plan->program, &dwarf));
	TRY(scopes_find(plan->program, point->address, point->inlined.addr ? &point->inlined : NULL,
			&scopes));
	scopes.is_kernel = plan->table == KERNEL_PROBES;
	if (is_all)
		return write_all_values(&scopes, text_equal(expression, "$vars"), out);
	TRY(value_find(&scopes, expression, &value));
	return write_value(&value, name, type, out);
}

static bool is_taken(const struct probe_plan *plan, const char *group, const char *name,
		     bool *by_kernel)
{
	VEC_FOREACH(probe, plan->existing)
		if (text_equal(probe->group, group) && text_equal(probe->name, name))
			return *by_kernel = true;
	VEC_FOREACH(planned, &plan->probes)
		if (text_equal(planned->probe.group, group) &&
		    text_equal(planned->probe.name, name))
			return true;
	return false;
}

static const char *usual_group(struct probe_plan *plan)
{
	if (plan->table == KERNEL_PROBES)
		return "probe";
	const char *file = path_base_name(plan->program->path);
	char *group = arena_format(&plan->arena, "probe_%.*s", (int)strcspn(file, ".-"), file);

	if (group)
		probe_name_mend(group);
	return group;
}

static struct tacho_error *choose_name(struct probe_plan *plan, const struct probe_request *request,
				       const char *function, struct defined_probe *probe)
{
	const struct point_words *words = &request->words;
	enum { STEM_LIMIT = 44 };
	int length = (int)MIN(strcspn(function, "("), STEM_LIMIT);
	char *stem = request->event ? arena_string(&plan->arena, request->event)
		     : words->line
			     ? arena_format(&plan->arena, "%.*s_L%d", length, function, words->line)
			     : arena_format(&plan->arena, "%.*s", length, function);
	bool by_kernel = false;

	TRY_ALLOC(stem && (probe->group = request->group ?: usual_group(plan)));
	probe_name_mend(stem);
	const char *ending = words->is_return ? "__return" : "";

	TRY_ALLOC(probe->name = arena_format(&plan->arena, "%s%s", stem, ending));
	for (int i = 1; is_taken(plan, probe->group, probe->name, &by_kernel); i++) {
		if (by_kernel && !plan->renames)
			return error_hint(
				error_new("the event %s:%s exists", probe->group, probe->name),
				"remove it with 'tacho probe -d %s:%s', name this one with NAME=, "
				"or "
				"add -f",
				probe->group, probe->name);
		TRY_ALLOC(probe->name = arena_format(&plan->arena, "%s%s_%d", stem, ending, i));
	}
	return NULL;
}

static struct tacho_error *warn_of_return(const struct probe_plan *plan,
					  const struct probe_point *point)
{
	const char *symbol = point->function.symbol ?: "";
	bool is_go;

	TRY(program_is_go_at(plan->program, point->address, &is_go));
	if (is_go)
		note(plan->notes,
		     "a return probe on %s will crash the program when Go moves the stack during a "
		     "call; 'tacho latency' gives results safely",
		     point->name);
	else if (text_starts_with(symbol, "_Z") || text_starts_with(symbol, "_R") ||
		 (elf_file_has_section(plan->program->file, ".gcc_except_table") &&
		  memmem(plan->program->file->bytes, plan->program->file->size, "__gxx_personality",
			 strlen("__gxx_personality"))))
		note(plan->notes,
		     "a return probe on %s will abort the program if an exception passes through "
		     "it; 'tacho latency' gives results safely",
		     point->name);
	return NULL;
}

static struct tacho_error *find_place(struct probe_plan *plan, const struct probe_point *point,
				      struct defined_probe *probe)
{
	if (plan->table == KERNEL_PROBES) {
		TRY_ALLOC(probe->place = arena_format(&plan->arena, "%s+%" PRIu64,
						      point->function.symbol ?: point->name,
						      point->address - point->function.start));
		return NULL;
	}
	ASSUME(plan->program);
	if (point->function.is_indirect)
		note(plan->notes, "%s only chooses, at load time, the function that does its work",
		     point->name);
	if (plan->program->convention)
		TRY(program_check_instruction(plan->program, point->address));
	else if (point->address != point->function.start)
		return error_new("tacho probes within functions on x86-64 and arm64 only");
	if (probe->is_return && point->address != point->function.start)
		return error_new("a return probe must be on a function's first instruction");
	if (probe->is_return)
		TRY(warn_of_return(plan, point));
	return program_place(plan->program, point->address, 0, &probe->place);
}

static struct tacho_error *plan_point(struct probe_plan *plan, const struct probe_request *request,
				      const struct probe_point *point)
{
	struct defined_probe probe = {.table = plan->table, .is_return = request->words.is_return};
	AUTO_OUT struct out fetches = OUT_MEMORY;
	AUTO_OUT struct out words = OUT_MEMORY;

	TRY(find_place(plan, point, &probe));
	TRY(choose_name(plan, request, point->name, &probe));
	if (strpbrk(request->place, "*?["))
		out_printf(&words, "%s%s", point->name, probe.is_return ? "%return" : "");
	else
		out_text(&words, request->place);
	if (plan->table == USER_PROBES)
		out_printf(&words, " in %s", plan->program->path);
	VEC_FOREACH(argument, &request->arguments) {
		struct tacho_error *error =
			write_argument(plan, probe.is_return, point, *argument, &fetches);

		if (error)
			return error_prefix(error, "'%s' in %s", *argument, point->name);
		out_printf(&words, "%s %s", argument == request->arguments.items ? " with" : "",
			   *argument);
	}
	const char *description = arena_string(&plan->arena, out_string(&words));

	probe.arguments = arena_string(&plan->arena, out_string(&fetches) + (fetches.length > 0));
	TRY(error_first(out_flush(&words), out_flush(&fetches)));
	TRY_ALLOC(description && probe.arguments);
	return VEC_PUSH(&plan->probes,
			(struct planned_probe){.probe = probe, .description = description});
}

struct tacho_error *probe_plan_add(struct probe_plan *plan, const char *definition)
{
	AUTO(request_free) struct probe_request request = {0};
	const struct point_words *words = &request.words;
	AUTO_VEC probe_point_vec points = {0};

	TRY(parse_request(&plan->arena, definition, &request));
	if (plan->program)
		TRY(points_find(plan->program, words, &points));
	else if (words->file || words->has_line || strpbrk(words->function, "*?["))
		return error_hint(
			error_new("'%s' needs the kernel's debug information", request.place),
			"give its vmlinux with -k, or a program with -x");
	else
		TRY(VEC_PUSH(&points, (struct probe_point){.address = words->offset,
							   .name = words->function}));
	if (points.count > POINT_LIMIT)
		return error_hint(error_new("'%s' means %zu places, and the limit is %d",
					    request.place, points.count, POINT_LIMIT),
				  "narrow the name, or add @FILE");
	VEC_FOREACH(point, &points)
		TRY(plan_point(plan, &request, point));
	return NULL;
}

struct tacho_error *probe_plan_apply(const struct probe_plan *plan, struct machine *machine)
{
	for (size_t i = 0; i < plan->probes.count; i++) {
		struct tacho_error *error = probe_define(machine, &plan->probes.items[i].probe);

		while (error && i--)
			tacho_error_free(probe_remove(machine, &plan->probes.items[i].probe));
		TRY(error);
	}
	return NULL;
}

static struct tacho_error *write_user_place(struct program_set *set, const char *path,
					    uint64_t offset, bool is_return, struct out *out)
{
	struct source_frame frames[INLINE_DEPTH_LIMIT];
	struct program_function function = {0};
	struct program *program = NULL;
	uint64_t address = 0;
	size_t count = 0;

	TRY(error_unless_optional(program_set_add(set, path, &program)));
	if (program && elf_file_address_of(program->file, offset, &address)) {
		TRY(program_function_at(program, address, &function));
		TRY(object_source(program->object, offset, frames, &count));
	}
	if (!function.size)
		out_printf(out, "0x%" PRIx64, offset);
	else if (address == function.start)
		out_text(out, function.name);
	else
		out_printf(out, "%s+%" PRIu64, function.name, address - function.start);
	out_text(out, is_return ? "%return" : "");
	if (count && frames->file && !is_return)
		out_printf(out, "@%s:%" PRIu32, path_base_name(frames->file), frames->line);
	out_printf(out, " in %s", path);
	return NULL;
}

struct tacho_error *probe_describe(struct program_set *set, struct arena *arena,
				   const struct defined_probe *probe, const char **description)
{
	AUTO_OUT struct out text = OUT_MEMORY;
	AUTO_VEC string_vec arguments = {0};
	const char *colon = strrchr(probe->place, ':');

	if (probe->table == USER_PROBES && colon) {
		const char *path = arena_copy(arena, probe->place, (size_t)(colon - probe->place));

		TRY_ALLOC(path);
		TRY(write_user_place(set, path, strtoull(colon + 1, NULL, 16), probe->is_return,
				     &text));
	} else {
		out_printf(&text, "%s%s", probe->place, probe->is_return ? "%return" : "");
	}
	TRY(text_split(arena, probe->arguments, " ", &arguments));
	VEC_FOREACH(argument, &arguments)
		out_printf(&text, "%s %.*s", argument == arguments.items ? " with" : "",
			   (int)strcspn(*argument, "="), *argument);
	TRY_ALLOC(*description = arena_string(arena, out_string(&text)));
	return out_flush(&text);
}
