#include "view/why/why_view.h"

#include "table/json.h"

static struct tacho_error *add_threads(struct json_out *json, const struct why *why,
				       struct arena *arena)
{
	static const struct table_column columns[] = {{"pid"},      {"tid"},      {"comm"},
						      {"command"},  {"lifetime"}, {"running"},
						      {"runnable"}, {"blocked"},  {"unknown"}};
	struct table *table = TABLE_NEW(arena, columns);

	VEC_FOREACH(thread, &why->threads)
		TRY(TABLE_ADD(table, INTEGER_CELL(thread->pid), INTEGER_CELL(thread->tid),
			      TEXT_CELL(thread->comm), TEXT_CELL(thread->command),
			      COUNT_CELL(thread->lifetime),
			      COUNT_CELL(thread->states[SPAN_RUNNING]),
			      COUNT_CELL(thread->states[SPAN_RUNNABLE]),
			      COUNT_CELL(thread->states[SPAN_BLOCKED]),
			      COUNT_CELL(thread->states[SPAN_UNKNOWN])));
	TRY_ALLOC(table);
	return json_out_table(json, "threads", table);
}

static struct tacho_error *add_waits(struct json_out *json, const struct why *why,
				     struct arena *arena)
{
	static const struct table_column columns[] = {
		{"kind"},  {"function"}, {"callers"}, {"call"}, {"object"}, {"objects"}, {"total"},
		{"count"}, {"p50"},      {"p99"},     {"max"},  {"idle"},   {"woken_by"}};
	static const struct table_column waker_columns[] = {{"comm"}, {"function"}, {"total"}};
	struct table *table = TABLE_NEW(arena, columns);

	VEC_FOREACH(wait, &why->waits) {
		struct table *callers = table_of_values(arena),
			     *waker = TABLE_NEW(arena, waker_columns);

		for (size_t i = 0; i < WHY_CALLERS && wait->callers[i]; i++)
			TRY(TABLE_ADD(callers, TEXT_CELL(wait->callers[i])));
		TRY(TABLE_ADD(waker, TEXT_CELL(wait->woken_by.comm),
			      TEXT_CELL(wait->woken_by.function),
			      COUNT_CELL(wait->woken_by.total)));
		waker->shape = TABLE_OF_ONE_ROW;
		TRY(TABLE_ADD(table, TEXT_CELL(wait_kind_name(wait->kind)),
			      TEXT_CELL(wait->function), TABLE_CELL(callers), TEXT_CELL(wait->call),
			      TEXT_CELL(wait->object), COUNT_CELL(wait->objects),
			      COUNT_CELL(wait->total), COUNT_CELL(wait->count),
			      COUNT_CELL(wait->p50), COUNT_CELL(wait->p99), COUNT_CELL(wait->max),
			      FLAG_CELL(wait->is_idle), TABLE_CELL(waker)));
	}
	TRY_ALLOC(table);
	return json_out_table(json, "waits", table);
}

static struct tacho_error *add_path(struct json_out *json, const struct why *why,
				    struct arena *arena)
{
	static const struct table_column columns[] = {{"comm"}, {"function"}, {"state"},
						      {"kind"}, {"object"},   {"total"}};
	static const struct table_column step_columns[] = {
		{"pid"}, {"comm"}, {"command"}, {"start"}, {"total"}};
	struct table *parts = TABLE_NEW(arena, columns), *steps = TABLE_NEW(arena, step_columns);

	VEC_FOREACH(part, &why->critical_path)
		TRY(TABLE_ADD(parts, TEXT_CELL(part->comm), TEXT_CELL(part->function),
			      TEXT_CELL(span_state_name(part->state)),
			      TEXT_CELL(part->wait ? wait_kind_name(part->wait->kind) : NULL),
			      TEXT_CELL(part->wait ? part->wait->object : NULL),
			      COUNT_CELL(part->total)));
	VEC_FOREACH(step, &why->steps)
		TRY(TABLE_ADD(steps, INTEGER_CELL(step->pid), TEXT_CELL(step->comm),
			      TEXT_CELL(step->command), COUNT_CELL(step->start),
			      COUNT_CELL(step->total)));
	TRY_ALLOC(parts && steps);
	TRY(json_out_table(json, "critical_path", parts));
	return json_out_table(json, "steps", steps);
}

static struct tacho_error *add_deadlocks(struct json_out *json, const struct why *why,
					 struct arena *arena)
{
	static const struct table_column columns[] = {{"total"}, {"locks"}, {"threads"}};
	static const struct table_column thread_columns[] = {{"pid"},      {"tid"},  {"comm"},
							     {"function"}, {"lock"}, {"holder"}};
	struct table *table = TABLE_NEW(arena, columns);

	VEC_FOREACH(cycle, &why->deadlocks) {
		struct table *locks = table_of_values(arena),
			     *threads = TABLE_NEW(arena, thread_columns);

		for (size_t i = 0; i < cycle->count; i++) {
			const struct why_deadlocked *thread = &cycle->threads[i];

			TRY(TABLE_ADD(locks, TEXT_CELL(thread->lock)));
			TRY(TABLE_ADD(threads, INTEGER_CELL(thread->pid), INTEGER_CELL(thread->tid),
				      TEXT_CELL(thread->comm), TEXT_CELL(thread->function),
				      TEXT_CELL(thread->lock),
				      INTEGER_CELL(cycle->threads[(i + 1) % cycle->count].tid)));
		}
		TRY(TABLE_ADD(table, COUNT_CELL(cycle->total), TABLE_CELL(locks),
			      TABLE_CELL(threads)));
	}
	TRY_ALLOC(table);
	return json_out_table(json, "deadlocks", table);
}

static struct tacho_error *add_quotas(struct json_out *json, const struct why *why,
				      struct arena *arena)
{
	static const struct table_column columns[] = {
		{"cgroup"}, {"quota"}, {"period"}, {"throttled"}};
	struct table *table = TABLE_NEW(arena, columns);

	VEC_FOREACH(quota, &why->quotas)
		TRY(TABLE_ADD(table, TEXT_CELL(quota->cgroup), COUNT_CELL(quota->allowed),
			      COUNT_CELL(quota->period), COUNT_CELL(quota->throttled)));
	TRY_ALLOC(table);
	return json_out_table(json, "throttling", table);
}

struct tacho_error *json_out_why(struct json_out *json, const struct why *why)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_OUT struct out verdict = OUT_MEMORY;

	why_write_verdict(&verdict, why);
	json_out_u64(json, "elapsed", why->elapsed);
	json_out_string(json, "verdict", out_string(&verdict));
	TRY(out_flush(&verdict));
	TRY(add_threads(json, why, &arena));
	TRY(add_quotas(json, why, &arena));
	TRY(add_waits(json, why, &arena));
	TRY(add_path(json, why, &arena));
	return add_deadlocks(json, why, &arena);
}
