#include "view/recording/record_dump.h"

#include "base/escape.h"
#include "perfdata/format/cursor.h"
#include "view/recording/record_text.h"

#include <inttypes.h>

static void print_bytes(struct out *out, const uint8_t *bytes, size_t size)
{
	enum { IN_A_LINE = 16 };
	static const char digits[] = "0123456789abcdef";

	out_printf(out, ".\n. ... raw event: size %zu bytes\n", size);
	for (size_t start = 0; start < size; start += IN_A_LINE) {
		size_t end = MIN(start + IN_A_LINE, size);

		out_printf(out, ".  %04zx: ", start);
		for (size_t i = start; i < end; i++)
			out_bytes(out, (char[]){' ', digits[bytes[i] >> 4], digits[bytes[i] & 15]},
				  3);
		out_repeat(out, ' ', 2 + 3 * (long)(start + IN_A_LINE - end));
		for (size_t i = start; i < end; i++)
			out_char(out, (char)(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.'));
		out_char(out, '\n');
	}
	out_char(out, '\n');
}

static void print_sample(struct out *out, const struct sample *sample)
{
	uint64_t fields = sample->event->attr.sample_type;

	out_printf(out,
		   "PERF_RECORD_SAMPLE(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64
		   " addr: %#" PRIx64 "\n",
		   sample->misc, sample->pid, sample->tid, sample->ip, sample->period,
		   sample->address);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		out_printf(out, "... FP chain: nr:%zu\n", sample->callchain_length);
	for (size_t i = 0; i < sample->callchain_length; i++)
		out_printf(out, "..... %2zu: %016" PRIx64 "\n", i, sample->callchain[i]);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		out_printf(out, "... branch stack: nr:%zu\n", sample->branch_count);
	for (size_t i = 0; i < sample->branch_count; i++) {
		const struct branch *branch = &sample->branches[i];

		out_printf(out, "..... %2zu: %016" PRIx64 " -> %016" PRIx64 " %u cycles %c%c%c%c\n",
			   i, branch->from, branch->to, (unsigned)branch->cycles,
			   " M"[branch->mispredicted], " P"[branch->predicted],
			   " A"[branch->aborted], " T"[branch->in_transaction]);
	}
	if (fields & PERF_SAMPLE_STACK_USER)
		out_printf(out, "... ustack: size %zu\n", sample->stack_size);
	if (fields & PERF_SAMPLE_WEIGHT_TYPE)
		out_printf(out, "... weight: %" PRIu64 "\n", sample->weight);
	if (fields & PERF_SAMPLE_DATA_SRC)
		out_printf(out, " . data_src: 0x%" PRIx64 "\n", sample->data_src);
	if (fields & PERF_SAMPLE_PHYS_ADDR)
		out_printf(out, " .. phys_addr: 0x%" PRIx64 "\n", sample->physical_address);
}

/* A record that was compressed has the offset at which the one that held it ends. */
static void dump_record(struct out *out, const struct reader_progress *progress,
			const struct record *record)
{
	const struct perf_event_header *header = record->header;
	uint64_t size = progress->compressed[0] || progress->compressed[1]
				? 0
				: header->size + record->payload_size;
	uint64_t offset =
		progress->data_offset + progress->bytes_read - MIN(size, progress->bytes_read);
	struct sample sample = {0};
	bool is_decoded = record->event && record_decode_sample(record, &sample);

	out_printf(out, "\n%#" PRIx64 "@", offset);
	out_terminal_text(out, progress->path ?: "pipe", 0);
	out_printf(out, " [%#x]: event: %u\n", header->size, header->type);
	print_bytes(out, (const uint8_t *)header, header->size);
	if (is_decoded && record->event->attr.sample_type & PERF_SAMPLE_CPU)
		out_printf(out, "%d ", sample.cpu);
	out_printf(out, "%" PRIu64 " %#" PRIx64 " [%#x]: ", record->time, offset, header->size);
	if (is_decoded && header->type == PERF_RECORD_SAMPLE) {
		print_sample(out, &sample);
		return;
	}
	print_record(out, record);
	out_char(out, '\n');
}

enum { TYPES_COUNTED = 128 };

struct event_counts {
	uint64_t samples, lost;
};

static void print_count(struct out *out, const char *name, uint64_t count, uint64_t total)
{
	if (!count)
		return;
	out_printf(out, "%20s events: %10" PRIu64, name, count);
	if (total) {
		out_text(out, "  (");
		out_fixed(out, 100 * (double)count / (double)total, 4, 1);
		out_text(out, "%)");
	}
	out_char(out, '\n');
}

struct tacho_error *print_records(struct out *out, struct reader *reader, bool dumps_each)
{
	const struct reader_progress *progress = reader_progress(reader);
	AUTO_VEC VEC(struct event_counts) events = {0};
	uint64_t counts[TYPES_COUNTED] = {0}, total = 0;

	for (struct record record;; total++) {
		TRY(reader_next(reader, &record));
		if (!record.header)
			break;
		if (out->failure)
			return out_flush(out);
		if (dumps_each)
			dump_record(out, progress, &record);
		uint32_t type = record.header->type;
		counts[record_type_name(type) ? type : 0]++;
		if (!record.event)
			continue;
		TRY(VEC_EXTEND_TO(&events, record.event->index + 1));
		ASSUME(events.items);
		struct cursor body = record_body(record.header);
		events.items[record.event->index].samples += type == PERF_RECORD_SAMPLE;
		events.items[record.event->index].lost +=
			type == PERF_RECORD_LOST_SAMPLES ? cursor_u64(&body) : 0;
	}
	total += counts[RECORD_COMPRESSED] = progress->compressed[0];
	total += counts[RECORD_COMPRESSED2] = progress->compressed[1];
	out_text(out, "\nAggregated stats:\n");
	print_count(out, "TOTAL", total, 0);
	for (uint32_t type = 1; type < TYPES_COUNTED; type++)
		print_count(out, record_type_name(type), counts[type], total);
	print_count(out, "UNKNOWN", counts[0], total);
	VEC_FOREACH(event, &events) {
		if (!event->samples && !event->lost)
			continue;
		out_terminal_text(out,
				  reader_info(reader)->events.items[event - events.items]->name, 0);
		out_text(out, " stats:\n");
		print_count(out, "SAMPLE", event->samples, 0);
		print_count(out, "LOST_SAMPLES", event->lost, 0);
	}
	return NULL;
}
