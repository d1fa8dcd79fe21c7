/*
 * A build ID does not fix a file's layout: patchelf moves code within the file and keeps the ID,
 * and a build may give every version of a program the same one.
 */
#pragma once

#include "object/elf_file.h"
#include "symbol/symbolizer.h"

/*
 * False if the mapping cannot be one of this file's code. Otherwise *displacement is how much
 * further into the file that was mapped the same code lay.
 */
bool layout_fits(const struct elf_file *file, const struct code_mapping *mapping,
		 uint64_t *displacement);

/* Whether the code of both has the same sizes, addresses and offsets. */
bool layouts_are_equal(const struct elf_file *a, const struct elf_file *b);

/* False if the code that a debug file describes has another size or address than the image's. */
bool layout_is_described_by(const struct elf_file *image, const struct elf_file *debug);
