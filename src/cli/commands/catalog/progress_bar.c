#include "cli/commands/catalog/progress_bar.h"

#include <pthread.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/text.h"
#include "cli/stop_signals.h"

enum { STAGE_WIDTH = 37, BAR_WIDTH = 30 };

#define REDRAW_INTERVAL (100 * NS_PER_MS)
/* Work that ends sooner shows no progress. */
#define QUIET_TIME (500 * NS_PER_MS)
#define CLEAR_LINE "\r\033[K"

static void draw(struct progress_bar *bar, double fraction, uint64_t now)
{
	AUTO_OUT struct out line = OUT_MEMORY;
	struct winsize size = {0};
	long filled = fraction < 0 ? 3 : (long)(MIN(fraction, 1) * BAR_WIDTH);
	long before = fraction < 0 ? (long)(now / REDRAW_INTERVAL % (BAR_WIDTH - 2)) : 0;

	out_terminal_text(&line, bar->stage, -STAGE_WIDTH);
	out_text(&line, " [");
	out_repeat(&line, ' ', before);
	out_repeat(&line, '#', filled);
	out_repeat(&line, ' ', BAR_WIDTH - before - filled);
	out_char(&line, ']');
	if (fraction >= 0)
		out_printf(&line, " %3d%%", (int)(MIN(fraction, 1) * 100));
	/* A line that wraps could not be drawn over. */
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	out_printf(bar->call->err, CLEAR_LINE "%.*s", size.ws_col ? size.ws_col - 1 : 79,
		   out_string(&line));
	bar->is_drawn = true;
	bar->drawn_at = now;
}

static bool show(void *context, const char *stage, double fraction)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct progress_bar *bar = context;

	pthread_mutex_lock(&lock);
	uint64_t now = clock_now();
	int stop_signal = stop_signals_check();

	if (stop_signal) {
		bar->call->exit_status = 128 + stop_signal;
	} else if (now - bar->opened_at >= QUIET_TIME) {
		bool is_new = !bar->stage || !text_equal(bar->stage, stage);

		bar->stage = stage;
		if (bar->on_terminal && (is_new || now - bar->drawn_at >= REDRAW_INTERVAL)) {
			draw(bar, fraction, now);
		} else if (is_new) {
			out_terminal_text(bar->call->err, stage, 0);
			out_char(bar->call->err, '\n');
		}
		tacho_error_free(out_flush(bar->call->err));
	}
	pthread_mutex_unlock(&lock);
	return !stop_signal;
}

static void pass_note(void *context, const char *text)
{
	struct progress_bar *bar = context;

	progress_bar_close(bar);
	note(bar->call->notes, "%s", text);
}

struct tacho_error *progress_bar_open(struct invocation *call, struct progress_bar *bar)
{
	const char *terminal = getenv("TERM");
	int wakeups;

	*bar = (struct progress_bar){.progress = {.show = show, .context = bar},
				     .notes = {.emit = pass_note, .context = bar},
				     .call = call,
				     .opened_at = clock_now(),
				     .on_terminal = isatty(STDERR_FILENO) &&
						    !(terminal && text_equal(terminal, "dumb"))};
	return stop_signals_catch(&wakeups);
}

void progress_bar_close(struct progress_bar *bar)
{
	if (!bar->is_drawn)
		return;
	out_text(bar->call->err, CLEAR_LINE);
	tacho_error_free(out_flush(bar->call->err));
	bar->is_drawn = false;
}
