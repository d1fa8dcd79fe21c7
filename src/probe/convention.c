#include "probe/convention.h"

#include <elf.h>

static const uint8_t x86_64_arguments[] = {5, 4, 1, 2, 8, 9};
static const uint8_t arm64_arguments[] = {0, 1, 2, 3, 4, 5, 6, 7};

static const struct calling_convention conventions[] = {
	{.arch = &arch_x86_64,
	 .arguments = x86_64_arguments,
	 .argument_count = ARRAY_SIZE(x86_64_arguments),
	 .goroutine = 14,
	 .entry_cfa = 8,
	 .passes_result_address = true,
	 .return_address = "+0(%sp)"},
	{.arch = &arch_arm64,
	 .arguments = arm64_arguments,
	 .argument_count = ARRAY_SIZE(arm64_arguments),
	 .goroutine = 28,
	 .return_address = "%lr"},
};

const struct calling_convention *calling_convention_of(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(conventions); i++)
		if (conventions[i].arch->machine == machine)
			return &conventions[i];
	return NULL;
}

const char *convention_register(const struct calling_convention *convention, uint64_t dwarf_number)
{
	const struct arch *arch = convention->arch;

	for (size_t i = 0; dwarf_number < arch->dwarf_count && i < arch->register_count; i++)
		if (arch->dwarf_numbers[i] == (int)dwarf_number)
			return arch->register_names[i];
	return NULL;
}
