#include "profile/sort_key.h"

#include "base/text.h"
#include "profile/profile.h"
#include "profile/source_key.h"

#include <inttypes.h>

#include <stdio.h>

static const struct frames *frames_of(const struct profile *profile)
{
	return &profile->stream->frames;
}

static void format_text_key(const struct profile *profile, uint64_t value, struct out *out)
{
	out_text(out, interned_bytes(&profile->texts, (uint32_t)value));
}

static int compare_text_key(const struct profile *profile, uint64_t a, uint64_t b)
{
	return strverscmp(interned_bytes(&profile->texts, (uint32_t)a),
			  interned_bytes(&profile->texts, (uint32_t)b));
}

static void format_number_key(UNUSED const struct profile *profile, uint64_t value, struct out *out)
{
	out_u64(out, value, 0);
}

static struct tacho_error *comm_of(UNUSED struct profile *profile, const struct key_input *input,
				   uint64_t *value)
{
	*value = input->resolved->thread->comm_id;
	return NULL;
}

static const char *comm_text(const struct profile *profile, uint64_t value)
{
	return process_table_name(profile->stream->table, (uint32_t)value);
}

static void format_comm(const struct profile *profile, uint64_t value, struct out *out)
{
	out_text(out, comm_text(profile, value));
}

static int compare_comm(const struct profile *profile, uint64_t a, uint64_t b)
{
	return strcmp(comm_text(profile, a), comm_text(profile, b));
}

static struct tacho_error *thread_of(UNUSED struct profile *profile, const struct key_input *input,
				     uint64_t *value)
{
	const struct thread *thread = input->resolved->thread;

	*value = (uint64_t)thread->tid << 32 | thread->comm_id;
	return NULL;
}

static struct tacho_error *process_of(struct profile *profile, const struct key_input *input,
				      uint64_t *value)
{
	int32_t pid = input->resolved->thread->pid;
	struct thread *leader;

	TRY(process_table_thread(profile->stream->table, pid, pid, &leader));
	*value = (uint64_t)pid << 32 | leader->comm_id;
	return NULL;
}

static void align_thread(UNUSED const struct profile *profile, uint64_t value, struct out *out)
{
	out_repeat(out, ' ', 7 - snprintf(NULL, 0, "%d", (int32_t)(value >> 32)));
}

static void format_thread(const struct profile *profile, uint64_t value, struct out *out)
{
	out_printf(out, "%d:%s", (int32_t)(value >> 32), comm_text(profile, value));
}

static struct tacho_error *cpu_of(UNUSED struct profile *profile, const struct key_input *input,
				  uint64_t *value)
{
	*value = (uint64_t)input->resolved->sample->cpu;
	return NULL;
}

static struct tacho_error *socket_of(struct profile *profile, const struct key_input *input,
				     uint64_t *value)
{
	const struct recording_info *info = profile->stream->info;
	size_t cpu = (size_t)input->resolved->sample->cpu;

	*value = (uint64_t)(cpu < info->cpus.count ? info->cpus.items[cpu].socket : -1);
	return NULL;
}

static void format_cpu(UNUSED const struct profile *profile, uint64_t value, struct out *out)
{
	out_printf(out, "%.3d", (int)value);
}

static struct tacho_error *pmu_of(struct profile *profile, const struct key_input *input,
				  uint64_t *value)
{
	*value = profile->events.items[input->resolved->sample->event->index].pmu;
	return NULL;
}

static struct tacho_error *cgroup_of(struct profile *profile, const struct key_input *input,
				     uint64_t *value)
{
	const char *path =
		process_table_cgroup(profile->stream->table, input->resolved->sample->cgroup);

	return profile_text(profile, path ? path : UNKNOWN_NAME, value);
}

static struct tacho_error *time_of(struct profile *profile, const struct key_input *input,
				   uint64_t *value)
{
	uint64_t time = input->resolved->sample->time;

	*value = time - time % profile->time_quantum;
	return NULL;
}

