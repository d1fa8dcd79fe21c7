#include "catalog/identity.h"

#include "base/text.h"
#include "catalog/catalog.h"
#include "machine/machine.h"

#include <regex.h>
#include <stdio.h>

#define REGEX_SIGNS "[](){}|*+?.\\^$"

/* Counted repeats multiply, and regcomp would write out every copy. */
static bool repeats_are_few(const char *pattern)
{
	enum { COPY_LIMIT = 256 };
	unsigned long copies = 1;

	for (const char *brace = pattern; (brace = strchr(brace, '{')); brace++) {
		char *end;
		unsigned long count = strtoul(brace + 1, &end, 10);

		if (*end == ',')
			count = MAX(count + 1, strtoul(end + 1, NULL, 10));
		if (count > COPY_LIMIT || (copies *= MAX(count, 1)) > COPY_LIMIT)
			return false;
	}
	for (const char *plus = pattern; (plus = strchr(plus, '+')); plus++)
		if ((copies *= 2) > COPY_LIMIT)
			return false;
	return true;
}

bool pattern_compile(const char *pattern, regex_t *regex)
{
	return strlen(pattern) <= PATTERN_LENGTH_LIMIT && repeats_are_few(pattern) &&
	       regcomp(regex, pattern, REG_EXTENDED) == 0;
}

/* A quick test that spares most patterns from being compiled. */
static bool may_match(const char *pattern, const char *text)
{
	size_t plain = strcspn(pattern, REGEX_SIGNS);
	int depth = 0;

	for (const char *c = pattern; *c; c++) {
		depth += (*c == '(') - (*c == ')');
		if (*c == '|' && depth <= 0)
			return true;
	}
	if (plain && pattern[plain] && strchr("*?{", pattern[plain]))
		plain--;
	return strncmp(pattern, text, plain) == 0;
}

/* Decides the usual forms, "text.*" and "text(a|b)", at a hundredth of the cost. False for others.
 */
static bool match_simply(const char *pattern, const char *text, bool *found)
{
	size_t plain = strcspn(pattern, REGEX_SIGNS);
	const char *choice = pattern + plain;
	bool starts_alike = strncmp(pattern, text, plain) == 0;

	*found = starts_alike;
	if (*choice != '(')
		return text_equal(choice, ".*");
	*found = false;
	do {
		size_t length = strcspn(++choice, REGEX_SIGNS);

		*found |= starts_alike && strncmp(choice, text + plain, length) == 0 &&
			  !text[plain + length];
		choice += length;
	} while (*choice == '|');
	return text_equal(choice, ")");
}

bool pattern_matches(const char *pattern, const char *text)
{
	regex_t regex;
	regmatch_t match;
	bool found;

	if (text_equal(pattern, text))
		return true;
	if (match_simply(pattern, text, &found))
		return found;
	if (!strpbrk(pattern, REGEX_SIGNS) || !may_match(pattern, text) ||
	    !pattern_compile(pattern, &regex))
		return false;
	found = regexec(&regex, text, 1, &match, 0) == 0;

	regfree(&regex);
	return found && match.rm_so == 0 && !text[match.rm_eo];
}

static bool midr_matches(uint64_t wanted, uint64_t midr)
{
	const uint64_t version = 0xf0000f; /* the variant, then the revision */

	return (wanted & ~version) == (midr & ~version) && (midr & version) >= (wanted & version);
}

bool cpuid_matches(const char *pattern, const char *cpuid)
{
	const char *architecture = cpuid_architecture(cpuid);
	uint64_t wanted, midr;
	char model[64];

	if (*architecture && text_equal(pattern, architecture))
		return true;
	if (text_equal(architecture, "arm64") && parse_u64(pattern, &wanted) &&
	    parse_u64(cpuid, &midr))
		return midr_matches(wanted, midr);
	/* A pattern for vendor-family-model holds for every stepping. */
	if (text_equal(architecture, "x86")) {
		const char *dash = strchr(cpuid, '-');

		for (int i = 0; i < 2 && dash; i++)
			dash = strchr(dash + 1, '-');
		snprintf(model, sizeof(model), "%.*s", dash ? (int)(dash - cpuid) : 0, cpuid);
		if (dash && pattern_matches(pattern, model))
			return true;
	}
	return pattern_matches(pattern, cpuid);
}
