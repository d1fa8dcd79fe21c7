#include "config/folders.h"

#include "base/text.h"

#include <pwd.h>

static const struct {
	const char *variable, *under_home;
} folders[] = {
	[USER_CONFIG] = {"XDG_CONFIG_HOME", ".config"},
	[USER_DATA] = {"XDG_DATA_HOME", ".local/share"},
	[USER_CACHE] = {"XDG_CACHE_HOME", ".cache"},
};

/* The XDG rules say to ignore a relative path. */
static const char *absolute_variable(const char *name)
{
	const char *value = secure_getenv(name);

	return value && value[0] == '/' ? value : NULL;
}

struct tacho_error *user_path(enum user_folder folder, const char *name, char **path)
{
	const char *base = absolute_variable(folders[folder].variable);
	const char *home = absolute_variable("HOME");
	struct passwd account, *found = NULL;
	char strings[4096];

	if (base) {
		TRY_ALLOC(*path = text_format("%s/tacho/%s", base, name));
		return NULL;
	}
	if (!home && getpwuid_r(geteuid(), &account, strings, sizeof(strings), &found) == 0 &&
	    found)
		home = found->pw_dir;
	*path = NULL;
	if (home && home[0] == '/')
		TRY_ALLOC(*path = text_format("%s/%s/tacho/%s", home, folders[folder].under_home,
					      name));
	return NULL;
}

struct tacho_error *user_path_required(enum user_folder folder, const char *name, char **path)
{
	TRY(user_path(folder, name, path));
	if (!*path)
		return error_hint(error_new("this user has no home folder"), "set HOME or %s",
				  folders[folder].variable);
	return NULL;
}
