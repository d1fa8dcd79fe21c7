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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_and_a_machine_lead_to_one_architecture),
		cmocka_unit_test(registers_have_the_names_that_perf_prints),
		cmocka_unit_test(a_stub_names_its_slot),
		cmocka_unit_test(each_architecture_is_disassembled_by_its_own_rules),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
