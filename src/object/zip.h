/* Where a zip file keeps the members that a process can map. libarchive does not give offsets. */
#pragma once

#include "base/vec.h"
#include "object/scanner.h"

struct zip_member {
	uint64_t offset, size;
	struct bytes name;
};

typedef VEC(struct zip_member) zip_member_vec;

bool is_zip(struct bytes head);

/* Lists the ELF files that are stored unpacked at the start of a page, by offset. */
MUST_CHECK struct tacho_error *zip_list_libraries(struct bytes zip, zip_member_vec *members);
