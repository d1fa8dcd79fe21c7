/* Pairs each call's entry with its exit. */
#include "analysis/syscall/tracer_state.h"

#include "analysis/syscall/effects.h"
#include "base/text.h"

#include <inttypes.h>

/* The kernel keeps this much of a string, by default, and then adds three dots. */
enum { KEPT_TEXT = 63, CUT_MARK = 3 };
#define FOREIGN_KEY (UINT64_C(1) << 32)

OUT_OF_LINE static struct tacho_error *
add_signature(struct tracer *tracer, const struct trace_source *source, uint64_t key)
{
	const struct arch *arch = arch_named(tracer->stream->info->arch);
	const struct syscall_row *row = syscall_row_of(arch, (int64_t)key);
	const char *name = row ? row->name : source->call_name;
	struct syscall_signature *signature;

	if (!name)
		TRY_ALLOC(name = arena_format(&tracer->arena, "syscall%s_%" PRIu32,
					      key & FOREIGN_KEY ? "32" : "", (uint32_t)key));
	if (source->role == SOURCE_NAMED_ENTRY && !(row && row->arguments))
		TRY(signature_of_format(name, source->format, arch, &tracer->arena, &signature));
	else
		TRY(signature_parse(name, row ? row->arguments : NULL, arch, &tracer->arena,
				    &signature));
	signature->is_selected = tracer->options.shows_calls &&
				 selection_has_call(tracer->options.selection, signature);
	signature->index = (uint32_t)tracer->signatures.count;
	tracer->totals.has_io_uring |= text_equal(name, "io_uring_enter");
	TRY(VEC_PUSH(&tracer->signatures, signature));
	return map_put(&tracer->signature_by_number, key, signature->index);
}

/* Sets *signature to NULL for what is no call, as after rt_sigreturn. */
static inline struct tacho_error *identify(struct tracer *tracer, const struct trace_source *source,
					   const struct sample *sample,
					   struct traced_thread **thread,
					   const struct syscall_signature **signature)
{
	uint64_t number;

	*signature = NULL;
	if (!tracepoint_number(source->number, sample, 0, &number) || (int32_t)number < 0)
		return NULL;
	*thread = tracer->latest_thread;
	if (!*thread || (*thread)->tid != sample->tid || (*thread)->pid != sample->pid)
		TRY(traced_thread_of(tracer, sample->pid, sample->tid, thread));
	uint64_t key = (uint32_t)number |
		       (tracer->processes.items[(*thread)->process].is_32_bit ? FOREIGN_KEY : 0);
	if ((*thread)->is_in_call && (*thread)->call_key == key && source->role == SOURCE_EXIT) {
		*signature = (*thread)->call.signature;
		return NULL;
	}
	if (source->role != SOURCE_EXIT)
		(*thread)->call_key = key;
	const uint32_t *index = map_find(&tracer->signature_by_number, key);

	if (index) {
		*signature = tracer->signatures.items[*index];
		return NULL;
	}
	TRY(add_signature(tracer, source, key));
	*signature = tracer->signatures.items[tracer->signatures.count - 1];
	return NULL;
}

static inline struct tacho_error *
set_scene(struct tracer *tracer, const struct traced_thread *thread, struct effect_scene *scene)
{
	const struct traced_process *process = &tracer->processes.items[thread->process];

	*scene = (struct effect_scene){.has_other_threads =
					       process->threads > 1 || process->has_unseen_threads,
				       .looks_up = !tracer->stream->reader,
				       .finds_target = tracer->options.finds_targets};
	return descriptors_of(&tracer->descriptors, thread->pid, &scene->table);
}

static inline bool concerns_files(const struct tracer *tracer,
				  const struct syscall_signature *signature)
{
	return tracer->totals.follows_descriptors &&
	       (signature->file_count || signature->effect || signature->first_path >= 0);
}

struct tacho_error *tracer_drop_call(struct tracer *tracer, struct traced_thread *thread)
{
	if (!thread->is_in_call)
		return NULL;
	thread->is_in_call = false;
	thread->call.state =
		thread->losses == tracer->losses || thread->call.signature->never_returns
			? CALL_NO_EXIT
			: CALL_UNPAIRED_ENTRY;
	return tracer_emit(tracer, &thread->call);
}

static void start_call(struct trace_entry *call, const struct syscall_signature *signature,
		       const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;

	*call = (struct trace_entry){.signature = signature,
				     .comm = resolved->thread->comm,
				     .pid = sample->pid,
				     .tid = sample->tid,
				     .cpu = sample->cpu};
}

static void read_arguments(struct trace_entry *call, const struct trace_source *source,
			   const struct sample *sample)
{
	for (int i = 0; i < call->signature->argument_count; i++)
		if (source->role == SOURCE_RAW_ENTRY)
			tracepoint_number(source->arguments[0], sample, (size_t)i,
					  &call->arguments[i]);
		else if (source->arguments[i])
			tracepoint_number(source->arguments[i], sample, 0, &call->arguments[i]);
}

