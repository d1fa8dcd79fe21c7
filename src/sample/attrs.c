#include "sample/attrs.h"

#include "arch/arch.h"
#include "base/file.h"
#include "base/text.h"
#include "sample/memory_events.h"
#include "sample/wall_events.h"

#include <inttypes.h>
#include <time.h>

enum { DWARF_STACK_SIZE = 8192, UNWIND_STACK_SIZE = 60 * 1024, SPE_PERIOD = 4096 };
/* Switches come far faster than ticks, and the copy is most of what each costs. */
enum { SWITCH_STACK_SIZE = 8 * 1024 };

#define RATE_SETTING "kernel.perf_event_max_sample_rate"
#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static uint64_t bits_if(bool condition, uint64_t bits)
{
	return condition ? bits : 0;
}

static bool term_or(enum term_switch term, bool otherwise)
{
	return term == TERM_UNSET ? otherwise : term == TERM_ON;
}

static struct event software_event(const char *name, uint64_t config)
{
	return (struct event){.name = name,
			      .typed = name,
			      .unit = "",
			      .scale = 1,
			      .named = true,
			      .attr = {.type = PERF_TYPE_SOFTWARE, .config = config}};
}

struct tacho_error *attrs_add_off_cpu_event(struct event_list *list)
{
	struct event event = software_event(OFF_CPU_EVENT, PERF_COUNT_SW_CONTEXT_SWITCHES);

	event.origin = event.leader = list->events.count;
	event.sampling.period = 1;
	event.cgroup = list->events.count ? list->events.items[0].cgroup : NULL;
	return VEC_PUSH(&list->events, event);
}

static struct tacho_error *limit_frequency(const struct sampler_setup *setup, uint64_t *frequency)
{
	int limit;

	if (!file_read_int(AT_FDCWD, "/proc/sys/kernel/perf_event_max_sample_rate", &limit) ||
	    *frequency <= (uint64_t)limit)
		return NULL;
	if (*frequency != FREQUENCY_MAX && setup->options->strict_frequency)
		return error_hint(error_new("%" PRIu64 " samples a second is above the limit of %d",
					    *frequency, limit),
				  "lower -F, or raise " RATE_SETTING);
	if (*frequency != FREQUENCY_MAX)
		note(setup->notes,
		     "sampling at %d Hz, not %" PRIu64 ": that is the limit in " RATE_SETTING,
		     limit, *frequency);
	*frequency = (uint64_t)limit;
	return NULL;
}

static uint64_t default_period(const struct event *event, const struct event_plan *plan)
{
	uint64_t least = 0;

	if (plan->has_aux_area) {
		pmu_capability(event->pmu, "min_interval", &least);
		return MAX(least, SPE_PERIOD);
	}
	if (event->attr.type == PERF_TYPE_TRACEPOINT || event->attr.type == PERF_TYPE_BREAKPOINT)
		return 1;
	return event->sampling.default_period;
}

static struct tacho_error *set_rate(const struct sampler_setup *setup, uint64_t common_frequency,
				    struct event *event, const struct event_plan *plan)
{
	const struct sampling_options *options = setup->options;
	uint64_t period = event->sampling.period, frequency = event->sampling.frequency;

	if (frequency)
		TRY(limit_frequency(setup, &frequency));
	if (!period && !frequency) {
		period = options->period;
		if (!period && (!options->frequency || plan->has_aux_area))
			period = default_period(event, plan);
		frequency = common_frequency;
	}
	event->attr.freq = !period && !options->no_samples;
	event->attr.sample_period = options->no_samples ? 0 : period ? period : frequency;
	return NULL;
}

static bool is_at_waits(const struct event_plan *plan)
{
	return plan->purpose == PURPOSE_WAITS || plan->purpose == PURPOSE_BARE_SWITCHES;
}

