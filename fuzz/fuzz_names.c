/* Names, one a line: spelt as a runtime's, shortened together, and matched against each other. */
#include "fuzz.h"

#include "base/text.h"
#include "runtime/runtime.h"
#include "symbol/name_outline.h"
#include "symbol/short_names.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(short_names_free) struct short_names names = {0};
	AUTO(arena_free) struct arena arena = {0};
	AUTO_FREE char *text = as_text(bytes, size);
	const char *last = "";

	for (char *cursor = text, *line; (line = text_next_line(&cursor)); last = line) {
		const struct short_name *name;
		struct code_spelling spelling;

		REQUIRE(succeeds(runtime_spell(line, &arena, &spelling)));
		REQUIRE(succeeds(short_names_add(&names, line, &name)));
		name_stands_for(short_names_find(&names, last), line);
	}
	return 0;
}
