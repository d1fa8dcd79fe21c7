/* Running processes and cgroups, from /proc and the cgroup file system. */
#include "sample/synthesize.h"

#include "base/file.h"
#include "base/text.h"
#include "count/cgroup.h"
#include "object/elf_file.h"
#include "perfdata/write/encode.h"
#include "symbol/running_process.h"

#include <stdio.h>
#include <sys/mman.h>

enum { PROC_PATH_SIZE = 96, CGROUP_DEPTH_LIMIT = 64 };

#define MAPS_SIZE_LIMIT (1024 * MIB)

void synthesizer_free(struct synthesizer *synthesizer)
{
	out_free(&synthesizer->built);
	map_free(&synthesizer->done_processes);
	interner_free(&synthesizer->files);
	VEC_FREE(&synthesizer->file_build_ids);
}

static size_t begin_for_task(struct out *out, uint32_t type, uint16_t misc, pid_t pid, pid_t tid)
{
	size_t start = encode_begin(out, type, misc);

	encode_u32(out, (uint32_t)pid);
	encode_u32(out, (uint32_t)tid);
	return start;
}

static struct tacho_error *send_record(struct synthesizer *synthesizer, size_t start, pid_t pid,
				       pid_t tid)
{
	encode_sample_id(&synthesizer->built, &synthesizer->info->events.items[0]->attr,
			 &(struct sample){.pid = pid, .tid = tid, .time = synthesizer->time});
	encode_end(&synthesizer->built, start);
	return sink_take(synthesizer->sink, synthesizer->info, &synthesizer->built);
}

struct tacho_error *synthesize_name(struct synthesizer *synthesizer, pid_t pid, pid_t tid,
				    const char *name)
{
	size_t start = begin_for_task(&synthesizer->built, PERF_RECORD_COMM, 0, pid, tid);

	encode_name(&synthesizer->built, start, name);
	return send_record(synthesizer, start, pid, tid);
}

struct tacho_error *synthesize_mapping(struct synthesizer *synthesizer,
				       const struct mmap_record *mapping, uint16_t misc)
{
	struct mmap_record stored = *mapping;

	if (!synthesizer->build_ids)
		stored.build_id.size = 0;
	size_t start = encode_mapping(&synthesizer->built, misc, &stored);
	return send_record(synthesizer, start, mapping->pid, mapping->tid);
}

/* A line of /proc/PID/maps: "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH". */
static bool parse_mapping(char *line, struct mmap_record *mapping)
{
	char *next;

	mapping->start = strtoull(line, &next, 16);
	if (*next != '-')
		return false;
	mapping->length = strtoull(next + 1, &next, 16) - mapping->start;
	if (strnlen(next, 6) < 6)
		return false;
	mapping->protection = (next[1] == 'r' ? PROT_READ : 0) | (next[2] == 'w' ? PROT_WRITE : 0) |
			      (next[3] == 'x' ? PROT_EXEC : 0);
	mapping->flags = next[4] == 's' ? MAP_SHARED : MAP_PRIVATE;
	mapping->file_offset = strtoull(next + 5, &next, 16);
	mapping->major = (uint32_t)strtoul(next, &next, 16);
	mapping->minor = (uint32_t)strtoul(next + (*next == ':'), &next, 16);
	mapping->inode = strtoull(next, &next, 10);
	next += strspn(next, " ");
	mapping->path = *next ? next : "//anon";
	return true;
}

/* From the very file that is mapped, even if it is deleted or on a mount of the process's own. */
static struct tacho_error *read_build_id(struct mmap_record *mapping)
{
	struct object_key key = {.kind = OBJECT_FILE,
				 .path = mapping->path,
				 .inode = mapping->inode,
				 .pid = mapping->tid};
	AUTO(elf_file_close_p) struct elf_file *file = NULL;
	AUTO_CLOSE int fd = -1;

	TRY(error_unless_optional(process_open_mapped(&key, &fd)));
	if (fd >= 0)
		TRY(error_unless_optional(elf_file_map(fd, mapping->path, &file)));
	if (file)
		mapping->build_id = file->build_id;
	return NULL;
}

static struct tacho_error *find_build_id(struct synthesizer *synthesizer,
					 struct mmap_record *mapping)
{
	const uint64_t file[] = {mapping->major, mapping->minor, mapping->inode};
	uint32_t index;

	TRY(intern(&synthesizer->files, file, sizeof(file), &index));
	if (index == synthesizer->file_build_ids.count) {
		TRY(read_build_id(mapping));
		TRY(VEC_PUSH(&synthesizer->file_build_ids, mapping->build_id));
	}
	mapping->build_id = synthesizer->file_build_ids.items[index];
	return NULL;
}

