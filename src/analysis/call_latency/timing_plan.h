/* Which functions are timed, and the probes on their first and last instructions. */
#pragma once

#include "probe/exits.h"
#include "probe/kernel_events.h"
#include "probe/values.h"

#define ENTRY_EVENT "enter"
#define EXIT_EVENT "leave"
#define NO_FUNCTION UINT32_MAX

enum { TIMED_FUNCTION_LIMIT = 2000, VALUE_SLOTS = 16, TEXT_SLOTS = 4, COUNTED_TEXT_LIMIT = 64 };

/* A text ends with a zero byte, or else has a length. Each kind has slots of its own. */
enum text_kind { TEXT_ENDED, TEXT_COUNTED, TEXT_KINDS };

struct timed_function {
	struct program *program;
	struct program_function function;
	bool is_go, is_described, has_result;
	bool by_glob;
	probe_value_vec arguments; /* each in the slot of its index; texts take theirs in turn */
	struct probe_value result;
};

struct exit_role {
	uint32_t function;
	enum exit_kind kind;
};

/* An instruction, which has one probe however many functions it matters to. */
struct timing_site {
	struct program *program;
	uint64_t address;
	uint32_t entered; /* the function that starts here, or NO_FUNCTION */
	VEC(struct exit_role) exits;
};

/* Set programs.notes, and zero the rest. */
struct timing_plan {
	struct program_set programs;
	VEC(struct timed_function) functions;
	VEC(struct timing_site) sites;
	struct map site_by_place;
};

/* Searches so many of the programs: all of them for a glob, and up to the first hit for a name. */
MUST_CHECK struct tacho_error *timing_plan_add(struct timing_plan *plan, size_t searched,
					       const char *pattern);
/* Adds a function of this process. */
MUST_CHECK struct tacho_error *timing_plan_add_own(struct timing_plan *plan, void (*code)(void));
/*
 * Defines the two events, since the kernel takes long to close each. Their fields are site, depth,
 * top, owner and caller, then v0... for values and t0... and c0... for texts.
 */
MUST_CHECK struct tacho_error *timing_plan_define(struct timing_plan *plan,
						  const struct passing_probes *probes);
void timing_plan_free(struct timing_plan *plan);
