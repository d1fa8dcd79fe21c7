#include "object/zip.h"

#include <elf.h>

enum {
	LOCAL_MAGIC = 0x04034b50,
	CENTRAL_MAGIC = 0x02014b50,
	END_MAGIC = 0x06054b50,
	END64_LOCATOR_MAGIC = 0x07064b50,
};
enum { LOCAL_SIZE = 30, CENTRAL_SIZE = 46, END_SIZE = 22, END64_LOCATOR_SIZE = 20 };
enum { METHOD_STORED = 0, EXTRA_ZIP64 = 1, SMALLEST_PAGE = 4096 };

bool is_zip(struct bytes head)
{
	return number_at(head, 0, 4) == LOCAL_MAGIC;
}

/* The record that ends the file may be followed by a comment. */
static struct bytes find_directory(struct bytes zip)
{
	for (size_t back = END_SIZE; back <= MIN(zip.size, END_SIZE + UINT16_MAX); back++) {
		uint64_t end = zip.size - back, locator = end - END64_LOCATOR_SIZE;

		if (number_at(zip, end, 4) != END_MAGIC)
			continue;
		if (number_at(zip, locator, 4) == END64_LOCATOR_MAGIC)
			return bytes_after(zip,
					   number_at(zip, number_at(zip, locator + 8, 8) + 48, 8));
		struct bytes directory = bytes_after(zip, number_at(zip, end + 16, 4));

		if (number_at(directory, 0, 4) == CENTRAL_MAGIC)
			return directory;
	}
	return (struct bytes){0};
}

/* Holds, in order, each number of an entry that did not fit in 32 bits. */
static struct byte_scanner find_wide_numbers(struct bytes extra)
{
	while (extra.size && number_at(extra, 0, 2) != EXTRA_ZIP64)
		extra = bytes_after(extra, 4 + number_at(extra, 2, 2));
	return (struct byte_scanner){.bytes = extra, .at = 4};
}

static uint64_t entry_number(struct bytes entry, size_t offset, struct byte_scanner *wide)
{
	uint64_t number = number_at(entry, offset, 4);

	return number == UINT32_MAX ? scan_fixed(wide, 8) : number;
}

static int compare_members(const void *left, const void *right)
{
	const struct zip_member *a = left, *b = right;

	return COMPARE(a->offset, b->offset);
}

struct tacho_error *zip_list_libraries(struct bytes zip, zip_member_vec *members)
{
	for (struct bytes entry = find_directory(zip); number_at(entry, 0, 4) == CENTRAL_MAGIC;) {
		uint64_t name_size = number_at(entry, 28, 2), extra_size = number_at(entry, 30, 2);
		struct byte_scanner wide =
			find_wide_numbers(bytes_part(entry, CENTRAL_SIZE + name_size, extra_size));
		uint64_t size = entry_number(entry, 24, &wide);
		uint64_t packed_size = entry_number(entry, 20, &wide);
		uint64_t local = entry_number(entry, 42, &wide);
		uint64_t offset = local + LOCAL_SIZE + number_at(zip, local + 26, 2) +
				  number_at(zip, local + 28, 2);
		struct bytes contents = bytes_part(zip, offset, size);
		struct bytes name = bytes_part(entry, CENTRAL_SIZE, name_size);

		if (number_at(entry, 10, 2) == METHOD_STORED && packed_size == size && name.size &&
		    offset % SMALLEST_PAGE == 0 && contents.size >= EI_NIDENT &&
		    memcmp(contents.start, ELFMAG, SELFMAG) == 0)
			TRY(VEC_PUSH(
				members,
				(struct zip_member){.offset = offset, .size = size, .name = name}));
		entry = bytes_after(entry, CENTRAL_SIZE + name_size + extra_size +
						   number_at(entry, 32, 2));
	}
	VEC_SORT(members, compare_members);
	return NULL;
}
