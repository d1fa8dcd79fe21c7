#include "base/escape.h"
#include "base/json_out.h"
#include "base/text.h"
#include "probe/markers.h"
#include "probe/program_paths.h"
#include "view/probe/probe_text.h"

#include <fnmatch.h>

enum { NAME_WIDTH = 50 };

static bool is_wanted(const struct marker_listing *marker, const string_vec *patterns)
{
	VEC_FOREACH(pattern, patterns)
		if (strcasestr(marker->event, *pattern) ||
		    fnmatch(*pattern, marker->event, FNM_CASEFOLD) == 0)
			return true;
	return !patterns->count;
}

static int compare_markers(const void *left, const void *right)
{
	const struct marker_listing *a = left, *b = right;

	return strcmp(a->event, b->event) ?: strcmp(a->path, b->path);
}

static void print_text(struct out *out, const struct marker_listing *marker, bool with_details)
{
	out_text(out, "  ");
	out_terminal_text(out, marker->event, -NAME_WIDTH);
	out_text(out, " [SDT event, ");
	out_terminal_text(out, marker->path, 0);
	out_text(out, "]\n");
	if (!with_details)
		return;
	out_printf(out, "       [Places: %zu%s. Arguments: ", marker->places,
		   marker->has_semaphore ? ", with a semaphore" : "");
	out_terminal_text(out, *marker->arguments ? marker->arguments : "none", 0);
	out_text(out, "]\n");
}

static void print_json(struct out *out, const marker_listing_vec *markers)
{
	struct json_out json = {.out = out};

	json_out_begin_array(&json, NULL);
	VEC_FOREACH(marker, markers) {
		json_out_begin_object(&json, NULL);
		json_out_string(&json, "EventName", marker->event);
		json_out_string(&json, "EventType", "SDT event");
		json_out_string(&json, "File", marker->path);
		json_out_string(&json, "Arguments", marker->arguments);
		json_out_u64(&json, "Places", marker->places);
		json_out_bool(&json, "Semaphore", marker->has_semaphore);
		json_out_end_object(&json);
	}
	json_out_end_array(&json);
	out_char(out, '\n');
}

struct tacho_error *print_markers(struct out *out, char *const *words, size_t count,
				  enum marker_layout layout, const struct notes *notes)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO(program_paths_free) struct program_paths files = {.arena = &arena};
	AUTO_VEC marker_listing_vec markers = {0};
	AUTO_VEC string_vec patterns = {0};
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		TRY(strchr(words[i], '/') ? program_paths_add_named(&files, words[i])
					  : VEC_PUSH(&patterns, words[i]));
	bool names_files = files.paths.count > 0;

	if (!names_files)
		TRY(program_paths_add_machine(&files));
	VEC_FOREACH(path, &files.paths)
		TRY(markers_list(*path, &arena, &markers));
	VEC_FOREACH(marker, &markers)
		if (is_wanted(marker, &patterns))
			markers.items[kept++] = *marker;
	markers.count = kept;
	VEC_SORT(&markers, compare_markers);
	if (!kept)
		note(notes, "no marker matches%s",
		     names_files
			     ? ""
			     : " in running programs or on the PATH; name a file by its path, as "
			       "in 'tacho list sdt ./app'");
	if (layout == MARKERS_AS_JSON) {
		print_json(out, &markers);
		return NULL;
	}
	VEC_FOREACH(marker, &markers) {
		if (layout != MARKERS_AS_NAMES) {
			print_text(out, marker, layout == MARKERS_WITH_DETAILS);
		} else if (marker == markers.items ||
			   !text_equal(marker[-1].event, marker->event)) {
			out_terminal_text(out, marker->event, 0);
			out_char(out, ' ');
		}
	}
	out_repeat(out, '\n', layout == MARKERS_AS_NAMES);
	return NULL;
}