static void format_time(const struct profile *profile, uint64_t value, struct out *out)
{
	out_printf(out, "%" PRIu64 ".%0*" PRIu64, value / NS_PER_SECOND,
		   profile->nanoseconds ? 9 : 6,
		   value % NS_PER_SECOND / (profile->nanoseconds ? 1 : NS_PER_US));
}

static struct tacho_error *parent_of(struct profile *profile, const struct key_input *input,
				     uint64_t *value)
{
	uint32_t frame;

	TRY(find_parent(profile->stream, input->resolved, &frame));
	return profile_text(profile,
			    frame == NO_FRAME ? "[other]"
					      : frame_function(frames_of(profile), frame)->name,
			    value);
}

/* Each run of digits is one mark, so that the threads of a pool share a row. */
static struct tacho_error *pool_of(struct profile *profile, const struct key_input *input,
				   uint64_t *value)
{
	struct out *text = &profile->scratch;

	text->length = 0;
	for (const char *next = input->resolved->thread->comm; *next;) {
		size_t digits = strspn(next, "0123456789");

		out_bytes(text, digits ? "<N>" : next, digits ? 3 : 1);
		next += MAX(digits, 1);
	}
	TRY(out_flush(text));
	return profile_text(profile, out_string(text), value);
}

static struct tacho_error *address_of(UNUSED struct profile *profile, const struct key_input *input,
				      uint64_t *value)
{
	*value = input->resolved->sample->address;
	return NULL;
}

static void format_address(UNUSED const struct profile *profile, uint64_t value, struct out *out)
{
	out_printf(out, "0x%" PRIx64, value);
}

static struct tacho_error *trace_of(struct profile *profile, const struct key_input *input,
				    uint64_t *value)
{
	struct out *text = &profile->scratch;

	if (input->resolved->sample->event->attr.type != PERF_TYPE_TRACEPOINT)
		return profile_text(profile, "N/A", value);
	text->length = 0;
	TRY(stream_print_fields(profile->stream, text));
	TRY(out_flush(text));
	return profile_text(profile, out_string(text), value);
}

static struct tacho_error *dso_of(struct profile *profile, uint32_t frame, uint64_t *value)
{
	*value = frame_function(frames_of(profile), frame)->dso;
	return NULL;
}

static const char *dso_text(const struct profile *profile, uint64_t value)
{
	return interned_bytes(&frames_of(profile)->names, (uint32_t)value);
}

static void format_dso(const struct profile *profile, uint64_t value, struct out *out)
{
	out_text(out, dso_text(profile, value));
}

static int compare_dso(const struct profile *profile, uint64_t a, uint64_t b)
{
	return strcmp(dso_text(profile, a), dso_text(profile, b));
}

static struct tacho_error *symbol_of(struct profile *profile, uint32_t frame, uint64_t *value)
{
	*value = frames_of(profile)->frames.items[frame].function;
	return NULL;
}

/* The function is in a value's low half. */
static void mark_level(const struct profile *profile, uint64_t value, struct out *out)
{
	out_bytes(
		out,
		(char[]){'[', frames_of(profile)->functions.items[(uint32_t)value].level, ']', ' '},
		4);
}

static void format_symbol(const struct profile *profile, uint64_t value, struct out *out)
{
	function_label(&frames_of(profile)->functions.items[value], out);
}

static int compare_symbol(const struct profile *profile, uint64_t a, uint64_t b)
{
	const struct function *first = &frames_of(profile)->functions.items[a];
	const struct function *second = &frames_of(profile)->functions.items[b];

	if (first->name && second->name)
		return strcmp(first->name, second->name);
	return first->name || second->name ? COMPARE(!first->name, !second->name)
					   : COMPARE(first->position, second->position);
}

static struct tacho_error *symbol_size_of(struct profile *profile, uint32_t frame, uint64_t *value)
{
	const struct symbol *symbol = frame_function(frames_of(profile), frame)->symbol;

	*value = symbol ? symbol->size : 0;
	return NULL;
}