/* Through a thread, since the first one has no mappings once it has ended. Sets *found if any. */
static struct tacho_error *synthesize_mappings(struct synthesizer *synthesizer, pid_t pid,
					       pid_t tid, bool *found)
{
	char path[PROC_PATH_SIZE];
	AUTO_FREE char *text = NULL;
	size_t size;

	snprintf(path, sizeof(path), "/proc/%d/maps", tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		TRY(error_unless_optional(file_read_all(fd, path, MAPS_SIZE_LIMIT, &text, &size)));
	*found = fd < 0 || (text && *text);
	for (char *rest = text, *line; rest && (line = text_next_line(&rest));) {
		struct mmap_record mapping = {.pid = pid, .tid = tid};

		if (!parse_mapping(line, &mapping))
			continue;
		bool is_code = mapping.protection & PROT_EXEC;
		if (!is_code && !(synthesizer->data_mappings && mapping.protection & PROT_READ))
			continue;
		if (synthesizer->build_ids && mapping.inode && is_code)
			TRY(find_build_id(synthesizer, &mapping));
		TRY(synthesize_mapping(synthesizer, &mapping,
				       PERF_RECORD_MISC_USER |
					       (is_code ? 0 : PERF_RECORD_MISC_MMAP_DATA)));
	}
	return NULL;
}

static struct tacho_error *synthesize_namespaces(struct synthesizer *synthesizer, pid_t pid,
						 pid_t tid)
{
	static const char *const kinds[NR_NAMESPACES] = {"net",  "uts", "ipc",   "pid",
							 "user", "mnt", "cgroup"};
	struct out *out = &synthesizer->built;
	size_t start = begin_for_task(out, PERF_RECORD_NAMESPACES, 0, pid, tid);

	encode_u64(out, ARRAY_SIZE(kinds));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		char path[PROC_PATH_SIZE];
		struct stat status;

		snprintf(path, sizeof(path), "/proc/%d/ns/%s", tid, kinds[i]);
		bool known = stat(path, &status) == 0;
		encode_u64(out, known ? status.st_dev : 0);
		encode_u64(out, known ? status.st_ino : 0);
	}
	return send_record(synthesizer, start, pid, tid);
}

static struct tacho_error *synthesize_thread(struct synthesizer *synthesizer, pid_t pid, pid_t tid)
{
	enum { NAME_SIZE = 16 };
	char path[PROC_PATH_SIZE], name[128];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/comm", pid, tid);
	if (!file_read_value(AT_FDCWD, path, name, sizeof(name)))
		return NULL;
	/* Kernel threads show longer names than their records ever have. */
	name[NAME_SIZE - 1] = '\0';
	if (tid != pid && !synthesizer->time) {
		struct out *out = &synthesizer->built;
		size_t start = begin_for_task(out, PERF_RECORD_FORK, 0, pid, pid);

		encode_u32(out, (uint32_t)tid);
		encode_u32(out, (uint32_t)pid);
		encode_u64(out, 0);
		TRY(send_record(synthesizer, start, pid, tid));
	}
	TRY(synthesize_name(synthesizer, pid, tid, name));
	return synthesizer->namespaces ? synthesize_namespaces(synthesizer, pid, tid) : NULL;
}

struct tacho_error *synthesize_process(struct synthesizer *synthesizer, pid_t pid)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};
	char path[PROC_PATH_SIZE];
	bool has_mappings = synthesizer->skips_mappings;
	pid_t tid;

	if (map_find(&synthesizer->done_processes, (uint64_t)pid))
		return NULL;
	TRY(map_put(&synthesizer->done_processes, (uint64_t)pid, 0));
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	TRY(error_unless_optional(folder_list(AT_FDCWD, path, &arena, &names)));
	TRY(synthesize_thread(synthesizer, pid, pid));
	if (!has_mappings)
		TRY(synthesize_mappings(synthesizer, pid, pid, &has_mappings));
	VEC_FOREACH(name, &names) {
		if (!parse_int(*name, &tid) || tid == pid)
			continue;
		TRY(synthesize_thread(synthesizer, pid, tid));
		if (!has_mappings)
			TRY(synthesize_mappings(synthesizer, pid, tid, &has_mappings));
	}
	return NULL;
}

struct tacho_error *synthesize_all_processes(struct synthesizer *synthesizer)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};
	pid_t pid;

	TRY(folder_list(AT_FDCWD, "/proc", &arena, &names));
	VEC_FOREACH(name, &names)
		if (parse_int(*name, &pid))
			TRY(synthesize_process(synthesizer, pid));
	return NULL;
}

/* A cgroup's id is its folder's inode number. */
static struct tacho_error *synthesize_cgroup(struct synthesizer *synthesizer, int folder,
					     const char *path, int depth)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};
	struct stat status;

	if (depth > CGROUP_DEPTH_LIMIT || fstat(folder, &status) < 0)
		return NULL;
	size_t start = encode_begin(&synthesizer->built, PERF_RECORD_CGROUP, 0);
	encode_u64(&synthesizer->built, status.st_ino);
	encode_name(&synthesizer->built, start, *path ? path : "/");
	TRY(send_record(synthesizer, start, 0, 0));
	TRY(error_unless_optional(folder_list(folder, ".", &arena, &names)));
	VEC_FOREACH(name, &names) {
		AUTO_CLOSE int child = openat(folder, *name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (child < 0)
			continue;
		const char *child_path = arena_format(&arena, "%s/%s", path, *name);
		TRY_ALLOC(child_path);
		TRY(synthesize_cgroup(synthesizer, child, child_path, depth + 1));
	}
	return NULL;
}

struct tacho_error *synthesize_cgroups(struct synthesizer *synthesizer)
{
	AUTO_CLOSE int root = -1;

	TRY(cgroup_open("/", &root));
	return synthesize_cgroup(synthesizer, root, "", 0);
}
