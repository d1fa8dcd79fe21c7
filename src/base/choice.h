/* A flag whose default depends on other things. */
#pragma once

#include <stdbool.h>

enum choice { CHOICE_DEFAULT, CHOICE_YES, CHOICE_NO };

static inline bool choice_or(enum choice choice, bool otherwise)
{
	return choice == CHOICE_DEFAULT ? otherwise : choice == CHOICE_YES;
}
