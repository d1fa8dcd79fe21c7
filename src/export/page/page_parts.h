/* The members of a recording's description that have files of their own. */
#pragma once

#include "analysis/timeline/stack_profile.h"
#include "base/json_out.h"

/* Writes "listings" and "placeCount". `places` gets, by frame, its place's number from 1, or 0. */
MUST_CHECK struct tacho_error *
page_write_listings(struct json_out *json, const struct timeline *timeline, u32_vec *places);
/* Writes "metrics". */
MUST_CHECK struct tacho_error *page_write_metrics(struct json_out *json,
						  const struct stack_profile *stacks);
/* Writes "wall". */
MUST_CHECK struct tacho_error *page_write_wall(struct json_out *json,
					       const struct stack_profile *stacks);
