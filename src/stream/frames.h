/* Numbers every place in the code that samples touch, and names each one once. */
#pragma once

#include "base/out.h"
#include "process/table.h"
#include "stream/filter.h"
#include "symbol/short_names.h"

#define NO_FRAME UINT32_MAX
#define UNKNOWN_NAME "[unknown]"

enum frame_kind {
	FRAME_ADDRESS,
	FRAME_INLINED, /* a call that the compiler inlined at an address */
	FRAME_LABEL, /* no code at all, but a name that heads part of a stack, such as a command */
};

/* A symbol, an inlined function, or else code that has no name. */
struct function {
	struct image *image;         /* NULL: nothing was mapped there */
	const struct symbol *symbol; /* for an inlined function, any that holds it; NULL: unnamed */
	const char *name;            /* NULL: unnamed */
	const struct short_name *short_name; /* may be NULL */
	uint64_t position;                   /* of an unnamed one */
	uint32_t dso;                        /* in frames.names: the image's short name */
	char level; /* perf's mark: '.' user, 'k' kernel, 'g' and 'u' guest, 'H' other */
	enum frame_kind kind;
	bool is_interpreted; /* its image is a source file, and a position is a line */
	bool hidden;         /* by the filter */
	bool has_extent;     /* an unnamed one is all of a function, from `position` on, and not one
				address */
};

struct frame {
	uint64_t position; /* in the image, or the address where there is none */
	uint32_t function;
	uint32_t caller;        /* the frame that this one is inlined into, or NO_FRAME */
	uint32_t symbol_offset; /* from the start of the real function at this position */
	uint8_t inline_level;   /* 0: the innermost at this position */
	bool is_return;         /* the position follows a call, which is what it stands for */
};

enum frame_detail {
	DETAIL_ADDRESS,  /* a frame for each address */
	DETAIL_FUNCTION, /* one for each function, whose position means nothing */
	DETAIL_SYMBOL,   /* the same, and one for all of an object's unnamed addresses */
	DETAIL_OBJECT,   /* a frame for each address, and no symbols are read */
};

/* Set the first five fields, and zero the rest. */
struct frames {
	struct process_table *table;
	const struct filter *filter;
	enum frame_detail detail;
	bool merges_unmapped; /* even sampled addresses, so that a live run stays small */
	struct short_names *short_names; /* NULL: names are as the symbols have them */
	bool was_asked_for_source;
	VEC(struct frame) frames;
	VEC(struct function) functions;
	struct interner names;
	VEC(struct map) by_position; /* for each image and way of looking */
	struct map function_by_symbol, function_by_inlined_name, function_by_extent, frame_by_label,
		frame_by_function, frame_by_symbol, function_by_spelling;
	struct map function_by_interpreted_name, frame_by_line;
};

struct place {
	const struct mapping *mapping; /* may be NULL */
	uint64_t address, time;
	uint8_t cpumode;
	bool is_return;
	bool with_inlines;
	bool is_caller; /* an unmapped one is what a walk of frame pointers picked up by chance */
};

static inline uint64_t place_position(const struct place *place)
{
	return place->address + (place->mapping ? place->mapping->to_position : 0);
}

/* With inlines, the result is the innermost of a chain of frames. `named` may be NULL. */
MUST_CHECK struct tacho_error *frames_find(struct frames *frames, const struct place *place,
					   uint32_t *frame, bool *named);
MUST_CHECK struct tacho_error *frames_label(struct frames *frames, const char *text,
					    uint32_t *frame);
/* A line of a function that an interpreter runs. With a native image, a state of the interpreter.
 */
MUST_CHECK struct tacho_error *frames_interpreted(struct frames *frames, struct image *image,
						  const char *name, uint32_t line, uint32_t *frame);
/* Whether frames_find has seen the place. It changes nothing. */
bool frames_know(const struct frames *frames, const struct place *place);
/* Speeds up a frames_find that follows shortly. */
void frames_prefetch(const struct frames *frames, const struct place *place);
void frames_free(struct frames *frames);

static inline const struct function *frame_function(const struct frames *frames, uint32_t frame)
{
	return &frames->functions.items[frames->frames.items[frame].function];
}

/* The file is NULL where debug information is missing. Needs DETAIL_ADDRESS. */
MUST_CHECK struct tacho_error *frame_source(struct frames *frames, uint32_t frame,
					    struct source_frame *source);

/* Whether the text is its name, whole or short. It must have a symbol. */
bool function_goes_by(const struct function *function, const char *text);

/* Its name, short if it has one, or its address, and " (inlined)". The text is not escaped. */
void function_label(const struct function *function, struct out *out);
