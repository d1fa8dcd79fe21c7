#include "check.h"

#include "arch/arch.h"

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_and_a_machine_lead_to_one_architecture),
		cmocka_unit_test(registers_have_the_names_that_perf_prints),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
