/* Walks made-up stacks through a made-up program, for both architectures on any machine. */
#include "processes.h"

#include "arch/arch.h"
#include "base/file.h"
#include "unwind/unwind.h"

#include <dwarf.h>
#include <elf.h>
#include <stdio.h>
#include <sys/mman.h>

/* The program is mapped at address 0. Only its first three functions have a table. */
enum { ENTRY = 0x1000, MIDDLE = 0x1100, LEAF = 0x1200, BARE = 0x1300, SIGNAL_RETURN = 0x1400 };
enum { FUNCTION_SIZE = 0x100, AFTER_CALL = 0x10, GENERATED = 0x8000, STACK = 0x70000, PID = 1 };
/* As samples number them. */
enum { X86_BP = 6, X86_SP, X86_IP, ARM_FP = 29, ARM_LR, ARM_SP, ARM_PC };

#define WORDS(...) (const uint64_t[]){__VA_ARGS__}, ARRAY_SIZE(((const uint64_t[]){__VA_ARGS__}))

/* Programs of call-frame instructions; the zeros that fill them do nothing. */
struct frame_rules {
	const struct arch *arch;
	uint8_t return_register, common[7], middle[8];
};

static const struct frame_rules x86_64 = {
	.arch = &arch_x86_64,
	.return_register = 16,
	.common = {DW_CFA_def_cfa, 7, 8, DW_CFA_offset | 16, 1},
	.middle = {DW_CFA_def_cfa_offset, 32, DW_CFA_offset | 6, 2},
};

static const struct frame_rules arm64 = {
	.arch = &arch_arm64,
	.return_register = 30,
	.common = {DW_CFA_def_cfa, 31, 0},
	.middle = {DW_CFA_def_cfa_offset, 32, DW_CFA_offset | 29, 4, DW_CFA_offset | 30, 3},
};

struct test_program {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[3];
	char names[16];
	struct eh_frame_bytes {
		uint32_t length, id;
		uint8_t version, augmentation, code_factor, data_factor, return_register, rules[11];
		struct {
			uint32_t length, back;
			uint64_t start, size;
			uint8_t rules[8];
		} functions[3];
	} table;
};

static struct {
	struct processes all;
	struct unwinder *unwinder;
	struct unwound_stack stack;
	uint64_t registers[64];
	int fd;
} test;

static void fill_table(const struct frame_rules *rules, struct eh_frame_bytes *table)
{
	const uint32_t first = offsetof(struct eh_frame_bytes, functions),
		       size = sizeof(table->functions[0]);

	*table = (struct eh_frame_bytes){.length = first - 4,
					 .version = 1,
					 .code_factor = 1,
					 .data_factor = -8 & 0x7f,
					 .return_register = rules->return_register};
	memcpy(table->rules, rules->common, sizeof(rules->common));
	for (uint32_t i = 0; i < ARRAY_SIZE(table->functions); i++) {
		table->functions[i].length = size - 4;
		table->functions[i].back = first + i * size + 4;
		table->functions[i].start = ENTRY + i * FUNCTION_SIZE;
		table->functions[i].size = FUNCTION_SIZE;
	}
	table->functions[0].rules[0] = DW_CFA_undefined;
	table->functions[0].rules[1] = rules->return_register;
	memcpy(table->functions[1].rules, rules->middle, sizeof(rules->middle));
}

static void start(const struct frame_rules *rules)
{
	uint8_t file[0x2000] = {0};
	char path[64];
	struct test_program program = {
		.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				       EV_CURRENT},
			   .e_type = ET_DYN,
			   .e_machine = rules->arch->machine,
			   .e_version = EV_CURRENT,
			   .e_phoff = offsetof(struct test_program, segment),
			   .e_phentsize = sizeof(Elf64_Phdr),
			   .e_phnum = 1,
			   .e_shoff = offsetof(struct test_program, sections),
			   .e_shentsize = sizeof(Elf64_Shdr),
			   .e_shnum = 3,
			   .e_shstrndx = 1},
		.segment = {.p_type = PT_LOAD, .p_filesz = sizeof(file), .p_memsz = sizeof(file)},
		.sections = {[1] = {.sh_type = SHT_STRTAB,
				    .sh_offset = offsetof(struct test_program, names),
				    .sh_size = sizeof(program.names)},
			     [2] = {.sh_name = 1,
				    .sh_type = SHT_PROGBITS,
				    .sh_offset = offsetof(struct test_program, table),
				    .sh_size = sizeof(program.table)}},
		.names = "\0.eh_frame",
	};

	fill_table(rules, &program.table);
	memcpy(file, &program, sizeof(program));
	file[MIDDLE + AFTER_CALL - 1] = 0x94;                               /* arm64's bl */
	file[MIDDLE + AFTER_CALL - 5] = file[BARE + AFTER_CALL - 5] = 0xe8; /* x86's call */
	file[BARE + FUNCTION_SIZE - 1] = 0xc3;                              /* x86's ret */
	memcpy(file + SIGNAL_RETURN, rules->arch->sigreturn, rules->arch->sigreturn_size);
	memset(&test, 0, sizeof(test));
	test.fd = memfd_create("program", MFD_CLOEXEC);
	assert_int_equal(write_fully(test.fd, file, sizeof(file)), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", test.fd);
	processes_open(&test.all);
	map_code(&test.all, PID, 0, sizeof(file), 0, path);
	map_code(&test.all, PID, GENERATED, FUNCTION_SIZE, 0, "//anon");
	assert_ok(unwinder_create(test.all.table,
				  &(struct unwinder_options){.arch = rules->arch->uname_prefixes[0],
							     .join_cut_stacks = true},
				  &test.unwinder));
	test.registers[rules == &arm64 ? ARM_SP : X86_SP] = STACK;
}

