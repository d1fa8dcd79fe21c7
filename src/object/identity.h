/* The build IDs of files, and of what runs on this machine. A size of 0 means that there is none.
 */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

/* Anything that is not a readable ELF file has none. Fails only for lack of memory. */
MUST_CHECK struct tacho_error *build_id_of_file(const char *path, struct build_id *id);
struct build_id build_id_of_kernel(void);
/* The name is as in /proc/modules. */
struct build_id build_id_of_module(const char *name);
struct build_id build_id_of_vdso(void);

/* This process's vDSO, or NULL. */
const void *running_vdso(size_t *size);
