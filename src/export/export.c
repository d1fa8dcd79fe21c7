#include "export/export.h"

#include "base/deflate.h"

const struct export_format export_formats[] = {
	{"folded", ".folded", {.under_command = true}, .write = export_folded},
	{"svg", ".svg", {.under_command = true}, .write = export_svg},
	{"html",
	 ".html",
	 {.keeps_times = true, .keeps_places = true, .under_command = true},
	 true,
	 .write = export_html},
	{"pprof", ".pb", {.by_address = true}, true, true, export_pprof},
	{"speedscope", ".speedscope.json", {.keeps_times = true}, .write = export_speedscope},
	{"trace", ".trace.json", .write = export_trace_events, .is_of_states = true},
	{"firefox", ".json", {.keeps_times = true}, .write = export_firefox},
	{0},
};

struct tacho_error *export_write(struct out *out, const struct export_format *format,
				 const struct stack_profile *stacks, bool inverted, bool gzip)
{
	AUTO_OUT struct out plain = OUT_MEMORY;

	if (!gzip && !format->is_gzipped)
		return format->write(out, stacks, inverted);
	TRY(format->write(&plain, stacks, inverted));
	TRY(out_flush(&plain));
	return write_gzip(out, plain.bytes, plain.length);
}
