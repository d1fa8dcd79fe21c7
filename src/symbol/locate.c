#include "symbol/locate.h"

#include "base/file.h"
#include "base/text.h"
#include "object/identity.h"
#include "store/debuginfod.h"
#include "symbol/layout.h"
#include "symbol/running_process.h"

#include <endian.h>
#include <errno.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"

/* Tries places in turn. Once one holds the file, or memory runs out, later ones cost nothing. */
struct search {
	struct object *object;
	struct build_id id; /* if known, it alone decides */
	/* Otherwise this says what is wrong with a file, or returns NULL. */
	const char *(*judge)(const struct search *search, const struct elf_file *file);
	uint32_t checksum;
	bool wants_debug;  /* a file without symbols or DWARF is of no use */
	bool wants_layout; /* it will turn positions into addresses */
	struct elf_file *found;
	struct tacho_error *failure;
};

static bool is_over(const struct search *search)
{
	return search->found || search->failure;
}

static struct tacho_error *finish(struct search *search, struct elf_file **file)
{
	if (search->found && search->wants_layout && search->id.size)
		layout_fits(search->found, &search->object->key.code,
			    &search->object->displacement);
	*file = search->found;
	return search->failure;
}

static bool has_right_layout(const struct search *search, const struct elf_file *file)
{
	uint64_t displacement;

	if (search->wants_layout)
		return layout_fits(file, &search->object->key.code, &displacement);
	return !search->wants_debug || layout_is_described_by(search->object->image, file);
}

static const char *problem_with(const struct search *search, const struct elf_file *file)
{
	if (search->wants_debug && !elf_file_has_dwarf(file) &&
	    (!elf_file_has_section(file, ".symtab") ||
	     elf_file_has_section(search->object->image, ".symtab")))
		return PROBLEM_STRIPPED;
	if (search->id.size && !build_id_equal(&search->id, &file->build_id))
		return "a different build";
	if (search->id.size)
		return has_right_layout(search, file) ? NULL
						      : "the same build ID, but another layout";
	return search->judge ? search->judge(search, file) : NULL;
}

static void offer(struct search *search, struct elf_file *file)
{
	const char *problem = problem_with(search, file);

	if (!problem) {
		search->found = file;
		return;
	}
	object_tried(search->object, file->path, problem);
	elf_file_close(file);
}

/* A recorder or a live view goes on without a file that it cannot map. Nothing else does. */
static void take_failure(struct search *search, struct tacho_error *error)
{
	if (!search->object->symbolizer->options.live) {
		search->failure = elf_error_unless_absent(error);
		return;
	}
	search->object->lacked_memory |= error && tacho_error_errno(error) == ENOMEM;
	search->failure = error_unless_optional(error);
}

static void try_path(struct search *search, const char *path)
{
	struct elf_file *file = NULL;

	if (is_over(search))
		return;
	struct tacho_error *error = elf_file_open(path, &file);

	if (!error) {
		offer(search, file);
		return;
	}
	int cause = tacho_error_errno(error);

	/* For the many places of debug files that do not exist, their folder says enough. */
	const char *folder = search->wants_debug ? strstr(path, DEBUG_FOLDER) : NULL;
	if (cause != ENOENT || !search->wants_debug)
		object_tried(search->object, path,
			     cause == ENOENT   ? NULL
			     : cause == EACCES ? "no permission"
			     : cause           ? strerror(cause)
					       : "not an ELF file");
	else
		object_tried(search->object, folder ? DEBUG_FOLDER : "the file's own folder", NULL);
	take_failure(search, error);
}

PRINTF_LIKE(2) static void try_format(struct search *search, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	if (length < PATH_MAX)
		try_path(search, path);
}

static const char *root_of(const struct object *object)
{
	const char *symfs = object->symbolizer->options.symfs;

	return symfs ? symfs : "";
}

