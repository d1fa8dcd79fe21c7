/* Finds the processes that run Python, and tells the BPF program where each has its interpreter. */
#include "runtime/runtime.h"
#include "sample/python/python_state.h"
#include "symbol/running_process.h"

#include <sys/mman.h>

const struct python_instance *python_instance_of(const struct python_sampler *python, int32_t pid)
{
	const uint32_t *id = map_find(&python->instance_by_pid, (uint64_t)pid);

	return id ? interned_bytes(&python->instances, *id) : NULL;
}

/* Leaves it unread if the process has gone and taken the way to the file along. */
static struct tacho_error *read_file(struct python_sampler *python, const struct image *image,
				     struct python_file *file)
{
	AUTO(elf_file_close_p) struct elf_file *elf = NULL;
	AUTO_CLOSE int fd = -1;

	TRY(error_unless_optional(process_open_mapped(&image->key, &fd)));
	if (fd >= 0)
		TRY(error_unless_optional(elf_file_map(fd, image->long_name, &elf)));
	if (!elf || !elf->elf)
		return NULL;
	file->is_read = true;
	VEC_FOREACH(segment, &elf->segments)
		if (segment->is_code && !file->code_shift)
			file->code_shift = segment->address - segment->offset;
	return python_add_problem(python, python_interpreter_read(elf, &file->interpreter),
				  &file->problem);
}

static struct tacho_error *put_instance(struct python_sampler *python, int32_t pid,
					const struct python_instance *instance)
{
	uint32_t id;

	TRY(intern(&python->instances, instance, sizeof(*instance), &id));
	return map_put(&python->instance_by_pid, (uint64_t)pid, id);
}

static struct tacho_error *register_process(struct python_sampler *python, int32_t pid,
					    bool *is_done)
{
	const struct python_instance *known = python_instance_of(python, pid);
	struct python_process_key key;

	*is_done = true;
	if (!known || known->problem || !python_process_key_read(pid, &key))
		return NULL;
	*is_done = key.code_start;
	if (!*is_done)
		return NULL;
	struct python_instance instance;

	memcpy(&instance, known, sizeof(instance));
	TRY(python_add_problem(
		python,
		key.stack_start
			? python_probe_add_process(&python->probe, &key, &known->process)
			: error_hint(
				  error_new("this user may not look into other users' processes"),
				  "record as root"),
		&instance.problem));
	return put_instance(python, pid, &instance);
}

/* A program is mapped in the midst of its exec. The mappings that follow bring another try. */
static struct tacho_error *register_processes(struct python_sampler *python)
{
	int_vec *pids = &python->unregistered;

	for (size_t i = pids->count; i--;) {
		bool is_done;

		TRY(register_process(python, pids->items[i], &is_done));
		if (is_done)
			pids->items[i] = pids->items[--pids->count];
	}
	return NULL;
}

static struct tacho_error *follow_mapping(struct python_sampler *python,
					  const struct mmap_record *mmap,
					  const struct record_sink *sink)
{
	struct python_instance instance;
	struct image *image;

	if (!(mmap->protection & PROT_EXEC) || runtime_of_file(mmap->path) != &python_runtime)
		return NULL;
	TRY(images_find(&python->images, mmap, false, &image));
	TRY(VEC_EXTEND_TO(&python->files, (size_t)image->index + 1));
	struct python_file *file = &python->files.items[image->index];

	if (!file->is_read)
		TRY(read_file(python, image, file));
	if (!file->problem && !file->interpreter.runtime)
		return NULL;
	if (!file->problem)
		TRY(python_start(python, sink));
	if (!file->problem && python->problem && file->interpreter.layout.minor >= 12 &&
	    python_process_announces_code(mmap->pid))
		return python_tell_status(python, "", sink);
	uint64_t shift = mmap->start - mmap->file_offset - file->code_shift;

	memset(&instance, 0, sizeof(instance));
	instance.process.runtime = file->interpreter.runtime + shift;
	instance.process.code_type = file->interpreter.code_type + shift;
	instance.process.layout = file->interpreter.layout;
	instance.problem = file->problem ? file->problem : python->problem;
	TRY(put_instance(python, mmap->pid, &instance));
	return VEC_PUSH(&python->unregistered, mmap->pid);
}

static struct tacho_error *tell_problem(struct python_sampler *python, const struct record *record,
					const struct record_sink *sink)
{
	struct sample sample;
	const struct python_instance *instance = record_decode_sample(record, &sample)
							 ? python_instance_of(python, sample.pid)
							 : NULL;

	if (!instance || !instance->problem ||
	    python->problems.items[instance->problem - 1].is_told)
		return NULL;
	python->problems.items[instance->problem - 1].is_told = true;
	python->untold_problems--;
	return python_tell_status(python, python->problems.items[instance->problem - 1].text, sink);
}

static struct tacho_error *follow_fork(struct python_sampler *python,
				       const struct task_record *task)
{
	const uint32_t *parent = map_find(&python->instance_by_pid, (uint64_t)task->parent_pid);

	/* Rings are not read in time order, so what is known of the child may be the newer. */
	return parent && !python_instance_of(python, task->pid)
		       ? map_put(&python->instance_by_pid, (uint64_t)task->pid, *parent)
		       : NULL;
}

struct tacho_error *python_follow_processes(struct python_sampler *python,
					    const struct record *record,
					    const struct record_sink *sink)
{
	uint32_t type = record->header->type;
	struct mmap_record mmap;
	struct task_record task;

	if (type == PERF_RECORD_MMAP2 && record_decode_mmap(record, &mmap))
		TRY(follow_mapping(python, &mmap, sink));
	else if (type == PERF_RECORD_FORK && record_decode_task(record, &task))
		TRY(follow_fork(python, &task));
	else if (type == PERF_RECORD_SAMPLE && python->untold_problems)
		TRY(tell_problem(python, record, sink));
	return register_processes(python);
}
