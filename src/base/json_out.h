/* Writes JSON as it is produced. Every key is NULL inside an array and at the top. */
#pragma once

#include "base/out.h"

struct json_out {
	struct out *out;
	bool needs_comma;
	bool in_perf_layout; /* with spaces around colons, and after commas */
};

void json_out_begin_object(struct json_out *json, const char *key);
void json_out_end_object(struct json_out *json);
void json_out_begin_array(struct json_out *json, const char *key);
void json_out_end_array(struct json_out *json);

/* A NULL text and a number that is not finite are written as null. */
void json_out_string(struct json_out *json, const char *key, const char *text);
void json_out_double(struct json_out *json, const char *key, double value);
void json_out_u64(struct json_out *json, const char *key, uint64_t value);
void json_out_i64(struct json_out *json, const char *key, int64_t value);
void json_out_bool(struct json_out *json, const char *key, bool value);
/* As the string "0x...", since many readers round integers above 2^53. */
void json_out_address(struct json_out *json, const char *key, uint64_t value);
/* Writes the comma and the key, for a value that the caller then writes to json->out. */
void json_out_key(struct json_out *json, const char *key);
