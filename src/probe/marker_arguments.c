/* From the assembler's operands in a marker's note to what the kernel can fetch. */
#include "base/text.h"
#include "probe/markers.h"

#include <ctype.h>
#include <elf.h>
#include <inttypes.h>
#include <stdio.h>

enum { REGISTER_NAME_LIMIT = 8 };

static bool scan_number(const char **text, int64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)(*text)[**text == '-']))
		return false;
	*number = (int64_t)strtoull(*text, &end, 0);
	*text = end;
	return true;
}

/* Each part of a register, as eax, al or r8d, becomes the whole. ah and the like cannot. */
static bool scan_x86_register(const char **text, char name[REGISTER_NAME_LIMIT])
{
	static const char *const wholes[] = {"ax", "bx", "cx", "dx", "si", "di", "bp", "sp"};
	const char *word = *text + 1;
	int64_t number;

	if (**text != '%')
		return false;
	*text = word + strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789");
	word += *word == 'r' || *word == 'e';
	if (scan_number(&word, &number))
		return snprintf(name, REGISTER_NAME_LIMIT, "r%d", (int)(number & 15)) > 0;
	for (size_t i = 0; i < ARRAY_SIZE(wholes); i++)
		if (word[0] == wholes[i][0] &&
		    (word[1] == wholes[i][1] || (word[1] == 'l' && wholes[i][1] == 'x')))
			return snprintf(name, REGISTER_NAME_LIMIT, "%s", wholes[i]) > 0;
	return false;
}

static bool scan_arm64_register(const char **text, char name[REGISTER_NAME_LIMIT])
{
	int64_t number;

	if (text_starts_with(*text, "sp")) {
		*text += strlen("sp");
		return snprintf(name, REGISTER_NAME_LIMIT, "sp") > 0;
	}
	if (**text != 'x' && **text != 'w')
		return false;
	++*text;
	return scan_number(text, &number) &&
	       snprintf(name, REGISTER_NAME_LIMIT, "x%d", (int)(number & 31)) > 0;
}

/* "-8(%rbp)", or "[sp, 16]" */
static bool scan_memory(bool is_arm, const char *text, char name[REGISTER_NAME_LIMIT],
			int64_t *offset)
{
	if (!is_arm) {
		scan_number(&text, offset);
		return *text++ == '(' && scan_x86_register(&text, name) && text_equal(text, ")");
	}
	if (*text++ != '[' || !scan_arm64_register(&text, name))
		return false;
	text += strspn(text, ", #");
	scan_number(&text, offset);
	return text_equal(text, "]");
}

bool marker_argument_parse(uint16_t machine, const char *operand, struct marker_argument *argument)
{
	bool is_arm = machine == EM_AARCH64;
	char name[REGISTER_NAME_LIMIT];
	int64_t size, number = 0;

	if ((!is_arm && machine != EM_X86_64) || !scan_number(&operand, &size) || size < -8 ||
	    size > 8 || __builtin_popcount((unsigned)abs((int)size)) != 1)
		return false;
	operand += *operand == 'f';
	if (*operand++ != '@')
		return false;
	*argument = (struct marker_argument){.size = (int)size};
	const char *rest = operand + (*operand == '$' || *operand == '#');

	argument->is_constant = (is_arm || rest > operand) && scan_number(&rest, &number) && !*rest;
	if (argument->is_constant)
		return snprintf(argument->fetch, sizeof(argument->fetch), "\\%" PRId64, number) > 0;
	rest = operand;
	if ((is_arm ? scan_arm64_register : scan_x86_register)(&rest, name) && !*rest)
		return snprintf(argument->fetch, sizeof(argument->fetch), "%%%s", name) > 0;
	return scan_memory(is_arm, operand, name, &number) &&
	       snprintf(argument->fetch, sizeof(argument->fetch), "%+" PRId64 "(%%%s)", number,
			name) > 0;
}
