#include "analysis/kwork/kwork.h"

#include "base/text.h"
#include "stream/interval_filter.h"

#include <inttypes.h>

enum kwork_phase { KWORK_RAISED, KWORK_STARTS, KWORK_ENDS };
enum { WORK_NUMBER, WORK_NAME };

static const struct tracepoint_role roles[] = {
	{"irq:irq_handler_entry", {"irq", "name"}},
	{"irq:irq_handler_exit", {"irq"}},
	{"irq:softirq_raise", {"vec"}},
	{"irq:softirq_entry", {"vec"}},
	{"irq:softirq_exit", {"vec"}},
	{"workqueue:workqueue_activate_work", {"work"}},
	{"workqueue:workqueue_execute_start", {"work", "function"}},
	{"workqueue:workqueue_execute_end", {"work"}},
	{0},
};

/* Each class has the three phases in turn, but nothing traces the raising of an interrupt. */
static enum kwork_class class_of(int role)
{
	return (enum kwork_class)((role + 1) / 3);
}

static enum kwork_phase phase_of(int role)
{
	return (enum kwork_phase)((role + 1) % 3);
}

static bool has_class(unsigned classes, enum kwork_class kind)
{
	return !classes || classes & 1U << kind;
}

const char *kwork_class_name(enum kwork_class kind)
{
	static const char *const names[] = {"irq", "softirq", "workqueue"};

	return names[kind];
}

struct tacho_error *kwork_parse_classes(const char *text, unsigned *classes)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec words = {0};

	TRY(text_split(&arena, text, ", ", &words));
	VEC_FOREACH(word, &words) {
		enum kwork_class kind = KWORK_IRQ;

		while (kind < KWORK_CLASSES && !text_equal_nocase(*word, kwork_class_name(kind)))
			kind++;
		if (kind == KWORK_CLASSES)
			return error_new("'%s' is not irq, softirq or workqueue", *word);
		*classes |= 1U << kind;
	}
	return NULL;
}

struct tacho_error *kwork_events(unsigned classes, string_vec *events)
{
	for (int i = 0; roles[i].name; i++)
		if (has_class(classes, class_of(i)))
			TRY(VEC_PUSH(events, roles[i].name));
	return NULL;
}

/* A work item may start on another CPU than queued it, and its worker may move or share a CPU. */
static struct tacho_error *find_slot(struct kwork *kwork, const struct found_role *role,
				     const struct sample *sample, enum kwork_phase phase,
				     struct kwork_slot **slot)
{
	enum kwork_class kind = class_of(role->index);
	int32_t place = kind != KWORK_WORKQUEUE ? sample->cpu
			: phase == KWORK_STARTS ? sample->tid
						: 0;
	const uint64_t key[] = {kind, phase, (uint32_t)place,
				role_number(role, WORK_NUMBER, sample)};
	uint32_t id;

	TRY(intern(&kwork->slot_keys, key, sizeof(key), &id));
	TRY(VEC_EXTEND_TO(&kwork->slots, (size_t)id + 1));
	*slot = &kwork->slots.items[id];
	return NULL;
}

static struct tacho_error *name_item(struct kwork *kwork, const struct found_role *role,
				     const struct resolved_sample *resolved,
				     struct kwork_item *item)
{
	static const char *const softirqs[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
					       "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
	struct arena *arena = &kwork->arena;

	if (item->kind == KWORK_WORKQUEUE) {
		uint64_t function = role_number(role, WORK_NAME, resolved->sample);
		uint32_t frame;

		TRY(stream_locate(kwork->stream, resolved, function, &frame));
		item->name = frame_function(&kwork->stream->frames, frame)->name;
		if (!item->name)
			TRY_ALLOC(item->name = arena_format(arena, "%#" PRIx64, function));
		TRY_ALLOC(item->label = arena_format(arena, "(w)%s", item->name));
		return NULL;
	}
	size_t size = 0;
	const char *name = role->fields[WORK_NAME] ? tracepoint_bytes(role->fields[WORK_NAME],
								      resolved->sample, &size)
						   : NULL;

	if (name)
		TRY_ALLOC(item->name = arena_copy(arena, name, size));
	else if (item->kind == KWORK_SOFTIRQ && (uint64_t)item->number < ARRAY_SIZE(softirqs))
		item->name = softirqs[item->number];
	else
		item->name = UNKNOWN_NAME;
	TRY_ALLOC(item->label = arena_format(arena, "%s%s:%" PRId64,
					     item->kind == KWORK_SOFTIRQ ? "(s)" : "", item->name,
					     item->number));
	return NULL;
}

static struct tacho_error *find_item(struct kwork *kwork, const struct found_role *role,
				     const struct resolved_sample *resolved,
				     struct kwork_item **item)
{
	const struct sample *sample = resolved->sample;
	enum kwork_class kind = class_of(role->index);
	uint64_t number =
		role_number(role, kind == KWORK_WORKQUEUE ? WORK_NAME : WORK_NUMBER, sample);
	size_t size = 0;
	/* Several devices can share an interrupt's number. */
	const char *device = kind == KWORK_IRQ && role->fields[WORK_NAME]
				     ? tracepoint_bytes(role->fields[WORK_NAME], sample, &size)
				     : NULL;
	const uint64_t key[] = {kind, (uint32_t)sample->cpu, number,
				device ? hash_bytes(device, size) : 0};
	uint32_t id;