static struct tacho_error *symbol_offset_of(struct profile *profile, uint32_t frame,
					    uint64_t *value)
{
	*value = (uint64_t)frames_of(profile)->frames.items[frame].symbol_offset << 32 |
		 frames_of(profile)->frames.items[frame].function;
	return NULL;
}

static void format_symbol_offset(const struct profile *profile, uint64_t value, struct out *out)
{
	format_symbol(profile, (uint32_t)value, out);
	if (frames_of(profile)->functions.items[(uint32_t)value].name || value >> 32)
		out_printf(out, "+0x%" PRIx64, value >> 32);
}

static struct tacho_error *cached_source_text(struct profile *profile, uint32_t frame,
					      bool with_line, uint64_t *value)
{
	uint64_t key = (uint64_t)frame << 1 | with_line;
	const uint32_t *known = map_find(&profile->source_texts, key);

	if (known) {
		*value = *known;
		return NULL;
	}
	TRY(source_text(profile, frame, with_line, value));
	return map_put(&profile->source_texts, key, (uint32_t)*value);
}

static struct tacho_error *source_line_of(struct profile *profile, uint32_t frame, uint64_t *value)
{
	return cached_source_text(profile, frame, true, value);
}

static struct tacho_error *source_file_of(struct profile *profile, uint32_t frame, uint64_t *value)
{
	return cached_source_text(profile, frame, false, value);
}

const struct key_type text_type = {.format = format_text_key, .compare = compare_text_key};
static const struct key_type source_type = {.format = format_source, .compare = compare_text_key};
const struct key_type number_type = {.format = format_number_key};
static const struct key_type comm_type = {.format = format_comm, .compare = compare_comm};
static const struct key_type thread_type = {.format = format_thread, .mark = align_thread};
static const struct key_type dso_type = {.format = format_dso, .compare = compare_dso};
static const struct key_type symbol_type = {
	.format = format_symbol, .mark = mark_level, .compare = compare_symbol};
static const struct key_type offset_type = {.format = format_symbol_offset, .mark = mark_level};
static const struct key_type cpu_type = {.format = format_cpu};
static const struct key_type hex_type = {.format = format_address};
static const struct key_type time_type = {.format = format_time};

#define OF_SAMPLE(function) .of_sample = (function), .is_thread_safe = true
#define OF_FRAME(function) .of_frame = (function), .is_thread_safe = true
/* These read debug information, and add to the profile's texts. */
#define OF_SOURCE(function) .of_frame = (function), .needs_addresses = true
#define NEEDS(field, flag) .needs = PERF_SAMPLE_##field, .record_flag = (flag)

const struct sort_key usual_keys[] = {
	{"comm", "Command", &comm_type, OF_SAMPLE(comm_of)},
	{"comm_nodigit", "CommandNoDigit", &text_type, OF_SAMPLE(pool_of)},
	{"pid", "    Pid:Command", &thread_type, OF_SAMPLE(thread_of), .alias = "tid"},
	{"tgid", "   Tgid:Command", &thread_type, OF_SAMPLE(process_of)},
	{"dso", "Shared Object", &dso_type, OF_FRAME(dso_of)},
	{"symbol", "Symbol", &symbol_type, OF_FRAME(symbol_of), .alias = "sym"},
	{"symoff", "Symbol Offset", &offset_type, OF_FRAME(symbol_offset_of),
	 .alias = "symbol_iaddr", .needs_addresses = true},
	{"symbol_size", "Symbol size", &number_type, OF_FRAME(symbol_size_of)},
	{"srcline", "Source:Line", &source_type, OF_SOURCE(source_line_of)},
	{"srcfile", "Source File", &source_type, OF_SOURCE(source_file_of)},
	{"cpu", "CPU", &cpu_type, OF_SAMPLE(cpu_of), NEEDS(CPU, "--sample-cpu")},
	{"socket", "Socket", &cpu_type, OF_SAMPLE(socket_of), NEEDS(CPU, "--sample-cpu")},
	{"pmu", "PMU", &text_type, OF_SAMPLE(pmu_of)},
	{"cgroup", "Cgroup", &text_type, OF_SAMPLE(cgroup_of), NEEDS(CGROUP, "--all-cgroups")},
	{"time", "Time", &time_type, OF_SAMPLE(time_of), NEEDS(TIME, "-T")},
	{"parent", "Parent symbol", &text_type, OF_SAMPLE(parent_of), .looks_up_addresses = true},
	{"addr", "Address", &hex_type, OF_SAMPLE(address_of), NEEDS(ADDR, "-d")},
	{"trace", "Trace output", &text_type, OF_SAMPLE(trace_of), NEEDS(RAW, "-e TRACEPOINT"),
	 .looks_up_addresses = true},
	{0},
};

