#include "analysis/timeline/timeline.h"

#include "base/text.h"

static enum site_kind kind_of(const struct function *function)
{
	if (!function->name)
		return SITE_UNNAMED;
	if (function->kind != FRAME_ADDRESS)
		return function->kind == FRAME_LABEL ? SITE_COMMAND : SITE_INLINED;
	if (function->level == 'k')
		return SITE_KERNEL;
	return function->image && function->image->key.kind == OBJECT_JIT ? SITE_JIT : SITE_USER;
}

const char *site_object(const struct site *site)
{
	return site->image ? site->image->short_name : "";
}

static struct tacho_error *name_site(struct timeline *timeline, const struct function *function,
				     uint32_t *text)
{
	const char *object = function->image ? function->image->short_name : UNKNOWN_NAME;

	if (function->name || *object == '[')
		return intern_string(&timeline->texts, function->name ? function->name : object,
				     text);
	AUTO_FREE char *bracketed = text_format("[%s]", object);
	TRY_ALLOC(bracketed);
	return intern_string(&timeline->texts, bracketed, text);
}

/* Frames that read the same share a site, unless sites are addresses. */
static struct tacho_error *add_frame_site(struct timeline *timeline, uint32_t frame)
{
	const struct function *function = frame_function(&timeline->stream->frames, frame);
	struct site site = {
		.name = NULL, .image = function->image, .kind = kind_of(function), .frame = frame};
	uint32_t name = 0, id;

	TRY(name_site(timeline, function, &name));
	site.name = interned_bytes(&timeline->texts, name);
	uint32_t key[] = {name, site.kind, timeline->options.by_address ? frame : function->dso};
	TRY(intern(&timeline->site_keys, key, sizeof(key), &id));
	if (id == timeline->sites.count)
		TRY(VEC_PUSH(&timeline->sites, site));
	timeline->site_of_frame.items[frame] = id + 1;
	return NULL;
}

/* Leaves the sample's sites in timeline->scratch, leaf first. */
static struct tacho_error *list_sites(struct timeline *timeline,
				      const struct resolved_sample *resolved)
{
	struct frames *frames = &timeline->stream->frames;
	size_t count = 0;
	uint32_t command = NO_FRAME;

	if (timeline->options.under_command)
		TRY(frames_label(frames, resolved->thread->comm, &command));
	TRY(VEC_EXTEND_TO(&timeline->site_of_frame, frames->frames.count));
	timeline->scratch.count = 0;
	TRY(VEC_RESERVE(&timeline->scratch, resolved->depth + 1));
	for (size_t i = 0; i < resolved->depth + (command != NO_FRAME); i++) {
		uint32_t frame = i < resolved->depth ? resolved->stack[i] : command;

		if (timeline->options.by_address && frames->frames.items[frame].inline_level)
			continue;
		if (UNLIKELY(!timeline->site_of_frame.items[frame]))
			TRY(add_frame_site(timeline, frame));
		timeline->scratch.items[count++] = timeline->site_of_frame.items[frame] - 1;
	}

	timeline->scratch.count = count;
	return NULL;
}

/* A path is added in one go, so most nodes follow their parents, and need no place in the map. */
static struct tacho_error *add_path(struct timeline *timeline)
{
	uint32_t node = ROOT_NODE;

	TRY(VEC_EXTEND_TO(&timeline->nodes, ROOT_NODE + 1));
	for (size_t i = timeline->scratch.count; i--;) {
		struct stack_node child = {.parent = node, .site = timeline->scratch.items[i]};
		uint64_t key = (uint64_t)child.parent << 32 | child.site;
		uint32_t next = node + 1;
		bool is_next = next < timeline->nodes.count &&
			       timeline->nodes.items[next].parent == node &&
			       timeline->nodes.items[next].site == child.site;
		const uint32_t *known = is_next ? &next : map_find(&timeline->node_by_parent, key);

		node = known ? *known : (uint32_t)timeline->nodes.count;
		if (known)
			continue;
		TRY(VEC_PUSH(&timeline->nodes, child));
		TRY(node == next ? NULL : map_put(&timeline->node_by_parent, key, node));
	}
	return VEC_PUSH(&timeline->node_of_stack, node);
}

/* One look-up of the whole stack spares most samples a walk down the tree. */
static struct tacho_error *find_stack(struct timeline *timeline,
				      const struct resolved_sample *resolved, uint32_t *node)
{
	uint32_t id;

	TRY(list_sites(timeline, resolved));
	TRY(intern(&timeline->stack_keys, timeline->scratch.items,
		   timeline->scratch.count * sizeof(*timeline->scratch.items), &id));
	if (id == timeline->node_of_stack.count)
		TRY(add_path(timeline));
	*node = timeline->node_of_stack.items[id];
	return NULL;
}

static struct tacho_error *count_use(struct map *uses, int32_t id, uint32_t *earlier)
{
	const uint32_t *known = map_find(uses, (uint32_t)id);

	*earlier = known ? *known : 0;
	return map_put(uses, (uint32_t)id, *earlier + 1);
}

