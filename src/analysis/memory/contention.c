/*
 * Most lines never meet contention, and hashing their samples would be most of the work. So those
 * wait in a list, and at the end the few that belong to a contended line join it.
 */
#include "analysis/memory/contention.h"

#include "base/text.h"

/* perf's rule for the lines that are worth showing. */
#define LEAST_SHOWN_SHARE 0.0005

/* An owner is one of these bits with a number. */
#define KERNEL_MEMORY UINT64_C(0)
#define PROCESS_MEMORY (UINT64_C(1) << 62)
#define SHARED_MEMORY (UINT64_C(1) << 63)

struct line_key {
	uint64_t owner, position;
};

/* The first thread's serial tells a process from an earlier one with its pid, and from itself
 * before exec. */
static struct tacho_error *find_process(struct contention *contention, const struct thread *thread,
					uint64_t *owner)
{
	uint64_t serial = thread->serial;
	const uint32_t *known = map_find(&contention->owner_by_thread, serial);
	struct thread *first;

	if (known) {
		*owner = PROCESS_MEMORY | *known;
		return NULL;
	}
	TRY(process_table_thread(contention->stream->table, thread->pid, thread->pid, &first));
	*owner = PROCESS_MEMORY | (uint32_t)first->serial;
	return map_put(&contention->owner_by_thread, serial, (uint32_t)first->serial);
}

static struct tacho_error *find_owner(struct contention *contention,
				      const struct resolved_sample *resolved,
				      struct accessor *accessor)
{
	const struct mapping *mapping =
		address_space_find(resolved->thread->space, resolved->sample->address);

	if (mapping && mapping->shared_file) {
		accessor->owner = SHARED_MEMORY | mapping->shared_file;
		accessor->to_position = mapping->to_file_offset;
		return NULL;
	}
	if (mapping || !is_kernel_address(resolved->sample->address))
		return find_process(contention, resolved->thread, &accessor->owner);
	accessor->owner = KERNEL_MEMORY;
	return NULL;
}

static struct tacho_error *find_accessor(struct contention *contention,
					 const struct resolved_sample *resolved, uint32_t *id)
{
	const struct sample *sample = resolved->sample;
	struct accessor accessor = {
		.data_src = event_has_data_source(sample->event) ? sample->data_src : 0,
		.thread_serial = resolved->thread->serial,
		.code_address = sample->ip,
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = sample->cpu,
		.comm_id = resolved->thread->comm_id,
		.frame = resolved->leaf,
		.stack = STACK_UNKNOWN,
		.is_exact = sample_ip_is_exact(sample)};

	if (contention->stream->needs.stacks) {
		TRY(intern(&contention->stacks, resolved->stack,
			   resolved->depth * sizeof(*resolved->stack), id));
		accessor.stack = (int32_t)*id;
	}
	TRY(find_owner(contention, resolved, &accessor));
	TRY(intern(&contention->accessors, &accessor, sizeof(accessor), id));
	if (*id < contention->accessor_totals.count)
		return NULL;
	struct data_source source = data_source_decode(accessor.data_src);
	return VEC_PUSH(
		&contention->accessor_totals,
		(struct accessor_total){.is_access = data_source_kind(&source),
					.is_contended = transfer_of(&source) != TRANSFER_KINDS});
}

static inline struct line_key line_key_of(const struct contention *contention,
					  const struct quiet_sample *sample)
{
	const struct accessor *accessor = interned_bytes(&contention->accessors, sample->accessor);

	return (struct line_key){.owner = accessor->owner,
				 .position = (sample->address + accessor->to_position) &
					     ~(uint64_t)(contention->line_size - 1)};
}

static struct tacho_error *add_touch(struct contention *contention, uint32_t line,
				     const struct quiet_sample *sample)
{
	struct touch touch = {.line = line,
			      .offset = (uint32_t)(sample->address & (contention->line_size - 1)),
			      .accessor = interned_bytes(&contention->accessors, sample->accessor),
			      .physical_address = sample->physical_address};
	uint32_t id;

	TRY(intern(&contention->touch_keys, &touch, offsetof(struct touch, amount), &id));
	if (id == contention->touches.count)
		TRY(VEC_PUSH(&contention->touches, touch));
	timed_count_add(&contention->touches.items[id].amount,
			(struct timed_count){.samples = 1, .latency = sample->latency});
	return NULL;
}

static struct tacho_error *add_line(struct contention *contention,
				    const struct resolved_sample *resolved)
{
	uint64_t address = resolved->sample->address,
		 offset = address & (contention->line_size - 1);
	struct data_place place;

	TRY(data_place_find(contention->stream->table, resolved->thread, address, &place));
	return VEC_PUSH(&contention->lines,
			(struct contended_line){.address = address - offset,
						.image = place.image,
						.linked_address = place.linked_address - offset,
						.is_linked = place.is_linked});
}

static struct tacho_error *add_sample(void *context, const struct stream_event *event)
{
	struct contention *contention = context;
	const struct resolved_sample *resolved = event->resolved;
	const struct sample *sample = resolved->sample;
	struct quiet_sample brief = {.address = sample->address,
				     .physical_address = sample->physical_address,
				     .accessor = 0,
				     .latency = (uint32_t)MIN(sample->weight, UINT32_MAX)};
	uint32_t line;

