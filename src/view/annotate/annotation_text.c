#include "view/annotate/annotation_text.h"

#include "base/escape.h"
#include "base/text.h"
#include "profile/core_type.h"

#include <inttypes.h>

enum { PERCENT_WIDTH = 8, PERIOD_WIDTH = 13, MNEMONIC_WIDTH = 6, BYTES_SHOWN = 7 };

int annotation_first_column(const struct annotation *annotation)
{
	return annotation->histogram->view->kind == VIEW_GROUP ? 0 : WHOLE_VIEW;
}

int annotation_column_end(const struct annotation *annotation)
{
	const struct event_view *view = annotation->histogram->view;

	return view->kind == VIEW_SINGLE ? 0 : (int)view->member_count;
}

const char *annotation_column_header(const struct annotation *annotation,
				     const struct annotation_options *options, int member)
{
	const struct event_view *view = annotation->histogram->view;

	if (member != WHOLE_VIEW)
		return view_is_merged(view) ? core_type_short_name(view->members[member].label)
					    : view->members[member].label;
	if (options->figure != SHOW_PERCENT)
		return options->figure == SHOW_PERIOD ? "Period" : "Samples";
	return view->kind == VIEW_BY_TIME && !options->by_hits ? "Time" : "Percent";
}

int annotation_column_width(const struct annotation *annotation,
			    const struct annotation_options *options, int member)
{
	int header =
		(int)terminal_text_width(annotation_column_header(annotation, options, member));

	return MAX(header + 1, options->figure == SHOW_PERIOD ? PERIOD_WIDTH : PERCENT_WIDTH);
}

/* Periods that must not be added up are shown only by core type. */
static bool has_figure(const struct annotation *annotation,
		       const struct annotation_options *options, int member)
{
	return options->figure != SHOW_PERIOD || member != WHOLE_VIEW ||
	       annotation->histogram->view->kind != VIEW_BY_TIME;
}

static void write_number(const struct annotation *annotation,
			 const struct annotation_options *options,
			 const struct annotation_line *line, int member, struct out *out)
{
	struct totals totals = annotation_totals(annotation, line, member);

	if (!has_figure(annotation, options, member))
		out_char(out, '-');
	else if (options->figure == SHOW_PERCENT)
		out_fixed(out, annotation_share(annotation, line, member, options), 0, 2);
	else
		out_u64(out, options->figure == SHOW_PERIOD ? totals.period : totals.samples, 0);
}

void annotation_figure(const struct annotation *annotation,
		       const struct annotation_options *options, const struct annotation_line *line,
		       int member, struct out *out)
{
	struct totals totals = annotation_totals(annotation, line, member);

	if (!totals.samples && !totals.period)
		return;
	out_text(out, line->instruction ? "" : "[");
	write_number(annotation, options, line, member, out);
	out_text(out, line->instruction ? "" : "]");
}

void annotation_describe(const struct annotation *annotation,
			 const struct annotation_options *options, struct out *out)
{
	const struct event_view *view = annotation->histogram->view;

	out_printf(out, "%s (%" PRIu64 " samples, percent: %s %s)", view->name,
		   annotation_totals(annotation, NULL, WHOLE_VIEW).samples,
		   options->global ? "global" : "local",
		   options->by_hits             ? "hits"
		   : view->kind == VIEW_BY_TIME ? "time"
						: "period");
}

static uint64_t label_of(const struct annotation *annotation, uint64_t address,
			 enum annotation_style style)
{
	return address -
	       (style == ANNOTATION_BRIEF ? annotation->instructions.items[0].address : 0);
}

int annotation_label_width(const struct annotation *annotation, enum annotation_style style)
{
	uint64_t last = annotation->instructions.items[annotation->instructions.count - 1].address;
	int digits = 1;

	for (uint64_t label = label_of(annotation, last, style); label >>= 4;)
		digits++;
	return digits;
}

void annotation_label(const struct annotation *annotation, const struct annotation_line *line,
		      enum annotation_style style, struct out *out)
{
	if (line->instruction && (style == ANNOTATION_FULL || line->is_jump_target))
		out_printf(out, "%" PRIx64 ":",
			   label_of(annotation, line->instruction->address, style));
}

