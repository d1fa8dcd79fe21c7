/* A config file. Setting a value in it must give that value, and keep every other. */
#include "fuzz.h"

#include "base/text.h"
#include "config/config.h"
#include "config/edit.h"

static void check_edit(const struct config *config, const char *name, const char *value)
{
	AUTO(config_free) struct config edited = {0};
	AUTO_OUT struct out text = OUT_MEMORY;

	REQUIRE(succeeds(config_edit(config, name, value, &text)));
	REQUIRE(succeeds(config_parse(&edited, "edited", out_string(&text))));
	REQUIRE(text_equal(config_find(&edited, name)->value, value));
	VEC_FOREACH(entry, &config->entries)
		REQUIRE(text_equal_nocase(entry->name, name) ||
			text_equal(config_find(&edited, entry->name)->value,
				   config_find(config, entry->name)->value));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(config_free) struct config config = {0};

	save_as("config", bytes, size);
	if (!succeeds(config_read(&config, "config")))
		return 0;
	succeeds(config_check_values(&config));
	check_edit(&config, "top.order", "time");
	VEC_FOREACH(entry, &config.entries)
		if (entry == config.entries.items)
			check_edit(&config, "hybrid.same", entry->value);
	return 0;
}
