#include "profile/source_key.h"

#include "base/text.h"
#include "stream/spelling.h"

#include <inttypes.h>

/* Without debug information, a line is named by its function and offset. */
static void print_without_source(const struct frames *frames, uint32_t frame, struct out *text)
{
	const struct function *function = frame_function(frames, frame);

	if (function->name)
		out_printf(text, "%s+%" PRIu32, function->name,
			   frames->frames.items[frame].symbol_offset);
	else
		out_text(text, "??:0");
}

/* What format_source needs follows the text's zero byte: a path's number, or a function's. */
struct source_trailer {
	uint32_t id;
	uint32_t is_function;
};

struct tacho_error *source_text(struct profile *profile, uint32_t frame, bool with_line,
				uint64_t *value)
{
	struct frames *frames = &profile->stream->frames;
	const struct function *function = frame_function(frames, frame);
	bool is_short = frames->short_names && !frames->short_names->spans_builds;
	struct source_trailer trailer = {.id = frames->frames.items[frame].function};
	AUTO_OUT struct out text = OUT_MEMORY;
	struct source_frame source;
	uint32_t id;

	TRY(frame_source(frames, frame, &source));
	/* A JIT map has only the line at which a function starts, so it stands as a whole. */
	if (with_line && source.file && function_is_generated(function)) {
		out_text(&text, function->name);
		trailer.is_function = true;
	} else if (source.file) {
		out_text(&text,
			 profile->full_source_paths ? source.file : path_base_name(source.file));
		if (with_line)
			out_printf(&text, ":%" PRIu32, source.line);
		is_short &= !profile->full_source_paths;
		if (is_short)
			TRY(short_names_add_path(frames->short_names, source.file, &trailer.id));
	} else if (with_line) {
		print_without_source(frames, frame, &text);
		is_short &= function->short_name != NULL;
		trailer.is_function = true;
	} else {
		out_text(&text, UNKNOWN_NAME);
		is_short = false;
	}
	if (is_short) {
		out_char(&text, '\0');
		out_bytes(&text, &trailer, sizeof(trailer));
	}
	TRY(out_flush(&text));
	TRY(intern(&profile->texts, out_string(&text), text.length, &id));
	*value = id;
	return NULL;
}

void format_source(const struct profile *profile, uint64_t value, struct out *out)
{
	const struct frames *frames = &profile->stream->frames;
	const char *text = interned_bytes(&profile->texts, (uint32_t)value);
	struct source_trailer trailer;

	if (profile->texts.keys.items[value].size > strlen(text)) {
		memcpy(&trailer, text + strlen(text) + 1, sizeof(trailer));
		if (trailer.is_function) {
			const char *whole = frames->functions.items[trailer.id].name;

			out_text(out, short_names_find(frames->short_names, whole));
			text += strlen(whole);
		} else {
			short_names_print_folders(frames->short_names, trailer.id, out);
		}
	}
	out_text(out, text);
}
