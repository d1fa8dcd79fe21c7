#include "view/memory/contention_view.h"

#include <inttypes.h>

#include "analysis/memory/contention_stacks.h"
#include "base/escape.h"
#include "base/text.h"

enum { LABEL_WIDTH = 44, RULE_WIDTH = 60, LISTED_VALUES = 4, LISTED_STACKS = 5, LIST_WIDTH = 14 };

struct composer {
	struct contention *contention;
	struct text_page *page;
	struct out line, field;
	u64_vec values;
};

static void composer_free(struct composer *composer)
{
	out_free(&composer->line);
	out_free(&composer->field);
	VEC_FREE(&composer->values);
}

void text_page_free(struct text_page *page)
{
	VEC_FREE(&page->lines);
	arena_free(&page->arena);
}

static struct tacho_error *end_line(struct composer *composer, unsigned depth, bool is_heading)
{
	const char *text = arena_string(&composer->page->arena, out_string(&composer->line));

	TRY_ALLOC(text && !composer->line.failure && !composer->field.failure);
	composer->line.length = 0;
	return VEC_PUSH(&composer->page->lines,
			(struct text_line){.text = text, .depth = depth, .is_heading = is_heading});
}

static void put_field(struct composer *composer, int width)
{
	out_text(&composer->line, "  ");
	out_terminal_text(&composer->line, out_string(&composer->field), width);
	composer->field.length = 0;
}

static struct tacho_error *add_title(struct composer *composer, const char *title)
{
	out_printf(&composer->line, "=== %s ", title);
	out_repeat(&composer->line, '=', RULE_WIDTH - (long)composer->line.length);
	return end_line(composer, 0, true);
}

static struct tacho_error *add_count(struct composer *composer, const char *label, uint64_t count)
{
	out_text(&composer->field, label);
	put_field(composer, -LABEL_WIDTH);
	out_char(&composer->line, ':');
	out_u64(&composer->line, count, 11);
	return end_line(composer, 1, false);
}

/* Those that no sample had say so too. */
static struct tacho_error *list_every_level(struct access_counts *counts)
{
	for (enum memory_level level = 0; level < LEVEL_SEVERAL; level++) {
		bool listed = false;

		VEC_FOREACH(known, &counts->levels) {
			struct data_source place = data_source_of_place(known->place);

			listed |=
				known->kind == ACCESS_LOAD && place.level == level && !place.remote;
		}
		if (!listed)
			TRY(access_counts_add_level(
				counts,
				(struct level_count){
					.kind = ACCESS_LOAD,
					.place = data_source_facet(
						&(struct data_source){.level = level,
								      .outcome = OUTCOME_HIT},
						FACET_PLACE)}));
	}
	return NULL;
}

static struct tacho_error *add_levels(struct composer *composer, unsigned kind, const char *noun)
{
	VEC_FOREACH(level, &composer->contention->total.levels) {
		if (level->kind != kind)
			continue;
		out_printf(&composer->field, "  %s ", noun);
		data_source_facet_name(FACET_PLACE, level->place, &composer->field);
		TRY(add_count(composer, "", level->samples));
	}
	return NULL;
}

static struct tacho_error *add_transfers(struct composer *composer)
{
	static const char *const names[] = {"Local HITM", "Remote HITM", "Local Peer",
					    "Remote Peer"};
	const struct contention *contention = composer->contention;
	const struct access_counts *total = &contention->total;

	TRY(add_title(composer, "Contention, among the above"));
	for (enum transfer kind = 0; kind < TRANSFER_KINDS; kind++) {
		out_text(&composer->field, "Load ");
		TRY(add_count(composer, names[kind],
			      total->transfers[kind].samples - total->store_transfers[kind]));
		if (!total->store_transfers[kind])
			continue;
		out_text(&composer->field, "Store ");
		TRY(add_count(composer, names[kind], total->store_transfers[kind]));
	}
	TRY(add_count(composer, "Locked Load/Store Operations", total->locked));
	TRY(add_count(composer, "Blocked by data", total->blocked_by_data));
	TRY(add_count(composer, "Blocked by address", total->blocked_by_address));
	TRY(add_count(composer, "Without an address", contention->without_address));
	TRY(add_title(composer, "Global Shared Cache Line Event Information"));
	TRY(add_count(composer, "Total Shared Cache Lines", contention->lines.count));
	TRY(add_count(composer, "Loads on shared lines", contention->on_contended_lines.loads));
	TRY(add_count(composer, "Stores on shared lines", contention->on_contended_lines.stores));
	return add_count(composer, "Locked accesses on shared lines",
			 contention->on_contended_lines.locked);
}

