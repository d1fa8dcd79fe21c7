/* The tokens of the C in a tracepoint's print format. */
#pragma once

#include "base/common.h"

struct c_token {
	const char *text;
	size_t length; /* 0: the end */
	bool is_cut;   /* a quote that does not end */
};

/* Start with a token of no length. */
struct c_token token_after(struct c_token before);
/* Each of the choices has a space on both sides. */
bool token_is_one_of(struct c_token token, const char *choices);
/* A name or a number. */
bool token_is_word(struct c_token token);
