#include "stream/resolve.h"

#include "base/text.h"

/* The default of kernel.perf_event_max_stack. */
#define USUAL_CALLCHAIN_LIMIT 127

static bool fills_callchain(const struct sample *sample)
{
	const struct event_attr *attr = &sample->event->attr;
	size_t limit = attr->sample_max_stack ? attr->sample_max_stack : USUAL_CALLCHAIN_LIMIT,
	       frames = 0;

	if (sample->callchain_length < limit)
		return false;
	for (size_t i = 0; i < sample->callchain_length; i++)
		frames += sample->callchain[i] < PERF_CONTEXT_MAX;
	return frames == limit;
}

/* A ring's next sample is most often the same thread's. A wrong guess costs nothing. */
static inline void prefetch_upcoming(const struct stream *stream,
				     const struct resolved_sample *resolved, struct place place)
{
	size_t ip_word = resolved->sample->event->attr.sample_type & PERF_SAMPLE_IDENTIFIER ? 2 : 1;
	const struct perf_event_header *upcoming = order_upcoming(&stream->record.rest);

	if (!upcoming || upcoming->size <= 8 * ip_word + 8)
		return;
	place.address = ((const uint64_t *)upcoming)[ip_word];
	place.cpumode = upcoming->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	place.mapping = find_mapping(stream->table, resolved->thread, place.cpumode, place.address);
	frames_prefetch(&stream->frames, &place);
}

static inline struct tacho_error *resolve_leaf(struct stream *stream,
					       struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	const struct stream_needs *needs = &stream->needs;
	struct place place = {
		.mapping =
			find_mapping(stream->table, resolved->thread, sample->cpumode, sample->ip),
		.address = sample->ip,
		.time = sample->time,
		.cpumode = sample->cpumode,
		/* Where lines do not matter, the leaf can share the stack's first lookup. */
		.with_inlines = needs->stacks && stream->options.inlines &&
				needs->detail != DETAIL_ADDRESS};
	bool named;

	resolved->leaf_position = place_position(&place);
	resolved->leaf_image = place.mapping ? place.mapping->image : NULL;
	if (needs->leaves_unnamed)
		return NULL;
	prefetch_upcoming(stream, resolved, place);
	TRY(frames_find(&stream->frames, &place, &resolved->leaf, &named));
	while (place.with_inlines && stream->frames.frames.items[resolved->leaf].caller != NO_FRAME)
		resolved->leaf = stream->frames.frames.items[resolved->leaf].caller;
	if (resolved->hidden || needs->detail == DETAIL_OBJECT)
		return NULL;
	return trust_add_leaf(&stream->trust, sample->event->index, resolved->leaf_image, named);
}

static inline void take_stack(struct stream *stream, struct resolved_sample *resolved)
{
	const struct stack_builder *builder = &stream->builder;

	stack_counts_add_stack(&stream->trust.stacks, &builder->unwound);
	stream->trust.full_callchains += fills_callchain(resolved->sample);
	resolved->stack = builder->stack.items;
	resolved->addresses = builder->addresses.items;
	resolved->positions = builder->positions.items;
	resolved->depth = builder->stack.count;
}

/* Where the sampled instruction is folded away, the first frame that stays is the leaf. */
OUT_OF_LINE static struct tacho_error *resolve_interpreted(struct stream *stream,
							   struct resolved_sample *resolved)
{
	const struct perf_event_header *header = stream->record.header;
	const struct sample *sample = resolved->sample;
	struct stack_builder *builder = &stream->builder;
	enum splice_result result;
	size_t leaf = 0;

	TRY(stack_build_spliced(
		builder, resolved->thread, sample,
		header && header->type == PERF_RECORD_SAMPLE ? interpreted_stack_of(header) : NULL,
		&result));
	stream->trust.interpreter.samples[result] +=
		sample->event->attr.type != PERF_TYPE_TRACEPOINT;
	stream->trust.interpreter.waits_without_frames +=
		result == SPLICE_MISSING && sample->event->name &&
		text_equal(sample->event->name, "sched:sched_switch");
	if (stream->needs.stacks)
		take_stack(stream, resolved);
	if (!builder->splicer.has_folded_leaf)
		return resolve_leaf(stream, resolved);
	while (frame_function(&stream->frames, builder->stack.items[leaf])->kind == FRAME_INLINED)
		leaf++;
	resolved->leaf = builder->stack.items[leaf];
	resolved->leaf_image = frame_function(&stream->frames, resolved->leaf)->image;
	resolved->leaf_position = builder->positions.items[leaf];
	return trust_add_leaf(&stream->trust, sample->event->index, resolved->leaf_image, true);
}

