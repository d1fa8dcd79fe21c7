/* The formats of tracepoints, in the layout of trace-cmd's files that perf.data borrows. */
#include "base/file.h"
#include "base/text.h"
#include "machine/tracefs.h"
#include "perfdata/write/encode.h"
#include "sample/describe.h"

#define TRACEFS_FILE_LIMIT (64 * MIB)

static bool is_recorded(const struct recording_info *info, uint64_t id)
{
	VEC_FOREACH(event, &info->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT && (*event)->attr.config == id)
			return true;
	return false;
}

/* Appends the recorded tracepoints among those that match, and marks their ids as found. */
static struct tacho_error *add_matches(struct machine *machine, const struct recording_info *info,
				       struct tracepoint glob, struct map *found,
				       tracepoint_vec *all)
{
	AUTO_VEC tracepoint_vec matches = {0};
	uint64_t id;

	TRY(tracepoints_match(machine, glob.system, glob.name, &matches));
	VEC_FOREACH(match, &matches) {
		TRY(tracepoint_id(machine, *match, &id));
		if (is_recorded(info, id) && !map_find(found, id)) {
			TRY(map_put(found, id, 0));
			TRY(VEC_PUSH(all, *match));
		}
	}
	return NULL;
}

/* An event's name usually says which tracepoint it is. Otherwise all of them are searched. */
static struct tacho_error *find_tracepoints(struct machine *machine,
					    const struct recording_info *info, tracepoint_vec *all)
{
	AUTO(map_free) struct map found = {0};

	VEC_FOREACH(each, &info->events) {
		const struct recorded_event *event = *each;

		if (event->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		AUTO_FREE char *words = strdup(event->name);
		TRY_ALLOC(words);
		char *rest = words;
		struct tracepoint named = {.system = strsep(&rest, ":")};
		named.name = strsep(&rest, ":/");
		if (named.name)
			TRY(add_matches(machine, info, named, &found, all));
		if (!map_find(&found, event->attr.config))
			TRY(add_matches(machine, info,
					(struct tracepoint){.system = "*", .name = "*"}, &found,
					all));
	}
	return NULL;
}

static int compare_systems(const void *a, const void *b)
{
	return strcmp(((const struct tracepoint *)a)->system,
		      ((const struct tracepoint *)b)->system);
}

static void encode_terminated(struct out *out, const char *text)
{
	out_bytes(out, text, strlen(text) + 1);
}

/* The file, after its size in `width` bytes. One that cannot be read is empty. */
static struct tacho_error *encode_file(struct out *out, int tracefs, const char *path, size_t width)
{
	AUTO_CLOSE int fd = openat(tracefs, path, O_RDONLY | O_CLOEXEC);
	AUTO_FREE char *bytes = NULL;
	size_t size = 0;

	if (fd >= 0)
		TRY(error_unless_optional(
			file_read_all(fd, path, TRACEFS_FILE_LIMIT, &bytes, &size)));
	if (width == sizeof(uint32_t))
		encode_u32(out, (uint32_t)size);
	else
		encode_u64(out, size);
	if (bytes)
		out_bytes(out, bytes, size);
	return NULL;
}

static struct tacho_error *encode_systems(struct out *out, int tracefs,
					  const tracepoint_vec *sorted)
{
	const struct tracepoint *items = sorted->items;
	uint32_t systems = 0;

	for (size_t i = 0; i < sorted->count; i++)
		systems += !i || compare_systems(&items[i - 1], &items[i]) != 0;
	encode_u32(out, systems);
	for (size_t next = 0, end = 0; next < sorted->count;) {
		while (end < sorted->count && compare_systems(&items[next], &items[end]) == 0)
			end++;
		encode_terminated(out, items[next].system);
		encode_u32(out, (uint32_t)(end - next));
		for (; next < end; next++) {
			AUTO_FREE char *path = text_format("events/%s/%s/format",
							   items[next].system, items[next].name);

			TRY_ALLOC(path);
			TRY(encode_file(out, tracefs, path, sizeof(uint64_t)));
		}
	}
	return NULL;
}

static struct tacho_error *encode_tracing_data(struct out *out, int tracefs, tracepoint_vec *all)
{
	encode_terminated(out, "\027\010Dtracing0.6");
	out_char(out, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	out_char(out, sizeof(long));
	encode_u32(out, (uint32_t)getpagesize());
	encode_terminated(out, "header_page");
	TRY(encode_file(out, tracefs, "events/header_page", sizeof(uint64_t)));
	encode_terminated(out, "header_event");
	TRY(encode_file(out, tracefs, "events/header_event", sizeof(uint64_t)));
	encode_u32(out, 0); /* ftrace's own events, which can as well be a system below */
	VEC_SORT(all, compare_systems);
	TRY(encode_systems(out, tracefs, all));
	encode_u32(out, 0); /* kernel symbols */
	TRY(encode_file(out, tracefs, "printk_formats", sizeof(uint32_t)));
	encode_u64(out, 0); /* names of processes, which records carry */
	TRY_ALLOC(!out->failure);
	return NULL;
}

struct tacho_error *describe_tracepoints(struct machine *machine, struct recording_info *info)
{
	AUTO_VEC tracepoint_vec all = {0};
	AUTO_OUT struct out data = OUT_MEMORY;
	const char *path;

	TRY(find_tracepoints(machine, info, &all));
	if (!all.count)
		return NULL;
	TRY(machine_tracefs(machine, &path));
	AUTO_CLOSE int tracefs = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	TRY(encode_tracing_data(&data, tracefs, &all));
	const void *bytes = arena_copy(&info->arena, data.bytes, data.length);
	TRY_ALLOC(bytes);
	info->features[FEATURE_TRACING_DATA] =
		(struct feature_bytes){.bytes = bytes, .size = data.length, .present = true};
	return NULL;
}
