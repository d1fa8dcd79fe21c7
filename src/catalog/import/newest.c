/* Choosing where the newest catalog comes from. */
#include "base/text.h"
#include "catalog/import/apt.h"
#include "catalog/import/steps.h"

#define KERNEL_REPOSITORY "https://git.kernel.org/pub/scm/linux/kernel/git/torvalds/linux.git"

/* "7.3.8-1" as a number that sorts. A release candidate comes before its release. */
static uint64_t release_order(const char *text)
{
	uint64_t order = 0;
	char *end = (char *)text;

	for (int part = 0; part < 3; part++)
		order = order << 16 | (!part || *end == '.' ? strtoul(end + !!part, &end, 10) : 0);
	return order * 2 + !(text_starts_with(end, "-rc") || text_starts_with(end, "~rc"));
}

static bool is_as_new(const char *current, const struct source_package *package)
{
	return current && text_starts_with(current, "Linux ") &&
	       !text_ends_with(current, WITHOUT_GENERATED) &&
	       release_order(current + strlen("Linux ")) >= release_order(package->version);
}

/* Sets no path if there is nothing newer. */
static struct tacho_error *download(struct import *import, const char *current, const char **path)
{
	struct source_package package = {0};

	TRY(apt_find_kernel_source(import, &package));
	if (is_as_new(current, &package))
		return NULL;
	TRY_ALLOC(import->source = arena_format(&import->arena, "the package %s %s", package.name,
						package.version));
	return apt_download(import, &package, path);
}

struct tacho_error *import_newest(struct import *import, const char *current)
{
	const char *path = NULL;
	struct tacho_error *error = download(import, current, &path);

	if (!error)
		return path ? import_tarball(import, path) : NULL;
	if (import_must_end(error))
		return error;
	note_error(import->notes,
		   error_prefix(error, "trying the kernel's git repository, since the "
				       "distribution's kernel source is out of reach"));
	import->source = KERNEL_REPOSITORY;
	/* No signature vouches for what git fetches. */
	error = import_git(import, KERNEL_REPOSITORY, GENERATORS_SKIP);
	if (error && !import_must_end(error))
		return error_hint(error, "without a network, name a kernel's tarball or tree: "
					 "tacho catalog update --from PATH");
	if (!error && import->version && text_ends_with(import->version, WITHOUT_GENERATED))
		note(import->notes,
		     "the lpm_* metrics are left out, since scripts in the unverified tree make "
		     "them; to run those: tacho catalog update --from " KERNEL_REPOSITORY);
	return error;
}
