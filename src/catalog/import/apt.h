/* The kernel's source from Debian's or Ubuntu's archive, through a private copy of apt's state. */
#pragma once

#include "catalog/import/import.h"

struct source_package {
	const char *name, *version;
};

/* Looks in newer suites than the system's too, in those whose signature apt can verify. */
MUST_CHECK struct tacho_error *apt_find_kernel_source(struct import *import,
						      struct source_package *package);
/* After the above. apt checks the file against the signed index. */
MUST_CHECK struct tacho_error *
apt_download(struct import *import, const struct source_package *package, const char **path);
