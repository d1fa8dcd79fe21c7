/* The source lines and instructions of the hottest functions. */
#include "export/page/page_parts.h"

#include "analysis/annotate/annotation_source.h"
#include "base/file.h"
#include "base/text.h"
#include "view/annotate/annotation_text.h"

enum { LISTING_LIMIT = 100, LEAST_PART = 1000, LINE_LENGTH_LIMIT = 300 };
/* What is shown on each side of a sample. A short function has all its instructions. */
enum { LINES_AROUND = 8, INSTRUCTIONS_AROUND = 12, SHORT_FUNCTION = 500 };
#define LISTED_TEXT_LIMIT (2 * MIB)

struct listed_site {
	uint32_t site;
	uint64_t samples;
};

/* A sampled address, as one of the functions that hold it sees it. */
struct listed_place {
	uint32_t sampled, frame;
	uint32_t line; /* 0: unknown */
};

struct listing_writer {
	struct json_out *json;
	const struct timeline *timeline;
	struct frames *frames;
	u32_vec sampled; /* the frames that samples fell on */
	VEC(struct listed_site) sites;
	VEC(struct listed_place) places; /* of the site being written */
	struct out text;
	size_t text_size, load_failures;
};

static void writer_free(struct listing_writer *writer)
{
	VEC_FREE(&writer->sampled);
	VEC_FREE(&writer->sites);
	VEC_FREE(&writer->places);
	out_free(&writer->text);
}

/* + 1, or 0 for a frame that no stack shows. */
static uint32_t site_number(const struct timeline *timeline, uint32_t frame)
{
	return frame < timeline->site_of_frame.count ? timeline->site_of_frame.items[frame] : 0;
}

static int compare_samples(const void *left, const void *right)
{
	const struct listed_site *a = left, *b = right;

	return a->samples != b->samples ? COMPARE(b->samples, a->samples)
					: COMPARE(a->site, b->site);
}

static struct tacho_error *rank_sites(struct listing_writer *writer, uint64_t *whole)
{
	const struct timeline *timeline = writer->timeline;
	AUTO_VEC u64_vec counts = {0};

	TRY(VEC_EXTEND_TO(&counts, writer->frames->frames.count));
	if (!counts.items)
		return NULL;
	VEC_FOREACH(sample, &timeline->samples)
		counts.items[sample->frame]++;
	for (uint32_t i = 0; i < timeline->sites.count; i++)
		TRY(VEC_PUSH(&writer->sites, (struct listed_site){.site = i}));
	for (uint32_t i = 0; i < counts.count && writer->sites.count; i++) {
		if (!counts.items[i] || frame_function(writer->frames, i)->kind == FRAME_LABEL)
			continue;
		TRY(VEC_PUSH(&writer->sampled, i));
		*whole += counts.items[i];
		for (uint32_t at = i; at != NO_FRAME; at = writer->frames->frames.items[at].caller)
			if (site_number(timeline, at) && frame_function(writer->frames, at)->name)
				writer->sites.items[site_number(timeline, at) - 1].samples +=
					counts.items[i];
	}
	VEC_SORT(&writer->sites, compare_samples);
	return NULL;
}

/* *file is that of the first place which has one. Lines of any other count as unknown. */
static struct tacho_error *find_places(struct listing_writer *writer, uint32_t site,
				       const char **file)
{
	writer->places.count = 0;
	VEC_FOREACH(sampled, &writer->sampled) {
		uint32_t at = *sampled;
		struct source_frame source;

		while (at != NO_FRAME && site_number(writer->timeline, at) != site + 1)
			at = writer->frames->frames.items[at].caller;
		if (at == NO_FRAME)
			continue;
		TRY(frame_source(writer->frames, at, &source));
		*file = *file ? *file : source.file;
		TRY(VEC_PUSH(
			&writer->places,
			(struct listed_place){.sampled = *sampled,
					      .frame = at,
					      .line = source.file && text_equal(source.file, *file)
							      ? source.line
							      : 0}));
	}
	return NULL;
}

static bool is_near_sample(const struct listing_writer *writer, uint32_t line)
{
	VEC_FOREACH(place, &writer->places)
		if (place->line && MAX(place->line, line) - MIN(place->line, line) <= LINES_AROUND)
			return true;
	return false;
}

static struct tacho_error *write_lines(struct listing_writer *writer, const char *file)
{
	AUTO_FREE char *text = NULL;
	uint32_t number = 0;

	if (file)
		TRY(error_unless_optional(
			file_read_text(AT_FDCWD, file, SOURCE_FILE_LIMIT, &text)));
	json_out_string(writer->json, "file", file);
	json_out_begin_array(writer->json, "lines");
	for (char *rest = text, *line; rest && (line = text_next_line(&rest));) {
		if (!is_near_sample(writer, ++number) || writer->text_size > LISTED_TEXT_LIMIT)
			continue;
		line[strnlen(line, LINE_LENGTH_LIMIT)] = '\0';
		writer->text_size += strlen(line);
		json_out_begin_array(writer->json, NULL);
		json_out_u64(writer->json, NULL, number);
		json_out_string(writer->json, NULL, line);
		json_out_end_array(writer->json);
	}
	json_out_end_array(writer->json);
	return NULL;
}

