/* Moves a record in time. */
#pragma once

#include "perfdata/format/record.h"

/* `copy` has room for any record, and the record then points to it. A time of 0 stays. */
void record_shift_time(struct record *record, uint64_t shift, void *copy);