static uint64_t sample_fields(const struct sampler_setup *setup, const struct event *event,
			      const struct event_plan *plan)
{
	const struct sampling_options *options = setup->options;
	const struct event_attr *attr = &event->attr;
	bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;
	bool has_raw = options->raw || is_tracepoint;
	bool needs_order = sampling_follows_waits(options) || plan->unwinds || plan->has_aux_area;
	/* With a period in its samples, a software event would sample every occurrence. */
	bool has_period = plan->purpose == PURPOSE_ASKED_FOR &&
			  (attr->freq || options->with_period || attr->sample_period == 1);

	return PERF_SAMPLE_IP | PERF_SAMPLE_TID |
	       bits_if(needs_order || term_or(event->sampling.time, !options->no_time),
		       PERF_SAMPLE_TIME) |
	       bits_if(has_period, PERF_SAMPLE_PERIOD) |
	       bits_if(options->identifier || setup->events->events.count > 1 || plan->has_aux_area,
		       PERF_SAMPLE_IDENTIFIER) |
	       bits_if(options->cpu || options->wall || has_raw || plan->has_aux_area ||
			       setup->target->kind == TARGET_CPUS || setup->target->cpus_chosen,
		       PERF_SAMPLE_CPU) |
	       bits_if(has_raw, PERF_SAMPLE_RAW) |
	       bits_if(options->data_address || is_at_waits(plan), PERF_SAMPLE_ADDR) |
	       bits_if(options->data_source || plan->has_aux_area, PERF_SAMPLE_DATA_SRC) |
	       bits_if(options->physical_address, PERF_SAMPLE_PHYS_ADDR) |
	       bits_if(options->weight, arch_native()->has_weight_struct ? PERF_SAMPLE_WEIGHT_STRUCT
									 : PERF_SAMPLE_WEIGHT) |
	       bits_if(options->transaction, PERF_SAMPLE_TRANSACTION) |
	       bits_if(options->data_page_size, PERF_SAMPLE_DATA_PAGE_SIZE) |
	       bits_if(options->code_page_size, PERF_SAMPLE_CODE_PAGE_SIZE) |
	       bits_if(options->cgroups, PERF_SAMPLE_CGROUP) |
	       bits_if(event->sample_read, PERF_SAMPLE_READ);
}

/* Whether --off-cpu or --wall added it. */
static bool is_for_waits(const struct sampler_setup *setup, const struct event *event)
{
	return wall_event_purpose(event) != PURPOSE_ASKED_FOR ||
	       (setup->options->off_cpu &&
		event == &setup->events->events.items[setup->events->events.count - 1]);
}

static struct tacho_error *choose_call_graph(const struct sampler_setup *setup,
					     const struct event *event,
					     struct call_graph_options *graph)
{
	const struct sampling_terms *terms = &event->sampling;

	*graph = setup->options->call_graph;
	if (terms->call_graph)
		TRY(call_graph_parse(terms->call_graph, graph));
	if (terms->stack_size) {
		TRY(stack_size_check(terms->stack_size));
		graph->stack_size = (uint32_t)align_up(terms->stack_size, 8);
	}
	if (terms->max_stack) {
		graph->max_frames = (uint16_t)MIN(terms->max_stack, UINT16_MAX);
		if (!terms->call_graph && graph->mode == CALL_GRAPH_NONE)
			graph->mode = CALL_GRAPH_FP;
	}
	if (is_for_waits(setup, event) &&
	    (graph->mode == CALL_GRAPH_NONE || graph->mode == CALL_GRAPH_LBR))
		graph->mode = CALL_GRAPH_FP;
	if (wall_event_purpose(event) != PURPOSE_ASKED_FOR && graph->mode == CALL_GRAPH_UNWIND &&
	    !graph->stack_size)
		graph->stack_size = SWITCH_STACK_SIZE;
	return NULL;
}

static struct tacho_error *set_call_graph(const struct sampler_setup *setup, struct event *event,
					  struct event_plan *plan)
{
	struct event_attr *attr = &event->attr;
	struct call_graph_options graph;

