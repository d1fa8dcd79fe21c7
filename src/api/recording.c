#include <tacho/recording.h>

#include "api/options.h"
#include "stream/stream.h"

#define KNOWN_FLAGS (TACHO_RECORDING_INLINES | TACHO_RECORDING_LINES | TACHO_RECORDING_MANGLED)

struct tacho_recording {
	struct stream *stream;
	struct notes notes;
	struct arena strings;
	bool with_lines, ended, failed;
	struct tacho_sample sample;
	VEC(struct tacho_frame) frames;
	VEC(const struct tacho_frame *) frame_pointers;
};

DEFINE_AUTO(struct tacho_recording, tacho_recording_close)

static struct tacho_error *keep(struct tacho_recording *recording, const char **text)
{
	if (*text)
		TRY_ALLOC(*text = arena_string(&recording->strings, *text));
	return NULL;
}

struct tacho_error *tacho_recording_open(const char *path,
					 const struct tacho_recording_options *options,
					 struct tacho_recording **recording)
{
	struct tacho_recording_options wanted = {0};

	TRY(options_copy(options, &wanted, sizeof(wanted)));
	TRY(options_check_flags(wanted.flags, KNOWN_FLAGS));

	AUTO(tacho_recording_close_p) struct tacho_recording *opened = calloc(1, sizeof(*opened));
	TRY_ALLOC(opened);
	opened->notes = (struct notes){.emit = wanted.on_note, .context = wanted.note_context};
	opened->with_lines = wanted.flags & TACHO_RECORDING_LINES;
	TRY(keep(opened, &path));
	TRY(keep(opened, &wanted.symfs));
	TRY(keep(opened, &wanted.kallsyms));
	TRY(keep(opened, &wanted.vmlinux));

	struct stream_options resolving = {
		.path = path,
		.symfs = wanted.symfs,
		.kallsyms = wanted.kallsyms,
		.vmlinux = wanted.vmlinux,
		.keep_mangled = wanted.flags & TACHO_RECORDING_MANGLED,

		.inlines = wanted.flags & TACHO_RECORDING_INLINES,
		.max_stack = wanted.max_stack,
		.notes = &opened->notes,
	};
	TRY(stream_open(&resolving, &opened->stream));
	TRY(stream_start(opened->stream,
			 (struct stream_needs){.detail = DETAIL_ADDRESS, .stacks = true}));
	*recording = TAKE(opened);
	return NULL;
}

static struct tacho_error *describe_frame(struct tacho_recording *recording, uint32_t id,
					  uint64_t address, struct tacho_frame *frame)
{
	struct frames *frames = &recording->stream->frames;
	struct source_frame source = {0};

	if (recording->with_lines)
		TRY(frame_source(frames, id, &source));
	const struct function *function = frame_function(frames, id);
	*frame = (struct tacho_frame){
		.address = address,
		.function = function->name,
		.offset = function->symbol ? frames->frames.items[id].symbol_offset : 0,
		.object = function->image ? function->image->long_name : NULL,
		.file = source.file,
		.line = source.line,
		.inlined = function->kind == FRAME_INLINED,
		.kernel = function->level == 'k',
	};
	return NULL;
}

static struct tacho_error *describe_sample(struct tacho_recording *recording,
					   const struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;

	TRY(VEC_EXTEND_TO(&recording->frames, resolved->depth));
	TRY(VEC_EXTEND_TO(&recording->frame_pointers, resolved->depth));
	for (size_t i = 0; i < resolved->depth; i++) {
		recording->frame_pointers.items[i] = &recording->frames.items[i];
		TRY(describe_frame(recording, resolved->stack[i], resolved->addresses[i],
				   &recording->frames.items[i]));
	}
	recording->sample = (struct tacho_sample){
		.event = sample->event->name,
		.comm = resolved->thread->comm,
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = sample->cpu,
		.time = sample->time,
		.period = sample->period,
		.data_address = sample->address,
		.depth = resolved->depth,
		.frames = recording->frame_pointers.items,
	};
	return NULL;
}

static struct tacho_error *advance(struct tacho_recording *recording)
{
	struct stream_event event;

	TRY(stream_next(recording->stream, &event));
	if (event.kind)
		return describe_sample(recording, event.resolved);
	recording->ended = true;
	stream_state_trust(recording->stream, &recording->notes);
	return NULL;
}

struct tacho_error *tacho_recording_next(struct tacho_recording *recording,
					 const struct tacho_sample **sample)
{
	if (recording->failed)
		return error_new("the recording cannot be read on after an error");
	struct tacho_error *error = recording->ended ? NULL : advance(recording);

	recording->failed = error;
	if (!error)
		*sample = recording->ended ? NULL : &recording->sample;
	return error;
}

uint64_t tacho_recording_lost_samples(const struct tacho_recording *recording)
{
	return trust_lost_samples(&recording->stream->trust);
}

void tacho_recording_close(struct tacho_recording *recording)
{
	if (!recording)
		return;
	stream_close(recording->stream);
	VEC_FREE(&recording->frames);
	VEC_FREE(&recording->frame_pointers);
	arena_free(&recording->strings);
	free(recording);
}
