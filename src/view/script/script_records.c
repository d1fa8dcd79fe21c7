/* The lines of --show-task-events, --show-mmap-events and the like. */
#include "view/script/script_printer.h"

#include "view/recording/record_text.h"

static bool is_asked_for(const struct script_options *options, uint32_t type)
{
	switch (type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return options->mappings;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return options->tasks;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return options->switches;
	case PERF_RECORD_LOST:
		return options->losses;
	case PERF_RECORD_NAMESPACES:
		return options->namespaces;
	case PERF_RECORD_CGROUP:
		return options->cgroups;
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_BPF_EVENT:
		return options->bpf;
	case PERF_RECORD_TEXT_POKE:
		return options->text_pokes;
	default:
		return false;
	}
}

struct tacho_error *print_side_record(struct script_printer *printer,
				      const struct stream_event *side)
{
	const struct record *record = side->record;

	const struct script_event *event;

	if (side->kind == STREAM_ROUND && printer->options->rounds)
		out_text(printer->out, "PERF_RECORD_FINISHED_ROUND\n");
	if (!is_asked_for(printer->options, record->header->type))
		return NULL;

	TRY(script_event_of(printer, record->event, &event));
	print_line_start(printer, event, side->resolved->sample, side->resolved->thread->comm);
	print_record(printer->out, record);
	out_char(printer->out, '\n');
	return NULL;
}