	TRY(choose_call_graph(setup, event, &graph));
	if (graph.mode == CALL_GRAPH_NONE || plan->has_aux_area || purpose_is_bare(plan->purpose))
		return NULL;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = graph.max_frames;
	/* The kind of a wait shows in the kernel's frames. */
	attr->exclude_callchain_kernel =
		setup->options->user_callchains && plan->purpose == PURPOSE_ASKED_FOR;
	attr->exclude_callchain_user =
		setup->options->kernel_callchains || plan->purpose == PURPOSE_ALL_WAKES;
	if (attr->exclude_callchain_user)
		return NULL;
	if (graph.mode == CALL_GRAPH_FP) {
		/* A leaf function's caller may be in no frame yet. */
		attr->sample_regs_user |= arch_native()->leaf_registers;
		return NULL;
	}
	attr->exclude_callchain_user = 1;
	if (graph.mode == CALL_GRAPH_LBR) {
		if (attr->branch_sample_type)
			return error_new(
				"--call-graph lbr needs the branch records that -b and -j use");
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_NO_FLAGS |
					   PERF_SAMPLE_BRANCH_HW_INDEX;
		return NULL;
	}
	if (!arch_native()->all_registers)
		return error_hint(error_new("tacho can unwind stacks on x86-64 and arm64 only"),
				  "use --call-graph fp");
	plan->unwinds = graph.mode == CALL_GRAPH_UNWIND;
	plan->default_stack = plan->unwinds && !graph.stack_size;
	attr->sample_type |= PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user |= arch_native()->all_registers;
	attr->sample_stack_user = graph.stack_size ? graph.stack_size
				  : plan->unwinds  ? UNWIND_STACK_SIZE
						   : DWARF_STACK_SIZE;
	return NULL;
}

/* What every event of a session must agree on. */
static void set_common(const struct sampler_setup *setup, struct event *event)
{
	const struct sampling_options *options = setup->options;
	struct event_attr *attr = &event->attr;

	attr->sample_id_all = 1;
	attr->read_format |= PERF_FORMAT_ID | PERF_FORMAT_LOST;
	attr->inherit = setup->target->kind != TARGET_CPUS && !options->per_thread &&
			term_or(event->sampling.inherit, !options->no_inherit);
	attr->disabled = 1;
	attr->enable_on_exec = setup->target->kind == TARGET_COMMAND && !setup->delayed;
	/* Waits that last to the end are measured against a clock that user space can read. */
	attr->use_clockid = options->use_clock || sampling_follows_waits(options);
	attr->clockid = options->use_clock  ? options->clock
			: attr->use_clockid ? CLOCK_MONOTONIC
					    : 0;
}

static void set_privilege(const struct sampler_setup *setup, struct event *event)
{
	const struct sampling_options *options = setup->options;

	if ((!options->all_user && !options->all_kernel) || is_for_waits(setup, event))
		return;
	event->attr.exclude_kernel = options->all_user;
	event->attr.exclude_user = options->all_kernel;
	event->has_privilege = true;
}

static struct tacho_error *check_event(const struct event *event, struct event_plan *plan)
{
	static const char *const other_trace_units[] = {"intel_pt", "intel_bts", "cs_etm",
							"hisi_ptt"};
	const char *pmu = event->pmu ? event->pmu->name : "";

	if (event->tool != TOOL_NONE)
		return error_hint(error_new("%s cannot be sampled", event->name),
				  "'tacho stat' measures it");
	for (size_t i = 0; i < ARRAY_SIZE(other_trace_units); i++)
		if (text_starts_with(pmu, other_trace_units[i]))
			return error_hint(error_new("tacho does not record %s traces", pmu),
					  HINT_LEFT_TO_PERF);
	if (event->sampling.aux_sample_size || event->sampling.max_events)
		return error_new("%s: record lacks the terms aux-sample-size and nr", event->name);
	plan->has_aux_area = text_starts_with(pmu, "arm_spe");
	return NULL;
}

