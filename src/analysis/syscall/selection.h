/* Which calls and events -e names. */
#pragma once

#include "analysis/syscall/signature.h"

/* All zeros names nothing, which selects every call. */
struct syscall_selection {
	string_vec wanted, unwanted; /* names, globs and classes */
	string_vec events;           /* as record takes them */
	struct arena arena;
};

/* Takes a list such as "open*,%network,sched:*". From a '!' on, its calls are left out. */
MUST_CHECK struct tacho_error *selection_add(struct syscall_selection *selection, const char *list);
void selection_free(struct syscall_selection *selection);

static inline bool selection_names_calls(const struct syscall_selection *selection)
{
	return selection->wanted.count || selection->unwanted.count;
}

bool selection_has_call(const struct syscall_selection *selection,
			const struct syscall_signature *signature);
bool selection_has_event(const struct syscall_selection *selection, const char *name);