const char *annotation_arrow(const struct annotation_line *line, bool utf8)
{
	const struct instruction *instruction = line->instruction;

	if (!instruction || instruction->flow == FLOW_NONE)
		return " ";
	if (instruction->flow == FLOW_RETURN)
		return utf8 ? "←" : "<";
	if (line->jumps_to == NO_LINE)
		return utf8 ? "→" : ">";
	if (instruction->target <= instruction->address)
		return utf8 ? "↑" : "^";
	return utf8 ? "↓" : "v";
}

static void write_location(const struct annotation_source *source,
			   const struct annotation_options *options, struct out *out)
{
	out_printf(out, "%s:%" PRIu32,
		   options->full_paths ? source->file : path_base_name(source->file),
		   source->number);
}

static void write_source(const struct annotation *annotation,
			 const struct annotation_options *options,
			 const struct annotation_source *source, struct out *out)
{
	if (source->text && source->file == annotation->own_file && !options->full_paths)
		out_u64(out, source->number, -4);
	else
		write_location(source, options, out);
	if (source->text)
		out_printf(out, " %s", source->text);
}

static void write_name(const struct annotation_line *line, const char *before, const char *after,
		       struct out *out)
{
	if (!line->named)
		return;
	out_printf(out, "%s%s", before, line->named->name);
	if (line->named_offset)
		out_printf(out, "+0x%" PRIx64, line->named_offset);
	out_text(out, after);
}

static void write_operands(const struct annotation *annotation, const struct annotation_line *line,
			   enum annotation_style style, struct out *out)
{
	const struct instruction *instruction = line->instruction;
	bool brief = style == ANNOTATION_BRIEF;

	if (!instruction->target) {
		out_text(out, instruction->operands);
		if (instruction->variable && !(brief && line->named))
			out_printf(out, "  # %" PRIx64, instruction->variable);
		write_name(line, brief ? "  # " : " <", brief ? "" : ">", out);
		return;
	}
	out_bytes(out, instruction->operands, instruction->target_at);
	if (brief && line->jumps_to != NO_LINE) {
		out_hex(out, label_of(annotation, instruction->target, style), 0);
	} else if (brief && line->named) {
		write_name(line, "", "", out);
	} else {
		out_printf(out, "%s%" PRIx64, brief ? "0x" : "", instruction->target);
		write_name(line, " <", ">", out);
	}
}

void annotation_code(const struct annotation *annotation, const struct annotation_options *options,
		     const struct annotation_line *line, enum annotation_style style,
		     struct out *out)
{
	const struct instruction *instruction = line->instruction;

	if (!instruction) {
		write_source(annotation, options, &annotation->sources.items[line->source], out);
		return;
	}
	if (options->shows_bytes) {
		for (size_t i = 0; i < instruction->size; i++)
			out_printf(out, "%02x ", instruction->bytes[i]);
		out_repeat(out, ' ', 1 + 3 * (BYTES_SHOWN - (long)instruction->size));
	}
	out_padded(out, instruction->mnemonic, *instruction->operands ? -MNEMONIC_WIDTH : 0);
	if (*instruction->operands)
		out_char(out, ' ');
	write_operands(annotation, line, style, out);
}

struct annotation_printer {
	const struct annotation *annotation;
	const struct annotation_options *options;
	struct out *out;
	struct out part;
};

static void printer_free(struct annotation_printer *printer)
{
	out_free(&printer->part);
}

static void print_part(struct annotation_printer *printer, int width)
{
	out_terminal_text(printer->out, out_string(&printer->part), width);
	printer->part.length = 0;
}

static void print_headers(struct annotation_printer *printer)
{
	const struct annotation *annotation = printer->annotation;

	for (int i = annotation_first_column(annotation); i < annotation_column_end(annotation);
	     i++)
		out_terminal_text(printer->out,
				  annotation_column_header(annotation, printer->options, i),
				  annotation_column_width(annotation, printer->options, i));
}