	TRY(intern(&kwork->item_keys, key, sizeof(key), &id));
	if (id < kwork->items.count) {
		*item = kwork->items.items[id];
		return NULL;
	}
	TRY_ALLOC(*item = arena_alloc(&kwork->arena, sizeof(**item)));
	**item = (struct kwork_item){.kind = kind,
				     .cpu = sample->cpu,
				     .number = kind == KWORK_WORKQUEUE ? -1 : (int64_t)number};
	TRY(name_item(kwork, role, resolved, *item));
	return VEC_PUSH(&kwork->items, *item);
}

static bool is_chosen(const struct kwork *kwork, const struct kwork_item *item)
{
	const char *name = kwork->options.name;

	return interval_filter_has_cpu(&kwork->filter, item->cpu) &&
	       (!name || text_equal(name, item->name) || text_equal(name, item->label));
}

static struct tacho_error *start_run(struct kwork *kwork, const struct found_role *role,
				     const struct resolved_sample *resolved)
{
	struct kwork_slot run = {.time = kwork->last_time, .delay = UNKNOWN_TIME, .is_open = true};
	struct kwork_slot *slot;
	uint64_t inside;

	TRY(find_item(kwork, role, resolved, &run.item));
	TRY(find_slot(kwork, role, resolved->sample, KWORK_RAISED, &slot));
	if (slot->is_open) {
		run.delay = run.time - slot->time;
		if (is_chosen(kwork, run.item) &&
		    interval_filter_clip(&kwork->filter, slot->time, run.time, &inside))
			interval_sum_add(&run.item->delays, slot->time, run.time, inside);
	}
	slot->is_open = false;
	TRY(find_slot(kwork, role, resolved->sample, KWORK_STARTS, &slot));
	kwork->unpaired += slot->is_open;
	*slot = run;
	return NULL;
}

static struct tacho_error *end_run(struct kwork *kwork, const struct found_role *role,
				   const struct sample *sample)
{
	struct kwork_slot *slot;
	uint64_t inside;

	TRY(find_slot(kwork, role, sample, KWORK_STARTS, &slot));
	if (!slot->is_open) {
		kwork->unpaired++;
		return NULL;
	}
	struct kwork_run run = {.item = slot->item,
				.start = slot->time,
				.end = kwork->last_time,
				.delay = slot->delay};

	slot->is_open = false;
	if (!is_chosen(kwork, run.item) ||
	    !interval_filter_clip(&kwork->filter, run.start, run.end, &inside))
		return NULL;
	interval_sum_add(&slot->item->runs, run.start, run.end, inside);
	return kwork->options.on_run ? kwork->options.on_run(kwork->options.context, &run) : NULL;
}

static void drop_open_slots(struct kwork *kwork)
{
	VEC_FOREACH(slot, &kwork->slots) {
		kwork->unpaired += slot->is_open && slot->item;
		slot->is_open = false;
	}
}

static struct tacho_error *take_event(void *context, const struct stream_event *event)
{
	struct kwork *kwork = context;
	const struct found_role *role;
	struct kwork_slot *slot;

	if (event->kind == STREAM_LOSS) {
		if (event->lost)
			drop_open_slots(kwork);
		return NULL;
	}
	const struct sample *sample = event->resolved->sample;

	TRY(tracepoint_role_of(&kwork->roles, kwork->stream, sample, &role));
	kwork->first_time = kwork->first_time ? kwork->first_time : sample->time;
	kwork->last_time = MAX(kwork->last_time, sample->time);
	if (role->index == NO_ROLE || !has_class(kwork->options.classes, class_of(role->index)))
		return NULL;
	if (phase_of(role->index) == KWORK_STARTS)
		return start_run(kwork, role, event->resolved);
	if (phase_of(role->index) == KWORK_ENDS)
		return end_run(kwork, role, sample);
	TRY(find_slot(kwork, role, sample, KWORK_RAISED, &slot));
	/* A soft interrupt that is raised twice runs once, and has waited since the first time. */
	if (!slot->is_open || class_of(role->index) == KWORK_WORKQUEUE)
		*slot = (struct kwork_slot){.time = kwork->last_time, .is_open = true};
	return NULL;
}

struct tacho_error *kwork_load(struct kwork *kwork, struct stream *stream,
			       const struct kwork_options *options)
{
	kwork->stream = stream;
	kwork->options = *options;
	kwork->roles.table = roles;
	TRY(interval_filter_take(stream, &kwork->filter));
	TRY(stream_run(stream, &(struct analysis){.needs = {.kinds = STREAM_SAMPLE | STREAM_LOSS,
							    .leaves_unnamed = true},
						  .context = kwork,
						  .on_event = take_event}));
	TRY(tracepoint_roles_update(&kwork->roles, stream));
	drop_open_slots(kwork);
	interval_filter_clip(&kwork->filter, kwork->first_time, kwork->last_time, &kwork->elapsed);
	for (int i = 0; roles[i].name; i++)
		if (kwork->roles.recorded & 1U << i && has_class(options->classes, class_of(i)))
			return NULL;
	return error_hint(error_new("the recording has no events of %s",
				    options->classes ? "that kind of work" : "the kernel's work"),
			  "make one with 'tacho kwork record'");
}

void kwork_state_trust(const struct kwork *kwork, const struct notes *notes)
{
	if (kwork->unpaired)
		note(notes,
		     "%" PRIu64 " of the runs could not be counted, since the recording lacks "
		     "their start or end",
		     kwork->unpaired);
}

void kwork_free(struct kwork *kwork)
{
	VEC_FREE(&kwork->items);
	VEC_FREE(&kwork->slots);
	VEC_FREE(&kwork->roles.by_event);
	interner_free(&kwork->item_keys);
	interner_free(&kwork->slot_keys);
	filter_free(&kwork->filter);
	arena_free(&kwork->arena);
}
