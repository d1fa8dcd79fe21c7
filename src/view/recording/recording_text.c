#include "view/recording/recording_text.h"

#include "base/escape.h"

#include "perfdata/format/feature_decode.h"
#include "perfdata/read/time_ranges.h"

#include <inttypes.h>

static void print_text(struct out *out, const char *label, const char *text)
{
	if (!text)
		return;
	out_printf(out, "# %s : ", label);
	out_terminal_text(out, text, 0);
	out_char(out, '\n');
}

static void print_number(struct out *out, const char *label, uint64_t value, const char *unit)
{
	if (value)
		out_printf(out, "# %s : %" PRIu64 "%s\n", label, value, unit);
}

static void print_time(struct out *out, const char *label, uint64_t time)
{
	out_printf(out, "# %s : %" PRIu64 ".%06" PRIu64 "\n", label, time / NS_PER_SECOND,
		   time % NS_PER_SECOND / NS_PER_US);
}

static void print_events(struct out *out, const struct recording_info *info)
{
	VEC_FOREACH(event, &info->events) {
		out_text(out, "# event : name = ");
		out_terminal_text(out, (*event)->name, 0);
		out_text(out, ", , id = {");
		VEC_FOREACH(id, &(*event)->ids)
			out_printf(out, "%s %" PRIu64, id == (*event)->ids.items ? "" : ",", *id);
		out_text(out, " }, ");
		print_attr(out, &(*event)->attr, " = ");
		out_char(out, '\n');
	}
}

static void print_topology(struct out *out, const struct recording_info *info)
{
	VEC_FOREACH(cpus, &info->socket_siblings)
		print_text(out, "sibling sockets", *cpus);
	VEC_FOREACH(cpus, &info->die_siblings)
		print_text(out, "sibling dies   ", *cpus);
	VEC_FOREACH(cpus, &info->core_siblings)
		print_text(out, "sibling threads", *cpus);
	VEC_FOREACH(cpu, &info->cpus)
		out_printf(out, "# CPU %td: Core ID %d, Die ID %d, Socket ID %d\n",
			   cpu - info->cpus.items, cpu->core, cpu->die, cpu->socket);
	VEC_FOREACH(node, &info->nodes) {
		out_printf(out,
			   "# node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64
			   " kB\n# node%u cpu list : ",
			   node->node, node->total_kib, node->free_kib, node->node);
		out_terminal_text(out, node->cpus, 0);
		out_char(out, '\n');
	}
	VEC_FOREACH(range, &info->memory_ranges)
		out_printf(out, "# node%u memory : %#" PRIx64 "-%#" PRIx64 "\n", range->node,
			   range->start, range->end);
}

static void print_pmus(struct out *out, const struct recording_info *info)
{
	VEC_FOREACH(pmu, &info->pmus) {
		out_text(out, pmu == info->pmus.items ? "# pmu mappings: " : ", ");
		out_terminal_text(out, pmu->name, 0);
		out_printf(out, " = %u", pmu->type);
	}
	out_repeat(out, '\n', info->pmus.count > 0);
	out_text(out, info->core_types.count ? "# hybrid cpu system:\n" : "");
	VEC_FOREACH(type, &info->core_types) {
		out_text(out, "# ");
		out_terminal_text(out, type->pmu, 0);
		out_text(out, " cpu list : ");
		out_terminal_text(out, type->cpus, 0);
		out_char(out, '\n');
	}
}

void print_recording_header(struct out *out, struct reader *reader, bool whole)
{
	const struct reader_progress *progress = reader_progress(reader);
	const struct recording_info *info = reader_info(reader);
	time_t captured = progress->is_pipe ? time(NULL) : progress->modified;
	struct tm parts;
	char date[64];

	out_text(out, "# ========\n");
	if (captured && localtime_r(&captured, &parts) &&
	    strftime(date, sizeof(date), "%a %b %e %T %Y", &parts))
		print_text(out, "captured on   ", date);
	print_number(out, "data offset   ", progress->data_offset, "");
	print_number(out, "data size     ", progress->data_size, "");
	print_text(out, "hostname", info->hostname);
	print_text(out, "os release", info->osrelease);
	print_text(out, "perf version", info->version);
	print_text(out, "arch", info->arch);
	print_number(out, "nrcpus online", info->cpus_online, "");
	print_number(out, "nrcpus avail", info->cpus_available, "");
	print_text(out, "cpudesc", info->cpu_description);
	print_text(out, "cpuid", info->cpuid);
	print_number(out, "total memory", info->memory_kib, " kB");
	VEC_FOREACH(word, &info->command_line) {
		out_text(out, word == info->command_line.items ? "# cmdline : " : "");
		out_terminal_text(out, *word, 0);
		out_char(out, ' ');
	}
	out_repeat(out, '\n', info->command_line.count > 0);
	print_events(out, info);
	if (whole)
		print_topology(out, info);
	else if (info->socket_siblings.count)
		out_text(out, "# CPU_TOPOLOGY info available, use -I to display\n");
	print_pmus(out, info);
	if (info->last_sample_time) {
		print_time(out, "time of first sample", info->first_sample_time);
		print_time(out, "time of last sample", info->last_sample_time);
		out_text(out, "# sample duration : ");
		out_fixed(out,
			  (double)(info->last_sample_time - info->first_sample_time) / NS_PER_MS,
			  10, 3);
		out_text(out, " ms\n");
	}
	if (info->wall_clock_ns) {
		out_printf(out, "# reference time: %s.%06d = ",
			   wall_time_text(info->wall_clock_ns, date),
			   (int)(info->wall_clock_ns % NS_PER_SECOND / 1000));
		out_fixed(out, (double)info->sample_clock_ns / NS_PER_SECOND, 0, 6);
		out_text(out, " (the samples' clock)\n");
	}
	out_text(out, "# missing features:");
	for (uint64_t feature = 1; feature_name(feature); feature++)
		if (!info->features[feature].present)
			out_printf(out, " %s", feature_name(feature));
	out_text(out, "\n# ========\n#\n");
}
