#include "tui/code_screen.h"

#include "tui/dialog.h"
#include "tui/screen.h"
#include "view/annotate/annotation_text.h"
#include "view/metrics/metric_lines.h"

struct code_screen {
	struct screen screen;
	const struct sheet *sheet;
	struct annotation_options *options;
	struct annotation *annotation;
	enum annotation_style style;
	bool hides_path;
	u32_vec shown; /* lines of the annotation */
	struct list list;
	char search[SEARCH_LIMIT];
	struct out text;
};

static struct tacho_error *open_code(struct tui *tui, const struct sheet *sheet,
				     struct image *image, const struct symbol *symbol,
				     struct annotation_options *options, int *closing_key);

static void code_screen_free(struct code_screen *code)
{
	annotation_destroy(code->annotation);
	VEC_FREE(&code->shown);
	out_free(&code->text);
}

static uint32_t cursor_line(const struct code_screen *code)
{
	return code->shown.items[code->list.cursor];
}

/* Puts the cursor on the line, or on the next that is shown. */
static struct tacho_error *go_to(struct code_screen *code, uint32_t wanted)
{
	size_t cursor = 0;

	code->shown.count = 0;
	for (uint32_t i = 0; i < code->annotation->lines.count; i++) {
		cursor = i == wanted ? code->shown.count : cursor;
		if (code->annotation->lines.items[i].instruction || !code->options->hides_source)
			TRY(VEC_PUSH(&code->shown, i));
	}
	code->list.count = code->shown.count;
	list_centre_on(&code->list, cursor);
	return NULL;
}

static const char *take_text(struct code_screen *code)
{
	const char *text = out_string(&code->text);

	code->text.length = 0;
	return text;
}

/* Traces the jump under the cursor in the margin. */
static const char *path_glyph(const struct code_screen *code, uint32_t line)
{
	const struct tui *tui = code->screen.tui;
	uint32_t from = cursor_line(code), to = code->annotation->lines.items[from].jumps_to;

	if (code->hides_path || to == NO_LINE || line < MIN(from, to) || line > MAX(from, to))
		return "  ";
	if (line == to)
		return glyph(tui, to < from ? "┌→" : "└→", "+>");
	if (line == from)
		return glyph(tui, to < from ? "└─" : "┌─", "+-");
	return glyph(tui, "│ ", "| ");
}

static void draw_line(struct code_screen *code, struct pen pen, uint32_t index)
{
	const struct annotation *annotation = code->annotation;
	const struct annotation_line *line = &annotation->lines.items[index];

	for (int i = annotation_first_column(annotation); i < annotation_column_end(annotation);
	     i++) {
		annotation_figure(annotation, code->options, line, i, &code->text);
		pen_field(&pen,
			  line->instruction ? style_of_share(annotation_share(annotation, line, i,
									      code->options))
					    : STYLE_ACCENT,
			  take_text(code), annotation_column_width(annotation, code->options, i));
	}
	pen_text(&pen, STYLE_FAINT, glyph(pen.tui, " │", " |"));
	annotation_label(annotation, line, code->style, &code->text);
	pen_field(&pen, STYLE_WARNING, take_text(code),
		  annotation_label_width(annotation, code->style) + 1);
	pen_text(&pen, STYLE_WARNING, path_glyph(code, index));
	if (line->instruction) {
		pen_text(&pen, STYLE_PLAIN, "  ");
		pen_field(&pen, STYLE_BOLD, annotation_arrow(line, pen.tui->utf8), -2);
	}
	annotation_code(annotation, code->options, line, code->style, &code->text);
	const char *text = take_text(code);
	pen_text(&pen,
		 *code->search && search_matches(text, code->search) ? STYLE_MATCH
		 : line->instruction ? style_of_share(annotation_share(annotation, line, WHOLE_VIEW,
								       code->options))
				     : STYLE_ACCENT,
		 text);
	pen_fill(&pen, STYLE_PLAIN);
}

static struct tacho_error *draw(void *context)
{
	static const char *const hints[] = {
		"?", "help",   "Enter", "follow", "Tab", "next hottest", "L", "hot lines",
		"s", "source", "q",     "back",   NULL};
	struct code_screen *code = context;
	const struct annotation *annotation = code->annotation;
	struct tui *tui = code->screen.tui;
	int y = 1;

