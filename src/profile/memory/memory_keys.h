/* Sort keys for a sample's data source, data address and latencies. */
#pragma once

#include "profile/sort_key.h"

/* perf's order for memory profiles, without the latencies that no event of the recording has. */
const char *memory_default_sort(const struct recording_info *info);

/* As "4K" or "2M", and "N/A" for 0. */
void out_page_size(struct out *out, uint64_t size);
