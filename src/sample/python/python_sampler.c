#include "perfdata/write/encode.h"
#include "sample/python/python_state.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/text.h"

struct tacho_error *python_add_problem(struct python_sampler *python, struct tacho_error *error,
				       uint32_t *problem)
{
	if (!error || error_is_no_memory(error))
		return error;
	const char *hint = tacho_error_hint(error);
	const char *text =
		arena_format(&python->arena, "Python's own frames are missing, since %s%s%s",
			     tacho_error_message(error), hint ? "; " : "", hint ? hint : "");

	tacho_error_free(error);
	TRY_ALLOC(text);
	for (*problem = 1; *problem <= python->problems.count; ++*problem)
		if (text_equal(python->problems.items[*problem - 1].text, text))
			return NULL;
	python->untold_problems++;
	return VEC_PUSH(&python->problems, (struct python_problem){.text = text});
}

/* The kernel runs a tracepoint's programs for every user of the tracepoint, so those get none. */
static bool wants_frames(const struct channel *channel)
{
	const struct event_attr *attr = &channel->event->attr;

	return channel->role == CHANNEL_SAMPLES && attr->type != PERF_TYPE_TRACEPOINT &&
	       attr->sample_type & PERF_SAMPLE_CALLCHAIN &&
	       (!attr->exclude_callchain_user ||
		attr->sample_type & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK));
}

static struct tacho_error *open_probe(struct python_sampler *python)
{
	if (python->sampler->setup.options->per_thread)
		return error_hint(error_new("they need a ring for each CPU"),
				  "leave out --per-thread");
	VEC_FOREACH(channel, &python->sampler->channels)
		if (wants_frames(channel) && channel->event->attr.write_backward)
			return error_hint(
				error_new("they cannot go into a ring that is overwritten"),
				"add --call-graph unwind");
	return python_probe_open(&python->probe);
}

struct tacho_error *python_sampler_create(struct sampler *sampler, const char *command,
					  struct python_sampler **python)
{
	bool is_wanted = false;

	VEC_FOREACH(channel, &sampler->channels)
		is_wanted |= wants_frames(channel);
	if (!is_wanted || sampler->setup.options->no_python_frames)
		return NULL;
	TRY_ALLOC(*python = malloc(sizeof(**python)));
	**python = (struct python_sampler){.sampler = sampler,
					   .probe = {.gate = -1, .gate_target = -1},
					   .is_expected = command && python_is_command(command),
					   .images.info = sampler->info,
					   .built = OUT_MEMORY};
	return python_add_problem(*python, open_probe(*python), &(*python)->problem);
}

void python_sampler_destroy(struct python_sampler *python)
{
	if (!python)
		return;
	python_probe_close(&python->probe);
	VEC_FOREACH(fd, &python->outputs)
		close(*fd);
	VEC_FREE(&python->outputs);
	images_free(&python->images);
	VEC_FREE(&python->files);
	interner_free(&python->instances);
	map_free(&python->instance_by_pid);
	VEC_FREE(&python->unregistered);
	VEC_FREE(&python->problems);
	VEC_FREE(&python->looked.states);
	arena_free(&python->arena);
	python_code_table_free(&python->codes);
	VEC_FOREACH(held, &python->held)
		out_free(held);
	VEC_FREE(&python->held);
	out_free(&python->built);
	free(python);
}

/* An event that no child inherits can wait for the first interpreter. Failure shows then. */
bool python_sampler_has_started(const struct python_sampler *python)
{
	return python && python->has_started;
}

void python_sampler_attach(struct python_sampler *python, const struct channel *channel, int fd)
{
	if (python && !python->problem && wants_frames(channel) && channel->event->attr.inherit)
		ioctl(fd, PERF_EVENT_IOC_SET_BPF, python->probe.gate);
}

/* Its records start as samples do, and end as the others of the ring do. */
static struct tacho_error *open_output(struct python_sampler *python, const struct outlet *outlet)
{
	const struct event_attr *common = &python->sampler->side_band.attr;
	struct event_attr attr = {.type = PERF_TYPE_SOFTWARE,
				  .size = PERF_ATTR_SIZE_VER5,
				  .config = PERF_COUNT_SW_BPF_OUTPUT,
				  .sample_period = 1,
				  .sample_type =
					  common->sample_type | PERF_SAMPLE_IP | PERF_SAMPLE_RAW,
				  .read_format = common->read_format & PERF_FORMAT_LOST,
				  .sample_id_all = 1,
				  .use_clockid = common->use_clockid,
				  .clockid = common->clockid};
	AUTO_CLOSE int fd =
		(int)syscall(SYS_perf_event_open, &attr, -1, outlet->cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, outlet->fds.items[0]) < 0)
		return error_from_errno(errno, "a BPF program cannot write to the rings");
	python->message_offset = sizeof(uint64_t) * (size_t)__builtin_popcountll(attr.sample_type);
	TRY(python_probe_set_output(&python->probe, outlet->cpu, fd));
	TRY(VEC_PUSH(&python->outputs, fd));
	take_fd(&fd);
	return NULL;
}

