#include "symbol/archive.h"

#include "base/file.h"
#include "base/text.h"
#include "debuginfo/split_dwarf.h"
#include "store/tar_stream.h"
#include "symbol/jit.h"
#include "symbol/kernel.h"

#include <errno.h>
#include <sys/mman.h>

struct packing {
	struct tar_stream *tar;
	struct archive_summary *summary;
	struct interner packed;
	bool found_any; /* for the current object */
};

static struct build_id packed_id(const struct object *object)
{
	return object->key.build_id.size ? object->key.build_id : object_joined_id(object);
}

static void packing_end(struct packing *packing)
{
	interner_free(&packing->packed);
	tar_close(packing->tar);
}

/* Each entry once. */
static struct tacho_error *pack_bytes(struct packing *packing, struct store_entry entry,
				      const void *bytes)
{
	size_t known = packing->packed.keys.count;
	char name[PERF_NAME_SIZE];
	uint32_t id;

	if (!entry.id.size)
		return NULL;
	packing->found_any = true;
	TRY(intern_string(&packing->packed, store_entry_name(&entry.id, entry.kind, name), &id));
	if (id < known)
		return NULL;
	packing->summary->files++;
	packing->summary->bytes += entry.size;
	return tar_add(packing->tar, store_perf_name(&entry, name), bytes, entry.size);
}

/* The recording goes under its `name`; for any other file that is NULL. */
static struct tacho_error *pack_descriptor(struct packing *packing, struct store_entry entry,
					   const char *name, int fd)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || !status.st_size)
		return NULL;
	entry.size = (uint64_t)status.st_size;
	void *bytes = mmap(NULL, entry.size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		return error_from_errno(errno, "cannot read %s", entry.origin);
	struct tacho_error *error = name ? tar_add(packing->tar, name, bytes, entry.size)
					 : pack_bytes(packing, entry, bytes);

	munmap(bytes, entry.size);
	return error;
}

/* A file is read afresh, since using it changed the section headers in its mapping. */
static struct tacho_error *pack_elf(struct packing *packing, struct store_entry entry,
				    const struct elf_file *file)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	if (!file)
		return NULL;
	entry.size = file->size;
	if (!file->mapped)
		return pack_bytes(packing, entry, file->bytes);
	TRY(file_open_regular(AT_FDCWD, file->path, &fd, &status));
	if (status.st_dev != file->status.st_dev || status.st_ino != file->status.st_ino)
		return error_new("%s was replaced while it was being read", file->path);
	return pack_descriptor(packing, entry, NULL, fd);
}

static struct tacho_error *pack_dwarf(struct packing *packing, const struct dwarf_info *dwarf)
{
	const struct elf_file *shared = dwarf->shared_file;

	if (shared)
		TRY(pack_elf(packing,
			     (struct store_entry){.id = shared->build_id,
						  .kind = STORE_DEBUG,
						  .origin = shared->path},
			     shared));
	VEC_FOREACH(unit, &dwarf->units) {
		struct store_entry entry = {.kind = STORE_SPLIT_DWARF};

		if (!unit->split)
			continue;
		const struct elf_file *file = split_unit_file(unit->split, &entry.id);

		entry.origin = file->path;
		TRY(pack_elf(packing, entry, file));
	}
	return NULL;
}

static struct tacho_error *pack_jit(struct packing *packing, struct object *object)
{
	static const enum store_kind kinds[] = {STORE_JIT_MAP, STORE_JITDUMP};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		AUTO_CLOSE int fd = -1;

		TRY(jit_open_file(object, kinds[i], &fd));
		TRY(pack_descriptor(packing,
				    (struct store_entry){.id = packed_id(object),
							 .kind = kinds[i],
							 .origin = object->key.path},
				    NULL, fd));
	}
	return NULL;
}

static struct tacho_error *pack_kallsyms(struct packing *packing, const struct object *kernel)
{
	struct store_entry entry = {
		.id = packed_id(kernel), .kind = STORE_KALLSYMS, .origin = kernel->key.path};
	AUTO_FREE char *text = NULL;

	TRY(file_read_text(AT_FDCWD, kernel->kallsyms_path, KALLSYMS_LIMIT, &text));
	entry.size = strlen(text);
	return pack_bytes(packing, entry, text);
}

static struct tacho_error *pack_debug(struct packing *packing, const struct object *object)
{
	if (object->debug) {
		struct build_id id =
			object->debug->build_id.size ? object->debug->build_id : packed_id(object);

		TRY(pack_elf(packing,
			     (struct store_entry){
				     .id = id, .kind = STORE_DEBUG, .origin = object->key.path},
			     object->debug));
	}
	return object->dwarf ? pack_dwarf(packing, object->dwarf) : NULL;
}

static struct tacho_error *pack_object(struct packing *packing, struct object *object)
{
	if (object->key.kind == OBJECT_JIT)
		return pack_jit(packing, object);
	/* A vmlinux takes hundreds of megabytes, and the list gives the same names. */
	if (object->kallsyms)
		return pack_kallsyms(packing, object);
	TRY(object_need_image(object));
	TRY(pack_elf(packing,
		     (struct store_entry){.id = object->is_variant ? object_joined_id(object)
								   : packed_id(object),
					  .kind = STORE_ELF,
					  .origin = object->key.path},
		     object->image));
	VEC_FOREACH(member, &object->members)
		if (*member)
			TRY(pack_debug(packing, *member));
	return pack_debug(packing, object);
}

struct tacho_error *archive_pack(struct symbolizer *symbolizer, const char *recording,
				 const char *path, const struct notes *notes,
				 struct archive_summary *summary)
{
	AUTO(draft_file_close) struct draft_file draft = DRAFT_FILE_NONE;
	AUTO(packing_end) struct packing packing = {.summary = summary};
	const char *name = path_base_name(recording);
	AUTO_CLOSE int fd = -1;

	*summary = (struct archive_summary){0};
	TRY(draft_file_open(path, 0600, &draft));
	TRY(tar_open(draft.fd, path, true, &packing.tar));
	TRY(file_open_regular(AT_FDCWD, recording, &fd, NULL));
	TRY(pack_descriptor(&packing, (struct store_entry){.origin = recording},
			    is_recording_name(name) ? name : USUAL_RECORDING, fd));
	VEC_FOREACH(slot, &symbolizer->objects) {
		struct object *object = *slot;

		if (!object || object->key.kind == OBJECT_NAMELESS ||
		    !(object->loading || object->symbols_sought || object->jit))
			continue;
		TRY(object_need_symbols(object));
		packing.found_any = false;
		TRY(pack_object(&packing, object));
		if (!packing.found_any)
			note(notes, "left out %s: %s", object->key.path,
			     object_explain_missing_names(object, NULL, true));
	}
	TRY(tar_finish(packing.tar));
	return draft_file_commit(&draft);
}