struct tacho_error *contention_statistics(struct contention *contention, struct text_page *page)
{
	AUTO(composer_free)
	struct composer composer = {
		.contention = contention, .page = page, .line = OUT_MEMORY, .field = OUT_MEMORY};
	struct access_counts *total = &contention->total;

	TRY(list_every_level(total));
	TRY(add_title(&composer, "Trace Event Information"));
	TRY(add_count(&composer, "Total records", total->samples));
	TRY(add_count(&composer, "Load Operations", total->loads));
	TRY(add_levels(&composer, ACCESS_LOAD, "Load"));
	TRY(add_count(&composer, "Store Operations", total->stores));
	TRY(add_levels(&composer, ACCESS_STORE, "Store"));
	TRY(add_count(&composer, "Other Operations",
		      total->samples - total->loads - total->stores));
	return add_transfers(&composer);
}

static struct tacho_error *put_distinct(struct composer *composer, const struct touch *touches,
					size_t count, enum touch_trait trait, int width)
{
	const u64_vec *values = &composer->values;

	TRY(touches_distinct(composer->contention, touches, count, trait, &composer->values));
	for (size_t i = 0; i < MIN(values->count, LISTED_VALUES); i++)
		out_printf(&composer->field, "%s%" PRIu64, i ? "," : "", values->items[i]);
	if (values->count > LISTED_VALUES)
		out_printf(&composer->field, ",+%zu", values->count - LISTED_VALUES);
	out_repeat(&composer->field, '-', !values->count);
	put_field(composer, width);
	return NULL;
}

static void put_share(struct composer *composer, uint64_t part, uint64_t whole, int width)
{
	out_percent(&composer->field, whole ? 100.0 * (double)part / (double)whole : 0);
	put_field(composer, width);
}

static void put_latency(struct composer *composer, struct timed_count count)
{
	if (count.samples && count.latency)
		out_u64(&composer->field, (count.latency + count.samples / 2) / count.samples, 0);
	else
		out_char(&composer->field, '-');
	put_field(composer, 7);
}

static struct tacho_error *put_code(struct composer *composer, const struct offset_row *row)
{
	struct frames *frames = &composer->contention->resolver->frames;
	uint32_t frame = row->touches->accessor->frame;
	const struct function *function = frame_function(frames, frame);
	struct source_frame source;

	for (size_t i = 1; i < row->touch_count; i++) {
		if (row->touches[i].accessor->frame != frame) {
			out_text(&composer->line, "  (several places)");
			return NULL;
		}
	}
	TRY(frame_source(frames, frame, &source));
	function_label(function, &composer->field);
	if (function->symbol)
		out_printf(&composer->field, "+0x%" PRIx32,
			   frames->frames.items[frame].symbol_offset);
	if (source.file)
		out_printf(&composer->field, " %s:%" PRIu32, path_base_name(source.file),
			   source.line);
	out_printf(&composer->field, " (%s)",
		   (const char *)interned_bytes(&frames->names, function->dso));
	put_field(composer, 0);
	return NULL;
}

static struct tacho_error *add_stacks(struct composer *composer, const struct offset_row *row)
{
	AUTO_VEC stack_share_vec stacks = {0};
	uint64_t left = row->counts.samples;