	out_printf(&code->text, "%s  %s", annotation->heading, annotation->image->long_name);
	draw_title(tui, take_text(code), "");
	annotation_describe(annotation, code->options, &code->text);
	TRY(draw_paragraph(tui, STYLE_PLAIN, take_text(code), false, &y));
	if (annotation->caveat && !code->options->hides_source)
		TRY(draw_paragraph(tui, STYLE_WARNING, annotation->caveat, true, &y));

	struct pen pen = pen_at(tui, y++);
	pen.x = -code->list.scroll;
	for (int i = annotation_first_column(annotation); i < annotation_column_end(annotation);
	     i++)
		pen_field(&pen, STYLE_BOLD, annotation_column_header(annotation, code->options, i),
			  annotation_column_width(annotation, code->options, i));
	pen_text(&pen, STYLE_FAINT, glyph(tui, " │", " |"));
	list_place(&code->list, y, draw_footer(tui, hints) - y);
	for (size_t i = code->list.top; i < list_end(&code->list); i++)
		draw_line(code, list_pen(tui, &code->list, i), code->shown.items[i]);
	return out_flush(&code->text);
}

static struct tacho_error *recount(void *context)
{
	struct code_screen *code = context;

	return annotation_count(code->annotation, code->sheet->histogram, NULL);
}

static struct tacho_error *follow(void *context, UNUSED int key)
{
	struct code_screen *code = context;
	const struct annotation_line *line = &code->annotation->lines.items[cursor_line(code)];
	int closing_key;

	if (line->jumps_to != NO_LINE)
		return go_to(code, line->jumps_to);
	if (line->named && line->instruction->target)
		return open_code(code->screen.tui, code->sheet, code->annotation->image,
				 line->named, code->options, &closing_key);
	tui_say(code->screen.tui, "Enter follows a direct jump or call");
	return NULL;
}

static struct tacho_error *go_to_hot(void *context, int key)
{
	struct code_screen *code = context;
	AUTO_VEC u32_vec hottest = {0};
	size_t next = 0;

	TRY(annotation_hottest(code->annotation, false, code->options, &hottest));
	if (!hottest.count) {
		tui_say(code->screen.tui, "No sample fell in this function itself");
		return NULL;
	}
	for (size_t i = 0; key != 'H' && i < hottest.count; i++)
		if (hottest.items[i] == cursor_line(code))
			next = i + (key == '\t' ? 1 : hottest.count - 1);
	return go_to(code, hottest.items[next % hottest.count]);
}

static uint32_t hottest_instruction_of(const struct code_screen *code, uint32_t source)
{
	const struct annotation *annotation = code->annotation;
	uint32_t best = 0;
	double most = -1;

	VEC_FOREACH(line, &annotation->lines) {
		double share = annotation_share(annotation, line, WHOLE_VIEW, code->options);

		if (line->instruction && line->source == source && share > most) {
			most = share;
			best = (uint32_t)(line - annotation->lines.items);
		}
	}
	return best;
}

static struct tacho_error *choose_hot_line(void *context, UNUSED int key)
{
	struct code_screen *code = context;
	AUTO_OUT struct out items = OUT_MEMORY;
	AUTO_VEC u32_vec hottest = {0};
	int choice = 0;

	TRY(annotation_hottest(code->annotation, true, code->options, &hottest));
	if (!hottest.count) {
		tui_say(code->screen.tui, "No sample has a source line");
		return NULL;
	}
	TRY(annotation_print_lines(code->annotation, code->options, &items));
	TRY(out_flush(&items));
	TRY(dialog_menu(code->screen.tui, "Hottest source lines", out_string(&items), &choice));
	if (choice < 0)
		return NULL;
	return go_to(code,
		     hottest_instruction_of(
			     code, code->annotation->lines.items[hottest.items[choice]].source));
}

static struct tacho_error *show_metrics(void *context, UNUSED int key)
{
	struct code_screen *code = context;
	AUTO_OUT struct out text = OUT_MEMORY;

	if (!code->sheet->histogram->metrics) {
		tui_say(code->screen.tui, "There are no metrics: record with -M, or add --metrics");
		return NULL;
	}
	TRY(print_metrics_by_line(&text, code->annotation, code->options, NULL));
	TRY(out_flush(&text));
	return dialog_text(code->screen.tui, "Metrics", out_string(&text));
}

