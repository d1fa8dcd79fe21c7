#include "stream/resolver.h"

#include "perfdata/read/order.h"

/* The default of kernel.perf_event_max_stack. */
#define USUAL_CALLCHAIN_LIMIT 127

struct tacho_error *resolver_create(const struct recording_info *info,
				    const struct resolver_options *options,
				    struct resolver **result)
{
	AUTO(resolver_destroy_p) struct resolver *resolver = calloc(1, sizeof(*resolver));
	struct symbolizer_options symbols = {
		.symfs = options->symfs,
		.kallsyms = options->kallsyms,
		.vmlinux = options->vmlinux,
		.keep_mangled = options->keep_mangled,
		.live = options->live,

		.notes = options->notes,
	};

	TRY_ALLOC(resolver);
	resolver->info = resolver->queue.info = info;
	resolver->options = *options;
	TRY(filter_parse(&options->filter, info, &resolver->filter));
	symbolizer_options_describe(&symbols, info, options->path);
	TRY(symbolizer_create(&symbols, &resolver->symbolizer));
	TRY(process_table_create(info, resolver->symbolizer, &resolver->table));
	resolver->frames = (struct frames){.table = resolver->table,
					   .filter = &resolver->filter,
					   .detail = options->detail,
					   .merges_unmapped = options->live};
	resolver->builder.frames = &resolver->frames;
	resolver->builder.arch = info->arch;
	resolver->builder.max_depth = options->max_stack;
	resolver->builder.with_inlines = options->inlines;
	*result = TAKE(resolver);
	return NULL;
}

void resolver_destroy(struct resolver *resolver)
{
	if (!resolver)
		return;
	stack_builder_free(&resolver->builder);
	sample_queue_free(&resolver->queue);
	trust_free(&resolver->trust);
	frames_free(&resolver->frames);
	filter_free(&resolver->filter);
	symbolizer_destroy(resolver->symbolizer);
	process_table_destroy(resolver->table);
	free(resolver);
}