	TRY(offset_row_stacks(composer->contention, row, &stacks));
	for (size_t i = 0; i < MIN(stacks.count, LISTED_STACKS + 1); i++) {
		const struct stack_share *stack = &stacks.items[i];

		put_share(composer, i < LISTED_STACKS ? stack->samples : left, row->counts.samples,
			  20);
		for (size_t depth = 0; depth < stack->depth && i < LISTED_STACKS; depth++) {
			out_text(&composer->field, depth ? " <- " : "");
			function_label(frame_function(&composer->contention->resolver->frames,
						      stack->frames[depth]),
				       &composer->field);
		}
		out_text(&composer->field, i < LISTED_STACKS ? "" : "other stacks");
		put_field(composer, 0);
		left -= stack->samples;
		TRY(end_line(composer, 2, false));
	}
	return NULL;
}

static struct tacho_error *add_offset(struct composer *composer, const struct contended_line *line,
				      const struct offset_row *row)
{
	struct timed_count transfers =
		access_counts_transfers(&row->counts, composer->contention->options.transfers);

	out_printf(&composer->field, "0x%02" PRIx32, row->touches->offset);
	put_field(composer, 11);
	put_share(composer, transfers.samples, line->transfers, 7);
	out_u64(&composer->line, row->counts.loads, 9);
	out_u64(&composer->line, row->counts.stores, 9);
	put_latency(composer, transfers);
	put_latency(composer, row->counts.other_loads);
	TRY(put_distinct(composer, row->touches, row->touch_count, TRAIT_THREAD, -LIST_WIDTH));
	TRY(put_distinct(composer, row->touches, row->touch_count, TRAIT_CPU_NODE, -5));
	if (row->data) {
		out_text(&composer->field, row->data);
		if (row->part.type)
			out_printf(&composer->field, " (%s)", row->part.type);
		out_text(&composer->field, " in");
		put_field(composer, 0);
	}
	TRY(put_code(composer, row));
	TRY(end_line(composer, 1, false));
	return add_stacks(composer, row);
}

static struct tacho_error *add_cache_line(struct composer *composer,
					  const struct contended_line *line)
{
	const struct contention *contention = composer->contention;

	out_u64(&composer->line, (uint64_t)(line - contention->lines.items), 5);
	out_printf(&composer->field, "0x%" PRIx64, line->address);
	put_field(composer, 18);
	put_share(composer, line->transfers, contention->transfers, 7);
	out_u64(&composer->line, access_counts_transfers(&line->counts, LOCAL_TRANSFERS).samples,
		8);
	out_u64(&composer->line, access_counts_transfers(&line->counts, REMOTE_TRANSFERS).samples,
		8);
	out_u64(&composer->line, line->counts.loads, 8);
	out_u64(&composer->line, line->counts.stores, 8);
	TRY(put_distinct(composer, line->touches, line->touch_count, TRAIT_DATA_NODE, 4));
	out_text(&composer->field, verdict_name(line->verdict));
	put_field(composer, -13);
	out_text(&composer->field, line->symbol  ? line->symbol
				   : line->image ? line->image->short_name
						 : UNKNOWN_NAME);
	put_field(composer, 0);
	TRY(end_line(composer, 0, true));
	out_text(&composer->line, "       Offset    Share    Loads   Stores  Latency    Other  "
				  "Threads         Nodes  Data and code");
	TRY(end_line(composer, 1, false));
	VEC_FOREACH(row, &line->rows)
		TRY(add_offset(composer, line, row));
	return NULL;
}

struct tacho_error *contention_lines(struct contention *contention, struct text_page *page)
{
	AUTO(composer_free)
	struct composer composer = {
		.contention = contention, .page = page, .line = OUT_MEMORY, .field = OUT_MEMORY};
	uint64_t left = contention->transfers;

	out_text(&composer.line, "Index             Address    Share   Local  Remote   Loads  "
				 "Stores  Node  Verdict        Data");
	TRY(end_line(&composer, 0, true));
	for (size_t i = 0; i < contention->shown_lines; i++) {
		TRY(add_cache_line(&composer, &contention->lines.items[i]));
		left -= contention->lines.items[i].transfers;
	}
	if (!contention->transfers)
		out_text(&composer.line, "No sample took a line from another core's cache.");
	else if (left)
		out_printf(&composer.line,
			   "%" PRIu64 " contended accesses have no address, or are on lines with "
			   "under 0.05%% each (--show-all).",
			   left);
	return composer.line.length ? end_line(&composer, 0, false) : NULL;
}
