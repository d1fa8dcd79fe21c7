#include "probe/markers.h"

#include "base/nearest.h"
#include "base/text.h"
#include "object/sdt_notes.h"
#include "probe/kernel_events.h"
#include "probe/program.h"
#include "probe/program_paths.h"

#include <fnmatch.h>
#include <stdio.h>

#define EVENT_PREFIX "sdt_"

enum { MARKER_ARGUMENT_LIMIT = 12, OPERAND_LIMIT = 64 };

struct marker_place {
	const char *event, *place;
	struct marker_argument arguments[MARKER_ARGUMENT_LIMIT]; /* of size 0 if unreadable */
	size_t argument_count;
};

typedef VEC(struct marker_place) marker_place_vec;

struct marker_maker {
	struct tracepoint_maker maker;
	struct machine *machine;
	struct marker_scope scope;
	struct passing_probes probes;
	tracepoint_vec made;
	struct arena arena;
};

struct marker_search {
	struct marker_maker *maker;
	const char *glob;
	struct program_set programs;
	marker_place_vec places;
	struct nearest nearest;
};

static struct tacho_error *read_notes(const char *path, struct elf_file **file, sdt_note_vec *notes)
{
	TRY(error_unless_optional(elf_file_open(path, file)));
	return *file && (*file)->elf ? elf_read_sdt_notes(*file, notes) : NULL;
}

static const char *event_name(struct arena *arena, const struct sdt_note *note)
{
	return arena_format(arena, EVENT_PREFIX "%s:%s", note->provider, note->name);
}

struct tacho_error *markers_list(const char *path, struct arena *arena, marker_listing_vec *markers)
{
	AUTO(elf_file_close_p) struct elf_file *file = NULL;
	AUTO_VEC sdt_note_vec notes = {0};
	size_t first = markers->count;

	TRY(read_notes(path, &file, &notes));
	VEC_FOREACH(note, &notes) {
		struct marker_listing marker = {.event = event_name(arena, note),
						.path = path,
						.arguments = arena_string(arena, note->arguments),
						.has_semaphore = note->semaphore != 0};
		size_t i = first;

		TRY_ALLOC(marker.event && marker.arguments);
		while (i < markers->count && !text_equal(markers->items[i].event, marker.event))
			i++;
		if (i == markers->count)
			TRY(VEC_PUSH(markers, marker));
		markers->items[i].places++;
	}
	return NULL;
}

/* Spaces part the operands, except within arm64's brackets. */
static void parse_arguments(uint16_t machine, const char *text, struct marker_place *place)
{
	while (*(text += strspn(text, " ")) && place->argument_count < MARKER_ARGUMENT_LIMIT) {
		struct marker_argument *argument = &place->arguments[place->argument_count++];
		size_t length = strcspn(text, " [");
		char operand[OPERAND_LIMIT];

		if (text[length] == '[')
			length += strcspn(text + length, "]");
		length += strcspn(text + length, " ");
		snprintf(operand, sizeof(operand), "%.*s", (int)MIN(length, OPERAND_LIMIT), text);
		if (!marker_argument_parse(machine, operand, argument))
			argument->size = 0;
		text += length;
	}
}

static struct tacho_error *search_file(struct marker_search *search, const char *path)
{
	AUTO(elf_file_close_p) struct elf_file *file = NULL;
	AUTO_VEC sdt_note_vec notes = {0};
	size_t known = search->programs.programs.count;
	struct program *program = NULL;

	TRY(read_notes(path, &file, &notes));
	VEC_FOREACH(note, &notes) {
		struct marker_place place = {.event = event_name(&search->maker->arena, note)};
		uint64_t offset;

		TRY_ALLOC(place.event);
		nearest_offer(&search->nearest, place.event);
		/* The linker may have dropped its function. */
		if (fnmatch(search->glob, place.event, 0) != 0 || !note->address ||
		    !elf_file_offset_of(file, note->address, &offset))
			continue;
		if (!program)
			TRY(program_set_add(&search->programs, path, &program));
		if (search->programs.programs.count == known)
			break;
		TRY(program_place(program, note->address, note->semaphore, &place.place));
		parse_arguments(file->header.e_machine, note->arguments, &place);
		TRY(VEC_PUSH(&search->places, place));
	}
	return NULL;
}

static struct tacho_error *add_tasks(struct program_paths *list, const string_vec *tasks)
{
	for (size_t i = 0; tasks && i < tasks->count; i++) {
		AUTO_VEC string_vec words = {0};
		int pid;

		TRY(text_split(list->arena, tasks->items[i], ",", &words));
		VEC_FOREACH(word, &words)
			if (parse_int(*word, &pid))
				TRY(program_paths_add_process(list, pid));
	}
	return NULL;
}

static struct tacho_error *search_scope(struct marker_search *search)
{
	const struct marker_scope *scope = &search->maker->scope;
	AUTO(program_paths_free) struct program_paths list = {.arena = &search->maker->arena};

	TRY(add_tasks(&list, scope->pids));
	TRY(add_tasks(&list, scope->tids));
	if (!list.paths.count && scope->command)
		TRY(program_paths_add_command(&list, scope->command));
	size_t nearby = list.paths.count;

