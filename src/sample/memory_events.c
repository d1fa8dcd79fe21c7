#include "sample/memory_events.h"

#include "base/escape.h"
#include "base/text.h"
#include "machine/permissions.h"
#include "perfdata/decode/data_source.h"

#include <inttypes.h>

enum {
	USUAL_LEAST_LATENCY = 30,
	IBS_LEAST_THRESHOLD = 128,
	IBS_MOST_THRESHOLD = 2048,
	EVERY_ACCESS = ACCESS_LOAD | ACCESS_STORE
};

struct memory_filter {
	uint64_t least_latency; /* in cycles; 0 is no threshold */
	bool has_least_latency; /* the user gave it */
	bool one_privilege;     /* only the user's or the kernel's accesses are wanted */
	bool physical_addresses;
};

struct tacho_error *memory_accesses_parse(const char *text, unsigned *accesses)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec words = {0};
	unsigned found = 0;
	bool known = true;

	TRY(text_split(&arena, text, ",", &words));
	VEC_FOREACH(word, &words) {
		if (text_equal_nocase(*word, "load") || text_equal_nocase(*word, "loads"))
			found |= ACCESS_LOAD;
		else if (text_equal_nocase(*word, "store") || text_equal_nocase(*word, "stores"))
			found |= ACCESS_STORE;
		else
			known = false;
	}
	if (!known || !found)
		return error_hint(error_new("'%s' is not a type of memory access", text),
				  "give load, store or load,store");
	*accesses = found;
	return NULL;
}

static struct tacho_error *add(struct memory_events *list, struct memory_event event)
{
	TRY_ALLOC(event.text);
	return VEC_PUSH(&list->events, event);
}

static struct tacho_error *has_alias(struct pmu *pmu, const char *name, bool *found)
{
	struct pmu_alias alias;

	TRY(pmu_find_alias(pmu, name, &alias));
	*found = alias.name;
	return NULL;
}

/* Sets *term to ",NAME=CYCLES", or to "" if the PMU has no such term. */
static struct tacho_error *threshold_term(struct pmu *pmu, const char *name, uint64_t cycles,
					  struct arena *arena, const char **term)
{
	const struct pmu_format *format;

	TRY(pmu_find_format(pmu, name, &format));
	if (format && cycles > pmu_format_limit(format))
		return error_new("--ldlat: %s takes at most %" PRIu64 " cycles", pmu->name,
				 pmu_format_limit(format));
	TRY_ALLOC(*term = format ? arena_format(arena, ",%s=%" PRIu64, name, cycles) : "");
	return NULL;
}

/* Intel's and POWER's core PMUs. From Sapphire Rapids on, sources are right only under a leader. */
static struct tacho_error *add_core(struct pmu *pmu, const struct memory_filter *wanted,
				    struct memory_events *list)
{
	struct arena *arena = &list->arena;
	const char *name = pmu->name, *term;
	bool loads, stores, leader;

	TRY(has_alias(pmu, "mem-loads", &loads));
	TRY(has_alias(pmu, "mem-stores", &stores));
	TRY(has_alias(pmu, "mem-loads-aux", &leader));
	if (loads) {
		TRY(threshold_term(pmu, "ldlat", wanted->least_latency, arena, &term));
		const char *text =
			leader ? arena_format(arena, "{%s/mem-loads-aux/,%s/mem-loads%s/}:P", name,
					      name, term)
			       : arena_format(arena, "%s/mem-loads%s/P", name, term);
		TRY(add(list, (struct memory_event){.tag = "ldlat-loads",
						    .text = text,
						    .accesses = ACCESS_LOAD,
						    .has_threshold = *term}));
	}
	return stores ? add(list, (struct memory_event){.tag = "ldlat-stores",
							.text = arena_format(
								arena, "%s/mem-stores/P", name),
							.accesses = ACCESS_STORE})
		      : NULL;
}

/* Before Zen 6 the hardware samples both privilege levels, and the driver can drop one. */
static struct tacho_error *add_ibs(struct pmu *pmu, const struct memory_filter *wanted,
				   struct memory_events *list)
{
	uint64_t has_threshold = 0, filters_itself = 0;
	const struct pmu_format *filter = NULL;
	const char *term = "";

	pmu_capability(pmu, "ldlat", &has_threshold);
	pmu_capability(pmu, "addr_bit63_filter", &filters_itself);
	if (has_threshold && wanted->has_least_latency && wanted->least_latency) {
		if (wanted->least_latency < IBS_LEAST_THRESHOLD ||
		    wanted->least_latency > IBS_MOST_THRESHOLD)
			return error_new("--ldlat: %s takes %d to %d cycles", pmu->name,
					 IBS_LEAST_THRESHOLD, IBS_MOST_THRESHOLD);
		TRY(threshold_term(pmu, "ldlat", wanted->least_latency, &list->arena, &term));
	}
	if (wanted->one_privilege && !filters_itself)
		TRY(pmu_find_format(pmu, "swfilt", &filter));
	const char *terms = arena_format(&list->arena, "%s%s", term, filter ? ",swfilt=1" : "");
	TRY_ALLOC(terms);
	return add(list,
		   (struct memory_event){.tag = "mem-ldst",
					 .text = arena_format(&list->arena, "%s/%s/", pmu->name,
							      terms + (*terms == ',')),
					 .accesses = EVERY_ACCESS,
					 .has_threshold = *term});
}

