#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/nearest.h"
#include "base/text.h"
#include "cli/command.h"
#include "config/edit.h"
#include "config/folders.h"

struct config_arguments {
	bool list, all;
};

static const struct option options[] = {
	{'l', "list", NULL, "list the files' settings, as with no words at all", OPTION_FLAG,
	 offsetof(struct config_arguments, list)},
	{'a', "all", NULL, "list every setting, with its value and its meaning", OPTION_FLAG,
	 offsetof(struct config_arguments, all)},
	{0, "user", NULL, "no effect: there is only the user's file", OPTION_NO_EFFECT},
	{0},
};

static void print_setting(struct out *out, const char *name, const char *value)
{
	out_terminal_text(out, name, 0);
	out_char(out, '=');
	out_terminal_text(out, value, 0);
	out_char(out, '\n');
}

static struct tacho_error *unknown_setting(const char *name)
{
	struct nearest nearest = {.wanted = name};

	for (size_t i = 0; i < SETTING_COUNT; i++)
		nearest_offer(&nearest, settings[i].name);
	return nearest_hint(&nearest, error_new("there is no setting '%s'", name),
			    "'tacho config --all' lists them");
}

static struct tacho_error *list(struct invocation *call, const char *path, bool all)
{
	AUTO(config_free) struct config config = {0};

	TRY(config_load(&config));
	if (config.perfconfig_fault)
		note(call->notes, "%s", config.perfconfig_fault);
	for (enum setting_id id = 0; all && id < SETTING_COUNT; id++) {
		out_printf(call->out, "# %s\n", settings[id].help);
		print_setting(call->out, settings[id].name, config_text(&config, id));
	}
	for (const struct flag_setting *each = flag_settings; all && each->flag; each++) {
		const struct config_entry *entry = config_find(&config, each->setting.name);

		out_printf(call->out, "# %s'%s --%s'\n", each->is_opposite ? "false is " : "as ",
			   each->command, each->flag);
		print_setting(call->out, each->setting.name, entry ? entry->value : "");
	}
	VEC_FOREACH(entry, &config.entries) {
		if (!all)
			print_setting(call->out, entry->name, entry->value);
		if (!setting_find(entry->name))
			note(call->notes, "%s:%zu: tacho has no use for %s", path, entry->line,
			     entry->name);
	}
	return NULL;
}

static struct tacho_error *get(struct invocation *call, const char *path, const char *name)
{
	AUTO(config_free) struct config config = {0};
	const struct setting *setting = setting_find(name);

	/* A bad value elsewhere in the file is no reason to refuse. */
	TRY(config_read_beneath(&config));
	TRY(config_read(&config, path));
	const struct config_entry *entry = config_find(&config, name);
	if (entry)
		print_setting(call->out, entry->name, entry->value);
	else if (setting)
		print_setting(call->out, name, setting->otherwise ?: "");
	return entry || setting ? NULL : unknown_setting(name);
}

static struct tacho_error *set(const char *path, const char *name, const char *value)
{
	AUTO_FREE char *folder = strndup(path, (size_t)(path_base_name(path) - path - 1));
	const struct setting *setting = setting_find(name);
	AUTO(config_free) struct config config = {0};
	AUTO_OUT struct out text = OUT_MEMORY;
	struct stat status = {.st_mode = 0644};

	TRY_ALLOC(folder);
	if (!setting)
		return unknown_setting(name);
	TRY(setting_check(setting, value));
	TRY(folder_make(folder, 0755));
	/* So that two at once lose neither's change. */
	AUTO_CLOSE int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock >= 0)
		flock(lock, LOCK_EX);
	TRY(config_read(&config, path));
	TRY(config_edit(&config, text_equal_nocase(name, setting->name) ? setting->name : name,
			value, &text));
	/* A link, as from a folder of dotfiles, stays one. */
	AUTO_FREE char *target = realpath(path, NULL);
	stat(path, &status);
	return file_replace(target ? target : path, status.st_mode & 0777, text.bytes, text.length);
}

static struct tacho_error *run(struct invocation *call)
{
	struct config_arguments arguments = {0};
	AUTO_FREE char *path = NULL;

	TRY(parse_options(call, &arguments));
	TRY(user_path_required(USER_CONFIG, "config", &path));
	if (arguments.list || arguments.all)
		TRY(refuse_operands(call));
	if (!call->argc)
		return list(call, path, arguments.all);
	for (int i = 0; i < call->argc; i++) {
		const char *sign = strchrnul(call->argv[i], '=');
		AUTO_FREE char *name = strndup(call->argv[i], (size_t)(sign - call->argv[i]));

		TRY_ALLOC(name);
		TRY(*sign ? set(path, name, sign + 1) : get(call, path, name));
	}
	return NULL;
}

const struct command cmd_config = {
	.name = "config",
	.summary = "list, get and set your settings",
	.usage = "[OPTIONS] [SECTION.NAME[=VALUE]...]",
	.description =
		"List, get or set the settings in $XDG_CONFIG_HOME/tacho/config, which has the "
		"syntax of ~/.perfconfig, and overrides it. Setting one keeps the rest of the file "
		"as it is.",
	.groups = (const struct option_group[]){{options, 0}, {0}},
	.run = run,
};