	if (!resolved_is_shown(contention->stream, resolved))
		return NULL;
	TRY(find_accessor(contention, resolved, &brief.accessor));
	struct accessor_total *total = &contention->accessor_totals.items[brief.accessor];
	timed_count_add(&total->amount,
			(struct timed_count){.samples = 1, .latency = brief.latency});
	contention->without_address += total->is_access && !sample->address;
	if (!total->is_access || !sample->address)
		return NULL;
	if (!total->is_contended)
		return VEC_PUSH(&contention->quiet_samples, brief);
	struct line_key key = line_key_of(contention, &brief);
	TRY(intern(&contention->line_keys, &key, sizeof(key), &line));
	if (line == contention->lines.count)
		TRY(add_line(contention, resolved));
	return add_touch(contention, line, &brief);
}

static struct tacho_error *take_in_quiet_samples(struct contention *contention)
{
	VEC_FOREACH(sample, &contention->quiet_samples) {
		struct line_key key = line_key_of(contention, sample);
		uint32_t line;

		if (intern_find(&contention->line_keys, &key, sizeof(key), &line))
			TRY(add_touch(contention, line, sample));
	}
	VEC_FREE(&contention->quiet_samples);
	interner_free(&contention->touch_keys);
	return NULL;
}

static uint32_t object_of(const struct contention *contention, const struct accessor *accessor)
{
	return frame_function(&contention->stream->frames, accessor->frame)->dso;
}

int touch_compare(const struct contention *contention, const struct touch *a, const struct touch *b)
{
	const struct accessor *first = a->accessor, *second = b->accessor;
	unsigned by = contention->options.coalesce;
	int order = a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->offset, b->offset);

	if (!order && by & BY_PID)
		order = COMPARE(first->pid, second->pid);
	if (!order && by & BY_TID)
		order = COMPARE(first->tid, second->tid);
	if (!order && by & (BY_CODE | BY_OBJECT))
		order = COMPARE(object_of(contention, first), object_of(contention, second));
	if (!order && by & BY_CODE)
		order = COMPARE(first->frame, second->frame);
	return order;
}

static int compare_touches(const void *a, const void *b, void *contention)
{
	return touch_compare(contention, a, b);
}

static struct tacho_error *count_lines(struct contention *contention)
{
	if (contention->touches.count)
		qsort_r(contention->touches.items, contention->touches.count, sizeof(struct touch),
			compare_touches, contention);
	VEC_FOREACH(touch, &contention->touches) {
		struct contended_line *line = &contention->lines.items[touch->line];

		if (!line->touch_count++)
			line->touches = touch;
		TRY(access_counts_add(&line->counts, touch->accessor->data_src, touch->amount));
		TRY(access_counts_add(&contention->on_contended_lines, touch->accessor->data_src,
				      touch->amount));
	}
	VEC_FOREACH(line, &contention->lines)
		line->transfers =
			access_counts_transfers(&line->counts, contention->options.transfers)
				.samples;
	return NULL;
}

static int compare_lines(const void *left, const void *right)
{
	const struct contended_line *a = left, *b = right;

	if (a->transfers != b->transfers)
		return COMPARE(b->transfers, a->transfers);
	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->touches, b->touches);
}

static struct tacho_error *finish(void *context)
{
	struct contention *contention = context;

	for (uint32_t id = 0; id < contention->accessor_totals.count; id++) {
		const struct accessor *accessor = interned_bytes(&contention->accessors, id);

		TRY(access_counts_add(&contention->total, accessor->data_src,
				      contention->accessor_totals.items[id].amount));
	}
	TRY(take_in_quiet_samples(contention));
	TRY(count_lines(contention));
	VEC_SORT(&contention->lines, compare_lines);
	contention->transfers =
		access_counts_transfers(&contention->total, contention->options.transfers).samples;

	double least = contention->options.shows_all
			       ? 0
			       : LEAST_SHOWN_SHARE * (double)contention->transfers;
	VEC_FOREACH(line, &contention->lines) {
		if (!line->transfers || (double)line->transfers < least)
			break;
		TRY(contended_line_analyse(contention, line));
		contention->shown_lines++;
	}
	return NULL;
}

struct tacho_error *contention_load(struct contention *contention, struct stream *stream,
				    const struct contention_options *options)
{
	*contention = (struct contention){.stream = stream,
					  .options = *options,
					  .line_size = cache_line_size(stream->info) *
						       (options->double_lines ? 2 : 1)};
	VEC_FOREACH(node, &stream->info->nodes) {
		AUTO_VEC int_vec cpus = {0};

		if (node->cpus)
			TRY(error_unless_optional(parse_number_list(node->cpus, &cpus)));
		VEC_FOREACH(cpu, &cpus)
			TRY(map_put(&contention->node_by_cpu, (uint64_t)*cpu, node->node));
	}
	return stream_run(stream, &(struct analysis){.needs = {.detail = DETAIL_ADDRESS,
							       .stacks = options->stacks},
						     .context = contention,
						     .on_event = add_sample,
						     .finish = finish});
}

void contention_free(struct contention *contention)
{
	VEC_FOREACH(line, &contention->lines) {
		VEC_FOREACH(row, &line->rows)
			VEC_FREE(&row->counts.levels);
		VEC_FREE(&line->rows);
		VEC_FREE(&line->counts.levels);
	}
	VEC_FREE(&contention->lines);
	VEC_FREE(&contention->total.levels);
	VEC_FREE(&contention->on_contended_lines.levels);
	VEC_FREE(&contention->accessor_totals);
	VEC_FREE(&contention->touches);
	VEC_FREE(&contention->quiet_samples);
	interner_free(&contention->accessors);
	interner_free(&contention->stacks);
	interner_free(&contention->line_keys);
	interner_free(&contention->touch_keys);
	map_free(&contention->owner_by_thread);
	map_free(&contention->node_by_cpu);
	arena_free(&contention->texts);
}
