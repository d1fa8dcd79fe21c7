/* The version, licence and credit that go with a catalog's files. */
#include "base/file.h"
#include "base/text.h"
#include "catalog/import/steps.h"
#include "catalog/layers.h"

#define LICENCE_FILE "GPL-2.0"
#define CREDIT_FILE "NOTICE"
#define DESCRIPTION_LIMIT MIB

/* Leaves *text NULL if the file cannot be read. */
static struct tacho_error *read_optional(const char *folder, const char *name, char **text)
{
	AUTO_FREE char *path = text_format("%s/%s", folder, name);

	TRY_ALLOC(path);
	return error_unless_optional(file_read_text(AT_FDCWD, path, DESCRIPTION_LIMIT, text));
}

static struct tacho_error *copy_optional(struct import *import, const char *folder,
					 const char *name, const char *new_name)
{
	AUTO_FREE char *text = NULL;

	TRY(read_optional(folder, name, &text));
	return text ? import_write(import, import->draft, new_name, text, strlen(text)) : NULL;
}

struct tacho_error *import_describe_kernel(struct import *import, const char *top)
{
	static const char *const names[] = {"VERSION", "PATCHLEVEL", "SUBLEVEL", "EXTRAVERSION"};
	const char *values[ARRAY_SIZE(names)] = {0};
	AUTO_FREE char *makefile = NULL;

	TRY(read_optional(top, "Makefile", &makefile));
	for (char *cursor = makefile, *line; makefile && (line = text_next_line(&cursor));) {
		const char *name = text_trim(strsep(&line, "="));

		for (size_t i = 0; line && i < ARRAY_SIZE(names); i++)
			if (!values[i] && text_equal(name, names[i]))
				values[i] = text_trim(line);
	}
	if (values[0] && values[1] && values[2])
		TRY_ALLOC(import->version = arena_format(
				  &import->arena, "Linux %.8s.%.8s.%.8s%.32s", values[0], values[1],
				  values[2], values[3] ? values[3] : ""));
	return copy_optional(import, top, KERNEL_LICENCE_FILE, LICENCE_FILE);
}

struct tacho_error *import_describe_copy(struct import *import, const char *root)
{
	AUTO_FREE char *version = NULL;

	TRY(read_optional(root, CATALOG_VERSION_FILE, &version));
	if (version)
		TRY_ALLOC(import->version = arena_string(&import->arena, text_trim(version)));
	TRY(copy_optional(import, root, LICENCE_FILE, LICENCE_FILE));
	return copy_optional(import, root, CREDIT_FILE, CREDIT_FILE);
}

struct tacho_error *import_write_description(struct import *import)
{
	const char *version = import->version ? import->version : UNKNOWN_CATALOG_VERSION;
	AUTO_FREE char *line = text_format("%s\n", version), *earlier = NULL;
	AUTO_FREE char *credit = text_format(
		"These event and metric definitions are not part of tacho, and its licence does "
		"not\n"
		"cover them. They come from " KERNEL_EVENTS_FOLDER " in the Linux kernel.\n\n"
		"Version:   %s\n"
		"Source:    %s\n"
		"Copyright: the kernel's contributors and the CPUs' vendors\n"
		"Licence:   GPL-2.0-only\n",
		version, import->source ? import->source : "named by the user");

	TRY_ALLOC(line && credit);
	TRY(import_write(import, import->draft, CATALOG_VERSION_FILE, line, strlen(line)));
	TRY(read_optional(import->draft, CREDIT_FILE, &earlier));
	return earlier ? NULL
		       : import_write(import, import->draft, CREDIT_FILE, credit, strlen(credit));
}