static struct tacho_error *add_spe(struct pmu *pmu, const struct memory_filter *wanted,
				   struct memory_events *list)
{
	static const struct memory_event kinds[] = {
		{.tag = "spe-load", .text = "load_filter=1", .accesses = ACCESS_LOAD},
		{.tag = "spe-store", .text = "store_filter=1", .accesses = ACCESS_STORE},
		{.tag = "spe-ldst",
		 .text = "load_filter=1,store_filter=1",
		 .accesses = EVERY_ACCESS},
	};
	const char *term;

	TRY(threshold_term(pmu, "min_latency", wanted->least_latency, &list->arena, &term));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct memory_event event = kinds[i];

		event.has_threshold = event.accesses & ACCESS_LOAD;
		event.text = arena_format(&list->arena, "%s/ts_enable=1,%s%s%s/", pmu->name,
					  wanted->physical_addresses ? "pa_enable=1," : "",
					  event.text, event.has_threshold ? term : "");
		TRY(add(list, event));
	}
	return NULL;
}

static struct tacho_error *make_filter(const struct memory_request *request,
				       struct memory_filter *wanted)
{
	struct sampling_options *sampling = request->sampling;
	struct permissions permissions = permissions_read();
	bool privileged = permissions.privileged || permissions.paranoid < 2;

	sampling->data_address = sampling->data_source = sampling->data_mmap = sampling->weight =
		true;
	sampling->cpu |= request->for_contention;
	sampling->physical_address |=
		request->physical_addresses || (request->for_contention && privileged);
	*wanted = (struct memory_filter){
		.least_latency = USUAL_LEAST_LATENCY,
		.has_least_latency = request->least_latency,
		.one_privilege = sampling->all_user || sampling->all_kernel || !privileged,
		.physical_addresses = sampling->physical_address || geteuid() == 0};
	if (request->least_latency && !parse_u64(request->least_latency, &wanted->least_latency))
		return error_new("--ldlat: '%s' is not a number of cycles", request->least_latency);
	return NULL;
}

struct tacho_error *memory_events_find(struct machine *machine,
				       const struct memory_request *request,
				       struct memory_events *list)
{
	struct memory_filter wanted;
	const string_vec *names;
	const pmu_vec *cores;
	struct pmu *pmu;

	TRY(make_filter(request, &wanted));
	TRY(machine_pmu_names(machine, &names));
	VEC_FOREACH(name, names) {
		bool is_ibs = text_equal(*name, "ibs_op");

		if (!is_ibs && !text_starts_with(*name, "arm_spe"))
			continue;
		TRY(machine_find_pmu(machine, *name, &pmu));
		if (pmu)
			TRY(is_ibs ? add_ibs(pmu, &wanted, list) : add_spe(pmu, &wanted, list));
	}
	if (list->events.count)
		return NULL;
	TRY(machine_core_pmus(machine, &cores));
	VEC_FOREACH(core, cores)
		TRY(add_core(*core, &wanted, list));
	return NULL;
}

void memory_events_free(struct memory_events *list)
{
	VEC_FREE(&list->events);
	arena_free(&list->arena);
}

static bool has_exactly(const struct memory_events *list, unsigned accesses)
{
	VEC_FOREACH(event, &list->events)
		if (event->accesses == accesses)
			return true;
	return false;
}

static const char *plural(unsigned access)
{
	return access == ACCESS_LOAD ? "loads" : "stores";
}

static struct tacho_error *add_sampling(const struct memory_events *list, unsigned accesses,
					const struct notes *notes, string_vec *texts)
{
	bool exact = has_exactly(list, accesses);
	unsigned covered = 0;

	VEC_FOREACH(event, &list->events) {
		if (exact ? event->accesses != accesses : !(event->accesses & accesses))
			continue;
		covered |= event->accesses;
		TRY(VEC_PUSH(texts, event->text));
	}
	if (!covered)
		return error_hint(error_new("this machine cannot sample %s", plural(accesses)),
				  "'-e list' shows what it can");
	if (accesses & ~covered)
		note(notes, "this machine cannot sample %s, so only %s are recorded",
		     plural(accesses & ~covered), plural(covered));
	if (covered & ~accesses)
		note(notes,
		     "this machine cannot sample %s alone; 'tacho mem -t %s report' keeps to them",
		     plural(accesses), accesses == ACCESS_LOAD ? "load" : "store");
	return NULL;
}

static struct tacho_error *no_memory_events(const struct memory_request *request)
{
	AUTO_OUT struct out command = OUT_MEMORY;
	struct tacho_error *error = error_new(
		"this machine cannot sample memory accesses: it has none of Intel's mem-loads and "
		"mem-stores, AMD's IBS and Arm's SPE, which virtual machines rarely pass on");