/* They take longest to read, and nearly every profile that maps the kernel has samples in it. */
OUT_OF_LINE static void prefetch_kernel_symbols(const struct resolver *resolver,
						const struct record *record)
{
	struct mmap_record mmap;

	if ((record->header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL ||
	    (record->header->type != PERF_RECORD_MMAP &&
	     record->header->type != PERF_RECORD_MMAP2) ||
	    !record_decode_mmap(record, &mmap))
		return;
	const struct mapping *mapping = process_table_find_kernel(resolver->table, mmap.start);
	if (mapping && mapping->image->key.kind == OBJECT_KERNEL && mapping->image->object)
		object_prefetch(mapping->image->object);
}

struct tacho_error *resolver_add(struct resolver *resolver, const struct record *record)
{
	if (record->header && record->header->type != PERF_RECORD_SAMPLE) {
		trust_add_record(&resolver->trust, record);
		TRY(process_table_apply(resolver->table, record));
		if (resolver->options.detail != DETAIL_OBJECT && !resolver->trust.samples)
			prefetch_kernel_symbols(resolver, record);
	}
	resolver->rest = record->rest;
	TRY(sample_queue_add(&resolver->queue, record));
	resolver->trust.damaged_samples = resolver->queue.damaged;
	return NULL;
}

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

static void count_stack(struct trust *trust, const struct unwound_stack *unwound,
			const struct sample *sample)
{
	struct stack_counts *counts = &trust->stacks;

	counts->whole += unwound->end == UNWIND_WHOLE;
	counts->joined += unwound->end == UNWIND_JOINED;
	counts->stuck += unwound->end == UNWIND_STUCK;
	counts->cut += unwound->end == UNWIND_CUT;
	if (unwound->end == UNWIND_CUT)
		counts->needed_bytes = MAX(counts->needed_bytes, unwound->needed_bytes);
	trust->full_callchains += fills_callchain(sample);
}

/* A ring's next sample is most often the same thread's. A wrong guess costs nothing. */
static inline void prefetch_upcoming(const struct resolver *resolver,
				     const struct resolved_sample *resolved, struct place place)
{
	size_t ip_word = resolved->sample->event->attr.sample_type & PERF_SAMPLE_IDENTIFIER ? 2 : 1;
	const struct perf_event_header *upcoming = order_upcoming(&resolver->rest);

	if (!upcoming || upcoming->size <= 8 * ip_word + 8)
		return;
	place.address = ((const uint64_t *)upcoming)[ip_word];
	place.cpumode = upcoming->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	place.mapping =
		find_mapping(resolver->table, resolved->thread, place.cpumode, place.address);
	frames_prefetch(&resolver->frames, &place);
}

static inline struct tacho_error *resolve_leaf(struct resolver *resolver,
					       struct resolved_sample *resolved)
{
	const struct sample *sample = resolved->sample;
	const struct resolver_options *options = &resolver->options;
	struct place place = {.mapping = find_mapping(resolver->table, resolved->thread,
						      sample->cpumode, sample->ip),
			      .address = sample->ip,
			      .time = sample->time,
			      .cpumode = sample->cpumode};
	bool named;

	resolved->leaf_image = place.mapping ? place.mapping->image : NULL;
	resolved->leaf_position = place_position(&place);
	resolver->trust.samples++;
	if (resolver->leaves_naming)
		return NULL;
	/* Where lines do not matter, the leaf can share the stack's first lookup. */
	place.with_inlines =
		options->stacks && options->inlines && options->detail != DETAIL_ADDRESS;
	prefetch_upcoming(resolver, resolved, place);
	TRY(frames_find(&resolver->frames, &place, &resolved->leaf, &named));
	while (place.with_inlines &&
	       resolver->frames.frames.items[resolved->leaf].caller != NO_FRAME)
		resolved->leaf = resolver->frames.frames.items[resolved->leaf].caller;
	if (resolved->hidden || options->detail == DETAIL_OBJECT)
		return NULL;
	return trust_add_leaf(&resolver->trust, resolved->leaf_image, named);
}

static struct tacho_error *resolve(struct resolver *resolver, const struct sample *sample)
{
	struct resolved_sample *resolved = &resolver->resolved;
	struct stack_builder *builder = &resolver->builder;
	struct thread *thread;

	TRY(process_table_thread(resolver->table, sample->pid, sample->tid, &thread));
	*resolved = (struct resolved_sample){
		.sample = sample,
		.thread = thread,
		.stack = &resolved->leaf,
		.addresses = &sample->ip,
		.positions = &resolved->leaf_position,
		.depth = 1,
		.hidden = filter_has_threads(&resolver->filter) &&
			  !filter_accepts_thread(&resolver->filter, sample, thread->comm)};
	TRY(resolve_leaf(resolver, resolved));
	if (!resolver->options.stacks || resolved->hidden)
		return NULL;

	TRY(stack_build(builder, thread, sample));
	count_stack(&resolver->trust, &builder->unwound, sample);
	resolved->stack = builder->stack.items;
	resolved->addresses = builder->addresses.items;
	resolved->positions = builder->positions.items;
	resolved->depth = builder->stack.count;
	return NULL;
}

struct tacho_error *resolver_next(struct resolver *resolver,
				  const struct resolved_sample **resolved)
{
	const struct sample *sample;

	do
		TRY(sample_queue_next(&resolver->queue, &sample));
	while (sample && filter_has_span(&resolver->filter) &&
	       !filter_covers(&resolver->filter, sample));
	*resolved = sample ? &resolver->resolved : NULL;
	return sample ? resolve(resolver, sample) : NULL;
}

struct tacho_error *resolver_locate(struct resolver *resolver,
				    const struct resolved_sample *resolved, uint64_t address,
				    uint32_t *frame)
{
	struct place place = {.mapping = address_space_find(resolved->thread->space, address),
			      .address = address,
			      .time = resolved->sample->time,
			      .cpumode = PERF_RECORD_MISC_USER};

	if (!place.mapping && (place.mapping = process_table_find_kernel(resolver->table, address)))
		place.cpumode = PERF_RECORD_MISC_KERNEL;
	return frames_find(&resolver->frames, &place, frame, NULL);
}
