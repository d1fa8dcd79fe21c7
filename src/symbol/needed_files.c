#include "symbol/needed_files.h"

#include "base/file.h"
#include "debuginfo/split_dwarf.h"
#include "symbol/jit.h"
#include "symbol/kernel.h"

#include <errno.h>
#include <sys/mman.h>

struct tour {
	const struct needed_file_visitor *visitor;
	struct interner visited;
	bool found_any; /* for the current object */
};

static void tour_end(struct tour *tour)
{
	interner_free(&tour->visited);
}

static struct tacho_error *visit_bytes(struct tour *tour, struct store_entry entry,
				       const void *bytes)
{
	size_t known = tour->visited.keys.count;
	char name[STORE_NAME_SIZE];
	uint32_t id;

	if (!entry.id.size)
		return NULL;
	tour->found_any = true;
	TRY(intern_string(&tour->visited, store_entry_name(&entry.id, entry.kind, name), &id));
	return id < known ? NULL : tour->visitor->found(tour->visitor->context, &entry, bytes);
}

static struct tacho_error *visit_descriptor(struct tour *tour, struct store_entry entry, int fd)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || !status.st_size)
		return NULL;
	entry.size = (uint64_t)status.st_size;
	void *bytes = mmap(NULL, entry.size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		return error_from_errno(errno, "cannot read %s", entry.origin);
	struct tacho_error *error = visit_bytes(tour, entry, bytes);

	munmap(bytes, entry.size);
	return error;
}

/* A file is read afresh, since using it changed the section headers in its mapping. */
static struct tacho_error *visit_elf(struct tour *tour, struct store_entry entry,
				     const struct elf_file *file)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	if (!file)
		return NULL;
	entry.size = file->size;
	if (!file->mapped)
		return visit_bytes(tour, entry, file->bytes);
	TRY(file_open_regular(AT_FDCWD, file->path, &fd, &status));
	if (status.st_dev != file->status.st_dev || status.st_ino != file->status.st_ino)
		return error_new("%s was replaced while it was being read", file->path);
	return visit_descriptor(tour, entry, fd);
}

static struct tacho_error *visit_dwarf(struct tour *tour, const struct dwarf_info *dwarf)
{
	const struct elf_file *shared = dwarf->shared_file;

	if (shared)
		TRY(visit_elf(tour,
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
		TRY(visit_elf(tour, entry, file));
	}
	return NULL;
}

static struct tacho_error *visit_jit(struct tour *tour, struct object *object)
{
	static const enum store_kind kinds[] = {STORE_JIT_MAP, STORE_JITDUMP};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		AUTO_CLOSE int fd = -1;

		TRY(jit_open_file(object, kinds[i], &fd));
		TRY(visit_descriptor(tour,
				     (struct store_entry){.id = object_store_id(object),
							  .kind = kinds[i],
							  .origin = object->key.path},
				     fd));
	}
	return NULL;
}

static struct tacho_error *visit_kallsyms(struct tour *tour, const struct object *kernel)
{
	struct store_entry entry = {
		.id = object_store_id(kernel), .kind = STORE_KALLSYMS, .origin = kernel->key.path};
	AUTO_FREE char *text = NULL;

	TRY(file_read_text(AT_FDCWD, kernel->kallsyms_path, KALLSYMS_LIMIT, &text));
	entry.size = strlen(text);
	return visit_bytes(tour, entry, text);
}

static struct tacho_error *visit_object(struct tour *tour, struct object *object)
{
	if (object->key.kind == OBJECT_JIT)
		return visit_jit(tour, object);
	/* A vmlinux takes hundreds of megabytes, and the list gives the same names. */
	if (object->kallsyms)
		return visit_kallsyms(tour, object);
	TRY(object_need_image(object));
	TRY(visit_elf(tour,
		      (struct store_entry){.id = object_store_id(object),
					   .kind = STORE_ELF,
					   .origin = object->key.path},
		      object->image));
	if (object->debug) {
		struct build_id id = object->debug->build_id.size ? object->debug->build_id
								  : object_store_id(object);

		TRY(visit_elf(tour,
			      (struct store_entry){
				      .id = id, .kind = STORE_DEBUG, .origin = object->key.path},
			      object->debug));
	}
	return object->dwarf ? visit_dwarf(tour, object->dwarf) : NULL;
}

struct tacho_error *symbolizer_visit_needed_files(struct symbolizer *symbolizer,
						  const struct needed_file_visitor *visitor)
{
	AUTO(tour_end) struct tour tour = {.visitor = visitor};

	VEC_FOREACH(slot, &symbolizer->objects) {
		struct object *object = *slot;

		if (!object || object->key.kind == OBJECT_NAMELESS ||
		    !(object->loading || object->symbols_sought || object->jit))
			continue;
		TRY(object_need_symbols(object));
		tour.found_any = false;
		TRY(visit_object(&tour, object));
		if (!tour.found_any && visitor->missing)
			visitor->missing(visitor->context, object);
	}
	return NULL;
}
