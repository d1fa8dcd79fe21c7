/* A recording's metric definitions: one text, which may take several of tacho's own records. */
#pragma once

#include "perfdata/format/own_records.h"

#define TAG_METRICS UINT64_C(0x3174656d68636174) /* "tachmet1" */

enum { METRICS_PART_LIMIT = 65000, METRICS_PART_LEAST = 80, METRICS_TEXT_LIMIT = 4 << 20 };

struct metrics_record {
	struct own_record own;
	uint32_t offset, length; /* of this part in the text */
	char text[];             /* padded with zeros, to at least METRICS_PART_LEAST */
};