static struct tacho_error *update_thread(struct timeline *timeline, const struct thread *own,
					 const struct thread *leader, uint32_t *index)
{
	struct timeline_thread thread = {.pid = own->pid, .tid = own->tid};

	if (!map_find(&timeline->process_by_serial, leader->serial)) {
		TRY(count_use(&timeline->processes_by_pid, own->pid, &thread.earlier_processes));
		TRY(map_put(&timeline->process_by_serial, leader->serial,
			    thread.earlier_processes));
	}
	if (!map_find(&timeline->thread_by_serial, own->serial)) {
		thread.earlier_processes = *map_find(&timeline->process_by_serial, leader->serial);
		TRY(count_use(&timeline->threads_by_tid, own->tid, &thread.earlier_threads));
		TRY(map_put(&timeline->thread_by_serial, own->serial,
			    (uint32_t)timeline->threads.count));
		TRY(VEC_PUSH(&timeline->threads, thread));
	}
	*index = *map_find(&timeline->thread_by_serial, own->serial);
	timeline->threads.items[*index].name = own->comm;
	timeline->threads.items[*index].process = leader->comm;
	return NULL;
}

static struct tacho_error *add_source(struct timeline *timeline,
				      const struct resolved_sample *resolved)
{
	struct process_table *table = timeline->stream->table;
	const struct sample *sample = resolved->sample;
	const char *cgroup = process_table_cgroup(table, sample->cgroup);
	struct sample_source source = {.event = (uint32_t)sample->event->index,
				       .name = resolved->thread->comm};
	struct thread *leader;
	uint32_t text;

	TRY(process_table_thread(table, sample->pid, sample->pid, &leader));
	source.process = leader->comm;
	if (cgroup) {
		TRY(intern_string(&timeline->texts, cgroup, &text));
		source.cgroup = interned_bytes(&timeline->texts, text);
	}
	TRY(update_thread(timeline, resolved->thread, leader, &source.thread));
	return VEC_PUSH(&timeline->sources, source);
}

static struct tacho_error *find_source(struct timeline *timeline,
				       const struct resolved_sample *resolved, uint32_t *source)
{
	const struct sample *sample = resolved->sample;
	uint64_t key[] = {resolved->thread->serial,
			  (uint64_t)sample->event->index << 32 | resolved->thread->comm_id,
			  sample->cgroup};

	TRY(intern(&timeline->source_keys, key, sizeof(key), source));
	return *source == timeline->sources.count ? add_source(timeline, resolved) : NULL;
}

static struct tacho_error *add_to_total(struct timeline *timeline,
					const struct timed_sample *sample)
{
	uint64_t key = (uint64_t)sample->source << 32 | sample->stack;
	const uint32_t *known = map_find(&timeline->total_by_key, key);
	uint32_t index = known ? *known : (uint32_t)timeline->totals.count;

	if (!known) {
		TRY(VEC_PUSH(&timeline->totals, (struct stack_total){.source = sample->source,
								     .stack = sample->stack}));
		TRY(map_put(&timeline->total_by_key, key, index));
	}
	period_tally_add(&timeline->totals.items[index].tally, sample->period);
	return NULL;
}

struct tacho_error *timeline_add(struct timeline *timeline, const struct resolved_sample *resolved)
{
	struct timed_sample sample = {.time = resolved->sample->time,
				      .period = resolved->sample->period,
				      .frame = resolved->stack[0]};

	if (!resolved_is_shown(timeline->stream, resolved))
		return NULL;
	if (!timeline->totals.count || sample.time < timeline->first_time)
		timeline->first_time = sample.time;
	timeline->last_time = MAX(timeline->last_time, sample.time);
	TRY(find_stack(timeline, resolved, &sample.stack));
	TRY(find_source(timeline, resolved, &sample.source));
	TRY(add_to_total(timeline, &sample));
	if (!timeline->options.keeps_times)
		return NULL;
	if (timeline->samples.count == TIMELINE_SAMPLE_LIMIT)
		return error_hint(error_new("a format with a timeline holds at most %d samples",
					    TIMELINE_SAMPLE_LIMIT),
				  "export a part with --time, or use svg, folded or pprof, which "
				  "hold any number");
	return VEC_PUSH(&timeline->samples, sample);
}

struct tacho_error *timeline_stack_sites(const struct timeline *timeline, uint32_t stack,
					 u32_vec *sites)
{
	sites->count = 0;
	for (; stack != ROOT_NODE; stack = timeline->nodes.items[stack].parent)
		TRY(VEC_PUSH(sites, timeline->nodes.items[stack].site));
	return NULL;
}

void timeline_shorten_names(const struct timeline *timeline)
{
	VEC_FOREACH(site, &timeline->sites) {
		const struct short_name *name =
			frame_function(&timeline->stream->frames, site->frame)->short_name;

		site->name = name ? short_name_text(name) : site->name;
	}
}

void timeline_free(struct timeline *timeline)
{
	VEC_FREE(&timeline->sites);
	VEC_FREE(&timeline->nodes);
	VEC_FREE(&timeline->threads);
	VEC_FREE(&timeline->sources);
	VEC_FREE(&timeline->totals);
	VEC_FREE(&timeline->samples);
	VEC_FREE(&timeline->waits);
	interner_free(&timeline->site_keys);
	interner_free(&timeline->source_keys);
	interner_free(&timeline->stack_keys);
	interner_free(&timeline->texts);
	VEC_FREE(&timeline->site_of_frame);

	VEC_FREE(&timeline->node_of_stack);
	VEC_FREE(&timeline->scratch);
	map_free(&timeline->node_by_parent);
	map_free(&timeline->thread_by_serial);
	map_free(&timeline->process_by_serial);
	map_free(&timeline->threads_by_tid);
	map_free(&timeline->processes_by_pid);
	map_free(&timeline->total_by_key);
}
