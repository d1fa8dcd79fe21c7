#include "cli/commands/script/event_files.h"

#include "base/escape.h"
#include "base/text.h"

#include <inttypes.h>

/* Events may share a name, and a name may have slashes. */
static struct tacho_error *name_file(const struct event_files *files,
				     const struct recorded_event *event, char **path)
{
	const char *stem = text_equal(files->recording, "-") ? "perf.data" : files->recording;
	AUTO_FREE char *name = strdup(event->name);

	TRY_ALLOC(name);
	for (char *slash; (slash = strchr(name, '/'));)
		*slash = '_';
	AUTO_FREE char *plain = text_format("%s.%s.dump", stem, name);
	bool is_taken = false;

	TRY_ALLOC(plain);
	VEC_FOREACH(file, &files->files)
		is_taken |= *file && (*file)->path && text_equal((*file)->path, plain);
	TRY_ALLOC(*path = is_taken ? text_format("%s.%s.%zu.dump", stem, name, event->index)
				   : TAKE(plain));
	return NULL;
}

struct tacho_error *event_files_choose(void *context, const struct recorded_event *event,
				       struct out **out)
{
	struct event_files *files = context;

	TRY(VEC_EXTEND_TO(&files->files, event->index + 1));
	struct event_file *file = files->files.items[event->index];

	if (!file) {
		TRY_ALLOC(file = files->files.items[event->index] = calloc(1, sizeof(*file)));
		TRY(name_file(files, event, &file->path));
		TRY(output_file_open(files->call, file->path, &file->file));
	}
	file->samples++;
	*out = file->file.out;
	return NULL;
}

struct tacho_error *event_files_commit(struct event_files *files)
{
	VEC_FOREACH(file, &files->files) {
		if (!*file)
			continue;
		TRY(output_file_commit(&(*file)->file));
		out_text(files->call->out, "[ tacho script: Wrote ");
		out_terminal_text(files->call->out, (*file)->path, 0);
		out_printf(files->call->out, " (%" PRIu64 " samples) ]\n", (*file)->samples);
	}
	return NULL;
}

void event_files_close(struct event_files *files)
{
	VEC_FOREACH(file, &files->files) {
		if (!*file)
			continue;
		output_file_close(&(*file)->file);
		free((*file)->path);
		free(*file);
	}
	VEC_FREE(&files->files);
}
