#include "export/page/page.h"

#include "analysis/why/own_code.h"
#include "base/embedded.h"
#include "base/text.h"
#include "export/export.h"
#include "export/page/page_parts.h"
#include "view/diff/diff_words.h"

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

static struct tacho_error *write_numbers(struct out *out, const struct timeline *timeline,
					 const u32_vec *places)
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
		out_varint(&packed,
			   sample->frame < places->count ? places->items[sample->frame] : 0);
		periods.items[sample->source] = sample->period;
	}
	out_repeat(&packed, '\0', 2);
	out_text(out, "<script type=\"text/plain\" class=\"numbers\">");
	write_base64(out, &packed);
	out_text(out, "</script>\n");
	return out_flush(&packed);
}

static void write_weighings(struct json_out *json, const struct page_recording *recording)
{
	const struct stack_profile *stacks = recording->stacks;

	json_out_u64(json, "chosen",
		     (uint64_t)(recording->weighing - stacks->weighings.list.items));
	json_out_begin_array(json, "weighings");
	VEC_FOREACH(weighing, &stacks->weighings.list) {
		json_out_begin_object(json, NULL);
		json_out_string(json, "name", weighing->name);
		json_out_string(json, "measure", weighing->measure);
		json_out_string(json, "coreType", weighing->core_type);
		json_out_u64(json, "whole", weighing->whole);
		json_out_bool(json, "isTime", weighing->in_nanoseconds);
		json_out_bool(json, "hasWaits", weighing->is_off_cpu);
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

static struct tacho_error *write_sites(struct json_out *json, const struct stack_profile *stacks)
{
	static const char *const kinds[] = {
		[SITE_USER] = "user",       [SITE_KERNEL] = "kernel",   [SITE_JIT] = "jit",
		[SITE_INLINED] = "inlined", [SITE_UNNAMED] = "unnamed", [SITE_COMMAND] = "label"};
	struct frames *frames = &stacks->stream->frames;
	bool has_waits = false;

	VEC_FOREACH(weighing, &stacks->weighings.list)
		has_waits |= weighing->is_off_cpu;
	json_out_begin_array(json, "sites");
	VEC_FOREACH(site, &stacks->timeline.sites) {
		const struct function *function = frame_function(frames, site->frame);
		bool is_own = false;

		if (has_waits)
			TRY(frame_is_own(frames, site->frame, &is_own));
		json_out_begin_object(json, NULL);
		json_out_string(json, "name", site->name);
		if (function->name && !text_equal(function->name, site->name))
			json_out_string(json, "wholeName", function->name);
		json_out_string(json, "object", site_object(site));
		json_out_string(json, "kind",
				function->is_interpreted ? "interpreted" : kinds[site->kind]);
		if (is_own)
			json_out_bool(json, "isOwn", true);
		json_out_end_object(json);
	}
	json_out_end_array(json);
	return NULL;
}

static void write_threads(struct json_out *json, const struct timeline *timeline)
{
	json_out_begin_array(json, "threads");
	VEC_FOREACH(thread, &timeline->threads) {
		json_out_begin_object(json, NULL);
		json_out_string(json, "name", thread->name);
		json_out_i64(json, "tid", thread->tid);
		json_out_end_object(json);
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

static struct tacho_error *write_recording(struct out *out, const struct page_recording *recording)
{
	const struct stack_profile *stacks = recording->stacks;
	const struct timeline *timeline = &stacks->timeline;
	AUTO_OUT struct out title = OUT_MEMORY;
	AUTO_VEC u32_vec places = {0};
	struct json_out json = {.out = out};

	/* A recorder's name alone says nothing. */
	if (stack_profile_info(stacks)->command_line.count > 1)
		stack_profile_title(stacks, &title);
	out_text(out, "<script type=\"application/json\" class=\"description\">");
	json_out_begin_object(&json, NULL);
	json_out_string(&json, "command", out_string(&title));
	json_out_string(&json, "file", path_base_name(stacks->stream->options.path));
	json_out_u64(&json, "nodeCount", MAX(timeline->nodes.count, 1));
	json_out_u64(&json, "sampleCount", timeline->samples.count);
	json_out_u64(&json, "slice", timeline_slice(timeline));
	json_out_u64(&json, "duration", timeline->last_time - timeline->first_time);
	write_weighings(&json, recording);
	TRY(write_sites(&json, stacks));
	write_threads(&json, timeline);
	json_out_begin_array(&json, "notes");
	stream_state_trust(stacks->stream, &(struct notes){.emit = write_note, .context = &json});
	json_out_end_array(&json);
	TRY(page_write_listings(&json, timeline, &places));
	TRY(page_write_metrics(&json, stacks));
	TRY(page_write_wall(&json, stacks));
	json_out_end_object(&json);
	out_text(out, "</script>\n");
	TRY(write_numbers(out, timeline, &places));
	return out_flush(&title);
}

static void take_text(struct json_out *json, const char *key, struct out *text)
{
	json_out_string(json, key, out_string(text));
	text->length = 0;
}

static void write_change(struct json_out *json, const struct diff_table *table,
			 const struct diff_row *row, struct out *text)
{
	struct growth growth = diff_growth(table, row, 1);
	const char *key = row->texts;

	json_out_begin_object(json, NULL);
	json_out_begin_object(json, "keys");
	for (size_t i = 0; i < table->key_count; i++, key += strlen(key) + 1)
		json_out_string(json, table->keys[i].name, key);
	json_out_end_object(json);
	json_out_double(json, "before", growth.before);
	json_out_double(json, "after", growth.after);
	out_diff_amount(text, table, row, growth.before);
	take_text(json, "beforeText", text);
	out_diff_amount(text, table, row, growth.after);
	take_text(json, "afterText", text);
	out_diff_change(text, table, row, growth);
	take_text(json, "change", text);
	out_diff_interval(text, table, row, growth);
	take_text(json, "interval", text);
	json_out_string(json, "verdict", growth_verdict(growth));
	json_out_end_object(json);
}

/* The table may be NULL. */
static struct tacho_error *write_opening(struct out *out, bool inverted,
					 const struct diff_table *table)
{
	AUTO_OUT struct out text = OUT_MEMORY;
	struct json_out json = {.out = out};

	out_text(out, "<script type=\"application/json\" id=\"opening\">");
	json_out_begin_object(&json, NULL);
	json_out_bool(&json, "inverted", inverted);
	if (table) {
		json_out_begin_object(&json, "comparison");
		out_diff_summary(&text, table);
		take_text(&json, "summary", &text);
		json_out_begin_array(&json, "changes");
		VEC_FOREACH(row, &table->rows)
			write_change(&json, table, row, &text);
		json_out_end_array(&json);
		json_out_end_object(&json);
	}
	json_out_end_object(&json);
	out_text(out, "</script>\n");
	return out_flush(&text);
}

/* The modules become one script, so they lose the words that tie them together. */
static void write_files(struct out *out, const char *suffix)
{
	for (const struct embedded_file *file = web_files; file->name; file++) {
		const char *line = text_ends_with(file->name, suffix) ? file->text : "";

		for (size_t length; *line; line += length) {
			line += text_starts_with(line, "export ") ? strlen("export ") : 0;
			length = strcspn(line, "\n");
			length += line[length] == '\n';
			if (!text_starts_with(line, "import "))
				out_bytes(out, line, length);
		}
	}
}

static struct tacho_error *write_page(struct out *out, const struct page_recording *recordings,
				      bool inverted, const struct diff_table *table)
{
	write_files(out, ".html");
	out_text(out, "<style>\n");
	write_files(out, ".css");
	out_text(out, "</style>\n");
	TRY(write_opening(out, inverted, table));
	for (size_t i = 0; i < (table ? 2U : 1U); i++)
		TRY(write_recording(out, &recordings[i]));
	out_text(out, "<script>\n'use strict';\n");
	write_files(out, ".js");
	out_text(out, "openPage();\n</script>\n");
	return NULL;
}

struct tacho_error *export_html(struct out *out, const struct stack_profile *stacks, bool inverted)
{
	return write_page(out,
			  &(struct page_recording){.stacks = stacks, .weighing = stacks->weighing},
			  inverted, NULL);
}

struct tacho_error *export_diff_html(struct out *out, const struct diff_table *table,
				     const struct page_recording sides[2])
{
	return write_page(out, sides, false, table);
}