static int finish(UNUSED void **state)
{
	unwinder_destroy(test.unwinder);
	processes_close(&test.all);
	return close(test.fd);
}

static struct sample sample_of(const uint64_t *stack, size_t words)
{
	static const struct recorded_event event;

	return (struct sample){.event = &event,
			       .user_registers = {.abi = PERF_SAMPLE_REGS_ABI_64,
						  .mask = REGISTER_RANGE(0, ARM_PC),
						  .values = test.registers},
			       .stack = stack,
			       .stack_size = words * sizeof(*stack),
			       .stack_room = words * sizeof(*stack)};
}

static void unwind(const uint64_t *stack, size_t words)
{
	struct sample sample = sample_of(stack, words);

	assert_ok(
		unwind_sample(test.unwinder, thread_of(&test.all, PID, PID), &sample, &test.stack));
}

static void expect(enum unwind_end end, const uint64_t *addresses, size_t count)
{
	assert_int_equal(test.stack.count, count);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(test.stack.addresses[i], addresses[i]);
	assert_int_equal(test.stack.end, end);
}

static uint64_t skipped_caller(const uint64_t *chain, size_t length)
{
	struct sample sample = sample_of(NULL, 0);
	uint64_t caller;

	assert_ok(unwind_skipped_caller(test.unwinder, thread_of(&test.all, PID, PID), &sample,
					chain, length, &caller));
	return caller;
}

enum {
	IN_ENTRY = ENTRY + AFTER_CALL,
	IN_MIDDLE = MIDDLE + AFTER_CALL,
	IN_BARE = BARE + AFTER_CALL
};

TEST(tables_lead_to_the_entry)
{
	start(&x86_64);
	test.registers[X86_IP] = LEAF;
	/* What looks like a return address among the locals is none. */
	unwind(WORDS(IN_MIDDLE, IN_BARE, IN_ENTRY, 0, IN_MIDDLE, 0, 0, 0, IN_ENTRY));
	expect(UNWIND_WHOLE, WORDS(LEAF, IN_MIDDLE, IN_MIDDLE, IN_ENTRY));
}

TEST(a_short_copy_is_cut_unless_the_last_stack_completes_it)
{
	start(&x86_64);
	test.registers[X86_IP] = LEAF;
	unwind(WORDS(IN_MIDDLE, 0));
	expect(UNWIND_CUT, WORDS(LEAF, IN_MIDDLE));
	assert_int_equal(test.stack.needed_bytes, STACK_COPY_LIMIT);
	unwind(WORDS(IN_MIDDLE, 0, 0, 0, IN_ENTRY));
	unwind(WORDS(IN_MIDDLE, 0));
	expect(UNWIND_JOINED, WORDS(LEAF, IN_MIDDLE, IN_ENTRY));
	test.registers[X86_BP] = 1;
	unwind(WORDS(IN_MIDDLE, 0));
	expect(UNWIND_CUT, WORDS(LEAF, IN_MIDDLE));
}

TEST(a_walk_is_stuck_outside_code_or_without_a_table_or_a_frame_pointer)
{
	start(&x86_64);
	test.registers[X86_IP] = LEAF;
	unwind(WORDS(STACK, IN_ENTRY));
	expect(UNWIND_STUCK, WORDS(LEAF));
	unwind(WORDS(IN_BARE, IN_ENTRY, IN_ENTRY));
	expect(UNWIND_STUCK, WORDS(LEAF, IN_BARE));
}

