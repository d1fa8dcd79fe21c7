/* What a record other than a sample says, in perf's words. */
#pragma once

#include "base/out.h"
#include "perfdata/format/record.h"

/* Its type, and for most of the kernel's its fields, with no line end. */
void print_record(struct out *out, const struct record *record);
