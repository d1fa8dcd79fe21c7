#include "record/kernel_copy.h"

#include "base/file.h"
#include "base/out.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>

#define LISTING_LIMIT (256 * MIB)
/* No function is longer than the first, and code that lies further apart is copied in pieces. */
#define FUNCTION_ROOM (64 * KIB)
#define PIECE_GAP MIB

typedef VEC(ElfW(Phdr)) segment_vec;

struct kernel_copy {
	int proc, core;
	char *symbols;
	size_t symbols_size;
	ElfW(Ehdr) header;
	segment_vec pieces; /* with their offsets in the running kernel's file */
	struct draft_file draft;
};

static void kernel_copy_free(struct kernel_copy *copy)
{
	close_fd(&copy->proc);
	close_fd(&copy->core);

	free(copy->symbols);
	VEC_FREE(&copy->pieces);
	draft_file_close(&copy->draft);
}

static struct tacho_error *read_listing(int proc, const char *name, char **bytes, size_t *size)
{
	AUTO_CLOSE int fd = -1;

	TRY(file_open_regular(proc, name, &fd, NULL));
	return file_read_all(fd, name, LISTING_LIMIT, bytes, size);
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static struct tacho_error *list_functions(const char *line, u64_vec *starts)
{
	for (char *end; *line; line = strchrnul(end, '\n'), line += *line != '\0') {
		uint64_t address = strtoull(line, &end, 16);

		if (address && *end == ' ' && end[1] && strchr("tTwW", end[1]))
			TRY(VEC_PUSH(starts, address));
	}
	VEC_SORT(starts, compare_addresses);
	return starts->count
		       ? NULL
		       : error_hint(error_new("the kernel hides the addresses of its symbols"),
				    "run as root, with kernel.kptr_restrict below 2");
}

static struct tacho_error *add_pieces(struct kernel_copy *copy, const ElfW(Phdr) * segment,
				      const u64_vec *starts)
{
	size_t first = copy->pieces.count;

	VEC_FOREACH(start, starts) {
		uint64_t into = *start - segment->p_vaddr;

		if (into >= segment->p_filesz)
			continue;
		ElfW(Phdr) *last = copy->pieces.count > first
					   ? &copy->pieces.items[copy->pieces.count - 1]
					   : NULL;

		if (!last || *start - last->p_vaddr > last->p_filesz + PIECE_GAP) {
			TRY(VEC_PUSH(&copy->pieces,
				     (ElfW(Phdr)){.p_type = PT_LOAD,
						  .p_flags = PF_R | PF_X,
						  .p_offset = segment->p_offset + into,
						  .p_vaddr = *start}));
			last = &copy->pieces.items[copy->pieces.count - 1];
		}
		last->p_filesz = last->p_memsz =
			*start - last->p_vaddr + MIN(FUNCTION_ROOM, segment->p_filesz - into);
	}
	return NULL;
}

static struct tacho_error *read_core(const struct kernel_copy *copy, void *bytes, size_t size,
				     uint64_t offset)
{
	errno = EIO;
	return read_fully(copy->core, bytes, size, (off_t)offset) == (ssize_t)size
		       ? NULL
		       : error_from_errno(errno, "cannot read /proc/kcore");
}

static struct tacho_error *find_pieces(struct kernel_copy *copy)
{
	AUTO_VEC u64_vec starts = {0};
	ElfW(Phdr) segment;

	TRY(read_listing(copy->proc, "kallsyms", &copy->symbols, &copy->symbols_size));
	TRY(list_functions(copy->symbols, &starts));
	TRY(read_core(copy, &copy->header, sizeof(copy->header), 0));
	for (size_t i = 0; i < copy->header.e_phnum; i++) {
		TRY(read_core(copy, &segment, sizeof(segment),
			      copy->header.e_phoff + i * sizeof(segment)));
		if (segment.p_type == PT_LOAD)
			TRY(add_pieces(copy, &segment, &starts));
	}
	return copy->pieces.count && copy->pieces.count < PN_XNUM
		       ? NULL
		       : error_new("/proc/kcore has the kernel's code in %zu pieces",
				   copy->pieces.count);
}

static struct tacho_error *write_core(struct kernel_copy *copy, const char *path)
{
	TRY(draft_file_open(path, 0600, &copy->draft));
	AUTO_OUT struct out out = OUT_FD(copy->draft.fd, path);
	uint64_t offset = sizeof(copy->header) + copy->pieces.count * sizeof(ElfW(Phdr));
	char bytes[FUNCTION_ROOM];

	copy->header.e_phoff = sizeof(copy->header);
	copy->header.e_phnum = (uint16_t)copy->pieces.count;
	out_bytes(&out, &copy->header, sizeof(copy->header));
	VEC_FOREACH(piece, &copy->pieces) {
		ElfW(Phdr) moved = *piece;

		moved.p_offset = offset;
		offset += piece->p_filesz;
		out_bytes(&out, &moved, sizeof(moved));
	}
	VEC_FOREACH(piece, &copy->pieces) {
		for (uint64_t done = 0; done < piece->p_filesz; done += sizeof(bytes)) {
			size_t size = MIN(sizeof(bytes), piece->p_filesz - done);

			TRY(read_core(copy, bytes, size, piece->p_offset + done));
			out_bytes(&out, bytes, size);
		}
	}
	TRY(out_flush(&out));
	return draft_file_commit(&copy->draft);
}

static struct tacho_error *make_room(const char *folder)
{
	AUTO_FREE char *old = text_format("%s.old", folder);
	struct stat found;

	TRY_ALLOC(old);
	if (stat(folder, &found) == 0 && S_ISREG(found.st_mode) && rename(folder, old) < 0)
		return error_from_errno(errno, "cannot move %s to %s", folder, old);
	return NULL;
}

struct tacho_error *kernel_copy_make(const char *proc, const char *folder)
{
	AUTO(kernel_copy_free)
	struct kernel_copy copy = {
		.proc = open(proc, O_PATH | O_CLOEXEC), .core = -1, .draft = DRAFT_FILE_NONE};
	AUTO(arena_free) struct arena arena = {0};
	const char *inner = arena_format(&arena, "%s/kcore_dir", folder);
	const char *core = arena_format(&arena, "%s/kcore_dir/kcore", folder);
	const char *symbols = arena_format(&arena, "%s/kcore_dir/kallsyms", folder);
	const char *modules = arena_format(&arena, "%s/kcore_dir/modules", folder);
	AUTO_FREE char *loaded = NULL;
	size_t loaded_size = 0;

	TRY_ALLOC(inner && core && symbols && modules);
	if ((copy.core = openat(copy.proc, "kcore", O_RDONLY | O_CLOEXEC)) < 0)
		return error_hint(error_from_errno(errno, "--kcore: cannot read /proc/kcore"),
				  "it takes root, CONFIG_PROC_KCORE and no lockdown; or keep the "
				  "kernel's file with --vmlinux");
	TRY(find_pieces(&copy));
	TRY(error_unless_optional(read_listing(copy.proc, "modules", &loaded, &loaded_size)));
	TRY(make_room(folder));
	TRY(folder_make(inner, 0700));
	TRY(write_core(&copy, core));
	TRY(file_replace(symbols, 0600, copy.symbols, copy.symbols_size));
	return file_replace(modules, 0600, loaded ?: "", loaded_size);
}
