/* The lines of --show-task-events, --show-mmap-events and the like. */
#include "view/script/script_printer.h"

#include "base/escape.h"
#include "perfdata/format/cursor.h"

#include <inttypes.h>
#include <sys/mman.h>

static void print_mapping(struct out *out, const struct record *record)
{
	char id[BUILD_ID_TEXT_SIZE];
	struct mmap_record mmap;

	record_decode_mmap(record, &mmap);
	out_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, mmap.pid, mmap.tid,
		   mmap.start, mmap.length, mmap.file_offset);
	if (record->header->type == PERF_RECORD_MMAP) {
		out_printf(out, "]: %c ", mmap.protection & PROT_EXEC ? 'x' : 'r');
	} else {
		if (record->header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			out_printf(out, " <%s>", build_id_format(&mmap.build_id, id));
		else
			out_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap.major, mmap.minor,
				   mmap.inode, mmap.generation);
		out_printf(out, "]: %c%c%c%c ", mmap.protection & PROT_READ ? 'r' : '-',
			   mmap.protection & PROT_WRITE ? 'w' : '-',
			   mmap.protection & PROT_EXEC ? 'x' : '-',
			   mmap.flags & MAP_SHARED ? 's' : 'p');
	}
	out_terminal_text(out, mmap.path, 0);
}

static void print_task(struct out *out, const struct record *record)
{
	struct comm_record comm;
	struct task_record task;

	if (record->header->type == PERF_RECORD_COMM) {
		record_decode_comm(record, &comm);
		out_text(out, comm.exec ? " exec: " : ": ");
		out_terminal_text(out, comm.name, 0);
		out_printf(out, ":%d/%d", comm.pid, comm.tid);
	} else {
		record_decode_task(record, &task);
		out_printf(out, "(%d:%d):(%d:%d)", task.pid, task.tid, task.parent_pid,
			   task.parent_tid);
	}
}

static void print_switch(struct out *out, const struct record *record)
{
	struct cursor body = record_body(record->header);
	bool leaves = record->header->misc & PERF_RECORD_MISC_SWITCH_OUT;

	out_printf(out, " %-11s",
		   !leaves                                                      ? "IN"
		   : record->header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "OUT preempt"
										: "OUT");
	if (record->header->type == PERF_RECORD_SWITCH)
		return;
	int32_t pid = (int32_t)cursor_u32(&body), tid = (int32_t)cursor_u32(&body);
	out_printf(out, "  %s pid/tid: %5d/%-5d", leaves ? "next" : "prev", pid, tid);
}

static void print_loss(struct out *out, const struct record *record)
{
	struct cursor body = record_body(record->header);

	cursor_u64(&body);
	out_printf(out, " lost %" PRIu64, cursor_u64(&body));
}

static void print_namespaces(struct out *out, const struct record *record)
{
	static const char *const names[] = {"net", "uts", "ipc", "pid", "user", "mnt", "cgroup"};
	struct cursor body = record_body(record->header);
	int32_t pid = (int32_t)cursor_u32(&body), tid = (int32_t)cursor_u32(&body);
	uint64_t count = cursor_u64(&body);

	out_printf(out, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", pid, tid, count);
	for (size_t i = 0; i < count && cursor_left(&body) >= 16; i++) {
		uint64_t device = cursor_u64(&body), inode = cursor_u64(&body);

		out_printf(out, "%s%zu/%s: %" PRIu64 "/%#" PRIx64,
			   !i      ? ""
			   : i % 4 ? ", "
				   : ", \n\t\t ",
			   i, i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", device, inode);
	}
	out_char(out, ']');
}

static void print_cgroup(struct out *out, const struct record *record)
{
	struct cursor body = record_body(record->header);

	out_printf(out, " cgroup: %" PRIu64 " ", cursor_u64(&body));
	out_terminal_text(out, cursor_text(&body), 0);
}

typedef void record_printer(struct out *out, const struct record *record);

static record_printer *printer_for(const struct script_options *options, uint32_t type)
{
	switch (type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return options->mappings ? print_mapping : NULL;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return options->tasks ? print_task : NULL;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return options->switches ? print_switch : NULL;
	case PERF_RECORD_LOST:
		return options->losses ? print_loss : NULL;
	case PERF_RECORD_NAMESPACES:
		return options->namespaces ? print_namespaces : NULL;
	case PERF_RECORD_CGROUP:
		return options->cgroups ? print_cgroup : NULL;
	default:
		return NULL;
	}
}

struct tacho_error *print_side_record(struct script_printer *printer,
				      const struct stream_event *side)
{
	const struct record *record = side->record;
	record_printer *print = printer_for(printer->options, record->header->type);
	const struct script_event *event;

	if (side->kind == STREAM_ROUND && printer->options->rounds)
		out_text(printer->out, "PERF_RECORD_FINISHED_ROUND\n");
	if (!print)
		return NULL;

	TRY(script_event_of(printer, record->event, &event));
	print_line_start(printer, event, side->resolved->sample, side->resolved->thread->comm);
	out_printf(printer->out, "PERF_RECORD_%s", record_type_name(record->header->type));
	print(printer->out, record);
	out_char(printer->out, '\n');
	return NULL;
}
