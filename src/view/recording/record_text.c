#include "view/recording/record_text.h"

#include "base/escape.h"
#include "perfdata/format/cursor.h"

#include <inttypes.h>
#include <sys/mman.h>

static void print_mapping(struct out *out, const struct record *record)
{
	char id[BUILD_ID_TEXT_SIZE];
	struct mmap_record mmap;

	if (!record_decode_mmap(record, &mmap))
		return;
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
		if (!record_decode_comm(record, &comm))
			return;
		out_text(out, comm.exec ? " exec: " : ": ");
		out_terminal_text(out, comm.name, 0);
		out_printf(out, ":%d/%d", comm.pid, comm.tid);
	} else if (record_decode_task(record, &task)) {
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

static void print_kernel_symbol(struct out *out, const struct record *record)
{
	struct cursor body = record_body(record->header);
	uint64_t address = cursor_u64(&body);
	unsigned length = cursor_u32(&body), type = cursor_u16(&body), flags = cursor_u16(&body);

	out_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", address, length, type,
		   flags);
	out_terminal_text(out, cursor_text(&body), 0);
}

static void print_bpf_event(struct out *out, const struct record *record)
{
	struct cursor body = record_body(record->header);
	unsigned type = cursor_u16(&body), flags = cursor_u16(&body);

	out_printf(out, " type %u, flags %u, id %u", type, flags, cursor_u32(&body));
}

static void print_text_poke(struct out *out, const struct record *record)
{
	struct cursor body = record_body(record->header);
	uint64_t address = cursor_u64(&body);
	unsigned old_length = cursor_u16(&body);

	out_printf(out, " %" PRIx64 " old len %u new len %u", address, old_length,
		   cursor_u16(&body));
}

void print_record(struct out *out, const struct record *record)
{
	static void (*const printers[])(struct out * out, const struct record *record) = {
		[PERF_RECORD_MMAP] = print_mapping,
		[PERF_RECORD_MMAP2] = print_mapping,
		[PERF_RECORD_COMM] = print_task,
		[PERF_RECORD_FORK] = print_task,
		[PERF_RECORD_EXIT] = print_task,
		[PERF_RECORD_SWITCH] = print_switch,
		[PERF_RECORD_SWITCH_CPU_WIDE] = print_switch,
		[PERF_RECORD_LOST] = print_loss,
		[PERF_RECORD_NAMESPACES] = print_namespaces,
		[PERF_RECORD_CGROUP] = print_cgroup,
		[PERF_RECORD_KSYMBOL] = print_kernel_symbol,
		[PERF_RECORD_BPF_EVENT] = print_bpf_event,
		[PERF_RECORD_TEXT_POKE] = print_text_poke,
	};
	uint32_t type = record->header->type;

	out_printf(out, "PERF_RECORD_%s", record_type_name(type) ?: "UNKNOWN");
	if (type < ARRAY_SIZE(printers) && printers[type])
		printers[type](out, record);
}
