#include "record/wall/thinning.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define LONGEST_TALLY (100 * NS_PER_MS)

enum {
	/* Stacks a second. One takes the program about 10 us. */
	COSTLY_RATE = 5000,
	/* For waits, and as many again for wake-ups. */
	LEAST_RATE = 100,
	MOST_RATE = 20000,
	LEAST_TALLY = 500,
	/* Programs that keep changing, as in a build, have no places to learn. */
	STRANGE_PART = 10,
	/* Whole CPUs are worth following only for a target that does this part of their work. */
	MACHINE_PART = 4,
	PLACE_LIMIT = 1 << 18,
};

void thinning_free(struct thinning *thinning)
{
	map_free(&thinning->known_places);
	map_free(&thinning->bare_wait_by_tid);
	VEC_FREE(&thinning->bare_waits);
}

struct tacho_error *thinning_add_stack(struct thinning *thinning, struct stack_place place)
{
	if (thinning->known_places.count > PLACE_LIMIT)
		map_free(&thinning->known_places);
	return places_learn(&thinning->known_places, place, 1);
}

struct tacho_error *thinning_begin_wait(struct thinning *thinning, const struct sample *sample,
					struct stack_place place)
{
	struct bare_wait wait = {.pid = sample->pid,
				 .tid = sample->tid,
				 .since = sample->time,
				 .is_strange = !places_recall(&thinning->known_places, place)};
	const uint32_t *index = map_find(&thinning->bare_wait_by_tid, (uint32_t)wait.tid);

	thinning->tally.waits++;
	thinning->tally.strange_waits += wait.is_strange;
	if (sample->callchain)
		return NULL;
	if (index) {
		thinning->bare_waits.items[*index] = wait;
		return NULL;
	}
	TRY(VEC_PUSH(&thinning->bare_waits, wait));
	return map_put(&thinning->bare_wait_by_tid, (uint32_t)wait.tid,
		       (uint32_t)thinning->bare_waits.count - 1);
}

void thinning_end_wait(struct thinning *thinning, pid_t tid)
{
	const uint32_t *index = map_find(&thinning->bare_wait_by_tid, (uint32_t)tid);

	if (index)
		thinning->bare_waits.items[*index].since = 0;
}

void thinning_tidy(struct thinning *thinning)
{
	uint32_t kept = 0;

	VEC_FOREACH(wait, &thinning->bare_waits) {
		if (!wait->since) {
			map_remove(&thinning->bare_wait_by_tid, (uint32_t)wait->tid);
			continue;
		}
		*map_find(&thinning->bare_wait_by_tid, (uint32_t)wait->tid) = kept;
		thinning->bare_waits.items[kept++] = *wait;
	}
	thinning->bare_waits.count = kept;
}

/* A rate is forgotten slowly, since bursts come again. */
static uint64_t next_rate(uint64_t rate, uint64_t count, uint64_t length)
{
	return MAX(count * NS_PER_SECOND / length, rate * 3 / 4);
}

/* It is odd, and changes with each tally, so that it falls into step with no cycle of waits. */
static struct tacho_error *set_period(struct thinning *thinning, enum event_purpose purpose,
				      uint64_t rate)
{
	uint64_t period = rate / thinning->stack_rate;

	period += hash_mix(0, thinning->tally.since) % (period / 4 + 1);
	return sampler_set_period(thinning->sampler, purpose, period | 1);
}

/* With a long slice the recorder keeps its share of a CPU, but threads that wake go first. */
static void give_way(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice, priority;
		uint64_t slice, deadline, period;
	} wanted = {.size = sizeof(wanted),
		    .policy = SCHED_BATCH,
		    .nice = getpriority(PRIO_PROCESS, 0),
		    .slice = 100 * NS_PER_MS};

	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &wanted, 0);
}

struct tacho_error *thinning_adjust(struct thinning *thinning, uint64_t time)
{
	struct switch_tally tally = thinning->tally;
	uint64_t length = time - tally.since, stacks = tally.waits + tally.wakes;
	bool is_familiar = tally.strange_waits * STRANGE_PART <= tally.waits;

	if (time <= tally.since ||
	    (length < LONGEST_TALLY && (thinning->since || stacks < LEAST_TALLY)))
		return NULL;
	thinning->tally = (struct switch_tally){.since = time};
	if (!thinning->since) {
		if (stacks * NS_PER_SECOND / length < COSTLY_RATE || !is_familiar ||
		    tally.wakes * MACHINE_PART < tally.machine_wakes ||
		    !sampler_may_widen(thinning->sampler))
			return NULL;
		tally.machine_waits = MAX(tally.waits, tally.machine_wakes);
		give_way();
	}
	thinning->stack_rate = is_familiar ? MAX(thinning->stack_rate / 2, LEAST_RATE)
					   : MIN(thinning->stack_rate * 4, MOST_RATE);
	thinning->wait_rate = next_rate(thinning->wait_rate, tally.machine_waits, length);
	thinning->wake_rate = next_rate(thinning->wake_rate, tally.machine_wakes, length);
	TRY(set_period(thinning, PURPOSE_WAITS, thinning->wait_rate));
	TRY(set_period(thinning, PURPOSE_WAKES, thinning->wake_rate));
	return thinning->since ? NULL : sampler_widen(thinning->sampler, &thinning->since);
}
