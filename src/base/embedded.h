/* Files that the build puts into the library. */
#pragma once

struct embedded_file {
	const char *name; /* "catalog/index.json" */
	const char *text;
};

/* Those of catalog/ and of web/. Each list ends with a NULL name. */
extern const struct embedded_file catalog_files[], web_files[];
