#include "check.h"

#include "object/disassemble.h"

#include <elf.h>

TEST(a_name_and_a_machine_lead_to_one_architecture)
{
	assert_ptr_equal(arch_named("x86_64"), arch_of_machine(EM_X86_64));
	assert_int_equal(arch_named("i686")->machine, EM_386);
	assert_int_equal(arch_named("arm64")->machine, EM_AARCH64);
	assert_int_equal(arch_named("armv7l")->machine, EM_ARM);
	assert_int_equal(arch_named("mips")->machine, EM_NONE);
	assert_ptr_equal(arch_named(NULL), arch_of_machine(EM_MIPS));
}

static void expect_registers(const char *arch, const char *expected)
{
	static const unsigned numbers[] = {0, 9, 23, 30, 46};
	AUTO_OUT struct out text = OUT_MEMORY;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		arch_write_register(arch_named(arch), numbers[i], &text);
	assert_string_equal(out_string(&text), expected);
}

TEST(registers_have_the_names_that_perf_prints)
{
	expect_registers("x86_64", "   AXFLAGS  R15  r30  r46");
	expect_registers("i686", "   AXFLAGS  R15  r30  r46");
	expect_registers("aarch64", "   x0   x9  x23   lr  x46");
	expect_registers(NULL, "   r0   r9  r23  r30  r46");
}

/* The slot that a stub at 0x10000 jumps through, where the GOT is at 0x30000. */
static uint64_t slot_of(const struct arch *arch, const char *code, size_t room)
{
	struct plt_stub stub = {
		.address = 0x10000, .code = (const uint8_t *)code, .room = room, .got = 0x30000};
	uint64_t slot = 0;

	return arch->decode_stub(&stub, &slot) ? slot : 0;
}

TEST(a_stub_names_its_slot)
{
	/* bti c; adrp x16, 0x20000; ldr x17, [x16, #24] */
	static const char arm64[] = "\x5f\x24\x03\xd5\x90\0\0\x90\x11\x0e\x40\xf9";

	assert_int_equal(slot_of(&arch_arm64, arm64, 12), 0x20018);
	assert_int_equal(slot_of(&arch_arm64, arm64 + 4, 8), 0x20018);
	assert_int_equal(slot_of(&arch_arm64, arm64, 11), 0);
	assert_int_equal(slot_of(&arch_x86_64, "\xff\x25\x10\0\0\0", 6), 0x10016);
	assert_int_equal(slot_of(&arch_x86_64, "\xff\xa3\x10\0\0\0", 6), 0);
	assert_int_equal(slot_of(&arch_i386, "\xff\x25\x10\0\0\0", 6), 0x10);
	assert_int_equal(slot_of(&arch_i386, "\xff\xa3\x10\0\0\0", 6), 0x30010);
}

/* The code is at 0x1000: one instruction of that size, then a call of 0x1010. */
static void expect_call(uint16_t machine, const char *bytes, size_t size, size_t first_size)
{
	struct object_code code = {.bytes = (const uint8_t *)bytes,
				   .size = size,
				   .address = 0x1000,
				   .machine = machine};
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC instruction_vec found = {0};

	assert_ok(disassemble(&code, false, &arena, &found));
	require(found.count == 2);
	assert_int_equal(found.items[0].size, first_size);
	assert_int_equal(found.items[1].flow, FLOW_CALL);
	assert_int_equal(found.items[1].target, 0x1010);
}

TEST(each_architecture_is_disassembled_by_its_own_rules)
{
	expect_call(EM_AARCH64, "\xff\xff\xff\xff\x03\0\0\x94", 8, 4);
	/* 0x40 is an instruction in 32-bit code, and a prefix in 64-bit code. */
	expect_call(EM_386, "\x40\xe8\x0a\0\0\0", 6, 1);
	expect_call(EM_X86_64, "\x40\x55\xe8\x09\0\0\0", 7, 2);
	assert_fails_with(disassemble(&(struct object_code){.machine = EM_ARM}, false, NULL, NULL),
			  "only x86 and arm64");
}

static void expect_text(bool intel_syntax, const char *bytes, size_t size, const char *expected)
{
	struct object_code code = {.bytes = (const uint8_t *)bytes,
				   .size = size,
				   .address = 0x1000,
				   .machine = EM_X86_64};
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC instruction_vec found = {0};

	assert_ok(disassemble(&code, intel_syntax, &arena, &found));
	require(found.count == 1);
	assert_string_equal(
		arena_format(&arena, "%s|%s", found.items[0].mnemonic, found.items[0].operands),
		expected);
	assert_int_equal(found.items[0].variable, strstr(expected, "rip") ? 0x1010 + size : 0);
}

#define EXPECT_ATT(bytes, text) expect_text(false, bytes, sizeof(bytes) - 1, text)
#define EXPECT_INTEL(bytes, text) expect_text(true, bytes, sizeof(bytes) - 1, text)

TEST(x86_is_written_as_assemblers_take_it)
{
	EXPECT_ATT("\x62\xf3\x6d\x48\x25\xd2\xff", "vpternlogd|$0xff, %zmm2, %zmm2, %zmm2");
	EXPECT_ATT("\x62\xe1\xfe\x28\x6f\x07", "vmovdqu64|(%rdi), %ymm16");
	EXPECT_ATT("\x62\xf5\x74\x48\x58\xc2", "vaddph|%zmm2, %zmm1, %zmm0");
	EXPECT_ATT("\xc5\xfb\x93\xc1", "kmovd|%k1, %eax");
	EXPECT_ATT("\x0f\xb6\x07", "movzbl|(%rdi), %eax");
	EXPECT_ATT("\x48\x63\xfe", "movslq|%esi, %rdi");
	EXPECT_ATT("\x48\x98", "cltq|");
	EXPECT_ATT("\x0f\x1f\0", "nop|(%rax)");
	EXPECT_ATT("\x77\x10", "ja|0x1012");
	EXPECT_ATT("\xf0\x09\x07", "lock or|%eax, (%rdi)");
	EXPECT_ATT("\x3e\xff\xe0", "notrack jmp|*%rax");
	EXPECT_ATT("\xff\x15\x10\0\0\0", "call|*0x10(%rip)");
	EXPECT_ATT("\x06", "(bad)|");
	EXPECT_INTEL("\x0f\xb6\x05\x10\0\0\0", "movzx|eax, byte ptr [rip+0x10]");
	EXPECT_INTEL("\x0f\x95\xc0", "setne|al");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_and_a_machine_lead_to_one_architecture),
		cmocka_unit_test(registers_have_the_names_that_perf_prints),
		cmocka_unit_test(a_stub_names_its_slot),
		cmocka_unit_test(each_architecture_is_disassembled_by_its_own_rules),
		cmocka_unit_test(x86_is_written_as_assemblers_take_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
