#include "process/images.h"

#include "base/text.h"
#include "runtime/runtime.h"

#include <sys/mman.h>

#define KERNEL_NAME "[kernel.kallsyms]"

static bool is_anonymous(const struct mmap_record *mmap)
{
	static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
					       "[heap]", "[stack",    "[anon"};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text_starts_with(mmap->path, prefixes[i]))
			return true;
	return !*mmap->path || (text_starts_with(mmap->path, "/memfd:") && !mmap->build_id.size);
}

static bool is_injected(const char *path)
{
	return text_starts_with(path_base_name(path), "jitted-") && text_ends_with(path, ".so");
}

/* Old tools wrote "[kernel.kallsyms._text]", or the path of a vmlinux file and the symbol. */
static bool is_kernel_itself(const char *path)
{
	return text_starts_with(path, "[kernel.kallsyms") || text_starts_with(path, "[kernel]") ||
	       text_starts_with(path_base_name(path), "vmlinux");
}

static enum object_kind classify(const struct mmap_record *mmap, bool in_kernel)
{
	if (in_kernel && is_kernel_itself(mmap->path))
		return OBJECT_KERNEL;
	if (in_kernel)
		return OBJECT_MODULE;
	if (is_anonymous(mmap))
		return mmap->protection & PROT_EXEC ? OBJECT_JIT : OBJECT_NAMELESS;
	if (text_equal(mmap->path, "[vdso]"))
		return OBJECT_VDSO;
	return *mmap->path == '[' ? OBJECT_NAMELESS : OBJECT_FILE;
}

