#include "tui/tui.h"

#include "base/clock.h"
#include "tui/terminal.h"

#include <sys/ioctl.h>

#define PROGRESS_DELAY (150 * NS_PER_MS)
#define PROGRESS_INTERVAL (50 * NS_PER_MS)

enum { BAR_WIDTH = 40, BAR_MARGINS = sizeof("Reading the recording [] 100%") };

static void collect_note(void *context, const char *text)
{
	struct tui *tui = context;
	uint32_t id;

	pthread_mutex_lock(&tui->notes_lock);
	if (tui->notes.keys.count == NOTE_LIMIT - 1)
		text = "there were more notes than the browser keeps; --stdio prints them all";
	if (tui->notes.keys.count < NOTE_LIMIT)
		tacho_error_free(intern_string(&tui->notes, text, &id));
	pthread_mutex_unlock(&tui->notes_lock);
}

struct tacho_error *tui_create(const struct tui_options *options, struct tui **result)
{
	struct tui *tui = calloc(1, sizeof(*tui));

	TRY_ALLOC(tui);
	tui->options = *options;
	tui->collector = (struct notes){.emit = collect_note, .context = tui};
	tui->progress_start = clock_now();
	tui->progress_due = tui->progress_start + PROGRESS_DELAY;
	pthread_mutex_init(&tui->notes_lock, NULL);
	*result = tui;
	return NULL;
}

void tui_destroy(struct tui *tui)
{
	if (!tui)
		return;
	tui_clear_progress(tui);
	terminal_restore(tui);
	VEC_FOREACH(text, &tui->notes.keys)
		note(tui->options.notes, "%s", (const char *)text->bytes);
	interner_free(&tui->notes);
	pthread_mutex_destroy(&tui->notes_lock);
	free(tui);
}

const struct notes *tui_notes(struct tui *tui)
{
	return &tui->collector;
}

size_t tui_write_notes(struct tui *tui, size_t limit, struct out *out)
{
	pthread_mutex_lock(&tui->notes_lock);
	size_t count = tui->notes.keys.count;
	for (uint32_t i = 0; i < MIN(count, limit); i++)
		out_printf(out, "%s%s", i ? "\n\n" : "",
			   (const char *)interned_bytes(&tui->notes, i));
	pthread_mutex_unlock(&tui->notes_lock);
	return count;
}

void tui_say(struct tui *tui, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(tui->message, sizeof(tui->message), format, arguments);
	va_end(arguments);
}

static int bar_width(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0 || !size.ws_col)
		return BAR_WIDTH;
	return MAX(MIN(size.ws_col - (int)BAR_MARGINS, BAR_WIDTH), 1);
}

/* The bar is plain text, so that an interrupt or an error finds the terminal as it was. */
void tui_progress(void *context, double fraction)
{
	struct tui *tui = context;
	uint64_t now = clock_now();

	if (now < tui->progress_due || tui->screen)
		return;
	AUTO_OUT struct out bar = OUT_FD(STDOUT_FILENO, NULL);
	int width = bar_width(), done = (int)(MIN(fraction, 1) * width);
	int wandering = (int)((now - tui->progress_start) / PROGRESS_INTERVAL % (uint64_t)width);

	tui->progress_due = now + PROGRESS_INTERVAL;
	tui->progress_shown = true;
	out_text(&bar, "\rReading the recording [");
	for (int i = 0; i < width; i++)
		out_char(&bar, (fraction > 0 ? i < done : i == wandering) ? '#' : '.');
	out_char(&bar, ']');
	if (fraction > 0)
		out_printf(&bar, " %3d%%", (int)(MIN(fraction, 1) * 100));
	tacho_error_free(out_flush(&bar));
}

void tui_clear_progress(struct tui *tui)
{
	AUTO_OUT struct out blank = OUT_FD(STDOUT_FILENO, NULL);

	if (!tui->progress_shown)
		return;
	tui->progress_shown = false;
	out_printf(&blank, "\r%*s\r", bar_width() + (int)BAR_MARGINS - 1, "");
	tacho_error_free(out_flush(&blank));
}