/* What was recorded without a build ID may be stored under the recording's own key. */
static void try_stores(struct search *search, enum store_kind kind)
{
	const struct store *store = &search->object->symbolizer->store;
	struct build_id id = search->id.size ? search->id : object_store_id(search->object);
	char path[PATH_MAX];

	search->judge = NULL;
	if (!is_over(search) && store_find(store, &id, kind, path))
		try_path(search, path);
	else if (store->folder && search->id.size && !is_over(search))
		object_tried(search->object, store->folder, NULL);
	if (!is_over(search) && store_find_in_perf(store, &id, kind, path))
		try_path(search, path);
	else if (store->perf_folder && search->id.size && !is_over(search))
		object_tried(search->object, store->perf_folder, NULL);
}

static void try_debug_folders(struct search *search)
{
	const char *root = root_of(search->object);
	char id[BUILD_ID_TEXT_SIZE];

	if (!search->id.size)
		return;
	build_id_format(&search->id, id);
	try_format(search, "%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, id, id + 2);
	if (*root) {
		try_format(search, "%s/.build-id/%.2s/%s.debug", root, id, id + 2);
		try_format(search, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2);
	}
}

static void try_debuginfod(struct search *search, enum debuginfod_kind kind)
{
	struct symbolizer *symbolizer = search->object->symbolizer;
	AUTO_FREE char *path = NULL;

	if (is_over(search) || !search->id.size || !symbolizer->uses_debuginfod)
		return;
	search->failure = debuginfod_fetch(&symbolizer->debuginfod, symbolizer->options.notes,
					   &search->id, kind, search->object->key.path, &path);
	if (path)
		try_path(search, path);
	else
		object_tried(search->object, "debuginfod", NULL);
}

/* A file system may give a new file the inode of one that was just deleted. */
static bool has_other_generation(const char *path, uint64_t recorded)
{
	AUTO_CLOSE int fd = -1;
	long generation = 0;

	tacho_error_free(file_open_regular(AT_FDCWD, path, &fd, NULL));
	return fd >= 0 && recorded && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
	       (uint32_t)generation != (uint32_t)recorded;
}

static bool stat_folder_of(const char *path, struct stat *status)
{
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), "%.*s.", (int)(path_base_name(path) - path), path);
	return stat(folder, status) == 0;
}

