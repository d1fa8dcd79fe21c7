#include "analysis/annotate/annotation_source.h"

#include "base/file.h"
#include "base/text.h"

static char *local_path(const char *file, const struct annotation_options *options)
{
	for (int i = 0; i < options->source_strip && strchr(file + (*file == '/'), '/'); i++)
		file = strchr(file + (*file == '/'), '/');
	if (!options->source_prefix)
		return text_format("%s", file + (options->source_strip > 0 && *file == '/'));
	return text_format("%s%s%s", options->source_prefix, *file == '/' ? "" : "/", file);
}

static bool is_newer(const char *path, const char *other_path)
{
	struct stat status, other;

	return stat(path, &status) == 0 && stat(other_path, &other) == 0 &&
	       status.st_mtime > other.st_mtime;
}

static struct tacho_error *take_lines(struct annotation *annotation, const char *file, char *text)
{
	AUTO_VEC VEC(char *) lines = {0};

	for (char *line; (line = text_next_line(&text));)
		TRY(VEC_PUSH(&lines, line));
	VEC_FOREACH(source, &annotation->sources) {
		if (source->file != file || !source->number || source->number > lines.count)
			continue;
		char *line = text_trim(lines.items[source->number - 1]);

		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		TRY_ALLOC(source->text = arena_string(&annotation->arena, line));
	}
	return NULL;
}

static struct tacho_error *read_source(struct annotation *annotation, const char *file,
				       const struct annotation_options *options)
{
	AUTO_FREE char *path = local_path(file, options), *text = NULL;
	struct arena *arena = &annotation->arena;

	TRY_ALLOC(path);
	TRY(error_unless_optional(file_read_text(AT_FDCWD, path, SOURCE_FILE_LIMIT, &text)));
	if (!text && file == annotation->own_file)
		TRY_ALLOC(
			annotation->caveat = arena_format(
				arena,
				"cannot read %s; --prefix and --prefix-strip say where sources lie",
				path));
	if (text && file == annotation->own_file && is_newer(path, annotation->image->key.path))
		TRY_ALLOC(annotation->caveat = arena_format(
				  arena, "%s is newer than the program, so its text may not match",
				  path));
	return text ? take_lines(annotation, file, text) : NULL;
}

struct tacho_error *annotation_read_sources(struct annotation *annotation,
					    const struct annotation_options *options)
{
	AUTO(map_free) struct map done = {0};

	if (!annotation->sources.count)
		annotation->caveat = "no source lines: build with -g, or install the debug package";
	VEC_FOREACH(source, &annotation->sources) {
		if (map_find(&done, (uintptr_t)source->file))
			continue;
		TRY(map_put(&done, (uintptr_t)source->file, 0));
		TRY(read_source(annotation, source->file, options));
	}
	return NULL;
}
