#include "profile/sort_key.h"

#include "base/text.h"
#include "profile/profile.h"

#include <inttypes.h>

static const struct frames *frames_of(const struct profile *profile)
{
	return &profile->resolver->frames;
}

void format_text_key(const struct profile *profile, uint64_t value, struct out *out)
{
	out_text(out, interned_bytes(&profile->texts, (uint32_t)value));
}

int compare_text_key(const struct profile *profile, uint64_t a, uint64_t b)
{
	return strverscmp(interned_bytes(&profile->texts, (uint32_t)a),
			  interned_bytes(&profile->texts, (uint32_t)b));
}

void format_number_key(UNUSED const struct profile *profile, uint64_t value, struct out *out)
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
	return process_table_name(profile->resolver->table, (uint32_t)value);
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

	TRY(process_table_thread(profile->resolver->table, pid, pid, &leader));
	*value = (uint64_t)pid << 32 | leader->comm_id;
	return NULL;
}

static void format_thread(const struct profile *profile, uint64_t value, struct out *out)
{
	out_printf(out, "%7d:%s", (int32_t)(value >> 32), comm_text(profile, value));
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
	const struct recording_info *info = profile->resolver->info;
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
		process_table_cgroup(profile->resolver->table, input->resolved->sample->cgroup);

	return profile_text(profile, path ? path : UNKNOWN_NAME, value);
}

static struct tacho_error *time_of(struct profile *profile, const struct key_input *input,
				   uint64_t *value)
{
	uint64_t time = input->resolved->sample->time;

	*value = time - time % profile->time_quantum;
	return NULL;
}

static void format_time(UNUSED const struct profile *profile, uint64_t value, struct out *out)
{
	out_printf(out, "%" PRIu64 ".%06" PRIu64, value / NS_PER_SECOND,
		   value % NS_PER_SECOND / NS_PER_US);
}

