#include "api/options.h"

#include <string.h>

#define OPTIONS_SIZE_LIMIT 4096

static struct tacho_error *too_new(const char *what)
{
	return error_hint(error_new("%s is set that libtacho " TACHO_VERSION " lacks", what),
			  "install the version that the program was built with");
}

struct tacho_error *options_check_flags(uint64_t flags, uint64_t known)
{
	return flags & ~known ? too_new("a flag") : NULL;
}

struct tacho_error *options_copy(const void *given, void *options, size_t size)
{
	if (!given)
		return NULL;
	size_t given_size = *(const size_t *)given;

	if (given_size < sizeof(size_t) || given_size > OPTIONS_SIZE_LIMIT)
		return error_hint(error_new("the options give their size as %zu", given_size),
				  "set their 'size' field to the sizeof of the struct");
	for (size_t i = size; i < given_size; i++)
		if (((const char *)given)[i])
			return too_new("an option");
	memcpy(options, given, MIN(size, given_size));
	return NULL;
}