static struct tacho_error *write_instructions(struct listing_writer *writer,
					      const struct annotation *annotation)
{
	const struct instruction *first = annotation->instructions.items;
	size_t count = annotation->instructions.count;
	AUTO_FREE bool *is_shown = calloc(count + 1, sizeof(*is_shown));

	TRY_ALLOC(is_shown);
	VEC_FOREACH(place, &writer->places) {
		uint32_t offset = writer->frames->frames.items[place->frame].symbol_offset;
		uint32_t line =
			count ? annotation_line_at(annotation, first->address + offset) : NO_LINE;
		size_t at = line == NO_LINE
				    ? count + INSTRUCTIONS_AROUND
				    : (size_t)(annotation->lines.items[line].instruction - first);

		for (size_t i = at - MIN(at, INSTRUCTIONS_AROUND);
		     i < MIN(count, at + INSTRUCTIONS_AROUND); i++)
			is_shown[i] = true;
	}
	VEC_FOREACH(line, &annotation->lines) {
		const struct instruction *own = line->instruction;

		if (!own || (!is_shown[own - first] && count > SHORT_FUNCTION) ||
		    writer->text_size > LISTED_TEXT_LIMIT)
			continue;
		writer->text.length = 0;
		annotation_code(annotation, &(struct annotation_options){0}, line, ANNOTATION_BRIEF,
				&writer->text);
		writer->text_size += writer->text.length;
		json_out_begin_array(writer->json, NULL);
		json_out_u64(writer->json, NULL, own->address - first->address);
		json_out_u64(writer->json, NULL, own->size);
		json_out_string(writer->json, NULL, out_string(&writer->text));
		json_out_end_array(writer->json);
	}
	return NULL;
}

/* Most causes are one function's own, which its listing gives. A missing disassembler is not. */
static struct tacho_error *bear_failure(struct listing_writer *writer, struct tacho_error *error)
{
	const char *hint = error ? tacho_error_hint(error) : NULL;

	if (hint && strstr(tacho_error_message(error), "cannot load ")) {
		if (!text_starts_with(hint, "install"))
			return error;
		if (!writer->load_failures++)
			note(writer->timeline->stream->options.notes,
			     "the page lacks instructions: %s; %s", tacho_error_message(error),
			     hint);
	}
	return error_unless_optional(error);
}

/* Inlined code lies in many functions, so only a real one has instructions. */
static struct tacho_error *write_code(struct listing_writer *writer,
				      const struct function *function)
{
	AUTO(annotation_destroy_p) struct annotation *annotation = NULL;

	if (!function->is_interpreted && function->kind == FRAME_ADDRESS) {
		struct tacho_error *error =
			annotation_build(writer->frames->table, function->image, function->symbol,
					 &(struct annotation_options){0}, &annotation);

		if (error || annotation->caveat)
			json_out_string(writer->json, "caveat",
					error ? tacho_error_message(error) : annotation->caveat);
		TRY(bear_failure(writer, error));
	}
	json_out_begin_array(writer->json, "instructions");
	if (annotation)
		TRY(write_instructions(writer, annotation));
	json_out_end_array(writer->json);
	return NULL;
}

static struct tacho_error *write_listing(struct listing_writer *writer, uint32_t site,
					 u32_vec *numbers, uint32_t *count)
{
	struct json_out *json = writer->json;
	const char *file = NULL;

	TRY(find_places(writer, site, &file));
	json_out_begin_object(json, NULL);
	json_out_u64(json, "site", site);
	json_out_begin_array(json, "places");
	VEC_FOREACH(place, &writer->places) {
		if (!numbers->items[place->sampled])
			numbers->items[place->sampled] = ++*count;
		json_out_begin_array(json, NULL);
		json_out_u64(json, NULL, numbers->items[place->sampled]);
		json_out_u64(json, NULL, place->line);
		json_out_u64(json, NULL, writer->frames->frames.items[place->frame].symbol_offset);
		json_out_end_array(json);
	}
	json_out_end_array(json);
	TRY(write_lines(writer, file));
	TRY(write_code(writer,
		       frame_function(writer->frames, writer->timeline->sites.items[site].frame)));
	json_out_end_object(json);
	return NULL;
}

struct tacho_error *page_write_listings(struct json_out *json, const struct timeline *timeline,
					u32_vec *places)
{
	AUTO(writer_free)
	struct listing_writer writer = {.json = json,
					.timeline = timeline,
					.frames = &timeline->stream->frames,
					.text = OUT_MEMORY};
	uint64_t whole = 0;
	uint32_t count = 0;

	if (timeline->options.keeps_places && writer.frames->detail == DETAIL_ADDRESS) {
		TRY(rank_sites(&writer, &whole));
		TRY(VEC_EXTEND_TO(places, writer.frames->frames.count));
		json_out_begin_array(json, "listings");
		for (size_t i = 0; i < MIN(writer.sites.count, LISTING_LIMIT) &&
				   writer.sites.items[i].samples > whole / LEAST_PART &&
				   writer.text_size <= LISTED_TEXT_LIMIT;
		     i++)
			TRY(write_listing(&writer, writer.sites.items[i].site, places, &count));
		json_out_end_array(json);
	}
	json_out_u64(json, "placeCount", count + 1);
	return out_flush(&writer.text);
}
