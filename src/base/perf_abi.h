/* The perf_event ABI of Linux 7.3, on top of any system header from Linux 5.15 on. */
#pragma once

#include "base/common.h"

#include <linux/perf_event.h>

#define PERF_FORMAT_LOST (1U << 4)
#define PERF_SAMPLE_BRANCH_PRIV_SAVE (1U << 18)
#define PERF_SAMPLE_BRANCH_COUNTERS (1U << 19)
#define PERF_RECORD_AUX_OUTPUT_HW_ID 21
#define PERF_RECORD_CALLCHAIN_DEFERRED 22
#define PERF_CONTEXT_USER_DEFERRED ((uint64_t)-640)
#undef PERF_ATTR_SIZE_VER8
#undef PERF_ATTR_SIZE_VER9
#define PERF_ATTR_SIZE_VER8 136
#define PERF_ATTR_SIZE_VER9 144

/* struct perf_event_attr, with the fields that older headers lack. */
struct event_attr {
	uint32_t type;
	uint32_t size;
	uint64_t config;
	union {
		uint64_t sample_period;
		uint64_t sample_freq;
	};
	uint64_t sample_type;
	uint64_t read_format;
	union {
		uint64_t flags;
		struct {
			uint64_t disabled : 1, inherit : 1, pinned : 1, exclusive : 1;
			uint64_t exclude_user : 1, exclude_kernel : 1, exclude_hv : 1,
				exclude_idle : 1;
			uint64_t mmap : 1, comm : 1, freq : 1, inherit_stat : 1;
			uint64_t enable_on_exec : 1, task : 1, watermark : 1, precise_ip : 2;
			uint64_t mmap_data : 1, sample_id_all : 1, exclude_host : 1,
				exclude_guest : 1;
			uint64_t exclude_callchain_kernel : 1, exclude_callchain_user : 1;
			uint64_t mmap2 : 1, comm_exec : 1, use_clockid : 1, context_switch : 1;
			uint64_t write_backward : 1, namespaces : 1, ksymbol : 1, bpf_event : 1;
			uint64_t aux_output : 1, cgroup : 1, text_poke : 1, build_id : 1;
			uint64_t inherit_thread : 1, remove_on_exec : 1, sigtrap : 1;
			uint64_t defer_callchain : 1, defer_output : 1, reserved_flags : 24;
		};
	};
	union {
		uint32_t wakeup_events;
		uint32_t wakeup_watermark;
	};
	uint32_t bp_type;
	union {
		uint64_t bp_addr;
		uint64_t config1;
	};
	union {
		uint64_t bp_len;
		uint64_t config2;
	};
	uint64_t branch_sample_type;
	uint64_t sample_regs_user;
	uint32_t sample_stack_user;
	int32_t clockid;
	uint64_t sample_regs_intr;
	uint32_t aux_watermark;
	uint16_t sample_max_stack;
	uint16_t reserved;
	uint32_t aux_sample_size;
	uint32_t aux_action;
	uint64_t sig_data;
	uint64_t config3;
	uint64_t config4;
};

_Static_assert(sizeof(struct event_attr) == PERF_ATTR_SIZE_VER9, "event_attr must match the ABI");
