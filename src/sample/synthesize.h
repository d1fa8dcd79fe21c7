/* Records for what existed before the kernel began to report. What has gone is passed over. */
#pragma once

#include "sample/sink.h"

#include <sys/types.h>

/* Set the first group and `built`, and zero the rest. */
struct synthesizer {
	const struct recording_info *info;
	const struct record_sink *sink;
	const struct notes *notes;
	bool build_ids, data_mappings, namespaces, skips_mappings;
	uint64_t time; /* of the records; other than 0, they correct what readers know already */

	struct out built;
	struct map done_processes;
	struct interner files; /* device and inode */
	VEC(struct build_id) file_build_ids;
};

void synthesizer_free(struct synthesizer *synthesizer);

/* The kernel and its modules. */
MUST_CHECK struct tacho_error *synthesize_kernel(struct synthesizer *synthesizer);
MUST_CHECK struct tacho_error *synthesize_cgroups(struct synthesizer *synthesizer);

/* Its threads and mappings, once. */
MUST_CHECK struct tacho_error *synthesize_process(struct synthesizer *synthesizer, pid_t pid);
MUST_CHECK struct tacho_error *synthesize_all_processes(struct synthesizer *synthesizer);
MUST_CHECK struct tacho_error *synthesize_name(struct synthesizer *synthesizer, pid_t pid,
					       pid_t tid, const char *name);
MUST_CHECK struct tacho_error *synthesize_mapping(struct synthesizer *synthesizer,
						  const struct mmap_record *mapping, uint16_t misc);
