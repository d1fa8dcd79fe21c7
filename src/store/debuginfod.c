#include "store/debuginfod.h"

#include "base/dynamic.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <string.h>

struct debuginfod {
	DYNAMIC_POINTER(debuginfod_begin);
	DYNAMIC_POINTER(debuginfod_end);
	DYNAMIC_POINTER(debuginfod_find_debuginfo);
	DYNAMIC_POINTER(debuginfod_find_executable);
	debuginfod_client
		*session; /* NULL after a failure, so that each file does not wait again */
	bool announced;
};

static const struct dynamic_function functions[] = {
	DYNAMIC_FUNCTION(struct debuginfod, debuginfod_begin),
	DYNAMIC_FUNCTION(struct debuginfod, debuginfod_end),
	DYNAMIC_FUNCTION(struct debuginfod, debuginfod_find_debuginfo),
	DYNAMIC_FUNCTION(struct debuginfod, debuginfod_find_executable),
	{0},
};

bool debuginfod_is_configured(void)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return urls && urls[strspn(urls, " ")];
}

static struct tacho_error *start(struct debuginfod **client, const struct notes *notes)
{
	TRY_ALLOC(*client = calloc(1, sizeof(**client)));
	struct tacho_error *error =
		dynamic_load(DEBUGINFOD_SONAME, "libdebuginfod1", functions, *client);

	if (error)
		note_error(notes, error);
	else
		TRY_ALLOC((*client)->session = (*client)->debuginfod_begin());
	return NULL;
}

static void stop(struct debuginfod *client)
{
	if (client->session)
		client->debuginfod_end(TAKE(client->session));
}

struct tacho_error *debuginfod_fetch(struct debuginfod **client, const struct notes *notes,
				     const struct build_id *id, enum debuginfod_kind kind,
				     const char *name, char **path)
{
	*path = NULL;
	if (!*client)
		TRY(start(client, notes));
	struct debuginfod *self = *client;

	if (!self->session)
		return NULL;
	if (!self->announced)
		note(notes,
		     "asking debuginfod for missing symbols; DEBUGINFOD_URLS= turns that off");
	self->announced = true;
	AUTO_CLOSE int fd = (kind == DEBUGINFOD_DEBUG ? self->debuginfod_find_debuginfo
						      : self->debuginfod_find_executable)(
		self->session, id->bytes, id->size, path);

	if (fd < 0 && fd != -ENOENT && fd != -EFBIG) {
		note(notes, "debuginfod failed for %s (%s), and is not asked again", name,
		     strerror(-fd));
		stop(self);
	}
	return NULL;
}

void debuginfod_destroy(struct debuginfod *client)
{
	if (client)
		stop(client);
	free(client);
}
