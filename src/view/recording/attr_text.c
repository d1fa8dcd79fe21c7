#include "view/recording/recording_text.h"

#include <inttypes.h>

struct attr_printer {
	struct out *out;
	const char *assign, *separator;
};

static void start_field(struct attr_printer *printer, const char *name)
{
	out_printf(printer->out, "%s%s%s", printer->separator, name, printer->assign);
	printer->separator = ", ";
}

static void print_number(struct attr_printer *printer, const char *name, uint64_t value, bool hex)
{
	if (!value)
		return;
	start_field(printer, name);
	out_printf(printer->out, hex ? "0x%" PRIx64 : "%" PRIu64, value);
}

/* `names` has one for each bit, with spaces between. */
static void print_bits(struct attr_printer *printer, const char *field, uint64_t bits,
		       const char *names)
{
	const char *bar = "";

	if (bits)
		start_field(printer, field);
	for (unsigned bit = 0; bit < 64; bit++) {
		int length = (int)strcspn(names, " ");

		if (bits >> bit & 1 && length)
			out_printf(printer->out, "%s%.*s", bar, length, names);
		else if (bits >> bit & 1)
			out_printf(printer->out, "%sBIT%u", bar, bit);
		bar = bits >> bit & 1 ? "|" : bar;
		names += length + (names[length] != '\0');
	}
}

static void print_flags(struct attr_printer *printer, const struct event_attr *attr)
{
#define FLAG(name)                \
	{                         \
#name, attr->name \
	}
	const struct {
		const char *name;
		unsigned value;
	} flags[] = {
		FLAG(disabled),
		FLAG(inherit),
		FLAG(pinned),
		FLAG(exclusive),
		FLAG(exclude_user),
		FLAG(exclude_kernel),
		FLAG(exclude_hv),
		FLAG(exclude_idle),
		FLAG(mmap),
		FLAG(comm),
		FLAG(freq),
		FLAG(inherit_stat),
		FLAG(enable_on_exec),
		FLAG(task),
		FLAG(watermark),
		FLAG(precise_ip),
		FLAG(mmap_data),
		FLAG(sample_id_all),
		FLAG(exclude_host),
		FLAG(exclude_guest),
		FLAG(exclude_callchain_kernel),
		FLAG(exclude_callchain_user),
		FLAG(mmap2),
		FLAG(comm_exec),
		FLAG(use_clockid),
		FLAG(context_switch),
		FLAG(write_backward),
		FLAG(namespaces),
		FLAG(ksymbol),
		FLAG(bpf_event),
		FLAG(aux_output),
		FLAG(cgroup),
		FLAG(text_poke),
		FLAG(build_id),
		FLAG(inherit_thread),
		FLAG(remove_on_exec),
		FLAG(sigtrap),
		FLAG(defer_callchain),
		FLAG(defer_output),
	};

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		print_number(printer, flags[i].name, flags[i].value, false);
}

void print_attr(struct out *out, const struct event_attr *attr, const char *assign)
{
	static const char *const types[] = {"HARDWARE", "SOFTWARE", "TRACEPOINT",
					    "HW_CACHE", "RAW",      "BREAKPOINT"};
	struct attr_printer printer = {.out = out, .assign = assign, .separator = ""};

	start_field(&printer, "type");
	out_u64(out, attr->type, 0);
	if (attr->type < ARRAY_SIZE(types))
		out_printf(out, " (PERF_TYPE_%s)", types[attr->type]);
	print_number(&printer, "size", attr->size, false);
	start_field(&printer, "config");
	out_printf(out, "%#" PRIx64, attr->config);
	print_number(&printer, "{ sample_period, sample_freq }", attr->sample_period, false);
	print_bits(&printer, "sample_type", attr->sample_type,
		   "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK "
		   "REGS_USER STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR "
		   "PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT");
	print_bits(&printer, "read_format", attr->read_format,
		   "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST");
	print_flags(&printer, attr);
	print_number(&printer, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events, false);
	print_number(&printer, "bp_type", attr->bp_type, false);
	print_number(&printer, "{ bp_addr, config1 }", attr->config1, true);
	print_number(&printer, "{ bp_len, config2 }", attr->config2, true);
	print_bits(&printer, "branch_sample_type", attr->branch_sample_type,
		   "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND "
		   "CALL_STACK IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE "
		   "COUNTERS");
	print_number(&printer, "sample_regs_user", attr->sample_regs_user, true);
	print_number(&printer, "sample_stack_user", attr->sample_stack_user, false);
	print_number(&printer, "clockid", (uint32_t)attr->clockid, false);
	print_number(&printer, "sample_regs_intr", attr->sample_regs_intr, true);
	print_number(&printer, "aux_watermark", attr->aux_watermark, false);
	print_number(&printer, "sample_max_stack", attr->sample_max_stack, false);
	print_number(&printer, "aux_sample_size", attr->aux_sample_size, false);
	print_number(&printer, "config3", attr->config3, true);
	print_number(&printer, "config4", attr->config4, true);
}
