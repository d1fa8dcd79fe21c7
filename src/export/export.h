/* A picture in the formats that other tools read. docs/export.md describes each. */
#pragma once

#include "analysis/timeline/stack_profile.h"

struct export_format {
	const char *name;
	const char *suffix; /* of files that imply it */
	struct timeline_options needs;
	bool has_every_event, is_gzipped;
	struct tacho_error *(*write)(struct out *out, const struct stack_profile *stacks,
				     bool inverted);
	bool is_of_states; /* it is drawn from stack_profile.wall, and needs no stacks */
};

/* Ends with a NULL name. */
extern const struct export_format export_formats[];

MUST_CHECK struct tacho_error *export_folded(struct out *out, const struct stack_profile *stacks,
					     bool inverted);
MUST_CHECK struct tacho_error *export_svg(struct out *out, const struct stack_profile *stacks,
					  bool inverted);
MUST_CHECK struct tacho_error *export_html(struct out *out, const struct stack_profile *stacks,
					   bool inverted);
MUST_CHECK struct tacho_error *export_pprof(struct out *out, const struct stack_profile *stacks,
					    bool inverted);
MUST_CHECK struct tacho_error *export_firefox(struct out *out, const struct stack_profile *stacks,
					      bool inverted);
MUST_CHECK struct tacho_error *export_speedscope(struct out *out,
						 const struct stack_profile *stacks, bool inverted);
MUST_CHECK struct tacho_error *
export_trace_events(struct out *out, const struct stack_profile *stacks, bool inverted);

/* Writes the format, through gzip if it or `gzip` asks for that. */
MUST_CHECK struct tacho_error *export_write(struct out *out, const struct export_format *format,
					    const struct stack_profile *stacks, bool inverted,
					    bool gzip);

/* Seven bits a byte, lowest first, as in protocol buffers. */
static inline void out_varint(struct out *out, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		out_char(out, (char)(value | 0x80));
	out_char(out, (char)value);
}
