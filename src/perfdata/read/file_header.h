/* Reads the parts of a perf.data file that lie around its records. */
#pragma once

#include "perfdata/format/info.h"

struct file_layout {
	uint64_t data_offset, data_end; /* as far as the file holds the data */
	bool unfinished;                /* the writer stopped early, or the file was cut */
};

/* Damage to a feature section is a note; to the attributes, an error. */
MUST_CHECK struct tacho_error *file_header_read(int fd, const struct notes *notes,
						struct recording_info *info,
						struct file_layout *layout);
