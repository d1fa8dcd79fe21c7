#include "analysis/diff/diff_wall.h"

#include "base/text.h"

static void begin(struct diff_table *table, const char *name, const char *measure)
{
	table->subject = DIFF_OF_TIMES;
	table->name = name;
	table->measure = measure;
	table->in_nanoseconds = true;
	table->keys[table->key_count++] = (struct diff_key){.name = "state", .header = "State"};
	table->keys[table->key_count++] = (struct diff_key){.name = "where", .header = "Where"};
}

/* `where` may be NULL. */
static struct tacho_error *add(struct diff_table *table, size_t run, const char *state,
			       const char *where, uint64_t time)
{
	AUTO_OUT struct out texts = OUT_MEMORY;
	struct diff_row *row;

	if (!time)
		return NULL;
	out_printf(&texts, "%s%c%s%c", state, 0, where ?: "", 0);
	TRY(diff_table_add(table, run, &texts, (struct amount){.sum = (double)time}, &row));
	row->never_fails = text_equal(state, span_state_name(SPAN_UNKNOWN));
	return NULL;
}

/* Running is by thread, since functions come from samples, which have a table of their own. */
struct tacho_error *diff_table_of_paths(struct diff_table *table, const struct why *runs)
{
	begin(table, "critical-path", "Wall time, along the critical path");
	table->total_name = "elapsed";
	for (size_t run = 0; run < diff_run_count(table); run++) {
		table->wholes[run].sum = (double)runs[run].elapsed;
		VEC_FOREACH(part, &runs[run].critical_path)
			TRY(part->wait ? add(table, run, wait_kind_name(part->wait->kind),
					     part->wait->function, part->total)
				       : add(table, run, span_state_name(part->state), part->comm,
					     part->total));
	}
	diff_table_finish(table);
	return NULL;
}

struct tacho_error *diff_table_of_states(struct diff_table *table, const struct why *runs)
{
	begin(table, "thread-time", "The time of all threads, without their waits for work");
	table->total_name = "threads' time";
	for (size_t run = 0; run < diff_run_count(table); run++) {
		const struct why *why = &runs[run];

		VEC_FOREACH(thread, &why->threads)
			for (enum span_state state = 0; state < SPAN_STATE_COUNT; state++) {
				if (state == SPAN_BLOCKED && why->has_stacks)
					continue;
				table->wholes[run].sum += (double)thread->states[state];
				TRY(add(table, run, span_state_name(state), thread->comm,
					thread->states[state]));
			}
		VEC_FOREACH(wait, &why->waits) {
			if (wait->is_idle || !why->has_stacks)
				continue;
			table->wholes[run].sum += (double)wait->total;
			TRY(add(table, run, wait_kind_name(wait->kind), wait->function,
				wait->total));
		}
	}
	diff_table_finish(table);
	return NULL;
}