static inline struct tacho_error *resolve(struct stream *stream, const struct sample *sample)
{
	struct resolved_sample *resolved = &stream->resolved;
	struct stack_builder *builder = &stream->builder;
	struct thread *thread;

	TRY(process_table_thread(stream->table, sample->pid, sample->tid, &thread));
	*resolved = (struct resolved_sample){
		.sample = sample,
		.thread = thread,
		.stack = &resolved->leaf,
		.addresses = &sample->ip,
		.positions = &resolved->leaf_position,
		.depth = 1,
		.hidden = filter_has_threads(&stream->filter) &&
			  !filter_accepts_thread(&stream->filter, sample, thread->comm)};
	stream->trust.samples++;
	if (stream->needs.records_as_they_are || stream->needs.without_code)
		return NULL;
	if (UNLIKELY(builder->splicer.is_needed) && !resolved->hidden &&
	    !stream->needs.leaves_unnamed && (stream->needs.stacks || builder->splicer.folds))
		return resolve_interpreted(stream, resolved);
	TRY(resolve_leaf(stream, resolved));
	if (!stream->needs.stacks || resolved->hidden)
		return NULL;
	TRY(stack_build(builder, thread, sample));
	take_stack(stream, resolved);
	return NULL;
}

struct tacho_error *stream_resolve(struct stream *stream, const struct sample *sample)
{
	TRY(resolve(stream, sample));
	return UNLIKELY(stream->reshaper.is_active) && !stream->resolved.hidden
		       ? reshape_sample(stream, &stream->resolved)
		       : NULL;
}

struct tacho_error *stream_locate(struct stream *stream, const struct resolved_sample *resolved,
				  uint64_t address, uint32_t *frame)
{
	struct place place = {.mapping = address_space_find(resolved->thread->space, address),
			      .address = address,
			      .time = resolved->sample->time,
			      .cpumode = PERF_RECORD_MISC_USER};

	if (!place.mapping && (place.mapping = process_table_find_kernel(stream->table, address)))
		place.cpumode = PERF_RECORD_MISC_KERNEL;
	return frames_find(&stream->frames, &place, frame, NULL);
}

struct tacho_error *stream_tracepoint(struct stream *stream, const struct recorded_event *event,
				      struct tracepoint_format **format)
{
	*format = NULL;
	if (event->attr.type != PERF_TYPE_TRACEPOINT)
		return NULL;
	if (!stream->tracepoints)
		TRY(tracepoints_load(stream->info, stream->options.notes, &stream->tracepoints));
	return tracepoints_format(stream->tracepoints, event->attr.config, format);
}

static const char *name_address(void *context, uint64_t address, uint64_t *start)
{
	struct stream *stream = context;
	struct place place = {.mapping = process_table_find_kernel(stream->table, address),
			      .address = address,
			      .cpumode = PERF_RECORD_MISC_KERNEL};
	uint32_t frame;

	if (!place.mapping || stream->naming_failure ||
	    (stream->naming_failure = frames_find(&stream->frames, &place, &frame, NULL)))
		return NULL;
	const struct symbol *symbol = frame_function(&stream->frames, frame)->symbol;

	*start = symbol ? symbol->start - place.mapping->to_position : address;
	return symbol ? symbol->name : NULL;
}

struct tacho_error *stream_print_fields(struct stream *stream, struct out *out)
{
	const struct sample *sample = stream->resolved.sample;
	struct address_namer namer = {.name = name_address, .context = stream};
	struct tracepoint_format *format;

	TRY(stream_tracepoint(stream, sample->event, &format));
	if (!format || !sample->raw) {
		out_text(out,
			 sample->raw ? "[this tracepoint's format is missing or damaged]" : "");
		return NULL;
	}
	struct tacho_error *error =
		tracepoint_print(stream->tracepoints, format, sample,
				 stream->options.raw_trace ? NULL : &namer, out);

	return error_first(error, TAKE(stream->naming_failure));
}