static struct tacho_error *load_and_connect(struct python_sampler *python)
{
	const struct sampler *sampler = python->sampler;

	TRY(python_probe_load(&python->probe));
	while (python->held.count < sampler->outlets.count)
		TRY(VEC_PUSH(&python->held, OUT_MEMORY));
	VEC_FOREACH(outlet, &sampler->outlets)
		if (outlet->kind == RING_SAMPLES)
			TRY(open_output(python, outlet));
	VEC_FOREACH(channel, &sampler->channels)
		for (size_t i = 0; wants_frames(channel) && i < channel->fds.count; i++)
			if (ioctl(channel->fds.items[i], PERF_EVENT_IOC_SET_BPF,
				  python->probe.gate) < 0 &&
			    errno != EEXIST)
				return error_from_errno(errno, "the event %s takes no BPF program",
							channel->event->name);
	return NULL;
}

struct tacho_error *python_start(struct python_sampler *python, const struct record_sink *sink)
{
	if (python->problem || python->has_started)
		return NULL;
	python->has_started = true;
	TRY(python_add_problem(python, load_and_connect(python), &python->problem));
	return python->problem ? NULL : python_tell_status(python, "", sink);
}

static struct tacho_error *send_built(struct python_sampler *python, const struct record_sink *sink)
{
	TRY(out_flush(&python->built));
	python->built.length = 0;
	return sink->add(sink->context,
			 &(struct record){.header = (const void *)python->built.bytes});
}

struct tacho_error *python_tell_status(struct python_sampler *python, const char *text,
				       const struct record_sink *sink)
{
	struct out *out = &python->built;

	encode_begin(out, RECORD_HEADER_EVENT_TYPE, 0);
	encode_u64(out, TAG_INTERPRETER_STATUS);
	out_bytes(out, text, strlen(text) + 1);
	out_repeat(out, 0, OWN_RECORD_LEAST - (long)out->length);
	encode_end(out, 0);
	return send_built(python, sink);
}

struct tacho_error *python_tell_functions(struct python_sampler *python,
					  const struct record_sink *sink)
{
	while (python->told_functions < python->codes.functions.keys.count) {
		python_code_encode_function(&python->codes, python->told_functions++,
					    &python->built);
		TRY(send_built(python, sink));
	}
	return NULL;
}

struct tacho_error *python_sampler_describe(struct python_sampler *python,
					    const struct record_sink *sink)
{
	if (!python)
		return NULL;
	VEC_FOREACH(problem, &python->problems)
		problem->is_told = false;
	python->untold_problems = python->problems.count;
	python->told_functions = 0;
	if (python->has_started && !python->problem)
		TRY(python_tell_status(python, "", sink));
	/* Loading takes as long as Python needs to start, so it had better come first. */
	if (python->is_expected)
		TRY(python_start(python, sink));
	return python_tell_functions(python, sink);
}

/* NULL for a real sample. *size is the message's own. */
static const struct python_message *message_in(const struct python_sampler *python,
					       const struct perf_event_header *header, size_t *size)
{
	if (header->type != PERF_RECORD_SAMPLE ||
	    header->size < python->message_offset + sizeof(struct python_message))
		return NULL;
	const struct python_message *message =
		(const void *)((const char *)header + python->message_offset);

	*size = header->size - python->message_offset;
	return message->size == *size - sizeof(message->size) &&
			       (message->magic == PYTHON_STACK_MAGIC ||
				message->magic == PYTHON_CODE_MAGIC)
		       ? message
		       : NULL;
}

bool python_sampler_owns(const struct python_sampler *python,
			 const struct perf_event_header *header)
{
	return python && python->outputs.count && message_in(python, header, &(size_t){0});
}

static struct tacho_error *replace_with_built(struct python_sampler *python,
					      const struct perf_event_header **header)
{
	encode_end(&python->built, 0);
	TRY(out_flush(&python->built));
	python->built.length = 0;
	*header = (const void *)python->built.bytes;
	return NULL;
}

/* A ring tells of a loss in the name of whichever event writes next, and no reader knows outputs.
 */
