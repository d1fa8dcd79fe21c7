/* What the targets share. They run in the folder that fuzz/seeds.py has prepared. */
#pragma once

#include "base/file.h"
#include "cli/command.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define REQUIRE(condition)                \
	do {                              \
		if (!(condition))         \
			__builtin_trap(); \
	} while (0)

/* Frees the error. */
static inline bool succeeds(struct tacho_error *error)
{
	bool success = !error;

	REQUIRE(success || *tacho_error_message(error));
	tacho_error_free(error);
	return success;
}

static inline char *as_text(const uint8_t *bytes, size_t size)
{
	char *text = calloc(size + 1, 1);

	REQUIRE(text);
	return memcpy(text, bytes, size);
}

static inline void save_as(const char *path, const uint8_t *bytes, size_t size)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	REQUIRE(write_fully(fd, bytes, size) == 0 && ftruncate(fd, (off_t)size) == 0);
}

static inline int as_descriptor(const uint8_t *bytes, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	REQUIRE(write_fully(fd, bytes, size) == 0);
	return fd;
}

static inline void drop_note(void *context, const char *text)
{
	(void)context;
	REQUIRE(*text);
}

/* Runs one of tacho's command lines, whose words are set apart by spaces, and drops the output. */
static inline void run_line(const char *line)
{
	enum { WORD_LIMIT = 32 };
	AUTO_FREE char *text = strdup(line);
	AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	AUTO_OUT struct out out = OUT_FD(nowhere, NULL);
	char *words[WORD_LIMIT] = {0}, *original[WORD_LIMIT] = {"tacho"};
	struct notes notes = {.emit = drop_note};
	struct invocation call = {
		.argv = words, .command_line = original, .out = &out, .err = &out, .notes = &notes};
	const struct command *const *command = all_commands;

	REQUIRE(text);
	for (char *rest = text; rest; call.argc++)
		original[call.argc + 1] = words[call.argc] = strsep(&rest, " ");
	while (strcmp((*command)->name, words[0]) != 0)
		command++;
	succeeds(run_command(&call, *command));
}
