/* One function's instructions with their source lines, and the samples that fell on each. */
#pragma once

#include "analysis/annotate/annotation_options.h"
#include "object/disassemble.h"
#include "profile/histogram.h"
#include "symbol/code.h"

#define ANNOTATION_SIZE_LIMIT (4 * MIB)
#define NO_LINE UINT32_MAX

/* An instruction, or the source line of those that follow it. */
struct annotation_line {
	const struct instruction *instruction; /* NULL for a source line */
	uint32_t source;                       /* in annotation.sources, or NO_LINE */
	uint32_t jumps_to;                     /* a line of this function, or NO_LINE */
	bool is_jump_target;
	const struct symbol *named; /* what holds its target or variable; may be NULL */
	uint64_t named_offset;
};

struct annotation_source {
	const char *file;
	uint32_t number;
	const char *text;   /* NULL if the file cannot be read */
	uint32_t last_seen; /* the last line that shows it */
};

struct annotation {
	struct image *image;
	const struct symbol *symbol;
	const char *heading; /* the symbol's name; a caller may put a shorter one here */
	VEC(struct annotation_line) lines;
	VEC(struct annotation_source) sources;
	const char *own_file; /* where the function itself is written; may be NULL */
	const char *caveat;   /* what is missing or doubtful; may be NULL */
	instruction_vec instructions;
	struct arena arena;

	/* Set by annotation_count, and valid while its histogram is. */
	const struct histogram *histogram;
	VEC(struct totals) counts;
};

/* Fails, with the reason and the remedy, where there is no code to show. `symbol` may be NULL. */
MUST_CHECK struct tacho_error *annotation_build(struct process_table *table, struct image *image,
						const struct symbol *symbol,
						const struct annotation_options *options,
						struct annotation **annotation);
void annotation_destroy(struct annotation *annotation);
DEFINE_AUTO(struct annotation, annotation_destroy)

/*
 * Counts the function's own samples afresh: those of one row, or of every row for NULL. The
 * histogram must keep stacks, and its frames have DETAIL_ADDRESS.
 */
MUST_CHECK struct tacho_error *annotation_count(struct annotation *annotation,
						const struct histogram *histogram,
						const struct row *row);

/*
 * For a member of the view or WHOLE_VIEW. A source line has the samples of all its instructions,
 * wherever they lie, and a NULL line those of the function.
 */
struct totals annotation_totals(const struct annotation *annotation,
				const struct annotation_line *line, int member);
/* In percent, and weighed across core types as the view's table is. */
double annotation_share(const struct annotation *annotation, const struct annotation_line *line,
			int member, const struct annotation_options *options);

/* The sampled instructions, or else source lines, as indexes of lines: the hottest first. */
MUST_CHECK struct tacho_error *annotation_hottest(const struct annotation *annotation,
						  bool of_source,
						  const struct annotation_options *options,
						  u32_vec *lines);

/* The line of the instruction that holds a linked address, or NO_LINE. */
uint32_t annotation_line_at(const struct annotation *annotation, uint64_t address);
