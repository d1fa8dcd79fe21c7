#include "object/sdt_notes.h"

enum { NOTE_TYPE = 3, NOTE_ALIGNMENT = 4 };

static const char owner[] = "stapsdt";

static const char *scan_text(struct byte_scanner *scanner)
{
	const char *text = string_at(scanner->bytes, scanner->at);

	scanner->failed |= !text;
	scanner->at += text ? strlen(text) + 1 : 0;
	return text;
}

static struct tacho_error *read_note(const struct elf_file *file, struct bytes body,
				     uint64_t real_base, sdt_note_vec *notes)
{
	struct byte_scanner scanner = elf_file_scanner(file, body);
	size_t word = elf_file_word_size(file);
	struct sdt_note note = {.address = scan_fixed(&scanner, word)};
	uint64_t noted_base = scan_fixed(&scanner, word);
	/* Prelinking moves the sections, and leaves the notes as they were. */
	uint64_t shift = real_base && noted_base ? real_base - noted_base : 0;

	note.address += shift;
	note.semaphore = scan_fixed(&scanner, word);
	note.semaphore += note.semaphore ? shift : 0;
	note.provider = scan_text(&scanner);
	note.name = scan_text(&scanner);
	note.arguments = scan_text(&scanner);
	return scanner.failed ? NULL : VEC_PUSH(notes, note);
}

struct tacho_error *elf_read_sdt_notes(const struct elf_file *file, sdt_note_vec *notes)
{
	struct byte_scanner scanner =
		elf_file_scanner(file, elf_file_section_bytes(file, ".note.stapsdt"));
	struct elf_section base;
	uint64_t base_address =
		elf_file_find_section(file, ".stapsdt.base", &base) ? base.header.sh_addr : 0;

	for (;;) {
		uint64_t name_size = scan_fixed(&scanner, 4), size = scan_fixed(&scanner, 4);
		uint64_t type = scan_fixed(&scanner, 4);

		if (scanner.failed)
			return NULL;
		struct bytes name = bytes_part(scanner.bytes, scanner.at, name_size);

		scanner.at += align_up(name_size, NOTE_ALIGNMENT);
		if (type == NOTE_TYPE && name.size == sizeof(owner) &&
		    memcmp(name.start, owner, sizeof(owner)) == 0)
			TRY(read_note(file, bytes_part(scanner.bytes, scanner.at, size),
				      base_address, notes));
		scanner.at += align_up(size, NOTE_ALIGNMENT);
	}
}