/* "/lib/modules/6.1/snd-pcm.ko.xz" is "[snd_pcm]". */
static const char *module_name(struct arena *arena, const char *path)
{
	const char *file = path_base_name(path), *suffix = strstr(file, ".ko");

	if (!suffix)
		return file;
	char *name = arena_format(arena, "[%.*s]", (int)(suffix - file), file);
	for (char *dash = name; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static struct tacho_error *name_image(struct arena *arena, struct image *image)
{
	struct object_key *key = &image->key;
	const char *anchor = strrchr(key->path, '_');

	image->long_name = key->path;
	image->short_name = key->kind == OBJECT_FILE ? path_base_name(key->path) : key->path;
	if (key->kind == OBJECT_KERNEL) {
		TRY_ALLOC(key->anchor = anchor ? arena_copy(arena, anchor, strcspn(anchor, "]"))
					       : "_text");
		key->path = image->long_name = image->short_name = KERNEL_NAME;
	} else if (key->kind == OBJECT_VDSO) {
		image->long_name = image->short_name = "[vdso]";
	} else if (key->kind == OBJECT_MODULE) {
		image->short_name = module_name(arena, key->path);
	} else if (key->kind == OBJECT_JIT) {
		image->long_name = key->path = arena_format(arena, "/tmp/perf-%d.map", key->pid);
		image->short_name = arena_format(arena, "[JIT] tid %d", key->pid);
	}
	TRY_ALLOC(image->long_name && image->short_name);
	return NULL;
}

static struct tacho_error *add_image(struct images *images, struct object_key key,
				     const void *identity, size_t identity_size,
				     struct image **result)
{
	struct image *image = arena_alloc(&images->arena, sizeof(*image));

	TRY_ALLOC(image);
	image->key = key;
	image->is_injected = key.kind == OBJECT_FILE && is_injected(key.path);
	image->runtime = key.kind == OBJECT_FILE ? runtime_of_file(key.path) : NULL;
	TRY(name_image(&images->arena, image));
	TRY(VEC_RESERVE(&images->all, 1));
	TRY(intern(&images->identities, identity, identity_size, &image->index));
	*result = images->all.items[images->all.count++] = image;
	return NULL;
}

struct tacho_error *images_find(struct images *images, const struct mmap_record *mmap,
				bool in_kernel, struct image **result)
{
	struct object_key key = {.kind = classify(mmap, in_kernel), .pid = mmap->pid};
	bool is_jit = key.kind == OBJECT_JIT;
	uint32_t path, index;

	bool is_vdso32 = key.kind == OBJECT_VDSO && mmap->start <= UINT32_MAX;
	TRY(intern_string(&images->paths,
			  is_jit      ? ""
			  : is_vdso32 ? "[vdso32]"
				      : mmap->path,
			  &path));
	key.path = interned_bytes(&images->paths, path);
	key.build_id = mmap->build_id;
	if (key.kind == OBJECT_FILE) {
		key.major = mmap->major;
		key.minor = mmap->minor;
		key.inode = mmap->inode;
		/* perf writes 1 for each of the files that it makes. */
		key.generation = is_injected(mmap->path) ? 0 : mmap->generation;
		if (mmap->protection & PROT_EXEC)
			key.code = (struct code_mapping){.start = mmap->start,
							 .length = mmap->length,
							 .file_offset = mmap->file_offset};
	}
	if (in_kernel) {
		key.load_address = key.kind == OBJECT_KERNEL ? mmap->file_offset : mmap->start;
		key.length = mmap->length;
	}

	uint64_t identity[] = {(uint64_t)key.kind << 32 | path,
			       is_jit ? (uint64_t)key.pid : key.load_address,
			       (uint64_t)key.major << 32 | key.minor,
			       key.inode,
			       key.generation,
			       hash_bytes(&key.build_id, sizeof(key.build_id))};
	if (intern_find(&images->identities, identity, sizeof(identity), &index)) {
		*result = images->all.items[index];
		/* The latest process is the likeliest to be alive and to show the way to the file.
		 */
		(*result)->key.pid = key.pid;
		if (!(*result)->key.code.length)
			(*result)->key.code = key.code;
	} else {
		TRY(add_image(images, key, identity, sizeof(identity), result));
	}
	return (*result)->runtime
		       ? map_put(&images->runtime_by_pid, (uint32_t)key.pid, (*result)->index)
		       : NULL;
}

const struct runtime *images_runtime(const struct images *images, const struct image *image)
{
	for (; image && image->key.kind == OBJECT_JIT; image = image->forked_from) {
		const uint32_t *index = map_find(&images->runtime_by_pid, (uint32_t)image->key.pid);

		if (index)
			return images->all.items[*index]->runtime;
	}
	return NULL;
}

struct tacho_error *images_find_source(struct images *images, const char *path,
				       struct image **image)
{
	struct object_key key = {.kind = OBJECT_NAMELESS};
	uint32_t id, index;

	TRY(intern_string(&images->paths, path, &id));
	if (intern_find(&images->identities, &id, sizeof(id), &index)) {
		*image = images->all.items[index];
		return NULL;
	}
	key.path = interned_bytes(&images->paths, id);
	TRY(add_image(images, key, &id, sizeof(id), image));
	(*image)->short_name = path_base_name(key.path);
	return NULL;
}

struct tacho_error *images_fork(struct images *images, struct image *parent, int32_t pid,
				uint64_t time, struct image **child)
{
	/* The generation tells it from that of a program which the child starts with exec. */
	struct object_key key = {
		.kind = OBJECT_JIT, .path = "", .pid = pid, .generation = images->all.count};

	TRY(add_image(images, key, &key.generation, sizeof(key.generation), child));
	(*child)->forked_from = parent;
	(*child)->forked_at = time;
	return NULL;
}

struct tacho_error *images_complete(struct images *images, struct image *image)
{
	const struct recorded_build_id *entries = images->info->build_ids.items;
	uint32_t path;

	for (; images->build_ids_seen < images->info->build_ids.count; images->build_ids_seen++) {
		const struct recorded_build_id *entry = &entries[images->build_ids_seen];
		bool is_kernel =
			entry->cpumode == PERF_RECORD_MISC_KERNEL && is_kernel_itself(entry->path);

		if (entry->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
		    entry->cpumode == PERF_RECORD_MISC_GUEST_USER)
			continue;
		TRY(intern_string(&images->paths, is_kernel ? KERNEL_NAME : entry->path, &path));
		TRY(map_put(&images->build_id_by_path, path, (uint32_t)images->build_ids_seen));
	}
	if (image->key.build_id.size ||
	    !intern_find(&images->paths, image->key.path, strlen(image->key.path), &path))
		return NULL;
	const uint32_t *listed = map_find(&images->build_id_by_path, path);
	if (listed)
		image->key.build_id = entries[*listed].id;
	return NULL;
}

void images_free(struct images *images)
{
	VEC_FREE(&images->all);
	interner_free(&images->identities);
	interner_free(&images->paths);
	map_free(&images->build_id_by_path);
	map_free(&images->runtime_by_pid);
	arena_free(&images->arena);
}
