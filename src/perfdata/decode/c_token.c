#include "perfdata/decode/c_token.h"

#include "base/text.h"

#include <string.h>

#define WORD_LETTERS "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

struct c_token token_after(struct c_token before)
{
	const char *text = before.text + before.length;

	text += strspn(text, " \t\n");
	size_t length = strspn(text, WORD_LETTERS);

	if (*text == '"' || *text == '\'') {
		for (length = 1; text[length] && text[length] != *text; length++)
			length += text[length] == '\\' && text[length + 1];
		return (struct c_token){
			.text = text, .length = length + !!text[length], .is_cut = !text[length]};
	}
	if (*text && !length) {
		bool is_pair = (text[1] == *text && strchr("+-|&<>", *text)) ||
			       (text[1] == '=' && strchr("+-|&<>!=", *text)) ||
			       text_starts_with(text, "->");

		length = 1 + is_pair;
		length += is_pair && text[1] == *text && strchr("<>", *text) && text[2] == '=';
	}
	return (struct c_token){.text = text, .length = length};
}

bool token_is_one_of(struct c_token token, const char *choices)
{
	for (const char *at = choices; (at = strchr(at, ' ')) && token.length; at++)
		if (!strncmp(at + 1, token.text, token.length) && at[1 + token.length] == ' ')
			return true;
	return false;
}

bool token_is_word(struct c_token token)
{
	return token.length && strchr(WORD_LETTERS, *token.text);
}