static bool are_in_one_folder(const char *a, const char *b)
{
	struct stat first, second;

	return stat_folder_of(a, &first) && stat_folder_of(b, &second) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* Without a build ID, any sign that the file is another one counts against it. */
static const char *judge_by_history(const struct search *search, const struct elf_file *file)
{
	const struct symbolizer *symbolizer = search->object->symbolizer;
	const struct object_key *key = &search->object->key;
	uint64_t finished_at = symbolizer->options.finished_at;

	bool is_foreign =
		symbolizer->host == SAMENESS_DIFFERENT && symbolizer->release == SAMENESS_DIFFERENT;

	/* Another machine's inodes say nothing, but a file beside the recording came with it. */
	if (is_foreign &&
	    !are_in_one_folder(file->path,
			       symbolizer->options.path ? symbolizer->options.path : "."))
		return "recorded on another machine, with no build ID";
	if (!is_foreign && key->inode &&
	    (key->inode != file->status.st_ino ||
	     has_other_generation(file->path, key->generation)))
		return "not the file that was recorded";
	if (!is_foreign && finished_at && file_time(&file->status.st_mtim) > finished_at)
		return "changed since the recording";
	return NULL;
}

static void seek_file(struct search *search)
{
	const struct symbolizer_options *options = &search->object->symbolizer->options;
	const struct object_key *key = &search->object->key;
	const char *path = key->path;
	int length = (int)strlen(path) -
		     (text_ends_with(path, DELETED_MARK) ? (int)strlen(DELETED_MARK) : 0);

	/* The user vouches for what is under --symfs, unless a build ID says otherwise. */
	search->judge = options->symfs ? NULL : judge_by_history;
	if (path[0] == '/')
		try_format(search, "%s%.*s", root_of(search->object), length, path);
	if (options->symfs && search->id.size)
		try_format(search, "%s/%s", options->symfs, path_base_name(path));
	if (options->live && !is_over(search)) {
		AUTO_CLOSE int fd = -1;
		struct elf_file *file = NULL;

		search->judge = NULL;
		search->failure = error_unless_optional(process_open_mapped(key, &fd));
		if (fd >= 0)
			take_failure(search, elf_file_map(fd, path, &file));
		if (file)
			offer(search, file);
	}
}

static void seek_running_vdso(struct search *search)
{
	struct elf_file *file = NULL;
	size_t size;
	const void *image = running_vdso(&size);

	if (!image || (!search->id.size && (search->object->kernel != SAMENESS_SAME ||
					    !text_equal(search->object->key.path, "[vdso]"))))
		return;
	void *copy = malloc(size);

	search->failure =
		!copy ? error_no_memory()
		      : error_unless_optional(elf_file_adopt(memcpy(copy, image, size), size,
							     "this machine's vDSO", &file));
	if (file)
		offer(search, file);
}

static void seek_vmlinux(struct search *search)
{
	static const struct {
		const char *before, *after;
	} places[] = {
		{DEBUG_FOLDER "/boot/vmlinux-", ""},
		{DEBUG_FOLDER "/lib/modules/", "/vmlinux"},
		{"/lib/modules/", "/build/vmlinux"},
		{"/boot/vmlinux-", ""},
	};
	const struct symbolizer_options *options = &search->object->symbolizer->options;

	if (options->vmlinux) {
		try_path(search, options->vmlinux);
		return;
	}
	if (!search->id.size)
		return;
	for (size_t i = 0; options->osrelease && i < ARRAY_SIZE(places); i++)
		try_format(search, "%s%s%s%s", root_of(search->object), places[i].before,
			   options->osrelease, places[i].after);
	try_path(search, "vmlinux");
}

/* The recorder keeps a copy for the recording alone if the store has another under the same ID. */
static void try_variant(struct search *search)
{
	struct build_id id = object_private_id(search->object);
	char path[PATH_MAX];

	if (search->id.size && store_find(&search->object->symbolizer->store, &id, STORE_ELF, path))
		try_path(search, path);
	search->object->is_variant = search->found != NULL;
}

/* A file that was written after the recording may be another with the same ID. */
static void prefer_stored_layout(struct search *search)
{
	const struct symbolizer *symbolizer = search->object->symbolizer;
	uint64_t finished_at = symbolizer->options.finished_at;
	struct elf_file *newer = search->found;
	char path[PATH_MAX];

	if (!newer || !finished_at || symbolizer->options.symfs ||
	    file_time(&newer->status.st_ctim) <= finished_at ||
	    !store_find(&symbolizer->store, &search->id, STORE_ELF, path))
		return;
	search->found = NULL;
	try_path(search, path);
	if (search->found && !layouts_are_equal(search->found, newer)) {
		elf_file_close(newer);
		return;
	}
	elf_file_close(search->found);
	search->found = newer;
}

struct tacho_error *locate_image(struct object *object)
{
	struct search search = {.object = object, .id = object->key.build_id, .wants_layout = true};
	enum object_kind kind = object->key.kind;

	if (object->image_sought || kind == OBJECT_JIT || kind == OBJECT_NAMELESS)
		return NULL;
	object->image_sought = true;
	if (kind == OBJECT_FILE)
		try_variant(&search);
	if (kind == OBJECT_KERNEL)
		seek_vmlinux(&search);
	else if (kind == OBJECT_VDSO)
		seek_running_vdso(&search);
	else if (kind == OBJECT_FILE || search.id.size || object->kernel == SAMENESS_SAME ||
		 *root_of(object))
		seek_file(&search);
	if (kind == OBJECT_FILE && !object->is_variant)
		prefer_stored_layout(&search);
	try_stores(&search, STORE_ELF);
	if (kind != OBJECT_KERNEL)
		try_debuginfod(&search, DEBUGINFOD_EXECUTABLE);
	return finish(&search, &object->image);
}

static const char *judge_by_checksum(const struct search *search, const struct elf_file *file)
{
	return crc32_z(0, file->bytes, file->size) == search->checksum ? NULL : "a different build";
}

static int folder_length(const char *path)
{
	return (int)(path_base_name(path) - path);
}

/* .gnu_debuglink holds a name, padding and a CRC. */
static void follow_debug_link(struct search *search)
{
	const struct elf_file *image = search->object->image;
	struct bytes link = elf_file_section_bytes(image, ".gnu_debuglink");
	const char *name = (const char *)link.start, *root = root_of(search->object);
	const char *path = search->object->key.path;
	int length = folder_length(path);
	uint32_t checksum;

	if (!image || link.size <= sizeof(checksum) ||
	    !memchr(name, 0, link.size - sizeof(checksum)))
		return;
	memcpy(&checksum, link.start + link.size - sizeof(checksum), sizeof(checksum));
	search->checksum = image->header.e_ident[EI_DATA] == ELFDATA2MSB ? be32toh(checksum)
									 : le32toh(checksum);
	search->judge = judge_by_checksum;
	try_format(search, "%s%.*s%s", root, length, path, name);
	try_format(search, "%s%.*s.debug/%s", root, length, path, name);
	try_format(search, "%s" DEBUG_FOLDER "%.*s%s", root, length, path, name);
}

struct tacho_error *locate_debug(struct object *object)
{
	const struct object_key *key = &object->key;

	if (object->debug_sought)
		return NULL;
	TRY(locate_image(object));
	object->debug_sought = true;
	struct search search = {.object = object,
				.id = object->image ? object->image->build_id : key->build_id,
				.wants_debug = true,
				.wants_layout = !object->image};

	try_debug_folders(&search);
	follow_debug_link(&search);
	if (search.id.size && key->path[0] == '/') {
		try_format(&search, "%s%s.debug", root_of(object), key->path);
		try_format(&search, "%s" DEBUG_FOLDER "%s.debug", root_of(object), key->path);
		try_format(&search, "%s" DEBUG_FOLDER "%s", root_of(object), key->path);
	}
	try_stores(&search, STORE_DEBUG);
	if (object->image) /* a copy from before it was stripped */
		try_stores(&search, STORE_ELF);
	try_debuginfod(&search, DEBUGINFOD_DEBUG);
	return finish(&search, &object->debug);
}

/* .gnu_debugaltlink holds a path and a build ID. */
struct tacho_error *locate_shared_debug(struct object *object, const struct elf_file *dwarf,
					struct elf_file **shared)
{
	struct bytes link = elf_file_section_bytes(dwarf, ".gnu_debugaltlink");
	const char *name = (const char *)link.start;
	size_t id_offset = link.size ? strnlen(name, link.size) + 1 : 0;
	char real[PATH_MAX];

	*shared = NULL;
	if (id_offset >= link.size)
		return NULL;
	struct search search = {.object = object,
				.id = build_id_from(link.start + id_offset, link.size - id_offset)};

	if (name[0] == '/') {
		try_format(&search, "%s%s", root_of(object), name);
	} else {
		if (realpath(dwarf->path, real))
			try_format(&search, "%.*s%s", folder_length(real), real, name);
		try_format(&search, "%s%.*s%s", root_of(object), folder_length(object->key.path),
			   object->key.path, name);
	}
	try_debug_folders(&search);
	try_stores(&search, STORE_DEBUG);
	try_debuginfod(&search, DEBUGINFOD_DEBUG);
	return finish(&search, shared);
}
