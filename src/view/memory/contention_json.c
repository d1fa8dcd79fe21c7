#include "view/memory/contention_view.h"

#include <math.h>

#include "analysis/memory/contention_stacks.h"
#include "view/memory/memory_levels_view.h"

static double mean_latency(struct timed_count count)
{
	return count.latency ? (double)count.latency / (double)count.samples : NAN;
}

static void put_counts(struct json_out *json, const struct access_counts *counts)
{
	static const char *const names[] = {"local_hitm", "remote_hitm", "local_peer",
					    "remote_peer"};

	json_out_u64(json, "samples", counts->samples);
	json_out_u64(json, "loads", counts->loads);
	json_out_u64(json, "stores", counts->stores);
	json_out_u64(json, "locked", counts->locked);
	for (enum transfer kind = 0; kind < TRANSFER_KINDS; kind++)
		json_out_u64(json, names[kind], counts->transfers[kind].samples);
	json_out_double(json, "contended_latency",
			mean_latency(access_counts_transfers(counts, ALL_TRANSFERS)));
	json_out_double(json, "other_load_latency", mean_latency(counts->other_loads));
}

static struct tacho_error *put_distinct(struct json_out *json, const char *key,
					const struct contention *contention,
					const struct touch *touches, size_t count,
					enum touch_trait trait)
{
	AUTO_VEC u64_vec values = {0};

	TRY(touches_distinct(contention, touches, count, trait, &values));
	json_out_begin_array(json, key);
	VEC_FOREACH(value, &values)
		json_out_u64(json, NULL, *value);
	json_out_end_array(json);
	return NULL;
}

static struct tacho_error *put_code(struct json_out *json, struct frames *frames,
				    const struct offset_row *row)
{
	AUTO(map_free) struct map seen = {0};

	json_out_begin_array(json, "code");
	for (size_t i = 0; i < row->touch_count; i++) {
		const struct accessor *accessor = row->touches[i].accessor;
		struct source_frame source;

		if (map_find(&seen, accessor->frame))
			continue;
		TRY(map_put(&seen, accessor->frame, 0));
		TRY(frame_source(frames, accessor->frame, &source));
		json_out_begin_object(json, NULL);
		json_out_address(json, "address", accessor->code_address);
		json_out_string(json, "symbol", frame_function(frames, accessor->frame)->name);
		json_out_string(json, "dso",
				interned_bytes(&frames->names,
					       frame_function(frames, accessor->frame)->dso));
		json_out_string(json, "file", source.file);
		json_out_double(json, "line", source.file ? (double)source.line : NAN);
		json_out_end_object(json);
	}
	json_out_end_array(json);
	return NULL;
}

static struct tacho_error *put_offset(struct json_out *json, struct contention *contention,
				      const struct offset_row *row)
{
	AUTO_VEC stack_share_vec stacks = {0};

	json_out_begin_object(json, NULL);
	json_out_u64(json, "offset", row->touches->offset);
	json_out_string(json, "data", row->data);
	json_out_string(json, "type", row->part.type);
	put_counts(json, &row->counts);
	TRY(put_distinct(json, "threads", contention, row->touches, row->touch_count,
			 TRAIT_THREAD));
	TRY(put_distinct(json, "cpus", contention, row->touches, row->touch_count, TRAIT_CPU));
	TRY(put_distinct(json, "nodes", contention, row->touches, row->touch_count,
			 TRAIT_CPU_NODE));
	TRY(put_code(json, &contention->resolver->frames, row));
	TRY(offset_row_stacks(contention, row, &stacks));
	json_out_begin_array(json, "stacks");
	VEC_FOREACH(stack, &stacks) {
		json_out_begin_object(json, NULL);
		json_out_u64(json, "samples", stack->samples);
		json_out_begin_array(json, "symbols");
		for (size_t i = 0; i < stack->depth; i++)
			json_out_string(
				json, NULL,
				frame_function(&contention->resolver->frames, stack->frames[i])
					->name);
		json_out_end_array(json);
		json_out_end_object(json);
	}
	json_out_end_array(json);
	json_out_end_object(json);
	return NULL;
}

static struct tacho_error *put_line(struct json_out *json, struct contention *contention,
				    const struct contended_line *line)
{
	json_out_begin_object(json, NULL);
	json_out_address(json, "address", line->address);
	json_out_string(json, "symbol", line->symbol);
	json_out_string(json, "dso", line->image ? line->image->short_name : NULL);
	json_out_string(json, "verdict", verdict_name(line->verdict));
	json_out_double(json, "percent",
			100.0 * (double)line->transfers / (double)contention->transfers);
	put_counts(json, &line->counts);
	TRY(put_distinct(json, "data_nodes", contention, line->touches, line->touch_count,
			 TRAIT_DATA_NODE));
	json_out_begin_array(json, "offsets");
	VEC_FOREACH(row, &line->rows)
		TRY(put_offset(json, contention, row));
	json_out_end_array(json);
	json_out_end_object(json);
	return NULL;
}

struct tacho_error *json_out_contention(struct json_out *json, struct contention *contention,
					bool lines)
{
	json_out_begin_object(json, "statistics");
	put_counts(json, &contention->total);
	json_out_u64(json, "without_address", contention->without_address);
	json_out_u64(json, "contended_lines", contention->lines.count);
	json_out_u64(json, "line_size", contention->line_size);
	json_out_begin_array(json, "levels");
	VEC_FOREACH(level, &contention->total.levels) {
		json_out_begin_object(json, NULL);
		json_out_string(json, "operation",
				level->kind == ACCESS_LOAD    ? "load"
				: level->kind == ACCESS_STORE ? "store"
							      : "other");
		TRY(json_out_place(json, level->place));
		json_out_u64(json, "samples", level->samples);
		json_out_end_object(json);
	}
	json_out_end_array(json);
	json_out_end_object(json);
	if (!lines)
		return NULL;
	json_out_begin_array(json, "lines");
	for (size_t i = 0; i < contention->shown_lines; i++)
		TRY(put_line(json, contention, &contention->lines.items[i]));
	json_out_end_array(json);
	return NULL;
}