static void print_figures(struct annotation_printer *printer, const struct annotation_line *line,
			  bool plain)
{
	const struct annotation *annotation = printer->annotation;

	for (int i = annotation_first_column(annotation); i < annotation_column_end(annotation);
	     i++) {
		(plain ? write_number : annotation_figure)(annotation, printer->options, line, i,
							   &printer->part);
		print_part(printer, annotation_column_width(annotation, printer->options, i));
	}
}

static void print_heading(struct annotation_printer *printer, enum annotation_style style)
{
	const struct annotation *annotation = printer->annotation;
	const char *explanation = view_explanation(annotation->histogram->view);
	struct out *out = printer->out;

	if (style == ANNOTATION_FULL) {
		print_headers(printer);
		out_text(out, " |\t");
	}
	out_printf(&printer->part, "Source code & Disassembly of %s for ",
		   annotation->image->short_name);
	annotation_describe(annotation, printer->options, &printer->part);
	size_t width = terminal_text_width(out_string(&printer->part));
	print_part(printer, 0);
	out_char(out, '\n');
	out_repeat(out, '-', (long)width + (style == ANNOTATION_FULL ? 2 * PERCENT_WIDTH : 0));
	out_char(out, '\n');
	for (const char *const *remark = (const char *[]){explanation, annotation->caveat},
			       *const *end = remark + 2;
	     remark < end; remark++) {
		if (!*remark || (*remark == annotation->caveat && printer->options->hides_source))
			continue;
		out_text(out, "# ");
		out_terminal_text(out, *remark, 0);
		out_char(out, '\n');
	}
	if (style == ANNOTATION_FULL)
		out_printf(&printer->part,
			   "%016" PRIx64 " <%s>:", annotation->instructions.items[0].address,
			   annotation->heading);
	else
		out_printf(&printer->part, "%s() %s", annotation->heading,
			   annotation->image->long_name);
	print_part(printer, 0);
	out_char(out, '\n');
	if (style == ANNOTATION_BRIEF) {
		print_headers(printer);
		out_char(out, '\n');
	}
}

struct tacho_error *annotation_print(const struct annotation *annotation,
				     const struct annotation_options *options,
				     enum annotation_style style, struct out *out)
{
	AUTO(printer_free)
	struct annotation_printer printer = {
		.annotation = annotation, .options = options, .out = out, .part = OUT_MEMORY};
	int label_width = annotation_label_width(annotation, style) + (int)strlen("  :");
	bool full = style == ANNOTATION_FULL;

	print_heading(&printer, style);
	VEC_FOREACH(line, &annotation->lines) {
		if (!line->instruction && options->hides_source)
			continue;
		print_figures(&printer, line, full && line->instruction);
		out_text(out, full ? " : " : " ");
		if (line->instruction) {
			annotation_label(annotation, line, style, &printer.part);
			print_part(&printer, label_width);
			out_printf(out, " %s ", full ? " " : annotation_arrow(line, true));
		}
		annotation_code(annotation, options, line, style, &printer.part);
		print_part(&printer, 0);
		out_char(out, '\n');
	}
	return out_flush(&printer.part);
}

struct tacho_error *annotation_print_lines(const struct annotation *annotation,
					   const struct annotation_options *options,
					   struct out *out)
{
	AUTO(printer_free)
	struct annotation_printer printer = {
		.annotation = annotation, .options = options, .out = out, .part = OUT_MEMORY};
	AUTO_VEC u32_vec hottest = {0};

	TRY(annotation_hottest(annotation, true, options, &hottest));
	VEC_FOREACH(index, &hottest) {
		const struct annotation_line *line = &annotation->lines.items[*index];
		const struct annotation_source *source = &annotation->sources.items[line->source];

		print_figures(&printer, line, true);
		out_char(out, ' ');
		write_location(source, options, &printer.part);
		if (source->text)
			out_printf(&printer.part, "  %s", source->text);
		print_part(&printer, 0);
		out_char(out, '\n');
	}
	return out_flush(&printer.part);
}