	VEC_FOREACH(path, &list.paths)
		TRY(search_file(search, *path));
	if (search->places.count && !scope->has_other_tasks)
		return NULL;
	TRY(program_paths_add_machine(&list));
	for (size_t i = nearby; i < list.paths.count; i++)
		TRY(search_file(search, list.paths.items[i]));
	if (nearby && search->places.count && !scope->has_other_tasks)
		note(scope->notes,
		     "%s is not in the program or its libraries, so it counts only if they go on "
		     "to run %s%s",
		     search->glob, search->programs.programs.items[0]->path,
		     search->programs.programs.count > 1 ? " or another file that has it" : "");
	return NULL;
}

/* All places of an event must give an argument one type. 0 if they cannot. */
static int common_size(const struct marker_place *places, size_t count, size_t index)
{
	int size = 0;

	for (size_t i = 0; i < count; i++) {
		const struct marker_argument *argument = &places[i].arguments[index];

		if (!argument->size)
			return 0;
		if (argument->is_constant)
			continue;
		if (size && abs(size) != abs(argument->size))
			return 0;
		size = size ?: argument->size;
	}
	return size ?: places->arguments[index].size;
}

static struct tacho_error *make_event(struct marker_maker *maker, const struct marker_place *places,
				      size_t count, struct tracepoint *made)
{
	AUTO_OUT struct out text = OUT_MEMORY;
	int sizes[MARKER_ARGUMENT_LIMIT] = {0};
	char *name = arena_format(&maker->arena, "sdt%zu_%s", maker->made.count,
				  places->event + strlen(EVENT_PREFIX));

	TRY_ALLOC(name);
	probe_name_mend(name);
	for (size_t i = 0; i < places->argument_count; i++) {
		sizes[i] = common_size(places, count, i);
		if (!sizes[i])
			note(maker->scope.notes,
			     "%s comes without arg%zu, which the kernel cannot read at every place",
			     places->event, i + 1);
	}
	for (const struct marker_place *place = places; place < places + count; place++) {
		text.length = 0;
		for (size_t i = 0; i < places->argument_count; i++)
			if (sizes[i])
				out_printf(&text, "arg%zu=%s:%c%d ", i + 1,
					   place->arguments[i].fetch, sizes[i] < 0 ? 's' : 'u',
					   8 * abs(sizes[i]));
		struct defined_probe probe = {.group = maker->probes.group,
					      .name = name,
					      .place = place->place,
					      .arguments = out_string(&text)};

		TRY(out_flush(&text));
		TRY(probe_define(maker->machine, &probe));
	}
	*made = (struct tracepoint){
		.system = maker->probes.group, .name = name, .alias = places->event};
	return VEC_PUSH(&maker->made, *made);
}

static int compare_places(const void *left, const void *right)
{
	const struct marker_place *a = left, *b = right;

	return strcmp(a->event, b->event) ?: strcmp(a->place, b->place);
}

static struct tracepoint find_made(const struct marker_maker *maker, const char *event)
{
	VEC_FOREACH(made, &maker->made)
		if (text_equal(made->alias, event))
			return *made;
	return (struct tracepoint){0};
}

static void search_free(struct marker_search *search)
{
	program_set_free(&search->programs);
	VEC_FREE(&search->places);
}

static struct tacho_error *make(struct tracepoint_maker *base, struct tracepoint glob,
				tracepoint_vec *found)
{
	struct marker_maker *maker = (struct marker_maker *)base;
	AUTO(search_free) struct marker_search search = {.maker = maker};

	if (!text_starts_with(glob.system, EVENT_PREFIX))
		return NULL;
	TRY_ALLOC(search.glob = arena_format(&maker->arena, "%s:%s", glob.system, glob.name));
	if (find_made(maker, search.glob).name)
		return VEC_PUSH(found, find_made(maker, search.glob));
	search.nearest.wanted = search.glob;
	TRY(search_scope(&search));
	if (!search.places.count)
		return nearest_hint(&search.nearest,
				    error_new("no program here has the marker %s", search.glob),
				    "'tacho list sdt [FILE]' shows the markers");
	if (!maker->probes.machine)
		TRY(passing_probes_open(maker->machine, &maker->probes));
	VEC_SORT(&search.places, compare_places);
	const struct marker_place *places = search.places.items;

	for (size_t first = 0, end = 0; first < search.places.count; first = end) {
		struct tracepoint made = find_made(maker, places[first].event);

		while (end < search.places.count &&
		       text_equal(places[end].event, places[first].event))
			end++;
		if (!made.name)
			TRY(make_event(maker, places + first, end - first, &made));
		TRY(VEC_PUSH(found, made));
	}
	return NULL;
}

static void destroy(struct tracepoint_maker *base)
{
	struct marker_maker *maker = (struct marker_maker *)base;

	passing_probes_close(&maker->probes);
	VEC_FREE(&maker->made);
	arena_free(&maker->arena);
	free(maker);
}

struct tacho_error *markers_offer(struct machine *machine, const struct marker_scope *scope)
{
	struct marker_maker *maker = malloc(sizeof(*maker));

	TRY_ALLOC(maker);
	*maker = (struct marker_maker){
		.maker = {.make = make, .destroy = destroy}, .machine = machine, .scope = *scope};
	machine_set_tracepoint_maker(machine, &maker->maker);
	return NULL;
}
