#include "record/inject/jit_files.h"

#include "base/file.h"
#include "base/out.h"
#include "base/text.h"
#include "runtime/jit_table.h"

#include <elf.h>
#include <errno.h>
#include <sys/mman.h>
#include <time.h>

enum { NO_SECTION, TEXT_SECTION, SYMBOL_SECTION, NAME_SECTION, SECTION_COUNT };

#define SECTION_NAMES "\0.text\0.symtab\0.strtab"

/* The code follows, and then the names. Addresses equal offsets. */
struct jit_elf {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[SECTION_COUNT];
	Elf64_Sym symbols[2];
};

struct opened_dump {
	int fd;
	struct jitdump_reader reader;
	struct jit_table table;
};

static void opened_dump_close(struct opened_dump *dump)
{
	if (dump->fd >= 0)
		close(dump->fd);
	jitdump_reader_free(&dump->reader);
	jit_table_free(&dump->table);
}

static struct jit_elf elf_for(uint16_t machine, const struct symbol *symbol)
{
	size_t code = sizeof(struct jit_elf), end = code + symbol->size;

	return (struct jit_elf){
		.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
				       BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB,
				       EV_CURRENT},
			   .e_type = ET_DYN,
			   .e_machine = machine,
			   .e_version = EV_CURRENT,
			   .e_phoff = offsetof(struct jit_elf, segment),
			   .e_shoff = offsetof(struct jit_elf, sections),
			   .e_ehsize = sizeof(Elf64_Ehdr),
			   .e_phentsize = sizeof(Elf64_Phdr),
			   .e_phnum = 1,
			   .e_shentsize = sizeof(Elf64_Shdr),
			   .e_shnum = SECTION_COUNT,
			   .e_shstrndx = NAME_SECTION},
		.segment = {.p_type = PT_LOAD,
			    .p_flags = PF_R | PF_X,
			    .p_filesz = end,
			    .p_memsz = end,
			    .p_align = 1},
		.sections = {[TEXT_SECTION] = {.sh_name = 1,
					       .sh_type = SHT_PROGBITS,
					       .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
					       .sh_addr = code,
					       .sh_offset = code,
					       .sh_size = symbol->size},
			     [SYMBOL_SECTION] = {.sh_name = sizeof("\0.text"),
						 .sh_type = SHT_SYMTAB,
						 .sh_offset = offsetof(struct jit_elf, symbols),
						 .sh_size = 2 * sizeof(Elf64_Sym),
						 .sh_link = NAME_SECTION,
						 .sh_info = 1,
						 .sh_entsize = sizeof(Elf64_Sym)},
			     [NAME_SECTION] = {.sh_name = sizeof("\0.text\0.symtab"),
					       .sh_type = SHT_STRTAB,
					       .sh_offset = end,
					       .sh_size = sizeof(SECTION_NAMES) +
							  strlen(symbol->name) + 1}},
		.symbols = {[1] = {.st_name = sizeof(SECTION_NAMES),
				   .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
				   .st_shndx = TEXT_SECTION,
				   .st_value = code,
				   .st_size = symbol->size}}};
}

static struct tacho_error *write_file(const struct opened_dump *dump,
				      const struct jit_function *function, const char *path)
{
	const struct symbol *symbol = &function->symbol;
	struct jit_elf elf = elf_for(dump->reader.machine, symbol);
	AUTO_OUT struct out bytes = OUT_MEMORY;

	out_bytes(&bytes, &elf, sizeof(elf));
	out_repeat(&bytes, '\0', (long)symbol->size);
	out_bytes(&bytes, SECTION_NAMES, sizeof(SECTION_NAMES));
	out_bytes(&bytes, symbol->name, strlen(symbol->name) + 1);
	TRY(out_flush(&bytes));
	if (read_fully(dump->fd, bytes.bytes + sizeof(elf), symbol->size,
		       (off_t)function->code_offset) < 0)
		return error_from_errno(errno, "cannot read the code of %s", symbol->name);
	/* The folder may be /tmp, where a link of that name must not be followed. */
	unlink(path);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	int failure = fd < 0 ? errno : write_fully(fd, bytes.bytes, bytes.length);
	return failure ? error_from_errno(failure, "cannot write %s", path) : NULL;
}

static struct tacho_error *add_functions(struct jit_files *files, const struct opened_dump *dump,
					 const struct mmap_record *mapped, struct sample trailer)
{
	int folder = (int)(path_base_name(mapped->path) - mapped->path);

	VEC_FOREACH(entry, &dump->table.entries) {
		const struct jit_function *function = (const struct jit_function *)entry->symbol;
		const char *path = arena_format(&files->arena, "%.*sjitted-%d-%zu.so", folder,
						mapped->path, mapped->pid, entry->order);

		TRY_ALLOC(path);
		if (!function->code_offset)
			continue;
		TRY(write_file(dump, function, path));
		trailer.time = MAX(entry->time, 1);
		TRY(VEC_PUSH(&files->files,
			     (struct jit_file){.mapping = {.pid = mapped->pid,
							   .tid = mapped->tid,
							   .start = function->symbol.start,
							   .length = function->symbol.size,
							   .file_offset = sizeof(struct jit_elf),
							   .protection = PROT_READ | PROT_EXEC,
							   .flags = MAP_PRIVATE,
							   .path = path},
					       .trailer = trailer,
					       .order = files->files.count}));
	}
	return map_put(&files->pids, (uint32_t)mapped->pid, 1);
}

struct tacho_error *jit_files_add(struct jit_files *files, const struct record *record,
				  const struct mmap_record *mapped, const struct notes *notes)
{
	const struct event_attr *attr = &record->event->attr;
	AUTO(opened_dump_close) struct opened_dump dump = {.fd = -1};
	struct sample trailer;
	struct stat status;

	if (jit_files_cover(files, mapped->pid))
		return NULL;
	struct tacho_error *error = file_open_regular(AT_FDCWD, mapped->path, &dump.fd, &status);
	if (error) {
		note_error(notes, error_prefix(error, "some generated code is left out"));
		return NULL;
	}
	TRY(jitdump_read(dump.fd, &dump.reader, &dump.table));
	if (dump.reader.foreign_clock || !attr->use_clockid || attr->clockid != CLOCK_MONOTONIC)
		return error_hint(
			error_new("%s and the recording have different clocks", mapped->path),
			"record with -k mono; 'tacho report' needs no injection");
	record_decode_sample(record, &trailer);
	return add_functions(files, &dump, mapped, trailer);
}

static int compare_files(const void *left, const void *right)
{
	const struct jit_file *a = left, *b = right;

	return COMPARE(a->trailer.time, b->trailer.time) ?: COMPARE(a->order, b->order);
}

void jit_files_sort(struct jit_files *files)
{
	VEC_SORT(&files->files, compare_files);
}

const struct jit_file *jit_files_next(struct jit_files *files, uint64_t until)
{
	bool is_due = files->next < files->files.count &&
		      files->files.items[files->next].trailer.time <= until;

	return is_due ? &files->files.items[files->next++] : NULL;
}

bool jit_files_cover(const struct jit_files *files, int32_t pid)
{
	return map_find(&files->pids, (uint32_t)pid);
}

void jit_files_free(struct jit_files *files)
{
	VEC_FREE(&files->files);
	map_free(&files->pids);
	arena_free(&files->arena);
}