static struct tacho_error *toggle(void *context, int key)
{
	struct code_screen *code = context;
	struct annotation_options *options = code->options;

	options->hides_source ^= key == 's';
	options->full_paths ^= key == 'l';
	options->shows_bytes ^= key == 'B';
	options->global ^= key == 'p';
	options->by_hits ^= key == 'b';
	code->hides_path ^= key == 'j';
	if (key == 't')
		options->figure =
			options->figure == SHOW_SAMPLES ? SHOW_PERCENT : options->figure + 1;
	if (key == 'o' || key == 'f' || key == 'O')
		code->style = code->style == ANNOTATION_FULL ? ANNOTATION_BRIEF : ANNOTATION_FULL;
	return go_to(code, cursor_line(code));
}

static bool line_matches(void *context, size_t item)
{
	struct code_screen *code = context;
	const struct annotation_line *line =
		&code->annotation->lines.items[code->shown.items[item]];

	annotation_label(code->annotation, line, code->style, &code->text);
	annotation_code(code->annotation, code->options, line, code->style, &code->text);
	return search_matches(take_text(code), code->search);
}

static struct tacho_error *search(void *context, int key)
{
	struct code_screen *code = context;

	return list_search(code->screen.tui, &code->list, key, code->search, line_matches, code);
}

static struct tacho_error *save(void *context, UNUSED int key)
{
	struct code_screen *code = context;
	AUTO_OUT struct out text = OUT_MEMORY;

	TRY(annotation_print(code->annotation, code->options, code->style, &text));
	return dialog_save(code->screen.tui, "perf.annotation", &text);
}

static struct tacho_error *leave(void *context, int key)
{
	((struct code_screen *)context)->screen.closing_key = key;
	return NULL;
}

static const struct key_binding bindings[] = {
	{"Enter", "\n", "follow the jump or the call", follow},
	{"H Tab", "H\t", "go to the hottest instruction, or the next hottest", go_to_hot,
	 .special = {KEY_BTAB}},
	{"L", "L", "list the hottest source lines; [N] is a line's total", choose_hot_line},
	{"M", "M", "show the metrics of the hottest lines", show_metrics},
	{"< >", "<>", "annotate the previous or the next function of the table", leave},
	{"/ n N", "/nN", "search, and find the next or the previous match", search},
	{"s", "s", "show or hide the source", toggle},
	{"l", "l", "show or hide the path of each source line", toggle},
	{"o f O", "ofO", "show every address, or only the offsets of jump targets", toggle},
	{"B", "B", "show or hide the instructions' bytes", toggle},
	{"j", "j", "show or hide the path of the jump under the cursor", toggle},
	{"t", "t", "show percentages, periods or samples", toggle},
	{"p", "p", "take percentages of the function or of everything", toggle},
	{"b", "b", "take percentages of periods or of samples", toggle},
	{"P", "P", "write this to perf.annotation.N", save},
	{0},
};

static struct tacho_error *open_code(struct tui *tui, const struct sheet *sheet,
				     struct image *image, const struct symbol *symbol,
				     struct annotation_options *options, int *closing_key)
{
	AUTO(code_screen_free)
	struct code_screen code = {.screen = {.tui = tui,
					      .context = &code,
					      .draw = draw,
					      .update = recount,
					      .bindings = bindings,
					      .list = &code.list},
				   .sheet = sheet,
				   .options = options,
				   .style = ANNOTATION_BRIEF,
				   .text = OUT_MEMORY};
	struct tacho_error *error = annotation_build(sheet->options.profile->stream->table, image,
						     symbol, options, &code.annotation);

	if (error)
		return dialog_error(tui, error);
	code.annotation->heading =
		short_names_find(sheet->options.profile->stream->frames.short_names, symbol->name);
	TRY(recount(&code));
	TRY(go_to(&code, 0));
	code.list = (struct list){.count = code.shown.count};
	TRY(go_to_hot(&code, 'H'));
	TRY(screen_run(&code.screen));
	*closing_key = code.screen.closing_key;
	return NULL;
}

struct tacho_error *code_screen_run(struct tui *tui, const struct sheet *sheet, uint32_t frame,
				    struct annotation_options *options, int *closing_key)
{
	const struct function *function =
		frame_function(&sheet->options.profile->stream->frames, frame);

	return open_code(tui, sheet, function->image, function->symbol, options, closing_key);
}
