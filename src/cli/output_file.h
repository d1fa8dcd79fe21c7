/* A command's -o: a file that appears only once it is whole, or else standard output. */
#pragma once

#include "base/file.h"
#include "cli/command.h"

/* All zeros is a closed one. */
struct output_file {
	struct out *out; /* where to write */
	struct out own;
	struct draft_file draft;
	bool is_open;
};

/* A path of NULL or "-" is standard output. */
MUST_CHECK struct tacho_error *output_file_open(const struct invocation *call, const char *path,
						struct output_file *file);
MUST_CHECK struct tacho_error *output_file_commit(struct output_file *file);
void output_file_close(struct output_file *file);

/* Fails if writing `output`, which may be NULL, would destroy the input. */
MUST_CHECK struct tacho_error *refuse_same_file(const char *input, const char *output);