static struct tacho_error *read_texts(struct trace_entry *call, const struct trace_source *source,
				      const struct sample *sample)
{
	for (int i = 0; i < call->signature->argument_count; i++) {
		const struct syscall_argument *argument = &call->signature->arguments[i];
		size_t size = 0;
		const char *bytes =
			source->texts[i] ? tracepoint_bytes(source->texts[i], sample, &size) : NULL;
		bool is_cut;

		if (!bytes || !argument_has_text(argument))
			continue;
		/* Where the kernel could not read the memory, there is not even a zero byte. */
		if (argument->kind == ARGUMENT_DATA) {
			is_cut = size < call->arguments[i + 1];
			if (!size && is_cut)
				continue;
		} else if (size) {
			size = strnlen(bytes, size);
			is_cut = size >= KEPT_TEXT + CUT_MARK &&
				 !memcmp(bytes + size - CUT_MARK, "...", CUT_MARK);
			size -= is_cut ? CUT_MARK : 0;
		} else {
			continue;
		}
		TRY_ALLOC(call->texts[argument->slot] = entry_text_new(bytes, size, is_cut));
	}
	return NULL;
}

struct tacho_error *take_call_entry(struct tracer *tracer, const struct trace_source *source,
				    const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	const struct syscall_signature *signature;
	struct traced_thread *thread;
	struct effect_scene scene;

	TRY(identify(tracer, source, sample, &thread, &signature));
	if (!signature)
		return NULL;
	struct trace_entry *call = &thread->call;
	bool is_new = !thread->is_in_call || call->signature != signature ||
		      thread->roles_seen & 1U << source->role || thread->losses != tracer->losses;

	if (is_new) {
		TRY(tracer_drop_call(tracer, thread));
		start_call(call, signature, resolved);
		if (tracer->options.reads_arguments)
			read_arguments(call, source, sample);
		call->start = sample->time;
		thread->is_in_call = true;
		thread->is_newborn = false;
		thread->roles_seen = 0;
		thread->losses = tracer->losses;
		thread->socket = 0;
	}
	thread->roles_seen |= 1U << source->role;
	if (source->role == SOURCE_NAMED_ENTRY) {
		/* A call that the table lacks is named by its own tracepoint, which may come
		 * second. */
		if (!signature->is_known &&
		    !syscall_row_of(signature->arch,
				    (int64_t)source_number(source, sample, source->number->name))) {
			TRY(add_signature(
				tracer, source,
				(uint32_t)source_number(source, sample, source->number->name)));
			call->signature = signature =
				tracer->signatures.items[tracer->signatures.count - 1];
		}
		if (tracer->options.reads_arguments)
			TRY(read_texts(call, source, sample));
	}
	if (tracer->options.stacks && !call->stack && signature->is_selected)
		TRY(tracer_take_stack(tracer, resolved, call));
	if (concerns_files(tracer, signature)) {
		TRY(set_scene(tracer, thread, &scene));
		if (is_new)
			TRY(effects_enter(&scene, call));
		if (signature->first_path >= 0)
			TRY(effects_follow_path(&scene, call));
	}
	return !source->has_exits ||
			       (signature->never_returns &&
				(source->role == SOURCE_RAW_ENTRY || !source->has_raw_entries))
		       ? tracer_drop_call(tracer, thread)
		       : NULL;
}

static bool is_exec(const struct syscall_signature *signature)
{
	return text_starts_with(signature->name, "execve");
}

static void complete_program(struct traced_thread *thread)
{
	struct trace_entry *call = &thread->call;
	AUTO_FREE struct entry_text *program = TAKE(thread->program);

	if (!text_equal(call->signature->name, "execve") || !call->signature->text_count)
		return;
	if (call->texts[0] && call->texts[0]->is_cut)
		open_file_release(TAKE(call->target));
	free(call->texts[0]);
	call->texts[0] = TAKE(program);
}

/* An exec that succeeds returns as the new program's execve, whichever call it was. */
static bool ends_call(const struct traced_thread *thread, const struct syscall_signature *signature,
		      int64_t result)
{
	return thread->is_in_call && (thread->call.signature == signature ||
				      (!result && is_exec(thread->call.signature)));
}

struct tacho_error *take_call_exit(struct tracer *tracer, const struct trace_source *source,
				   const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	const struct syscall_signature *signature;
	struct traced_thread *thread;
	struct effect_scene scene;
	uint64_t result;

	TRY(identify(tracer, source, sample, &thread, &signature));
	if (!signature || !tracepoint_number(source->arguments[0], sample, 0, &result))
		return NULL;
	struct trace_entry *call = &thread->call;
	bool follows_loss = thread->losses != tracer->losses;

	if (!follows_loss && ends_call(thread, signature, (int64_t)result)) {
		call->state = CALL_WHOLE;
		call->has_moved = call->cpu != sample->cpu;
	} else if (thread->is_newborn && !result && !follows_loss) {
		thread->is_newborn = false;
		return NULL;
	} else {
		TRY(tracer_drop_call(tracer, thread));
		start_call(call, signature, resolved);
		call->state = follows_loss ? CALL_UNPAIRED_EXIT : CALL_NO_ENTRY;
	}
	thread->is_in_call = false;
	thread->losses = tracer->losses;
	call->end = MAX(sample->time, call->start);
	call->result = (int64_t)result;
	if (UNLIKELY(thread->program))
		complete_program(thread);
	if (concerns_files(tracer, call->signature)) {
		TRY(set_scene(tracer, thread, &scene));
		TRY(effects_exit(&scene, call));
	}
	return tracer_emit(tracer, call);
}
