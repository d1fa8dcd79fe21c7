#include "profile/blocks.h"

#include "base/text.h"
#include "profile/measure.h"

#include <inttypes.h>

static struct tacho_error *write_end(struct profile *profile, uint32_t id, struct out *out)
{
	struct frames *frames = &profile->stream->frames;
	struct source_frame source = {0};

	TRY(id == NO_FRAME ? NULL : frame_source(frames, id, &source));
	if (id == NO_FRAME)
		out_char(out, '?');
	else if (source.file)
		out_printf(out, "%s:%" PRIu32,
			   profile->full_source_paths ? source.file : path_base_name(source.file),
			   source.line);
	else if (frame_function(frames, id)->name)
		out_printf(out, "%s+%" PRIu32, frame_function(frames, id)->name,
			   frames->frames.items[id].symbol_offset);
	else
		out_printf(out, "%#" PRIx64, frames->frames.items[id].position);
	return NULL;
}

/* A branch's cycles are those since the one before, which is the next in the sample. */
static struct tacho_error *block_of(struct profile *profile, const struct key_input *input,
				    uint64_t *value)
{
	const struct sample *sample = input->resolved->sample;
	const struct branch *before = input->branch + 1;
	struct out *text = &profile->scratch;
	uint32_t start = NO_FRAME;

	if (before < sample->branches + sample->branch_count && before->to &&
	    before->to <= input->branch->from)
		TRY(stream_locate(profile->stream, input->resolved, before->to, &start));
	/* Above the keys of single frames. */
	uint64_t key = UINT64_C(1) << 63 | (uint64_t)(uint32_t)(start + 1) << 32 | input->from;
	const uint32_t *known = map_find(&profile->source_texts, key);

	if (known) {
		*value = *known;
		return NULL;
	}
	text->length = 0;
	out_char(text, '[');
	TRY(write_end(profile, start, text));
	out_text(text, " -> ");
	TRY(write_end(profile, input->from, text));
	out_char(text, ']');
	TRY(out_flush(text));
	TRY(profile_text(profile, out_string(text), value));
	return map_put(&profile->source_texts, key, (uint32_t)*value);
}

const struct sort_key block_keys[] = {
	{"block", "[Program Block Range]", &text_type, .of_sample = block_of,
	 .needs = PERF_SAMPLE_BRANCH_STACK, .record_flag = "-b", .needs_addresses = true,
	 .of_branch = true, .is_thread_safe = true},
	{0},
};

static struct cell cycle_share(const struct histogram *histogram, const struct row *row, int member)
{
	return MEASURE(SELF)->of(histogram, row, member);
}

static struct cell cycle_sum(const struct histogram *histogram, const struct row *row, int member)
{
	return MEASURE(PERIOD)->of(histogram, row, member);
}

static double passes(const struct histogram *histogram, const struct row *row, int member)
{
	return (double)MAX(MEASURE(SAMPLES)->of(histogram, row, member).count, 1);
}

static struct cell mean_share(const struct histogram *histogram, const struct row *row, int member)
{
	return PERCENT_CELL(cycle_share(histogram, row, member).number /
			    passes(histogram, row, member));
}

static struct cell mean_cycles(const struct histogram *histogram, const struct row *row, int member)
{
	return NUMBER_CELL((double)cycle_sum(histogram, row, member).count /
			   passes(histogram, row, member));
}

struct tacho_error *layout_show_blocks(struct layout *layout)
{
	static const struct measure numbers[] = {
		{.header = "Sampled Cycles%", .of = cycle_share, .is_share = true},
		{.header = "Sampled Cycles", .of = cycle_sum},
		{.header = "Avg Cycles%", .of = mean_share, .is_share = true},
		{.header = "Avg Cycles", .of = mean_cycles},
	};

	if (key_list_find(&layout->keys, block_keys) < 0)
		return error_hint(error_new("--total-cycles groups by the key 'block'"),
				  "leave out --sort and --fields, or name that key there");
	layout->field_count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		layout->fields[layout->field_count++] =
			(struct column){.measure = &numbers[i], .member = WHOLE_VIEW};
	for (size_t i = 0; i < layout->keys.count; i++)
		layout->fields[layout->field_count++] =
			(struct column){.key = layout->keys.items[i], .member = WHOLE_VIEW};
	return NULL;
}
