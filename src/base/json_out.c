#include "base/json_out.h"

#include "base/escape.h"

#include <math.h>

void json_out_key(struct json_out *json, const char *key)
{
	if (json->needs_comma)
		out_text(json->out, json->in_perf_layout ? ", " : ",");
	json->needs_comma = true;
	if (key) {
		out_json_string(json->out, key);
		out_text(json->out, json->in_perf_layout ? " : " : ":");
	}
}

static void bracket(struct json_out *json, char c, bool closes)
{
	out_char(json->out, c);
	json->needs_comma = closes;
}

void json_out_begin_object(struct json_out *json, const char *key)
{
	json_out_key(json, key);
	bracket(json, '{', false);
}

void json_out_end_object(struct json_out *json)
{
	bracket(json, '}', true);
}

void json_out_begin_array(struct json_out *json, const char *key)
{
	json_out_key(json, key);
	bracket(json, '[', false);
}

void json_out_end_array(struct json_out *json)
{
	bracket(json, ']', true);
}

void json_out_string(struct json_out *json, const char *key, const char *text)
{
	json_out_key(json, key);
	if (text)
		out_json_string(json->out, text);
	else
		out_text(json->out, "null");
}

void json_out_double(struct json_out *json, const char *key, double value)
{
	json_out_key(json, key);
	if (isfinite(value))
		out_significant(json->out, value, 15);
	else
		out_text(json->out, "null");
}

void json_out_u64(struct json_out *json, const char *key, uint64_t value)
{
	json_out_key(json, key);
	out_u64(json->out, value, 0);
}

void json_out_i64(struct json_out *json, const char *key, int64_t value)
{
	json_out_key(json, key);
	out_i64(json->out, value, 0);
}

void json_out_bool(struct json_out *json, const char *key, bool value)
{
	json_out_key(json, key);
	out_text(json->out, value ? "true" : "false");
}

void json_out_address(struct json_out *json, const char *key, uint64_t value)
{
	json_out_key(json, key);
	out_text(json->out, "\"0x");
	out_hex(json->out, value, 0);
	out_char(json->out, '"');
}
