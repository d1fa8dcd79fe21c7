#include "arch/arch.h"

#include "base/text.h"

enum { REGISTER_COLUMNS = 5 };

/* "x86_64" comes before "x86", and "arm64" before "arm". */
static const struct arch *const known[] = {&arch_x86_64, &arch_i386, &arch_arm64, &arch_arm};
static const struct arch unknown;

const struct arch *arch_native(void)
{
#if defined(__x86_64__)
	return &arch_x86_64;
#elif defined(__aarch64__)
	return &arch_arm64;
#else
	return &unknown;
#endif
}

const struct arch *arch_named(const char *uname)
{
	for (size_t i = 0; uname && i < ARRAY_SIZE(known); i++)
		for (size_t k = 0; k < ARRAY_SIZE(unknown.uname_prefixes); k++)
			if (known[i]->uname_prefixes[k] &&
			    text_starts_with(uname, known[i]->uname_prefixes[k]))
				return known[i];
	return &unknown;
}

const struct arch *arch_of_machine(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i]->machine == machine)
			return known[i];
	return &unknown;
}

void arch_write_register(const struct arch *arch, unsigned number, struct out *out)
{
	if (number >= arch->register_count) {
		out_printf(out, "%*c%u", REGISTER_COLUMNS - (number < 10 ? 1 : 2),
			   arch->unnamed_register_prefix ?: 'r', number);
		return;
	}
	const char *name = arch->register_names[number];

	for (size_t length = strlen(name); length < REGISTER_COLUMNS; length++)
		out_char(out, ' ');
	for (; *name; name++)
		out_char(out,
			 (char)(arch->prints_capitals && *name >= 'a' ? *name - 'a' + 'A' : *name));
}