static struct tacho_error *rename_loss(struct python_sampler *python,
				       const struct perf_event_header **header)
{
	const struct sampler *sampler = python->sampler;
	uint64_t id = sampler->channels.items[0].ids.items[0];
	struct out *out = &python->built;

	if (recording_info_event(sampler->info, *(const uint64_t *)(*header + 1)))
		return NULL;
	out_bytes(out, *header, (*header)->size);
	TRY(out_flush(out));
	memcpy(out->bytes + sizeof(**header), &id, sizeof(id));
	if (sampler->side_band.attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		memcpy(out->bytes + out->length - sizeof(id), &id, sizeof(id));
	return replace_with_built(python, header);
}

/* Builds a copy of the sample that is `less` bytes shorter, at the cost of its copy of the stack.
 */
static bool build_shortened(struct python_sampler *python, const struct perf_event_header *header,
			    size_t less)
{
	struct out *out = &python->built;
	struct record record;
	struct sample sample;

	if (!record_identify(python->sampler->info, header, &record) ||
	    !record_decode_sample(&record, &sample) || sample.stack_room <= less)
		return false;
	size_t room = sample.stack_room - less;
	size_t start = (size_t)((const char *)sample.stack - (const char *)header);
	size_t rest = start + sample.stack_room + sizeof(uint64_t);

	out_bytes(out, header, start - sizeof(uint64_t));
	encode_u64(out, room);
	out_bytes(out, sample.stack, room);
	encode_u64(out, MIN(sample.stack_size, room));
	out_bytes(out, (const char *)header + rest, header->size - rest);
	return true;
}

static struct tacho_error *pair_up(struct python_sampler *python, struct out *held,
				   const struct perf_event_header **header,
				   const struct record_sink *sink)
{
	size_t size, held_size = held->length;
	const struct python_message *message = message_in(python, *header, &size);

	held->length = 0;
	if (message) {
		*header = NULL;
		if (message->magic == PYTHON_CODE_MAGIC)
			TRY(python_code_add(&python->codes, (const void *)message, size));
		else
			python_code_encode_stack(&python->codes, (const void *)message, size, held);
		TRY(out_flush(held));
		return python_tell_functions(python, sink);
	}
	if ((*header)->type == PERF_RECORD_LOST)
		return rename_loss(python, header);
	if ((*header)->type != PERF_RECORD_SAMPLE || !held_size)
		return NULL;
	size = (*header)->size + held_size;
	if (size <= RECORD_SIZE_LIMIT)
		out_bytes(&python->built, *header, (*header)->size);
	else if (!build_shortened(python, *header, align_up(size - RECORD_SIZE_LIMIT, 8)))
		return NULL;
	out_bytes(&python->built, held->bytes, held_size);
	return replace_with_built(python, header);
}

struct tacho_error *python_sampler_take(struct python_sampler *python, const struct outlet *outlet,
					const struct perf_event_header **header,
					const struct record_sink *sink)
{
	struct record record;

	if (!python)
		return NULL;
	bool is_of_interest = (*header)->type != PERF_RECORD_SAMPLE || python->unregistered.count ||
			      (python->untold_problems && python->instance_by_pid.count);

	if (is_of_interest && record_identify(python->sampler->info, *header, &record))
		TRY(python_follow_processes(python, &record, sink));
	if (!python->outputs.count || outlet->kind != RING_SAMPLES)
		return NULL;
	return pair_up(python, &python->held.items[outlet - python->sampler->outlets.items], header,
		       sink);
}

static struct tacho_error *watch(void *context, const struct record *record)
{
	struct python_sampler *python = context;

	TRY(python_follow_processes(python, record, python->watched));
	return python->watched->add(python->watched->context, record);
}

const struct record_sink *python_sampler_watch(struct python_sampler *python,
					       const struct record_sink *sink)
{
	if (!python)
		return sink;
	python->watched = sink;
	python->watching = (struct record_sink){.add = watch, .context = python};
	return &python->watching;
}

uint64_t python_sampler_lost(const struct python_sampler *python)
{
	return python ? python->lost : 0;
}

uint64_t python_sampler_take_lost(struct python_sampler *python)
{
	uint64_t before = python_sampler_lost(python), total = 0;
	struct {
		uint64_t count, lost;
	} values;

	if (!python)
		return 0;
	VEC_FOREACH(fd, &python->outputs)
		if (read(*fd, &values, sizeof(values)) == sizeof(values))
			total += values.lost;
	python->lost = MAX(total, before);
	return python->lost - before;
}