static struct tacho_error *trace_of(struct profile *profile, const struct key_input *input,
				    uint64_t *value)
{
	const struct sample *sample = input->resolved->sample;
	AUTO_OUT struct out text = OUT_MEMORY;

	if (sample->event->attr.type != PERF_TYPE_TRACEPOINT)
		return profile_text(profile, "N/A", value);
	if (!profile->tracepoints)
		TRY(tracepoints_load(profile->resolver->info, &profile->tracepoints));
	TRY(tracepoints_print(profile->tracepoints, sample, &text));
	TRY(out_flush(&text));
	return profile_text(profile, out_string(&text), value);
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

static void format_symbol(const struct profile *profile, uint64_t value, struct out *out)
{
	const struct function *function = &frames_of(profile)->functions.items[value];

	out_bytes(out, (char[]){'[', function->level, ']', ' '}, 4);
	function_label(function, out);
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

static uint64_t rough_symbol_order(const struct profile *profile, uint64_t value)
{
	const struct function *function = &frames_of(profile)->functions.items[value];
	const char *name = function->name;
	uint64_t letters = 0;

	if (!name)
		return UINT64_C(1) << 63 | function->position >> 1;
	for (int i = 0; i < 7; i++, name += *name != 0)
		letters = letters << 8 | (uint8_t)*name;
	return letters;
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
	if (frames_of(profile)->functions.items[(uint32_t)value].name)
		out_printf(out, "+0x%" PRIx64, value >> 32);
}

/* Without debug information, a line is named by its function and offset. */
static struct tacho_error *source_text(struct profile *profile, uint32_t frame, bool with_line,
				       uint64_t *value)
{
	const struct function *function = frame_function(frames_of(profile), frame);
	AUTO_OUT struct out text = OUT_MEMORY;
	struct source_frame source;

	TRY(frame_source(&profile->resolver->frames, frame, &source));
	if (source.file)
		out_text(&text,
			 profile->full_source_paths ? source.file : path_base_name(source.file));
	else
		out_text(&text, !with_line       ? UNKNOWN_NAME
				: function->name ? function->name
						 : "??:0");
	if (with_line && source.file)
		out_printf(&text, ":%" PRIu32, source.line);
	else if (with_line && function->name)
		out_printf(&text, "+%" PRIu32,
			   frames_of(profile)->frames.items[frame].symbol_offset);
	TRY(out_flush(&text));
	return profile_text(profile, out_string(&text), value);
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

const struct sort_key usual_keys[] = {
	{"comm", NULL, "Command", comm_of, NULL, format_comm, compare_comm},
	{"pid", "tid", "    Pid:Command", thread_of, NULL, format_thread},
	{"tgid", NULL, "   Tgid:Command", process_of, NULL, format_thread},
	{"dso", NULL, "Shared Object", NULL, dso_of, format_dso, compare_dso},
	{"symbol", "sym", "Symbol", NULL, symbol_of, format_symbol, compare_symbol,
	 .rough_order = rough_symbol_order},
	{"symoff", "symbol_iaddr", "Symbol Offset", NULL, symbol_offset_of, format_symbol_offset,
	 .needs_addresses = true},
	{"symbol_size", NULL, "Symbol size", NULL, symbol_size_of, format_number_key},
	{"srcline", NULL, "Source:Line", NULL, source_line_of, format_text_key, compare_text_key,
	 .needs_addresses = true},
	{"srcfile", NULL, "Source File", NULL, source_file_of, format_text_key, compare_text_key,
	 .needs_addresses = true},
	{"cpu", NULL, "CPU", cpu_of, NULL, format_cpu, NULL, PERF_SAMPLE_CPU, "--sample-cpu"},
	{"socket", NULL, "Socket", socket_of, NULL, format_cpu, NULL, PERF_SAMPLE_CPU,
	 "--sample-cpu"},
	{"pmu", NULL, "PMU", pmu_of, NULL, format_text_key, compare_text_key},
	{"cgroup", NULL, "Cgroup", cgroup_of, NULL, format_text_key, compare_text_key,
	 PERF_SAMPLE_CGROUP, "--all-cgroups"},
	{"time", NULL, "Time", time_of, NULL, format_time, NULL, PERF_SAMPLE_TIME, "-T"},
	{"trace", NULL, "Trace output", trace_of, NULL, format_text_key, compare_text_key,
	 PERF_SAMPLE_RAW, "-e TRACEPOINT"},
	{0},
};

bool sort_key_is_usual(const struct sort_key *key)
{
	return (uintptr_t)key - (uintptr_t)usual_keys < sizeof(usual_keys);
}

static struct tacho_error *dso_from(struct profile *profile, const struct key_input *input,
				    uint64_t *value)
{
	return dso_of(profile, input->from, value);
}

static struct tacho_error *dso_to(struct profile *profile, const struct key_input *input,
				  uint64_t *value)
{
	return dso_of(profile, input->to, value);
}

static struct tacho_error *symbol_from(struct profile *profile, const struct key_input *input,
				       uint64_t *value)
{
	return symbol_of(profile, input->from, value);
}

static struct tacho_error *symbol_to(struct profile *profile, const struct key_input *input,
				     uint64_t *value)
{
	return symbol_of(profile, input->to, value);
}

static struct tacho_error *line_from(struct profile *profile, const struct key_input *input,
				     uint64_t *value)
{
	return source_line_of(profile, input->from, value);
}

static struct tacho_error *line_to(struct profile *profile, const struct key_input *input,
				   uint64_t *value)
{
	return source_line_of(profile, input->to, value);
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

#define OF_BRANCH .needs = PERF_SAMPLE_BRANCH_STACK, .record_flag = "-b", .of_branch = true

const struct sort_key branch_keys[] = {
	{"dso_from", NULL, "Source Shared Object", dso_from, NULL, format_dso, compare_dso,
	 OF_BRANCH},
	{"dso_to", NULL, "Target Shared Object", dso_to, NULL, format_dso, compare_dso, OF_BRANCH},
	{"symbol_from", "sym_from", "Source Symbol", symbol_from, NULL, format_symbol,
	 compare_symbol, OF_BRANCH},
	{"symbol_to", "sym_to", "Target Symbol", symbol_to, NULL, format_symbol, compare_symbol,
	 OF_BRANCH},
	{"srcline_from", NULL, "From Source:Line", line_from, NULL, format_text_key,
	 compare_text_key, OF_BRANCH, .needs_addresses = true},
	{"srcline_to", NULL, "To Source:Line", line_to, NULL, format_text_key, compare_text_key,
	 OF_BRANCH, .needs_addresses = true},
	{"mispredict", NULL, "Branch Mispredicted", mispredict_of, NULL, format_text_key,
	 compare_text_key, OF_BRANCH},
	{"cycles", NULL, "Basic Block Cycles", cycles_of, NULL, format_cycles, OF_BRANCH},
	{0},
};
