#include "symbol/layout.h"

#include "base/text.h"

enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 65536 };

struct page_span {
	uint64_t first, end;
};

static struct page_span pages_of(uint64_t start, uint64_t size, uint64_t page)
{
	return (struct page_span){.first = start / page * page,
				  .end = align_up(start + size, page)};
}

static bool lies_within(struct page_span inner, struct page_span outer)
{
	return inner.first >= outer.first && inner.end <= outer.end;
}

/* Loaders map a segment, or first the whole file; mprotect cuts a mapping into parts. */
static bool fits_in_place(const struct elf_file *file, const struct elf_segment *segment,
			  const struct code_mapping *mapping, uint64_t page)
{
	struct page_span mapped = pages_of(mapping->file_offset, mapping->length, page);

	if (file->header.e_type == ET_EXEC &&
	    mapping->start - mapping->file_offset != segment->address - segment->offset)
		return false;
	return !mapped.first || lies_within(mapped, pages_of(segment->offset, segment->size, page));
}

static bool fits_elsewhere(const struct elf_file *file, const struct elf_segment *segment,
			   const struct code_mapping *mapping, uint64_t page,
			   uint64_t *displacement)
{
	struct page_span linked = pages_of(segment->address, segment->size, page);

	if (mapping->length != linked.end - linked.first ||
	    (file->header.e_type == ET_EXEC && mapping->start != linked.first))
		return false;
	*displacement = mapping->file_offset - (segment->offset - segment->address % page);
	return true;
}

bool layout_fits(const struct elf_file *file, const struct code_mapping *mapping,
		 uint64_t *displacement)
{
	/* A recording does not give the size of a page, but all three are multiples of it. */
	uint64_t bits = mapping->start | mapping->length | mapping->file_offset | LARGEST_PAGE;
	uint64_t largest = bits & -bits;

	*displacement = 0;
	/* Tools make up mappings that are not whole pages, for files that they make up too. */
	if (!mapping->length || largest < SMALLEST_PAGE || !file->segments.count)
		return true;
	for (uint64_t page = SMALLEST_PAGE; page <= largest; page *= 2) {
		VEC_FOREACH(segment, &file->segments)
			if (segment->is_code && fits_in_place(file, segment, mapping, page))
				return true;
		VEC_FOREACH(segment, &file->segments)
			if (segment->is_code &&
			    fits_elsewhere(file, segment, mapping, page, displacement))
				return true;
	}
	return false;
}

static bool has_code_of(const struct elf_file *file, const struct elf_file *other)
{
	VEC_FOREACH(wanted, &other->segments) {
		bool found = !wanted->is_code;

		VEC_FOREACH(segment, &file->segments)
			found |= segment->address == wanted->address &&
				 segment->offset == wanted->offset && segment->size == wanted->size;
		if (!found)
			return false;
	}
	return true;
}

bool layouts_are_equal(const struct elf_file *a, const struct elf_file *b)
{
	return a->header.e_entry == b->header.e_entry && has_code_of(a, b) && has_code_of(b, a);
}

/* Also one without contents, as in a debug file. */
static bool find_text(const struct elf_file *file, struct elf_section *section)
{
	for (*section = (struct elf_section){0}; elf_file_next_section(file, section);)
		if (text_equal(section->name, ".text"))
			return true;
	return false;
}

bool layout_is_described_by(const struct elf_file *image, const struct elf_file *debug)
{
	struct elf_section real, described;

	return !find_text(image, &real) || !find_text(debug, &described) ||
	       (real.header.sh_addr == described.header.sh_addr &&
		real.header.sh_size == described.header.sh_size);
}
