#include "base/nearest.h"

#include "base/out.h"
#include "base/text.h"

#include <ctype.h>

static size_t edit_distance(const char *a, const char *b)
{
	size_t row[NEAREST_NAME_LIMIT] = {0}, length = strlen(b);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replace = diagonal + (tolower((unsigned char)*a) !=
						     tolower((unsigned char)b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	size_t wanted_length = strlen(nearest->wanted), length = strlen(name), place = 0;
	size_t limit = MIN(MAX(2, wanted_length / 3), wanted_length - 1);

	if (!wanted_length || MAX(length, wanted_length) >= NEAREST_NAME_LIMIT)
		return;
	size_t distance = edit_distance(nearest->wanted, name);
	if (distance > limit && (wanted_length < 3 || !strcasestr(name, nearest->wanted)))
		return;
	for (; place < nearest->count && nearest->best[place].distance <= distance; place++)
		if (text_equal(nearest->best[place].name, name))
			return;
	if (place == NEAREST_NAMES)
		return;
	nearest->count = MIN(nearest->count + 1, NEAREST_NAMES);
	for (size_t i = nearest->count - 1; i > place; i--)
		nearest->best[i] = nearest->best[i - 1];
	memcpy(nearest->best[place].name, name, length + 1);
	nearest->best[place].distance = distance;
}

struct tacho_error *nearest_hint(const struct nearest *nearest, struct tacho_error *error,
				 const char *otherwise)
{
	AUTO_OUT struct out hint = OUT_MEMORY;

	for (size_t i = 0; i < nearest->count; i++) {
		out_text(&hint, !i ? "did you mean " : i + 1 < nearest->count ? ", " : " or ");
		out_printf(&hint, "'%s'", nearest->best[i].name);
	}
	return error_hint(error, "%s%s%s", out_string(&hint), nearest->count ? "? " : "",
			  otherwise);
}
