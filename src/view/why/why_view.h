/* The answer of `why`, for people and for programs. */
#pragma once

#include "analysis/why/why.h"
#include "base/json_out.h"

struct why_style {
	const char *path; /* of the recording, for the next command */
	bool shows_all;   /* every thread and row, and not one screen */
};

MUST_CHECK struct tacho_error *print_why(struct out *out, const struct why *why,
					 const struct why_style *style);
/* As members of an object that the caller has begun. */
MUST_CHECK struct tacho_error *json_out_why(struct json_out *json, const struct why *why);

/* One line, without its end. It is not escaped. */
void why_write_verdict(struct out *out, const struct why *why);
void why_write_next_command(struct out *out, const struct why *why, const char *path);
/* As "1.23 s", "45.6 ms" or "789 us". NULL when memory runs out. */
const char *why_duration(struct arena *arena, uint64_t nanoseconds);
