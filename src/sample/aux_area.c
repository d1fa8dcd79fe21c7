/* Records for the traces that Arm's Statistical Profiling Extension writes to AUX areas. */
#include "base/clock.h"
#include "perfdata/write/encode.h"
#include "sample/sampler_state.h"

enum { AUXTRACE_TYPE_ARM_SPE = 4 };

struct auxtrace_record {
	struct perf_event_header header;
	uint64_t size, offset, reference;
	uint32_t index, tid, cpu, reserved;
};

/* How the trace's timer ticks become the time of other records. */
static void encode_time_conversion(struct out *out, const struct perf_event_mmap_page *page)
{
	if (!page->cap_user_time_zero)
		return;
	size_t start = encode_begin(out, RECORD_TIME_CONV, 0);

	encode_u64(out, page->time_shift);
	encode_u64(out, page->time_mult);
	encode_u64(out, page->time_zero);
	encode_u64(out, page->time_cycles);
	encode_u64(out, page->time_mask);
	out_char(out, 1);
	out_char(out, (char)page->cap_user_time_short);
	encode_end(out, start);
}

void sampler_describe_aux(struct sampler *sampler)
{
	struct out *out = &sampler->built;

	VEC_FOREACH(outlet, &sampler->outlets) {
		if (outlet->ring.aux) {
			encode_time_conversion(out, outlet->ring.page);
			break;
		}
	}
	VEC_FOREACH(channel, &sampler->channels) {
		if (!channel->plan.has_aux_area)
			continue;
		size_t start = encode_begin(out, RECORD_AUXTRACE_INFO, 0);

		encode_u64(out, AUXTRACE_TYPE_ARM_SPE);
		encode_u64(out, channel->event->attr.type);
		encode_u64(out, !sampler->setup.options->per_thread);
		encode_end(out, start);
		return;
	}
}

struct tacho_error *sampler_read_aux(struct sampler *sampler, struct outlet *outlet,
				     const struct record_sink *sink)
{
	struct out *trace = &sampler->built;
	struct auxtrace_record head = {
		.header = {.type = RECORD_AUXTRACE, .size = sizeof(head)},
		.offset = ring_read_aux(&outlet->ring, trace),
		.reference = clock_now(),
		.tid = (uint32_t)outlet->tid,
		.cpu = (uint32_t)outlet->cpu,
	};

	encode_padding(trace, 0);
	TRY_ALLOC(!trace->failure);
	head.size = trace->length;
	trace->length = 0;
	for (const struct outlet *before = sampler->outlets.items; before < outlet; before++)
		head.index += before->ring.aux != NULL;
	struct record record = {
		.header = &head.header, .payload = trace->bytes, .payload_size = head.size};
	return head.size ? sink->add(sink->context, &record) : NULL;
}
