#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/text.h"
#include "perfdata/read/parts.h"

struct tacho_error *output_file_open(const struct invocation *call, const char *path,
				     struct output_file *file)
{
	struct stat status;

	*file = (struct output_file){.out = call->out, .draft = DRAFT_FILE_NONE};
	if (!path || text_equal(path, "-"))
		return NULL;
	file->is_open = true;
	/* A device or a FIFO, such as /dev/stdout, is written and never replaced. */
	if ((stat(path, &status) == 0 && !S_ISREG(status.st_mode)) ||
	    text_starts_with(path, "/dev/std")) {
		if ((file->draft.fd = open(path, O_WRONLY | O_CLOEXEC)) < 0)
			return error_from_errno(errno, "cannot write %s", path);
	} else {
		TRY(draft_file_open(path, 0644, &file->draft));
	}
	file->own = OUT_FD(file->draft.fd, path);
	file->out = &file->own;
	return NULL;
}

struct tacho_error *output_file_commit(struct output_file *file)
{
	TRY(out_flush(file->out));
	return file->draft.draft_path ? draft_file_commit(&file->draft) : NULL;
}

void output_file_close(struct output_file *file)
{
	if (file->is_open)
		draft_file_close(&file->draft);
	out_free(&file->own);
	*file = (struct output_file){0};
}

struct tacho_error *refuse_same_file(const char *input, const char *output)
{
	struct stat read, written;

	if (!output || stat(input, &read) < 0 || stat(output, &written) < 0)
		return NULL;
	if (S_ISDIR(read.st_mode) && file_is_recording(output)) {
		AUTO_FREE char *copy = strdup(output);

		TRY_ALLOC(copy);
		stat(dirname(copy), &written);
	}
	if (read.st_ino != written.st_ino || read.st_dev != written.st_dev)
		return NULL;
	return error_hint(error_new("%s is the recording itself", output),
			  "name another file to write");
}
