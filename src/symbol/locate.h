/* Finds the files of an object, and proves that they are the ones that were recorded. */
#pragma once

#include "symbol/object.h"

/* Each sets its member of the object if it can, and does so only once. */
MUST_CHECK struct tacho_error *locate_image(struct object *object);
MUST_CHECK struct tacho_error *locate_debug(struct object *object);

/* The file that dwz made for `dwarf` to share, or NULL. */
MUST_CHECK struct tacho_error *
locate_shared_debug(struct object *object, const struct elf_file *dwarf, struct elf_file **shared);
