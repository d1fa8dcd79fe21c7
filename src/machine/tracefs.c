#include "machine/tracefs.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/mount.h>

#define USUAL_PLACE "/sys/kernel/tracing"

static struct tacho_error *access_error(int errno_value, const char *path)
{
	struct tacho_error *error =
		error_from_errno(errno_value, "cannot read tracepoints in %s", path);

	if (errno_value != EACCES && errno_value != EPERM)
		return error;
	return error_hint(error, "run as root, or open tracefs to a group of yours: "
				 "sudo mount -o remount,mode=750,gid=GROUP " USUAL_PLACE);
}

static struct tacho_error *find_tracefs(const char **path)
{
	const char *const places[] = {getenv("TRACEFS_PATH"), USUAL_PLACE,
				      "/sys/kernel/debug/tracing"};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (!places[i])
			continue;
		AUTO_CLOSE int folder = open(places[i], O_PATH | O_DIRECTORY | O_CLOEXEC);
		*path = places[i];
		if (folder >= 0 && faccessat(folder, "events", X_OK, 0) == 0)
			return NULL;
		if (folder >= 0 && errno == EACCES)
			return access_error(errno, places[i]);
	}
	*path = USUAL_PLACE;
	if (mount("nodev", USUAL_PLACE, "tracefs", 0, NULL) == 0)
		return NULL;
	return error_hint(error_from_errno(errno, "tracefs is not mounted, and mounting it failed"),
			  "run as root, or mount it: sudo mount -t tracefs nodev " USUAL_PLACE);
}

struct tacho_error *machine_tracefs(struct machine *machine, const char **path)
{
	if (!machine->tracefs) {
		TRY(find_tracefs(path));
		machine->tracefs = *path;
	}
	*path = machine->tracefs;
	return NULL;
}

/* Appends the entries of a folder that match. A plain name needs no listing. */
static struct tacho_error *match_entries(struct arena *arena, int events, const char *folder,
					 const char *glob, string_vec *names)
{
	size_t kept = 0;

	if (!strpbrk(glob, "*?[")) {
		const char *name = arena_string(arena, glob);

		TRY_ALLOC(name);
		return strchr(name, '/') ? NULL : VEC_PUSH(names, name);
	}
	TRY(error_unless_optional(folder_list(events, folder, arena, names)));
	VEC_FOREACH(name, names)
		if (fnmatch(glob, *name, 0) == 0)
			names->items[kept++] = *name;
	names->count = kept;
	return NULL;
}

static bool is_control_file(const char *entry)
{
	return text_equal(entry, "enable") || text_equal(entry, "filter");
}

struct tacho_error *tracefs_match(const char *tracefs, struct tracepoint glob, struct arena *arena,
				  tracepoint_vec *found)
{
	AUTO_VEC string_vec systems = {0};
	AUTO_FREE char *path = text_format("%s/events", tracefs);
	TRY_ALLOC(path);
	AUTO_CLOSE int events = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (events < 0)
		return access_error(errno, path);
	TRY(match_entries(arena, events, ".", glob.system, &systems));
	VEC_FOREACH(folder, &systems) {
		AUTO_VEC string_vec names = {0};

		TRY(match_entries(arena, events, *folder, glob.name, &names));
		VEC_FOREACH(entry, &names) {
			if (is_control_file(*entry))
				continue;
			/*
			 * Asking about each of thousands would take most of the time of 'list'.
			 * Only the tracer's own events may lack an id.
			 */
			if (names.count > 1 && found->count && !text_equal(*folder, "ftrace")) {
				TRY(VEC_PUSH(found, (struct tracepoint){.system = *folder,
									.name = *entry}));
				continue;
			}
			AUTO_FREE char *id = text_format("%s/%s/id", *folder, *entry);

			TRY_ALLOC(id);
			if (faccessat(events, id, F_OK, 0) == 0)
				TRY(VEC_PUSH(found, (struct tracepoint){.system = *folder,
									.name = *entry}));
			else if (errno == EACCES)
				return access_error(errno, path);
		}
	}
	return NULL;
}

struct tacho_error *tracepoints_match(struct machine *machine, const char *system, const char *name,
				      tracepoint_vec *found)
{
	struct tracepoint_maker *maker = machine->tracepoint_maker;
	struct tracepoint glob = {.system = system, .name = name};
	size_t before = found->count;
	const char *tracefs;

	TRY(machine_tracefs(machine, &tracefs));
	TRY(tracefs_match(tracefs, glob, &machine->arena, found));
	return maker && found->count == before ? maker->make(maker, glob, found) : NULL;
}

void machine_set_tracepoint_maker(struct machine *machine, struct tracepoint_maker *maker)
{
	machine->tracepoint_maker = maker;
}

struct tacho_error *tracepoint_id(struct machine *machine, struct tracepoint tracepoint,
				  uint64_t *id)
{
	const char *tracefs;
	char text[32];

	TRY(machine_tracefs(machine, &tracefs));
	AUTO_FREE char *path =
		text_format("%s/events/%s/%s/id", tracefs, tracepoint.system, tracepoint.name);
	TRY_ALLOC(path);
	if (!file_read_value(AT_FDCWD, path, text, sizeof(text)))
		return access_error(errno, path);
	return parse_u64(text, id) ? NULL : error_new("%s does not hold a number", path);
}
