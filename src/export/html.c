/* The page of web/, with the profile inside it. web/data.js reads what this writes. */
#include "export/export.h"

#include "base/embedded.h"
#include "base/escape.h"
#include "base/json_out.h"
#include "base/text.h"

static void write_base64(struct out *out, const struct out *packed)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const uint8_t *bytes = (const uint8_t *)packed->bytes;

	for (size_t i = 0; i + 3 <= packed->length; i += 3) {
		uint32_t bits =
			(uint32_t)bytes[i] << 16 | (uint32_t)bytes[i + 1] << 8 | bytes[i + 2];

		out_bytes(out,
			  (char[]){digits[bits >> 18], digits[bits >> 12 & 63],
				   digits[bits >> 6 & 63], digits[bits & 63]},
			  4);
	}
}

/* A period is 0 where it is that of the source's last sample, and otherwise one more than itself.
 */
static struct tacho_error *write_numbers(struct out *out, const struct timeline *timeline)
{
	uint64_t slice = timeline_slice(timeline);
	AUTO_OUT struct out packed = OUT_MEMORY;
	AUTO_VEC u64_vec periods = {0};

	TRY(VEC_EXTEND_TO(&periods, timeline->sources.count));
	for (size_t i = ROOT_NODE + 1; i < timeline->nodes.count; i++) {
		out_varint(&packed, i - timeline->nodes.items[i].parent);
		out_varint(&packed, timeline->nodes.items[i].site);
	}
	VEC_FOREACH(sample, &timeline->samples) {
		out_varint(&packed, sample->source);
		out_varint(&packed, sample->stack);
		out_varint(&packed, (sample->time - timeline->first_time) / slice);
		out_varint(&packed, sample->period == periods.items[sample->source]
					    ? 0
					    : sample->period + 1);
		periods.items[sample->source] = sample->period;
	}
	out_repeat(&packed, '\0', 2);
	write_base64(out, &packed);
	return out_flush(&packed);
}

static void write_weighings(struct json_out *json, const struct stack_profile *stacks)
{
	json_out_u64(json, "chosen", (uint64_t)(stacks->weighing - stacks->weighings.list.items));
	json_out_begin_array(json, "weighings");
	VEC_FOREACH(weighing, &stacks->weighings.list) {
		json_out_begin_object(json, NULL);
		json_out_string(json, "name", weighing->name);
		json_out_string(json, "measure", weighing->measure);
		json_out_string(json, "coreType", weighing->core_type);
		json_out_u64(json, "whole", weighing->whole);
		json_out_bool(json, "isTime", weighing->in_nanoseconds);
		json_out_begin_array(json, "factors");
		for (size_t i = 0; i < stack_profile_info(stacks)->events.count; i++) {
			json_out_double(json, NULL, weighing->events[i].per_sample);
			json_out_double(json, NULL, weighing->events[i].per_period);
		}
		json_out_end_array(json);
		json_out_end_object(json);
	}
	json_out_end_array(json);
}

static void write_names(struct json_out *json, const struct timeline *timeline)
{
	json_out_begin_array(json, "sites");
	VEC_FOREACH(site, &timeline->sites) {
		json_out_begin_array(json, NULL);
		json_out_string(json, NULL, site->name);
		json_out_string(json, NULL, site_object(site));
		json_out_u64(json, NULL, site->kind);
		json_out_end_array(json);
	}
	json_out_end_array(json);
	json_out_begin_array(json, "threads");
	VEC_FOREACH(thread, &timeline->threads) {
		json_out_begin_array(json, NULL);
		json_out_string(json, NULL, thread->name);
		json_out_i64(json, NULL, thread->tid);
		json_out_end_array(json);
	}
	json_out_end_array(json);
	json_out_begin_array(json, "sources");
	VEC_FOREACH(source, &timeline->sources) {
		json_out_u64(json, NULL, source->event);
		json_out_u64(json, NULL, source->thread);
	}
	json_out_end_array(json);
}

static void write_note(void *json, const char *text)
{
	json_out_string(json, NULL, text);
}

static struct tacho_error *write_description(struct out *out, const struct stack_profile *stacks,
					     bool inverted)
{
	const struct timeline *timeline = &stacks->timeline;
	AUTO_OUT struct out title = OUT_MEMORY;
	struct json_out json = {.out = out};

	stack_profile_title(stacks, &title);
	json_out_begin_object(&json, NULL);
	json_out_string(&json, "title", out_string(&title));
	json_out_bool(&json, "inverted", inverted);
	json_out_u64(&json, "nodeCount", MAX(timeline->nodes.count, 1));
	json_out_u64(&json, "sampleCount", timeline->samples.count);
	json_out_u64(&json, "slices",
		     (timeline->last_time - timeline->first_time) / timeline_slice(timeline) + 1);
	json_out_u64(&json, "duration", timeline->last_time - timeline->first_time);
	write_weighings(&json, stacks);
	write_names(&json, timeline);
	json_out_begin_array(&json, "notes");
	stream_state_trust(stacks->stream, &(struct notes){.emit = write_note, .context = &json});
	json_out_end_array(&json);
	json_out_end_object(&json);
	return out_flush(&title);
}

static void write_files(struct out *out, const char *suffix)
{
	for (const struct embedded_file *file = web_files; file->name; file++)
		if (text_ends_with(file->name, suffix))
			out_text(out, file->text);
}

struct tacho_error *export_html(struct out *out, const struct stack_profile *stacks, bool inverted)
{
	write_files(out, ".html");
	out_text(out, "<style>\n");
	write_files(out, ".css");
	out_text(out, "</style>\n<script type=\"application/json\" id=\"description\">");
	TRY(write_description(out, stacks, inverted));
	out_text(out, "</script>\n<script type=\"text/plain\" id=\"numbers\">");
	TRY(write_numbers(out, &stacks->timeline));
	out_text(out, "</script>\n<script>\n'use strict';\n");
	write_files(out, ".js");
	out_text(out, "openPage();\n</script>\n");
	return NULL;
}