struct branch_end {
	struct tacho_error *(*of_frame)(struct profile *profile, uint32_t frame, uint64_t *value);
	bool is_target;
};

static struct tacho_error *end_of(struct profile *profile, const struct key_input *input,
				  uint64_t *value)
{
	const struct branch_end *end = input->key->context;

	return end->of_frame(profile, end->is_target ? input->to : input->from, value);
}

static struct tacho_error *mispredict_of(struct profile *profile, const struct key_input *input,
					 uint64_t *value)
{
	return profile_text(profile,
			    input->branch->mispredicted ? "Y"
			    : input->branch->predicted  ? "N"
							: "N/A",
			    value);
}

static struct tacho_error *abort_of(struct profile *profile, const struct key_input *input,
				    uint64_t *value)
{
	return profile_text(profile, input->branch->aborted ? "A" : ".", value);
}

static struct tacho_error *transaction_of(struct profile *profile, const struct key_input *input,
					  uint64_t *value)
{
	return profile_text(profile, input->branch->in_transaction ? "T" : ".", value);
}

static struct tacho_error *cycles_of(UNUSED struct profile *profile, const struct key_input *input,
				     uint64_t *value)
{
	*value = input->branch->cycles;
	return NULL;
}

static void format_cycles(const struct profile *profile, uint64_t value, struct out *out)
{
	if (value)
		format_number_key(profile, value, out);
	else
		out_char(out, '-');
}

static const struct key_type cycles_type = {.format = format_cycles};

#define OF_BRANCH(function) OF_SAMPLE(function), NEEDS(BRANCH_STACK, "-b"), .of_branch = true
#define OF_END(...)                                              \
	OF_BRANCH(end_of), .context = &(const struct branch_end) \
	{                                                        \
		__VA_ARGS__                                      \
	}
#define FROM(function) OF_END(.of_frame = (function))
#define TO(function) OF_END(.of_frame = (function), .is_target = true)

const struct sort_key branch_keys[] = {
	{"dso_from", "Source Shared Object", &dso_type, FROM(dso_of)},
	{"dso_to", "Target Shared Object", &dso_type, TO(dso_of)},
	{"symbol_from", "Source Symbol", &symbol_type, FROM(symbol_of), .alias = "sym_from"},
	{"symbol_to", "Target Symbol", &symbol_type, TO(symbol_of), .alias = "sym_to"},
	{"srcline_from", "From Source:Line", &source_type, FROM(source_line_of),
	 .needs_addresses = true},
	{"srcline_to", "To Source:Line", &source_type, TO(source_line_of), .needs_addresses = true},
	{"addr_from", "Source Address", &offset_type, FROM(symbol_offset_of),
	 .needs_addresses = true},
	{"addr_to", "Target Address", &offset_type, TO(symbol_offset_of), .needs_addresses = true},
	{"abort", "Transaction abort", &text_type, OF_BRANCH(abort_of)},
	{"in_tx", "Branch in transaction", &text_type, OF_BRANCH(transaction_of)},
	{"mispredict", "Branch Mispredicted", &text_type, OF_BRANCH(mispredict_of)},
	{"cycles", "Basic Block Cycles", &cycles_type, OF_BRANCH(cycles_of)},
	{0},
};
