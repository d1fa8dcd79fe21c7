#include "view/metrics/metric_lines.h"

#include <inttypes.h>

#include "base/text.h"
#include "profile/metrics/rows.h"
#include "table/text.h"

enum { LINES_SHOWN = 20 };

struct line_printer {
	const struct annotation *annotation;
	const struct row *row; /* NULL: every row */
	VEC(const struct bound_metric *) metrics;
	VEC(struct table_column) columns;
	struct arena arena;
	struct out text;
};

static void printer_free(struct line_printer *printer)
{
	VEC_FREE(&printer->metrics);
	VEC_FREE(&printer->columns);
	arena_free(&printer->arena);
	out_free(&printer->text);
}

/* A NULL line is the whole function. */
static void tally_line(const struct line_printer *printer, const struct annotation_line *line)
{
	const struct annotation *annotation = printer->annotation;
	struct metric_rows *rows = annotation->histogram->metrics;
	const struct profile *profile = rows->histogram->profile;
	const struct frames *frames = &profile->stream->frames;
	const struct occurrence *occurrences = rows->histogram->occurrences.items;
	uint32_t next = printer->row
				? metric_rows_first_occurrence(annotation->histogram, printer->row)
				: (uint32_t)rows->histogram->occurrences.count;

	metric_tally_clear(&rows->tally);
	for (; next; next = printer->row ? occurrences[next - 1].next : next - 1) {
		uint32_t leaf = profile_bucket(profile, occurrences[next - 1].bucket).leaf;

		if (!occurrences[next - 1].is_self ||
		    frame_function(frames, leaf)->symbol != annotation->symbol)
			continue;
		uint32_t index = annotation_line_at(
			annotation, annotation->instructions.items[0].address +
					    frames->frames.items[leaf].symbol_offset);
		const struct annotation_line *hit =
			index == NO_LINE ? NULL : &annotation->lines.items[index];

		if (!line || hit == line ||
		    (hit && !line->instruction && hit->source == line->source))
			metric_rows_add_bucket(rows, occurrences[next - 1].bucket);
	}
}

static void describe_line(const struct annotation *annotation, const struct annotation_line *line,
			  struct out *out)
{
	if (!line) {
		out_text(out, "the whole function");
	} else if (line->instruction) {
		out_printf(out, "%" PRIx64 ": %s %s", line->instruction->address,
			   line->instruction->mnemonic, line->instruction->operands);
	} else {
		const struct annotation_source *source = &annotation->sources.items[line->source];

		out_printf(out, "%s:%" PRIu32 "  %s", path_base_name(source->file), source->number,
			   source->text ? source->text : "");
	}
}

static struct tacho_error *add_line(struct line_printer *printer, struct table *table,
				    const struct annotation_options *options,
				    const struct annotation_line *line)
{
	const struct histogram *histogram = printer->annotation->histogram;
	AUTO_VEC VEC(struct cell) cells = {0};

	tally_line(printer, line);
	TRY(VEC_PUSH(&cells, PERCENT_CELL(annotation_share(printer->annotation, line, WHOLE_VIEW,
							   options))));
	for (size_t i = 0; i <= printer->metrics.count; i++) {
		printer->text.length = 0;
		if (i < printer->metrics.count) {
			const struct bound_metric *metric = printer->metrics.items[i];
			struct metric_estimate estimate =
				metric_of_tally(&histogram->metrics->tally, metric,
						row_estimate(histogram, NULL, metric)->value);

			out_estimate(&printer->text, metric, &estimate);
		} else {
			describe_line(printer->annotation, line, &printer->text);
		}
		TRY(VEC_PUSH(&cells,
			     TEXT_CELL(arena_string(&printer->arena, out_string(&printer->text)))));
	}
	return table_add(table, cells.items, cells.count);
}

static void state_blur(const struct line_printer *printer, struct out *out)
{
	const struct recording_info *info = printer->annotation->histogram->metrics->metrics->info;
	bool is_read = false, skids = false;

	VEC_FOREACH(metric, &printer->metrics) {
		VEC_FOREACH(index, &(*metric)->events) {
			const struct recorded_event *event = info->events.items[*index];

			is_read |= recorded_event_is_read(event);
			skids |= !event->attr.precise_ip &&
				 event->attr.type != PERF_TYPE_SOFTWARE &&
				 event->attr.type != PERF_TYPE_TRACEPOINT;
		}
	}
	if (is_read)
		out_text(out,
			 "# A sample reads all that was counted since the one before, so the lines "
			 "of one loop come out alike;\n# 'record --metric-no-group' samples each "
			 "event where it happens.\n");
	if (skids)
		out_text(out,
			 "# The events are not precise: skid puts a sample some instructions after "
			 "its cause, and blurs neighbouring lines.\n");
}

struct tacho_error *print_metrics_by_line(struct out *out, const struct annotation *annotation,
					  const struct annotation_options *options,
					  const struct row *row)
{
	const struct histogram *histogram = annotation->histogram;
	AUTO(printer_free)
	struct line_printer printer = {.annotation = annotation, .row = row, .text = OUT_MEMORY};
	AUTO_VEC u32_vec hottest = {0};

	if (!histogram->metrics)
		return NULL;
	TRY(VEC_PUSH(&printer.columns, (struct table_column){.header = "Percent", .width = 8}));
	VEC_FOREACH(metric, &histogram->metrics->metrics->list) {
		if (metric->parent != NO_INDEX || metric->problem ||
		    !view_has_metric(histogram->view, histogram->metrics->metrics, metric))
			continue;
		TRY(VEC_PUSH(&printer.metrics, metric));
		TRY(VEC_PUSH(&printer.columns, (struct table_column){.header = metric->label,
								     .gap = 2,
								     .fits_cells = true}));
	}
	TRY(VEC_PUSH(&printer.columns,
		     (struct table_column){.header = "Line", .width = -1, .gap = 2}));
	struct table *table =
		table_new(&printer.arena, printer.columns.items, printer.columns.count);

	TRY_ALLOC(table);
	TRY(annotation_hottest(annotation, annotation->sources.count > 0, options, &hottest));
	TRY(add_line(&printer, table, options, NULL));
	for (size_t i = 0; i < MIN(hottest.count, LINES_SHOWN); i++)
		TRY(add_line(&printer, table, options, &annotation->lines.items[hottest.items[i]]));
	out_text(out, "Metrics by line (+- is the 95% interval, and - means too few samples)\n");
	state_blur(&printer, out);
	TRY(table_print(out, table, &(struct text_style){0}));
	out_char(out, '\n');
	return out_flush(&printer.text);
}
