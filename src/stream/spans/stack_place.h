/*
 * Where a wait or a wake-up happens, as far as the PC and the stack pointer tell. Two calls at one
 * place nearly always have one stack, so a sample that has a stack can lend it to those without.
 */
#pragma once

#include "arch/arch.h"
#include "base/hash.h"
#include "process/table.h"

/* In a tracepoint's common_flags. */
enum { IN_HARD_INTERRUPT = 0x08, IN_SOFT_INTERRUPT = 0x10, IN_NMI = 0x40 };
#define IN_ANY_INTERRUPT (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT | IN_NMI)

struct user_position {
	uint64_t pc, sp;
};

/* Two hashes. The second stands in while the first is unknown. */
struct stack_place {
	uint64_t exact, loose;
};

struct user_position user_position_of(const struct arch *arch, const struct sample *sample);
struct stack_place place_of_wait(const struct thread *thread, struct user_position at, char letter);
struct stack_place place_of_wake(const struct thread *waker, struct user_position at,
				 uint64_t flags, struct stack_place wait);

MUST_CHECK struct tacho_error *places_learn(struct map *places, struct stack_place place,
					    uint32_t stack);
/* What was last learnt of the place, or 0. */
uint32_t places_recall(const struct map *places, struct stack_place place);

/* As ps has it, from a switch's prev_state. */
char state_letter(uint64_t state);
