#include "cli/option_defaults.h"

#include "base/text.h"
#include "config/config.h"

static const char *word_for(struct arena *arena, const struct flag_setting *setting,
			    const char *value)
{
	if (setting->setting.kind != SETTING_SWITCH)
		return arena_format(arena, "%s=%s", setting->flag, value);
	return arena_format(arena, "%s%s",
			    setting_is_on(value) == setting->is_opposite ? "no-" : "",
			    setting->flag);
}

struct tacho_error *
take_option_defaults(struct invocation *call,
		     struct tacho_error *(*take)(void *context, const char *word), void *context)
{
	AUTO(config_free) struct config config = {0};

	for (const struct flag_setting *setting = flag_settings; setting->flag; setting++) {
		if (!text_equal(setting->command, call->command->name))
			continue;
		if (!config.is_loaded) {
			TRY(config_load(&config));
			if (config.perfconfig_fault)
				note(call->notes, "%s", config.perfconfig_fault);
		}
		const struct config_entry *entry = config_find(&config, setting->setting.name);
		if (!entry)
			continue;
		const char *word = word_for(&call->arena, setting, entry->value);
		TRY_ALLOC(word);
		struct tacho_error *error = take(context, word);
		if (error)
			return error_prefix(error, "%s:%zu", entry->path, entry->line);
	}
	return NULL;
}
