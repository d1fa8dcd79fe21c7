/* An annotation as text: whole, or in the parts that the browser draws. Parts are not escaped. */
#pragma once

#include "analysis/annotate/annotation.h"

enum annotation_style {
	ANNOTATION_FULL,  /* perf's --stdio: every address, and operands as they are */
	ANNOTATION_BRIEF, /* perf's --stdio2: labels on jump targets, and names for addresses */
};

MUST_CHECK struct tacho_error *annotation_print(const struct annotation *annotation,
						const struct annotation_options *options,
						enum annotation_style style, struct out *out);
/* The sampled source lines, the hottest first. */
MUST_CHECK struct tacho_error *annotation_print_lines(const struct annotation *annotation,
						      const struct annotation_options *options,
						      struct out *out);

/* The columns of figures are for the members from this one on; WHOLE_VIEW comes before 0. */
int annotation_first_column(const struct annotation *annotation);
int annotation_column_end(const struct annotation *annotation);
int annotation_column_width(const struct annotation *annotation,
			    const struct annotation_options *options, int member);
const char *annotation_column_header(const struct annotation *annotation,
				     const struct annotation_options *options, int member);
/* Nothing for a line without samples. A source line's is in brackets, as it repeats the others. */
void annotation_figure(const struct annotation *annotation,
		       const struct annotation_options *options, const struct annotation_line *line,
		       int member, struct out *out);

/* As "cycles (660 samples, percent: local period)". */
void annotation_describe(const struct annotation *annotation,
			 const struct annotation_options *options, struct out *out);

/* The digits of the largest offset or address. */
int annotation_label_width(const struct annotation *annotation, enum annotation_style style);
/* The address or offset of an instruction, where the style shows it, and a colon. */
void annotation_label(const struct annotation *annotation, const struct annotation_line *line,
		      enum annotation_style style, struct out *out);
/* An arrow for a jump, a call or a return, and else a space. */
const char *annotation_arrow(const struct annotation_line *line, bool utf8);
/* An instruction, or a source line with its number. */
void annotation_code(const struct annotation *annotation, const struct annotation_options *options,
		     const struct annotation_line *line, enum annotation_style style,
		     struct out *out);