static struct tacho_error *configure_event(const struct sampler_setup *setup, uint64_t frequency,
					   struct event *event, struct event_plan *plan)
{
	const struct sampling_options *options = setup->options;
	struct event_attr *attr = &event->attr;

	TRY(check_event(event, plan));
	plan->purpose = wall_event_purpose(event);
	set_common(setup, event);
	if (plan->purpose == PURPOSE_ALL_WAKES) {
		attr->disabled = !attr->enable_on_exec;
		attr->inherit = attr->enable_on_exec = 0;
	}
	set_privilege(setup, event);
	TRY(set_rate(setup, frequency, event, plan));
	attr->write_backward = term_or(event->sampling.overwrite, options->overwrite);
	attr->inherit_stat = options->thread_counts;
	attr->read_format |= bits_if(options->thread_counts || options->running_time, READ_TIMES);
	if (!is_for_waits(setup, event))
		attr->branch_sample_type = options->branch_type;
	if (event->sampling.branch_type && text_equal(event->sampling.branch_type, "no"))
		attr->branch_sample_type = 0;
	else if (event->sampling.branch_type)
		TRY(branch_type_parse(event->sampling.branch_type, &attr->branch_sample_type));
	attr->sample_regs_user = options->user_registers |
				 bits_if(is_at_waits(plan), arch_native()->argument_register) |
				 attrs_place_registers(plan->purpose);
	attr->sample_regs_intr = options->interrupt_registers;
	TRY(set_call_graph(setup, event, plan));
	/* A ring of stack copies would hold a fraction of a second, and a wait needs both its ends.
	 */
	plan->keeps_newest = (plan->unwinds || options->off_cpu) && attr->write_backward;
	attr->write_backward &= !plan->keeps_newest;
	/* A precise sample has the registers of its instruction, but the stack of a later one. */
	if (setup->default_events && attr->sample_stack_user)
		attr->precise_ip = 0;
	attr->sample_type |= sample_fields(setup, event, plan) |
			     bits_if(attr->branch_sample_type, PERF_SAMPLE_BRANCH_STACK) |
			     bits_if(attr->sample_regs_user, PERF_SAMPLE_REGS_USER) |
			     bits_if(attr->sample_regs_intr, PERF_SAMPLE_REGS_INTR);
	return NULL;
}

uint64_t attrs_place_registers(enum event_purpose purpose)
{
	return bits_if(purpose != PURPOSE_ASKED_FOR,
		       arch_native()->pc_register | arch_native()->sp_register);
}

/* Under :S, the one that samples: Intel's slots and auxiliary load event lead, but cannot. */
static const struct event *sampling_member(const struct event *group, size_t size)
{
	if (!event_is_slots(group) && !memory_event_is_auxiliary(group))
		return group;
	for (size_t i = 1; i < size; i++)
		if (!event_needs_slots(&group[i]))
			return &group[i];
	return group;
}

/* Members run when their leader does. Under :S, all are read with the samples of one. */
static void join_group(struct event *group, size_t size)
{
	const struct event *sampled = sampling_member(group, size);

	for (size_t i = 1; i < size; i++)
		group[i].attr.disabled = group[i].attr.enable_on_exec = 0;
	if (size == 1 || !group->sample_read)
		return;
	for (struct event *member = group; member < group + size; member++) {
		member->attr.read_format = sampled->attr.read_format | PERF_FORMAT_GROUP;
		member->attr.sample_type |= sampled->attr.sample_type;
		if (member != sampled)
			member->attr.sample_period = member->attr.freq = 0;
	}
}

struct tacho_error *attrs_configure(const struct sampler_setup *setup, struct event_plan *plans)
{
	const struct sampling_options *options = setup->options;
	struct event *events = setup->events->events.items;
	uint64_t frequency = options->frequency ? options->frequency : DEFAULT_FREQUENCY;

