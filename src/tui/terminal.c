#include "tui/terminal.h"

#include "base/clock.h"
#include "tui/crash_guard.h"
#include "tui/live_source.h"
#include "tui/pen.h"

#include <errno.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

/* Last, since it defines a macro for every capability's name. */
#include <term.h>

enum { ESCAPE_DELAY_MS = 25 };

static int resize_event = -1;

static const char *capability(const char *name)
{
	const char *text = tigetstr(name);

	return text && (intptr_t)text != -1 ? text : "";
}

static FILE *open_keyboard(void)
{
	return isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
}

static void close_keyboard(FILE *keyboard)
{
	if (keyboard && keyboard != stdin)
		fclose(keyboard);
}

const char *tui_obstacle(void)
{
	int status;

	if (!isatty(STDOUT_FILENO))
		return "standard output is not a terminal";
	FILE *keyboard = open_keyboard();
	if (!keyboard)
		return "there is no terminal to read keys from";
	close_keyboard(keyboard);
	if (setupterm(NULL, STDOUT_FILENO, &status) == ERR)
		return "TERM names no terminal that this machine knows";
	bool addressable = *capability("cup");
	del_curterm(cur_term);
	return addressable ? NULL : "the terminal that TERM names cannot move its cursor";
}

/* A server often lacks the locale that ssh passes on, though its name tells the encoding. */
static bool choose_encoding(void)
{
	const char *name = NULL;

	for (const char *const *variable = (const char *[]){"LC_ALL", "LC_CTYPE", "LANG", NULL};
	     *variable && !(name && *name); variable++)
		name = getenv(*variable);
	if (!setlocale(LC_CTYPE, "") && name &&
	    (strcasestr(name, "UTF-8") || strcasestr(name, "UTF8")))
		setlocale(LC_CTYPE, "C.UTF-8");
	return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

static void on_resize(UNUSED int number)
{
	int saved_errno = errno;

	eventfd_write(resize_event, 1);
	errno = saved_errno;
}

/* ncurses leaves alone the signals that already have a handler. */
static struct tacho_error *catch_signals(struct tui *tui)
{
	TRY(tui->options.catch_stop_signals(&tui->stop_fd));
	if (resize_event < 0 && (resize_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
		return error_from_errno(errno, "cannot watch the terminal's size");
	sigaction(SIGWINCH, &(struct sigaction){.sa_handler = on_resize, .sa_flags = SA_RESTART},
		  NULL);
	return NULL;
}

static void guard_against_crashes(const struct tui *tui)
{
	AUTO_OUT struct out reset = OUT_MEMORY;

	for (const char *const *name = (const char *[]){"sgr0", "cnorm", "rmkx", "rmcup", NULL};
	     *name; name++) {
		const char *text = capability(*name), *padding = strstr(text, "$<");

		out_bytes(&reset, text, padding ? (size_t)(padding - text) : strlen(text));
	}
	reset_shell_mode();
	crash_guard_arm(fileno(tui->keyboard), out_string(&reset));
	reset_prog_mode();
}

struct tacho_error *terminal_take(struct tui *tui)
{
	const char *no_colour = getenv("NO_COLOR");

	if (tui->screen)
		return NULL;
	tui_clear_progress(tui);
	TRY(catch_signals(tui));
	tui->utf8 = choose_encoding();
	tui->keyboard = open_keyboard();
	if (!tui->keyboard || !(tui->screen = newterm(NULL, stdout, tui->keyboard)))
		return error_hint(error_new("cannot set up the terminal"), "use --stdio");
	guard_against_crashes(tui);
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	tui->colour = has_colors() && !(no_colour && *no_colour);
	if (tui->colour)
		pen_mix_colours();
	return NULL;
}

void terminal_restore(struct tui *tui)
{
	if (tui->screen) {
		endwin();
		crash_guard_release();
		delscreen(TAKE(tui->screen));
	}
	close_keyboard(TAKE(tui->keyboard));
}

static void follow_resize(void)
{
	struct winsize size;
	eventfd_t count;

	eventfd_read(resize_event, &count);
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(curscr, true);
}

/* -1: never. */
static int milliseconds_to_update(const struct live_source *live)
{
	uint64_t now = clock_now();

	if (!live || live->frozen || live->ended)
		return -1;
	return now >= live->next_update
		       ? 0
		       : (int)MIN((live->next_update - now) / NS_PER_MS + 1, INT_MAX);
}

static struct tacho_error *await_event(struct tui *tui, int *key)
{
	enum { KEYBOARD, STOP, RESIZE };
	struct pollfd fds[] = {
		{fileno(tui->keyboard), POLLIN}, {tui->stop_fd, POLLIN}, {resize_event, POLLIN}};
	int wait_ms = milliseconds_to_update(tui->live);

	if (tui->live && !tui->live->ended)
		TRY(tui->live->wait(tui->live->context, fds, ARRAY_SIZE(fds), wait_ms));
	else if (poll(fds, ARRAY_SIZE(fds), -1) < 0 && errno != EINTR)
		return error_from_errno(errno, "cannot wait for a key");
	if (fds[KEYBOARD].revents & ~POLLIN ||
	    (fds[STOP].revents && tui->options.check_stop_signals()))
		tui->leaving = true;
	if (fds[RESIZE].revents) {
		follow_resize();
		*key = KEY_NONE;
	} else if (!wait_ms) {
		*key = KEY_UPDATE;
	}
	return NULL;
}

struct tacho_error *terminal_next_key(struct tui *tui, int *key)
{
	while ((*key = wgetch(stdscr)) == ERR && !tui->leaving) {
		TRY(await_event(tui, key));
		if (*key != ERR)
			break;
	}
	if (*key == ERR || *key == KEY_RESIZE)
		*key = KEY_NONE;
	if (*key == '\r' || *key == KEY_ENTER)
		*key = '\n';
	return NULL;
}