	for (char *const *word = request->command; *word; word++) {
		out_char(&command, ' ');
		out_shell_word(&command, *word);
	}
	return error_hint(error,
			  "%spage faults show which addresses a program touches first, and 'tacho "
			  "mem report' reads them: tacho mem record -e " FAULT_EVENT " --%s",
			  request->for_contention ? "contention cannot be measured here, but " : "",
			  *request->command ? out_string(&command) : " COMMAND");
}

static struct tacho_error *add_tagged(const struct memory_events *list, const char *tag,
				      string_vec *texts)
{
	VEC_FOREACH(event, &list->events)
		if (text_equal_nocase(event->tag, tag))
			TRY(VEC_PUSH(texts, event->text));
	return NULL;
}

/* A word is a list of tags, or else events in the usual syntax. */
static struct tacho_error *add_named(const struct memory_events *list, const char *word,
				     string_vec *texts)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec tags = {0};
	size_t first = texts->count;

	TRY(text_split(&arena, word, ",", &tags));
	VEC_FOREACH(tag, &tags) {
		size_t before = texts->count;

		TRY(add_tagged(list, *tag, texts));
		if (texts->count > before)
			continue;
		if (before > first || text_starts_with(*tag, "ldlat-") ||
		    text_starts_with(*tag, "spe-") || text_equal(*tag, "mem-ldst"))
			return error_hint(error_new("this machine has no memory event '%s'", *tag),
					  "'-e list' shows those that it has; give other events an "
					  "-e of their own");
		return VEC_PUSH(texts, word);
	}
	return NULL;
}

static bool takes_threshold(const struct memory_events *list, const string_vec *texts)
{
	VEC_FOREACH(event, &list->events)
		VEC_FOREACH(text, texts)
			if (event->has_threshold && *text == event->text)
				return true;
	return false;
}

struct tacho_error *memory_events_choose(const struct memory_events *list,
					 const struct memory_request *request,
					 const struct notes *notes, string_vec *texts)
{
	struct sampling_options *sampling = request->sampling;
	unsigned accesses = EVERY_ACCESS;

	if (request->types)
		TRY(memory_accesses_parse(request->types, &accesses));
	VEC_FOREACH(word, &request->words)
		TRY(add_named(list, *word, texts));
	if (!texts->count && !list->events.count)
		return no_memory_events(request);
	if (!texts->count)
		TRY(add_sampling(list, accesses, notes, texts));
	if (request->least_latency && !takes_threshold(list, texts))
		note(notes, "--ldlat has no effect, since these events have no latency threshold");
	/* Each fault is a different page, so sampling by frequency would leave most pages out. */
	if (texts->count == 1 && text_starts_with(texts->items[0], FAULT_EVENT) &&
	    !sampling->frequency && !sampling->period)
		sampling->period = 1;
	return NULL;
}

/* The event and unit mask, as the kernel compares them. */
enum { INTEL_CODE_BITS = 0xffff, INTEL_LOADS = 0x01cd, INTEL_LOADS_AUXILIARY = 0x8203 };

static bool has_intel_code(const struct event *event, uint64_t code)
{
	return event_is_on(event, PMU_CORE) && !event_is_generic(&event->attr) &&
	       (event->attr.config & INTEL_CODE_BITS) == code;
}

bool memory_event_is_auxiliary(const struct event *event)
{
	return has_intel_code(event, INTEL_LOADS_AUXILIARY);
}

static struct tacho_error *lacks_auxiliary(const struct event_list *list, size_t index, bool *lacks)
{
	const struct event *events = list->events.items;

	*lacks = false;
	for (size_t i = events[index].leader; i < index; i++)
		if (memory_event_is_auxiliary(&events[i]))
			return NULL;
	return has_intel_code(&events[index], INTEL_LOADS)
		       ? has_alias(events[index].pmu, "mem-loads-aux", lacks)
		       : NULL;
}

/* It goes before the event at that index, and leads if that one did. */
static struct tacho_error *insert_auxiliary(struct event_list *list, size_t index)
{
	struct event added = list->events.items[index];

	added.symbol = "mem-loads-aux";
	TRY_ALLOC(added.name = added.typed = added.qualified =
			  arena_format(&list->arena, "%s/%s/", added.pmu->name, added.symbol));
	added.attr.config = INTEL_LOADS_AUXILIARY;
	added.attr.config1 = 0;
	added.definition = NULL;
	added.named = false;
	added.origin = index;
	TRY(VEC_PUSH(&list->events, added));
	struct event *events = list->events.items;

	for (size_t i = list->events.count - 1; i > index; i--) {
		events[i] = events[i - 1];
		events[i].origin += events[i].origin >= index;
		events[i].leader += events[i].leader > index;
	}
	if (!added.group_name)
		added.group_name = events[index + 1].group_name = "";
	events[index] = added;
	return NULL;
}

struct tacho_error *memory_events_add_leaders(struct event_list *list,
					      const struct sampling_options *options)
{
	bool lacks;

	for (size_t i = 0; options->data_source && i < list->events.count; i++) {
		TRY(lacks_auxiliary(list, i, &lacks));
		if (lacks)
			TRY(insert_auxiliary(list, i));
	}
	return NULL;
}
