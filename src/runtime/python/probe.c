#include "runtime/python/probe.h"

#include "base/dynamic.h"

#include <errno.h>
#include <linux/bpf.h>
#include <string.h>
#include <sys/syscall.h>

#define LICENSE "Dual MIT/GPL"

static int call_bpf(enum bpf_cmd command, const union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

static struct tacho_error *put(int map, const void *key, const void *value)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = (uint32_t)map;
	attr.key = (uintptr_t)key;
	attr.value = (uintptr_t)value;
	return call_bpf(BPF_MAP_UPDATE_ELEM, &attr) < 0
		       ? error_from_errno(errno, "cannot write to a BPF map")
		       : NULL;
}

#ifdef PYTHON_PROGRAM
#include <bpf/libbpf.h>

static struct libbpf_functions {
	DYNAMIC_POINTER(libbpf_set_print);
	DYNAMIC_POINTER(bpf_object__open_mem);
	DYNAMIC_POINTER(bpf_object__load);
	DYNAMIC_POINTER(bpf_object__close);
	DYNAMIC_POINTER(bpf_object__find_map_fd_by_name);
	DYNAMIC_POINTER(bpf_object__find_program_by_name);
	DYNAMIC_POINTER(bpf_program__fd);
} libbpf;

static struct tacho_error *check_build(void)
{
	return NULL;
}

struct tacho_error *python_probe_load(struct python_probe *probe)
{
	static const struct dynamic_function functions[] = {
		DYNAMIC_FUNCTION(struct libbpf_functions, libbpf_set_print),
		DYNAMIC_FUNCTION(struct libbpf_functions, bpf_object__open_mem),
		DYNAMIC_FUNCTION(struct libbpf_functions, bpf_object__load),
		DYNAMIC_FUNCTION(struct libbpf_functions, bpf_object__close),
		DYNAMIC_FUNCTION(struct libbpf_functions, bpf_object__find_map_fd_by_name),
		DYNAMIC_FUNCTION(struct libbpf_functions, bpf_object__find_program_by_name),
		DYNAMIC_FUNCTION(struct libbpf_functions, bpf_program__fd),
		{0},
	};
	_Alignas(8) static const uint8_t bytes[] = {
#include PYTHON_PROGRAM
	};

	TRY(dynamic_load("libbpf.so.1", "libbpf1", functions, &libbpf));
	libbpf.libbpf_set_print(NULL);
	probe->object = libbpf.bpf_object__open_mem(bytes, sizeof(bytes), NULL);
	if (!probe->object || libbpf.bpf_object__load(probe->object) < 0)
		return error_hint(error_from_errno(errno, "cannot load tacho's BPF program"),
				  "it needs Linux 5.10 or later, with /sys/kernel/btf/vmlinux");
	int walk = libbpf.bpf_program__fd(
		libbpf.bpf_object__find_program_by_name(probe->object, "python_frames"));

	probe->processes = libbpf.bpf_object__find_map_fd_by_name(probe->object, "processes");
	probe->outputs = libbpf.bpf_object__find_map_fd_by_name(probe->object, "outputs");
	return put(probe->gate_target, &(int){0}, &walk);
}

static void unload(struct python_probe *probe)
{
	if (probe->object)
		libbpf.bpf_object__close(TAKE(probe->object));
}
#else
static struct tacho_error *check_build(void)
{
	return error_hint(error_new("this tacho was built without BPF"),
			  "build it with clang and libbpf-dev installed");
}

struct tacho_error *python_probe_load(UNUSED struct python_probe *probe)
{
	return check_build();
}

static void unload(UNUSED struct python_probe *probe)
{
}
#endif

/* bpf_tail_call(context, target, 0); return 1; */
static int load_gate(int target)
{
	const struct bpf_insn code[] = {
		{.code = BPF_LD | BPF_DW, /* of an immediate, in two parts */
		 .dst_reg = BPF_REG_2,
		 .src_reg = BPF_PSEUDO_MAP_FD,
		 .imm = target},
		{0},
		{.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_3, .imm = 0},
		{.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_tail_call},
		{.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = 1},
		{.code = BPF_JMP | BPF_EXIT},
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insns = (uintptr_t)code;
	attr.insn_cnt = ARRAY_SIZE(code);
	attr.license = (uintptr_t)LICENSE;
	strcpy(attr.prog_name, "tacho_gate");
	return call_bpf(BPF_PROG_LOAD, &attr);
}

struct tacho_error *python_probe_open(struct python_probe *probe)
{
	union bpf_attr attr;

	*probe = (struct python_probe){.gate = -1, .gate_target = -1};
	TRY(check_build());
	memset(&attr, 0, sizeof(attr));
	attr.map_type = BPF_MAP_TYPE_PROG_ARRAY;
	attr.key_size = attr.value_size = sizeof(int);
	attr.max_entries = 1;
	if ((probe->gate_target = call_bpf(BPF_MAP_CREATE, &attr)) >= 0 &&
	    (probe->gate = load_gate(probe->gate_target)) >= 0)
		return NULL;
	if (errno == EPERM)
		return error_hint(error_new("this user may not load BPF programs"),
				  "record as root or with CAP_BPF and CAP_PERFMON, or run Python "
				  "3.12 or later with -X perf");
	return error_from_errno(errno, "this kernel does not load BPF programs");
}

void python_probe_close(struct python_probe *probe)
{
	unload(probe);
	close_fd(&probe->gate);
	close_fd(&probe->gate_target);
}

bool python_probe_is_possible(void)
{
	AUTO(python_probe_close) struct python_probe probe;
	struct tacho_error *error = python_probe_open(&probe);
	bool is_possible = !error;

	tacho_error_free(error);
	return is_possible;
}

struct tacho_error *python_probe_set_output(struct python_probe *probe, int cpu, int event)
{
	return put(probe->outputs, &cpu, &event);
}

struct tacho_error *python_probe_add_process(struct python_probe *probe,
					     const struct python_process_key *key,
					     const struct python_process *process)
{
	return put(probe->processes, key, process);
}
