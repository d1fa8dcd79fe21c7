/* Copies a recording, and adds what other readers need to name its samples. */
#pragma once

#include "stream/stream.h"

struct inject_options {
	struct stream_options stream; /* with the input's path */
	const char *output;
	int compression_level; /* 0: none */
	/* Build IDs go into the header or the mappings, for the objects with samples or for all. */
	bool hit_ids, all_ids, hit_mappings, all_mappings;
	bool jit;     /* generated code becomes files, and mappings of them */
	bool unwinds; /* stack copies become call chains */
};

MUST_CHECK struct tacho_error *inject_recording(const struct inject_options *options);
