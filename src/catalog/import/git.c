#include "base/text.h"
#include "catalog/import/steps.h"
#include "catalog/import/tool.h"

/* A server that has stalled for half a minute is given up on. */
#define GIT "git", "-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=30"

struct tacho_error *import_git(struct import *import, const char *url, enum generator_policy policy)
{
	const char *tree = arena_format(&import->arena, "%s/git", import->work);

	TRY_ALLOC(tree);
	/* No file's content comes before the checkout, which asks only for the catalog's. */
	const char *const *steps[] = {
		(const char *[]){GIT, "clone", "--progress", "--depth=1", "--filter=blob:none",
				 "--no-checkout", "--", url, tree, NULL},
		(const char *[]){GIT, "-C", tree, "sparse-checkout", "set", "--no-cone",
				 "/Makefile", ("/" KERNEL_LICENCE_FILE),
				 ("/" KERNEL_EVENTS_FOLDER "/"), NULL},
		(const char *[]){GIT, "-C", tree, "checkout", "--progress", NULL},
	};

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		TRY(tool_run(import,
			     &(struct tool_call){.words = steps[i],
						 .stage = i ? "Fetching the catalog's files"
							    : "Fetching the newest commit",
						 .fraction = FRACTION_UNKNOWN,
						 .percent_after = "Receiving objects:"},
			     NULL));
	const char *events = arena_format(&import->arena, "%s/" KERNEL_EVENTS_FOLDER, tree);

	TRY_ALLOC(events);
	if (access(events, F_OK) < 0)
		return error_hint(error_new("%s has no " KERNEL_EVENTS_FOLDER, url),
				  "name a kernel's repository");
	return import_folder(import, tree, policy);
}
