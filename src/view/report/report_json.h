/* A report for programs. docs/formats.md describes the fields. */
#pragma once

#include "base/json_out.h"
#include "profile/report.h"

/* Writes the report's members into an object that the caller has begun and will end. */
MUST_CHECK struct tacho_error *json_out_report(struct json_out *json, const struct report *report);

/* Writes "lost_samples", "stacks" and the like, and "notes". */
void json_out_trust(struct json_out *json, const struct stream *stream);