TEST(a_return_address_that_follows_no_call_starts_a_fiber)
{
	start(&x86_64);
	test.registers[X86_IP] = LEAF;
	/* The frame pointer is still that of the fiber's creator. */
	test.registers[X86_BP] = STACK + 8;
	unwind(WORDS(IN_BARE + 8, 0, IN_BARE));
	expect(UNWIND_STUCK, WORDS(LEAF, IN_BARE + 9));
	assert_int_equal(test.stack.cause, CAUSE_FIBER);
}

TEST(a_copy_that_the_kernel_could_not_fill_asks_for_no_larger_one)
{
	struct sample sample = sample_of(NULL, 0);

	start(&x86_64);
	test.registers[X86_IP] = LEAF;
	sample.stack_room = 8192;
	assert_ok(
		unwind_sample(test.unwinder, thread_of(&test.all, PID, PID), &sample, &test.stack));
	expect(UNWIND_CUT, WORDS(LEAF));
	assert_int_equal(test.stack.cause, CAUSE_NOT_COPIED);
	assert_int_equal(test.stack.needed_bytes, 0);
}

TEST(frame_pointers_lead_through_code_that_has_no_table)
{
	start(&x86_64);
	test.registers[X86_IP] = GENERATED;
	test.registers[X86_BP] = STACK + 8;
	unwind(WORDS(0, STACK + 32, IN_BARE, 0, 0, IN_MIDDLE, 0, 0, 0, IN_ENTRY));
	expect(UNWIND_WHOLE, WORDS(GENERATED, IN_BARE, IN_MIDDLE, IN_ENTRY));
	/* A frame that names itself as its caller's. */
	unwind(WORDS(0, STACK + 8, IN_BARE));
	expect(UNWIND_STUCK, WORDS(GENERATED, IN_BARE));
	/* At a return, the frame pointer is the caller's again. */
	test.registers[X86_IP] = BARE + FUNCTION_SIZE - 1;
	unwind(WORDS(IN_BARE, 0, IN_ENTRY));
	expect(UNWIND_WHOLE, WORDS(BARE + FUNCTION_SIZE - 1, IN_BARE, IN_ENTRY));
}

TEST(a_signal_frame_leads_to_the_interrupted_instruction)
{
	enum { CONTEXT = 1 + 5, SAVED_SP = CONTEXT + 15, SAVED_IP, BELOW };
	const uint64_t stack[] = {SIGNAL_RETURN, [SAVED_SP] = STACK + BELOW * 8, [SAVED_IP] = LEAF,
				  [BELOW] = IN_ENTRY};

	start(&x86_64);
	test.registers[X86_IP] = LEAF;
	unwind(stack, ARRAY_SIZE(stack));
	expect(UNWIND_WHOLE, WORDS(LEAF, SIGNAL_RETURN + 1, LEAF + 1, IN_ENTRY));
}

TEST(an_arm64_leaf_has_its_caller_in_the_link_register)
{
	const uint64_t leaves[] = {LEAF, GENERATED}, signature = UINT64_C(0x5a) << 48;

	start(&arm64);
	test.registers[ARM_FP] = STACK;
	test.registers[ARM_LR] = IN_MIDDLE | signature;
	for (size_t i = 0; i < ARRAY_SIZE(leaves); i++) {
		test.registers[ARM_PC] = leaves[i];
		unwind(WORDS(0, IN_ENTRY | signature, 0, 0));
		expect(UNWIND_WHOLE, WORDS(leaves[i], IN_MIDDLE, IN_ENTRY));
		assert_int_equal(skipped_caller(WORDS(leaves[i], IN_ENTRY)), IN_MIDDLE);
		assert_int_equal(skipped_caller(WORDS(leaves[i], IN_MIDDLE, IN_ENTRY)), 0);
	}
	/* No call comes before this address. */
	test.registers[ARM_LR] = IN_MIDDLE + 4;
	unwind(WORDS(0, IN_ENTRY));
	expect(UNWIND_WHOLE, WORDS(GENERATED, IN_ENTRY));
	assert_int_equal(skipped_caller(WORDS(GENERATED, IN_ENTRY)), 0);
}

#define WITH_PROGRAM(name) cmocka_unit_test_teardown(name, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_PROGRAM(tables_lead_to_the_entry),
		WITH_PROGRAM(a_short_copy_is_cut_unless_the_last_stack_completes_it),
		WITH_PROGRAM(a_walk_is_stuck_outside_code_or_without_a_table_or_a_frame_pointer),
		WITH_PROGRAM(a_return_address_that_follows_no_call_starts_a_fiber),
		WITH_PROGRAM(a_copy_that_the_kernel_could_not_fill_asks_for_no_larger_one),
		WITH_PROGRAM(frame_pointers_lead_through_code_that_has_no_table),
		WITH_PROGRAM(a_signal_frame_leads_to_the_interrupted_instruction),
		WITH_PROGRAM(an_arm64_leaf_has_its_caller_in_the_link_register),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
