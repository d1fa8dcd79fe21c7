#include "tui/top_text.h"

#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/colour.h"
#include "base/escape.h"
#include "view/report/hierarchy.h"

enum { USUAL_ROWS = 20, HEADER_LINES = 8 };

static struct tacho_error *print_line(struct out *out, struct out *text)
{
	if (text->length) {
		out_terminal_text(out, out_string(text), 0);
		out_char(out, '\n');
	}
	text->length = 0;
	return out_flush(text);
}

/* Small rows are left out, or the first would fill the screen with them. */
static struct tacho_error *print_levels(struct out *out, const struct sheet *sheet)
{
	AUTO(arena_free) struct arena arena = {0};
	struct report report = {.profile = sheet->options.profile,
				.layout = sheet->options.layout,
				.histogram = sheet->histogram->options,
				.percent_limit =
					MAX(sheet->options.percent_limit,
					    100.0 / (double)(2 * sheet->options.row_limit))};
	AUTO_OUT struct out text = {.fd = -1, .colours = out->colours};
	const struct table *table;

	TRY(hierarchy_table(&report, sheet_view(sheet), &arena, &table));
	TRY(table_print(&text, table, &(struct text_style){0}));
	TRY(out_flush(&text));
	const char *start = out_string(&text), *end = start;

	for (size_t line = 0; *end && line <= sheet->options.row_limit; line++)
		end = strchr(end, '\n') + 1;
	out_bytes(out, start, (size_t)(end - start));
	return NULL;
}

static struct tacho_error *print_view(struct out *out, struct sheet *sheet,
				      const struct top_text_options *options)
{
	AUTO_OUT struct out text = OUT_MEMORY;

	TRY(sheet_build(sheet));
	sheet_title(sheet, &text);
	TRY(print_line(out, &text));
	sheet_explain(sheet, &text);
	TRY(print_line(out, &text));
	TRY(options->nests ? print_levels(out, sheet)
			   : table_print(out, &sheet->rows.table,
					 &(struct text_style){.widths = options->widths}));
	out_char(out, '\n');
	return NULL;
}

static struct tacho_error *print_update(struct out *out, struct sheet *sheet,
					const struct top_text_options *options)
{
	size_t views = sheet->has_efficiency ? 1 : sheet->views.views.count;
	struct winsize size = {0};

	if (ioctl(out->fd, TIOCGWINSZ, &size) == 0)
		out_text(out, CLEAR_SCREEN);
	if (!options->sheet.row_limit)
		sheet->options.row_limit =
			size.ws_row ? (size_t)MAX((int)(size.ws_row / views) - HEADER_LINES, 1)
				    : USUAL_ROWS;
	out_terminal_text(out, options->live->status, 0);
	out_char(out, '\n');
	for (sheet->view = 0; sheet->view < views; sheet->view++)
		TRY(print_view(out, sheet, options));
	sheet->view = 0;
	return out_flush(out);
}

static bool user_quits(struct pollfd *input)
{
	char line[64];
	ssize_t got = input->revents ? read(input->fd, line, sizeof(line)) : 1;

	if (got <= 0)
		input->fd = -1;
	return input->revents && got > 0 && (line[0] | ' ') == 'q';
}

struct tacho_error *top_text_run(struct out *out, const struct top_text_options *options)
{
	bool reads_keys = !isatty(STDIN_FILENO) || tcgetpgrp(STDIN_FILENO) == getpgrp();
	struct pollfd fds[] = {{options->signal_fd, POLLIN},
			       {reads_keys ? STDIN_FILENO : -1, POLLIN}};
	AUTO(sheet_close) struct sheet sheet = {0};
	struct live_source *live = options->live;

	TRY(sheet_open(&sheet, &options->sheet, options->notes));
	while (!live->ended && !options->check_stop_signals()) {
		uint64_t now = clock_now();

		if (now >= live->next_update) {
			TRY(live->update(live->context));
			TRY(print_update(out, &sheet, options));
			continue;
		}
		TRY(live->wait(live->context, fds, ARRAY_SIZE(fds),
			       (int)((live->next_update - now) / NS_PER_MS) + 1));
		if (user_quits(&fds[1]))
			break;
	}
	return NULL;
}
