#include "base/dynamic.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

struct tacho_error *dynamic_load(const char *soname, const char *package,
				 const struct dynamic_function *functions, void *table)
{
	errno = 0;
	void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);

	if (!library) {
		bool lacks_memory = errno == ENOMEM;
		struct tacho_error *error = error_new("cannot load %s", dlerror());

		return error_hint(error, lacks_memory ? "free some memory" : "install %s", package);
	}
	for (; functions->name; functions++) {
		void *address = dlsym(library, functions->name);

		if (!address)
			return error_hint(error_new("%s lacks %s", soname, functions->name),
					  "install a newer %s", package);
		memcpy((char *)table + functions->offset, &address, sizeof(address));
	}
	return NULL;
}