	if (options->period && options->frequency)
		return error_new("-c and -F both set how often to sample: give one of them");
	if (options->all_user && options->all_kernel)
		return error_new("--all-user and --all-kernel leave nothing to sample");
	if (options->per_thread && setup->target->kind == TARGET_CPUS)
		return error_new("--per-thread needs a command, -p or -t");
	if (!options->period)
		TRY(limit_frequency(setup, &frequency));
	for (size_t i = 0; i < setup->events->events.count; i++)
		TRY(configure_event(setup, frequency, &events[i], &plans[i]));
	for (size_t i = 0; i < setup->events->events.count; i++)
		if (events[i].leader == i)
			join_group(&events[i], event_group_size(setup->events, i));
	return NULL;
}

/* "cycles:P" becomes "cycles:pp" or "cycles", and "cpu_core/cycles/Pu" "cpu_core/cycles/ppu". */
static const char *with_precision(struct arena *arena, const char *name, int precision)
{
	const char *mark = strrchr(name, 'P');

	if (!mark || mark == name)
		return name;
	bool is_bare = !precision && !mark[1] && mark[-1] == ':';

	return arena_format(arena, "%.*s%.*s%s", (int)(mark - name) - is_bare, name, precision,
			    "ppp", mark + 1);
}

struct tacho_error *attrs_state_precision(const struct sampler_setup *setup)
{
	VEC_FOREACH(event, &setup->events->events) {
		if (!event->precise_max)
			continue;
		if (setup->default_events)
			TRY_ALLOC(event->name = with_precision(&setup->events->arena, event->name,
							       event->attr.precise_ip));
		else if (!event->attr.precise_ip && event_is_on(event, PMU_CORE) &&
			 event->attr.sample_period && !memory_event_is_auxiliary(event))
			note(setup->notes,
			     "%s is not precise here, so a sample may lie some instructions after "
			     "its cause",
			     event->name);
	}
	return NULL;
}

static struct event silent_event(const struct sampler_setup *setup, const char *name)
{
	struct event event = software_event(name, PERF_COUNT_SW_DUMMY);

	set_common(setup, &event);
	event.attr.sample_type = setup->events->events.items[0].attr.sample_type & TRAILER_FIELDS;
	event.attr.exclude_kernel = event.attr.exclude_hv = 1;
	return event;
}

struct event attrs_side_band_event(const struct sampler_setup *setup)
{
	const struct sampling_options *options = setup->options;
	struct event event = silent_event(setup, "that follows processes");
	struct event_attr *attr = &event.attr;

	/* Otherwise it runs from the start, so that no fork can miss the switch. */
	attr->disabled = attr->enable_on_exec = setup->target->kind == TARGET_COMMAND;
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = attr->ksymbol = 1;
	attr->build_id = !options->no_mmap_build_ids;
	attr->namespaces = options->namespaces;
	attr->cgroup = options->cgroups;
	/* Other tools' unwinders find an object's base by its first mapping, which is not code. */
	attr->mmap_data = options->data_mmap || options->call_graph.mode == CALL_GRAPH_DWARF;
	return event;
}

struct event attrs_switch_event(const struct sampler_setup *setup)
{
	struct event event = silent_event(setup, "that follows context switches");
	const struct event *first = &setup->events->events.items[0];

	event.attr.context_switch = 1;
	event.attr.write_backward = first->attr.write_backward;
	event.cgroup = first->cgroup;
	return event;
}

bool attr_ask_older_kernel(struct event_attr *attr)
{
	if (attr->inherit && attr->sample_type & PERF_SAMPLE_READ) /* 6.12 */
		attr->inherit = 0;
	else if (attr->read_format & PERF_FORMAT_LOST) /* 6.0 */
		attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	else if (attr->build_id) /* 5.12 */
		attr->build_id = 0;
	else if (attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT) /* 5.12 */
		attr->sample_type ^= PERF_SAMPLE_WEIGHT_TYPE;
	else if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) /* 5.7 */
		attr->branch_sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_HW_INDEX;
	else if (attr->ksymbol) /* 5.1 */
		attr->ksymbol = 0;
	else
		return false;
	return true;
}
