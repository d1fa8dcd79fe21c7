#include "stream/spans/stack_place.h"

#include <string.h>

/* The stacks of a process's threads start at one offset in their pages. */
enum { STACK_ALIGNMENT = 4096 };

struct user_position user_position_of(const struct arch *arch, const struct sample *sample)
{
	if (!arch)
		return (struct user_position){0};
	return (struct user_position){
		.pc = sampled_register(&sample->user_registers, arch->pc_register),
		.sp = sampled_register(&sample->user_registers, arch->sp_register)};
}

/* By name and not by pid, since the forks of a server share their addresses. */
static struct stack_place place_in(const struct thread *thread, struct user_position at,
				   uint64_t kind)
{
	uint64_t code = hash_mix(hash_mix(0, kind), at.pc);

	return (struct stack_place){
		.exact = hash_mix(hash_mix(code, at.sp),
				  hash_bytes(thread->comm, strlen(thread->comm))),
		.loose = hash_mix(hash_mix(code, at.sp % STACK_ALIGNMENT), (uint32_t)thread->pid)};
}

struct stack_place place_of_wait(const struct thread *thread, struct user_position at, char letter)
{
	return place_in(thread, at, (uint64_t)letter << 8);
}

struct stack_place place_of_wake(const struct thread *waker, struct user_position at,
				 uint64_t flags, struct stack_place wait)
{
	struct stack_place place = place_in(waker, at, flags & IN_ANY_INTERRUPT);

	place.exact = hash_mix(place.exact, wait.exact);
	/* An interrupt has more to do with the wait that it ends than with whatever it interrupts.
	 */
	if (flags & IN_ANY_INTERRUPT)
		place.loose = hash_mix(wait.exact, flags & IN_ANY_INTERRUPT);
	return place;
}

struct tacho_error *places_learn(struct map *places, struct stack_place place, uint32_t stack)
{
	TRY(map_put(places, place.exact, stack));
	return map_put(places, place.loose, stack);
}

uint32_t places_recall(const struct map *places, struct stack_place place)
{
	const uint32_t *stack = map_find(places, place.exact) ?: map_find(places, place.loose);

	return stack ? *stack : 0;
}

/* Since Linux 4.14 a state is one of the low eight bits. Before, it was the task's own bits. */
char state_letter(uint64_t state)
{
	enum { OLD_IDLE = 0x402 };

	if (state == OLD_IDLE)
		return 'I';
	return state & 0xff ? "SDTtXZPI"[__builtin_ctzll(state)] : 'R';
}
