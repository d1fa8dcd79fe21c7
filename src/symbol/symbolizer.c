#include "symbol/object.h"

#include "base/file.h"
#include "base/text.h"
#include "perfdata/format/info.h"
#include "store/debuginfod.h"
#include "symbol/kernel.h"
#include "symbol/running_process.h"

#include <errno.h>
#include <sys/utsname.h>

void symbolizer_options_describe(struct symbolizer_options *options,
				 const struct recording_info *info, const char *path)
{
	const struct event_attr *attr = info->events.count ? &info->events.items[0]->attr : NULL;
	struct stat status;

	options->hostname = info->hostname;
	options->osrelease = info->osrelease;
	options->arch = info->arch;
	options->first_sample_time = info->first_sample_time;
	options->part_starts = &info->part_starts;
	options->monotonic_times = attr && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
	if (path && !text_equal(path, "-") && stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
		options->finished_at = file_time(&status.st_mtim);
		options->owner = status.st_uid;
		options->path = path;
	}
}

static enum sameness sameness_of(const char *recorded, const char *here)
{
	if (!recorded || !*recorded)
		return SAMENESS_UNKNOWN;
	return text_equal(recorded, here) ? SAMENESS_SAME : SAMENESS_DIFFERENT;
}

static struct tacho_error *check_users_paths(const struct symbolizer_options *options)
{
	AUTO(elf_file_close_p) struct elf_file *vmlinux = NULL;
	AUTO_CLOSE int kallsyms = -1;
	AUTO_CLOSE int symfs =
		open(options->symfs ? options->symfs : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (options->symfs && symfs < 0)
		return error_from_errno(errno, "cannot use %s for --symfs", options->symfs);
	if (options->kallsyms)
		TRY(file_open_regular(AT_FDCWD, options->kallsyms, &kallsyms, NULL));
	if (options->vmlinux)
		TRY(elf_file_open(options->vmlinux, &vmlinux));
	return vmlinux && !vmlinux->elf ? error_new("%s is not an ELF file", options->vmlinux)
					: NULL;
}

struct tacho_error *symbolizer_create(const struct symbolizer_options *options,
				      struct symbolizer **symbolizer)
{
	AUTO(symbolizer_destroy_p) struct symbolizer *made = calloc(1, sizeof(*made));
	struct utsname here = {0};

	TRY_ALLOC(made);
	made->options = *options;
	if (options->symfs && !*options->symfs)
		made->options.symfs = NULL;
	TRY(check_users_paths(&made->options));
	TRY(store_open(&made->store));
	uname(&here);
	made->host = sameness_of(options->hostname, here.nodename);
	made->release = sameness_of(options->osrelease, here.release);
	/* A live view or a recorder cannot wait for a download. */
	made->uses_debuginfod = !options->live && debuginfod_is_configured();
	*symbolizer = TAKE(made);
	return NULL;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	VEC_FOREACH(object, &symbolizer->objects)
		object_destroy(*object);
	VEC_FREE(&symbolizer->objects);
	VEC_FREE(&symbolizer->jitdumps);
	interner_free(&symbolizer->keys);
	debuginfod_destroy(symbolizer->debuginfod);
	store_close(&symbolizer->store);
	arena_free(&symbolizer->arena);
	free(symbolizer->module_symbols);
	free(symbolizer);
}

static struct tacho_error *intern_key(struct symbolizer *symbolizer, const struct object_key *key,
				      uint32_t *id)
{
	AUTO_OUT struct out identity = OUT_MEMORY;
	bool by_inode = !key->build_id.size;
	uint64_t numbers[] = {
		key->kind,
		key->kind == OBJECT_JIT ? (uint32_t)key->pid : 0,
		key->kind == OBJECT_KERNEL || key->kind == OBJECT_MODULE ? key->load_address : 0,
		by_inode ? (uint64_t)key->major << 32 | key->minor : 0,
		by_inode ? key->inode : 0,
		by_inode ? key->generation : 0,
	};

	out_bytes(&identity, numbers, sizeof(numbers));
	out_bytes(&identity, key->build_id.bytes, sizeof(key->build_id.bytes));
	out_text(&identity, key->path ? key->path : "");
	TRY(out_flush(&identity));
	return intern(&symbolizer->keys, identity.bytes, identity.length, id);
}

static struct tacho_error *make_object(struct symbolizer *symbolizer, const struct object_key *key,
				       struct object **object)
{
	struct object *made = arena_alloc(&symbolizer->arena, sizeof(*made));

	TRY_ALLOC(made);
	made->symbolizer = symbolizer;
	made->searched = OUT_MEMORY;
	made->key = *key;
	TRY_ALLOC(made->key.path = arena_string(&symbolizer->arena, key->path ? key->path : ""));
	if (key->anchor)
		TRY_ALLOC(made->key.anchor = arena_string(&symbolizer->arena, key->anchor));
	if (key->kind == OBJECT_KERNEL)
		symbolizer->kernel = made;
	if (key->kind == OBJECT_KERNEL || key->kind == OBJECT_MODULE || key->kind == OBJECT_VDSO)
		made->kernel = kernel_sameness(
			symbolizer, symbolizer->kernel ? &symbolizer->kernel->key : NULL);
	*object = made;
	return NULL;
}

struct tacho_error *symbolizer_object(struct symbolizer *symbolizer, const struct object_key *key,
				      struct object **object)
{
	uint32_t id;

	TRY(intern_key(symbolizer, key, &id));
	TRY(VEC_EXTEND_TO(&symbolizer->objects, (size_t)id + 1));
	if (!symbolizer->objects.items[id])
		TRY(make_object(symbolizer, key, &symbolizer->objects.items[id]));
	*object = symbolizer->objects.items[id];
	return NULL;
}

struct tacho_error *symbolizer_map_jitdump(struct symbolizer *symbolizer, int32_t pid,
					   const char *path, uint64_t time)
{
	const char *copy = arena_string(&symbolizer->arena, path);

	TRY_ALLOC(copy);
	return VEC_PUSH(&symbolizer->jitdumps,
			(struct jitdump_file){.pid = pid, .path = copy, .mapped_at = time});
}
