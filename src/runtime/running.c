#include "runtime/running.h"

#include "base/file.h"
#include "base/text.h"

#include <stdio.h>

#define PROC_FILE_LIMIT (64 * MIB)

/* The caller frees it. NULL if it cannot be read. */
static char *read_process_file(int32_t pid, const char *file, size_t *size)
{
	char path[64], *bytes = NULL;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		tacho_error_free(file_read_all(fd, path, PROC_FILE_LIMIT, &bytes, size));
	return bytes;
}

bool process_file_holds(int32_t pid, const char *file, const char *text)
{
	size_t size = 0;
	AUTO_FREE char *bytes = read_process_file(pid, file, &size);

	return bytes && size && memmem(bytes, size, text, strlen(text));
}

bool process_was_given(int32_t pid, const char *text)
{
	return process_file_holds(pid, "cmdline", text) || process_file_holds(pid, "environ", text);
}

char process_state(int32_t pid)
{
	AUTO_FREE char *status = read_process_file(pid, "status", &(size_t){0});
	const char *line = status ? strstr(status, "\nState:\t") : NULL;
	const char *state = line ? line + strlen("\nState:\t") : "";

	return (char)(*state == 'Z' || *state == 'X' ? '\0' : *state);
}

bool process_catches(int32_t pid, int signal_number)
{
	AUTO_FREE char *status = read_process_file(pid, "status", &(size_t){0});
	const char *line = status ? strstr(status, "\nSigCgt:") : NULL;

	return line && strtoull(line + strlen("\nSigCgt:"), NULL, 16) >> (signal_number - 1) & 1;
}
