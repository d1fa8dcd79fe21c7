/* An ELF or zip file, through the readers that are tacho's own: symbols, PLT, Go's table and lines.
 */
#include "fuzz.h"

#include "debuginfo/cfi.h"
#include "debuginfo/go_table.h"
#include "debuginfo/line_table.h"
#include "object/elf_symbols.h"
#include "object/sdt_notes.h"
#include "probe/markers.h"

enum { LOOKUP_LIMIT = 64 };

static void read_lines(const struct elf_file *file)
{
	AUTO(line_table_free) struct line_table lines = {0};
	struct elf_section section;

	if (!elf_file_find_section(file, ".debug_line", &section) ||
	    section.header.sh_flags & SHF_COMPRESSED)
		return;
	REQUIRE(succeeds(
		line_table_read(&lines, elf_file_scanner(file, elf_section_bytes(&section)))));
	for (size_t i = 0; i < MIN(lines.rows.count, LOOKUP_LIMIT); i++) {
		struct line_row row = lines.rows.items[i];
		const struct line_row *found = line_table_find(&lines, row.address, row);

		REQUIRE(!found || found->address <= row.address);
	}
}

static void read_markers(const struct elf_file *file)
{
	AUTO_VEC sdt_note_vec notes = {0};
	struct marker_argument argument;

	REQUIRE(succeeds(elf_read_sdt_notes(file, &notes)));
	VEC_FOREACH(note, &notes)
		REQUIRE(!marker_argument_parse(file->header.e_machine, note->arguments,
					       &argument) ||
			!strchr(argument.fetch, ' '));
}

static void read_object(const struct elf_file *file)
{
	AUTO(symbol_table_free) struct symbol_table symbols = {0};
	AUTO(symbol_table_free) struct symbol_table stubs = {0};
	AUTO_FREE struct go_table *go = NULL;
	struct source_frame frames[INLINE_DEPTH_LIMIT];
	struct cfi *cfi = NULL;

	read_lines(file);
	read_markers(file);
	REQUIRE(succeeds(elf_read_symbols(file, &symbols)) && succeeds(go_table_find(file, &go)));
	REQUIRE(!go || succeeds(go_table_read_symbols(go, &symbols)));
	symbol_table_finish(&symbols, ALIAS_BEST);
	REQUIRE(succeeds(elf_read_plt(file, &symbols, &stubs)) && succeeds(cfi_create(file, &cfi)));
	for (size_t i = 0; i < MIN(symbols.entries.count, LOOKUP_LIMIT); i++) {
		uint64_t address = symbols.entries.items[i].start + 1, start;

		REQUIRE(succeeds(cfi_function_start(cfi, address, &start)));
		for (size_t left = go ? go_table_source(go, address, frames) : 0; left--;)
			REQUIRE(!frames[left].file || strlen(frames[left].file) < file->size);
	}
	cfi_destroy(cfi);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO(elf_file_close_p) struct elf_file *file = NULL;

	if (!succeeds(elf_file_adopt(as_text(bytes, size), size, "input", &file)))
		return 0;
	read_object(file);
	VEC_FOREACH(member, &file->members) {
		AUTO(elf_file_close_p) struct elf_file *library = NULL;

		if (succeeds(elf_file_open_member(file, member, &library)))
			read_object(library);
	}
	return 0;
}
