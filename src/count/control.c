#include "count/control.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <poll.h>

static struct tacho_error *open_end(const char *name, bool is_fifo, int *fd)
{
	struct stat status;
	int inherited;

	if (is_fifo) {
		if (stat(name, &status) < 0 || !S_ISFIFO(status.st_mode))
			return error_hint(error_new("--control: %s is not a FIFO", name),
					  "make it with mkfifo");
		/* For writing too, so that it neither waits for the other side nor ends with it. */
		*fd = open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	} else {
		if (!parse_int(name, &inherited))
			return error_new("--control: '%s' is not the number of a descriptor", name);
		*fd = fcntl(inherited, F_DUPFD_CLOEXEC, 0);
	}
	return *fd < 0 ? error_from_errno(errno, "--control: cannot use %s%s",
					  is_fifo ? "" : "descriptor ", name)
		       : NULL;
}

struct tacho_error *control_open(const char *spec, struct control *control)
{
	*control = CONTROL_CLOSED;
	if (!spec)
		return NULL;
	bool is_fifo = text_starts_with(spec, "fifo:");
	if (!is_fifo && !text_starts_with(spec, "fd:"))
		return error_hint(error_new("--control: cannot understand '%s'", spec),
				  "write fifo:CONTROL[,ACK] or fd:CONTROL[,ACK]");
	AUTO_FREE char *names = strdup(strchr(spec, ':') + 1);
	AUTO_CLOSE int fd = -1;
	char *ack = names;

	TRY_ALLOC(names);
	TRY(open_end(strsep(&ack, ","), is_fifo, &fd));
	if (ack && *ack)
		TRY(open_end(ack, is_fifo, &control->ack_fd));
	control->fd = take_fd(&fd);
	return NULL;
}

static void receive(struct control *control)
{
	struct pollfd ready = {.fd = control->fd, .events = POLLIN};
	size_t room = sizeof(control->pending) - 1 - control->pending_length;

	if (control->fd < 0 || !room || poll(&ready, 1, 0) <= 0)
		return;
	ssize_t got = read(control->fd, control->pending + control->pending_length, room);
	if (got > 0)
		control->pending_length += (size_t)got;
	else if (got == 0 || (errno != EAGAIN && errno != EINTR))
		close_fd(&control->fd);
}

/* A command ends at a line end or a zero byte, or with whatever was sent. */
static char *take_line(struct control *control)
{
	size_t length;

	receive(control);
	if (!control->pending_length)
		return NULL;
	control->pending[control->pending_length] = '\0';
	length = strcspn(control->pending, "\n");
	memcpy(control->line, control->pending, length);
	control->line[length] = '\0';
	length = MIN(length + 1, control->pending_length);
	control->pending_length -= length;
	memmove(control->pending, control->pending + length, control->pending_length);
	return text_trim(control->line);
}

enum control_command control_next(struct control *control, const char **argument)
{
	static const char *const words[CONTROL_UNKNOWN] = {
		[CONTROL_ENABLE] = "enable",     [CONTROL_DISABLE] = "disable",
		[CONTROL_SNAPSHOT] = "snapshot", [CONTROL_EVLIST] = "evlist",
		[CONTROL_STOP] = "stop",         [CONTROL_PING] = "ping",
	};
	char *line;

	do
		line = take_line(control);
	while (line && !*line);
	if (!line)
		return CONTROL_NONE;
	size_t length = strcspn(line, " \t");
	for (enum control_command command = CONTROL_ENABLE; command < CONTROL_UNKNOWN; command++) {
		if (strlen(words[command]) == length && text_starts_with(line, words[command])) {
			*argument = text_trim(line + length);
			return command;
		}
	}
	*argument = line;
	return CONTROL_UNKNOWN;
}

void control_acknowledge(struct control *control)
{
	/* perf sends the zero byte too, and clients that read five bytes rely on it. */
	static const char ack[] = "ack\n";

	if (control->ack_fd >= 0 && write(control->ack_fd, ack, sizeof(ack)) < 0 && errno != EAGAIN)
		close_fd(&control->ack_fd);
}

void control_close(struct control *control)
{
	close_fd(&control->fd);
	close_fd(&control->ack_fd);
}
