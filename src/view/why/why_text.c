#include "view/why/why_view.h"

#include "base/escape.h"
#include "base/text.h"
#include "table/text.h"

#include <inttypes.h>

/* The rows of each part on one screen. Minor ones, under a hundredth, are left out. */
enum { THREADS_SHOWN = 5, WAITS_SHOWN = 3, IDLE_SHOWN = 2, PARTS_SHOWN = 5, STEPS_SHOWN = 6 };
enum { MINOR_PART = 100, MAJOR_PART = 20, TEXT_WIDTH = 76, DETAIL_INDENT = 13 };

struct why_screen {
	struct out *out;
	const struct why *why;
	bool shows_all;
	struct arena arena;
};

const char *why_duration(struct arena *arena, uint64_t nanoseconds)
{
	static const char *const units[] = {"us", "ms", "s"};
	double value = (double)nanoseconds / 1000;
	size_t unit = 0;

	for (; unit + 1 < ARRAY_SIZE(units) && value >= 999.5; unit++)
		value /= 1000;
	return nanoseconds ? arena_format(arena, "%.*f %s", (value < 9.995) + (value < 99.95),
					  value, units[unit])
			   : "0";
}

static const char *duration(struct why_screen *screen, uint64_t nanoseconds)
{
	const char *text = why_duration(&screen->arena, nanoseconds);

	return text ? text : "";
}

#define TIME_CELL(nanoseconds) COUNT_CELL(nanoseconds, .shown = duration(screen, nanoseconds))

static const char *or_unknown(const char *text)
{
	return text ? text : UNKNOWN_NAME;
}

static const char *shortened(struct why_screen *screen, const char *text)
{
	return screen->shows_all || strlen(text) <= TEXT_WIDTH
		       ? text
		       : arena_format(&screen->arena, "%.*s...", TEXT_WIDTH - 3, text);
}

static struct tacho_error *print_table(struct why_screen *screen, const struct table *table)
{
	TRY_ALLOC(table && !screen->arena.has_failed);
	return table_print(screen->out, table, &(struct text_style){.lead = "  "});
}

static void print_deadlocks(struct why_screen *screen)
{
	struct out *out = screen->out;

	VEC_FOREACH(cycle, &screen->why->deadlocks) {
		out_printf(out, "\nDeadlock, for %s\n", duration(screen, cycle->total));
		for (size_t i = 0; i < cycle->count; i++) {
			const struct why_deadlocked *thread = &cycle->threads[i];

			out_text(out, "  ");
			out_terminal_text(out, or_unknown(thread->comm), 0);
			out_printf(out, " (%" PRId32 ") waits in ", thread->tid);
			out_terminal_text(out, or_unknown(thread->function), 0);
			out_text(out, " for ");
			out_terminal_text(out, thread->lock ? thread->lock : "a mutex", 0);
			out_printf(out, ", which %" PRId32 " holds\n",
				   cycle->threads[(i + 1) % cycle->count].tid);
		}
	}
}

struct thread_group {
	struct why_thread sums;
	uint64_t count;
};

typedef VEC(struct thread_group) thread_group_vec;

static void add_to_group(struct thread_group *group, const struct why_thread *sums, uint64_t count)
{
	group->count += count;
	group->sums.lifetime += sums->lifetime;
	for (size_t i = 0; i < SPAN_STATE_COUNT; i++)
		group->sums.states[i] += sums->states[i];
}

/* Threads that only wait come last. */
static int compare_groups(const void *left, const void *right)
{
	const struct why_thread *a = left, *b = right;

	return COMPARE(b->lifetime - b->states[SPAN_BLOCKED],
		       a->lifetime - a->states[SPAN_BLOCKED]);
}

/* By name, unless each can have a row. */
static struct tacho_error *group_threads(const struct why_screen *screen, thread_group_vec *groups)
{
	bool keeps_apart = screen->shows_all || screen->why->threads.count <= THREADS_SHOWN + 1;
	AUTO(map_free) struct map by_name = {0};

	VEC_FOREACH(thread, &screen->why->threads) {
		uintptr_t key = keeps_apart ? (uintptr_t)thread : (uintptr_t)thread->comm;

		if (!map_find(&by_name, key)) {
			TRY(map_put(&by_name, key, (uint32_t)groups->count));
			TRY(VEC_PUSH(groups, (struct thread_group){.sums = {.comm = thread->comm,
									    .tid = thread->tid}}));
		}
		add_to_group(&groups->items[*map_find(&by_name, key)], thread, 1);
	}
	VEC_SORT(groups, compare_groups);
	for (; !keeps_apart && groups->count > THREADS_SHOWN + 1; groups->count--) {
		const struct thread_group *last = &groups->items[groups->count - 1];

		add_to_group(&groups->items[THREADS_SHOWN], &last->sums, last->count);
		groups->items[THREADS_SHOWN].sums.comm = "all others";
	}
	return NULL;
}

static struct tacho_error *print_threads(struct why_screen *screen)
{
	static const struct table_column columns[] = {
		{NULL, "Lifetime", 9},   {NULL, "Running", 9, 1}, {NULL, "Runnable", 9, 1},
		{NULL, "Blocked", 9, 1}, {NULL, "Unknown", 9, 1}, {NULL, "Thread", -1, 2}};
	struct table *table = TABLE_NEW(&screen->arena, columns);
	AUTO_VEC thread_group_vec groups = {0};

	TRY(group_threads(screen, &groups));
	VEC_FOREACH(group, &groups) {
		const struct why_thread *sums = &group->sums;
		const char *name =
			group->count > 1 ? arena_format(&screen->arena, "%s (%" PRIu64 " threads)",
							or_unknown(sums->comm), group->count)
					 : arena_format(&screen->arena, "%s (%" PRId32 ")",
							or_unknown(sums->comm), sums->tid);

		TRY(TABLE_ADD(table, TIME_CELL(sums->lifetime),
			      TIME_CELL(sums->states[SPAN_RUNNING]),
			      TIME_CELL(sums->states[SPAN_RUNNABLE]),
			      TIME_CELL(sums->states[SPAN_BLOCKED]),
			      TIME_CELL(sums->states[SPAN_UNKNOWN]), TEXT_CELL(name)));
	}
	out_printf(screen->out, "\nWhere the time went: %s elapsed\n",
		   duration(screen, screen->why->elapsed));
	TRY(print_table(screen, table));
	VEC_FOREACH(quota, &screen->why->quotas) {
		out_printf(screen->out, "  Throttled for %s, which counts as runnable: cgroup ",
			   duration(screen, quota->throttled));
		out_terminal_text(screen->out, quota->cgroup, 0);
		out_printf(screen->out, " may run %s in %s\n", duration(screen, quota->allowed),
			   duration(screen, quota->period));
	}
	return NULL;
}

/* As "fdatasync in flush_log on /db/log", with so many of the function's callers. */
static const char *wait_place(struct why_screen *screen, const struct why_wait *wait,
			      size_t callers)
{
	struct arena *arena = &screen->arena;
	const char *function = wait->function ? wait->function : or_unknown(wait->call);
	const char *call = wait->function ? wait->call : NULL;

	for (size_t i = 0; function && i < callers && wait->callers[i]; i++)
		function = arena_format(arena, "%s < %s", function, wait->callers[i]);
	const char *object = wait->objects > 1
				     ? arena_format(arena, "%" PRIu32 " objects", wait->objects)
				     : wait->object;

	return arena_format(arena, "%s%s%s%s%s", call ? call : "", call ? " in " : "",
			    or_unknown(function), object ? " on " : "", object ? object : "");
}

static struct tacho_error *print_wait_details(const struct table *table, size_t row,
					      struct out *out)
{
	const struct why_wait *wait = ((const struct why_wait *const *)table->context)[row];

	if (!wait)
		return NULL;
	for (size_t i = 0; i < WHY_CALLERS && wait->callers[i]; i++) {
		out_repeat(out, ' ', i ? 0 : DETAIL_INDENT);
		out_text(out, i ? " < " : "from ");
		out_terminal_text(out, wait->callers[i], 0);
	}
	out_repeat(out, '\n', !!wait->callers[0]);
	if (!wait->woken_by.comm)
		return NULL;
	out_repeat(out, ' ', DETAIL_INDENT);
	out_text(out, "ended by ");
	out_terminal_text(out, wait->woken_by.comm, 0);
	out_text(out, wait->woken_by.function ? " in " : "");
	out_terminal_text(out, wait->woken_by.function ? wait->woken_by.function : "", 0);
	if (wait->woken_by.total < wait->total - wait->total / 10)
		out_printf(out, " (%.0f%%)",
			   percent_of((double)wait->woken_by.total, (double)wait->total));
	out_char(out, '\n');
	return NULL;
}

static bool is_shown(const struct why_screen *screen, size_t row, size_t limit, uint64_t total,
		     uint64_t first)
{
	return screen->shows_all || (row < limit && total >= first / MINOR_PART);
}

/* Beyond the longest, one screen has the longest of each kind, and those of the critical path. */
static bool shows_wait(const struct why_screen *screen, const struct why_wait *wait, size_t row,
		       unsigned kinds_shown)
{
	const struct why *why = screen->why;

	if (wait->is_idle)
		return is_shown(screen, row, IDLE_SHOWN, wait->total, why->elapsed);
	return wait->on_path * MAJOR_PART > why->path_total ||
	       is_shown(screen, kinds_shown >> wait->kind & 1 ? row : 0, WAITS_SHOWN, wait->total,
			why->elapsed);
}

static struct tacho_error *print_waits(struct why_screen *screen, bool idle)
{
	static const struct table_column columns[] = {
		{NULL, "Total", 9},     {NULL, "Count", 6, 1},
		{NULL, "Median", 8, 1}, {NULL, "99%", 8, 1},
		{NULL, "Max", 8, 1},    {NULL, "Kind", -7, 2, .fits_cells = true},
		{NULL, "Where", -1, 1}};
	struct table *table = TABLE_NEW(&screen->arena, columns);
	AUTO_VEC VEC(const struct why_wait *) rows = {0};
	bool is_brief = idle && !screen->shows_all;
	uint64_t rest = 0, rest_count = 0;
	unsigned kinds = 0;

	VEC_FOREACH(wait, &screen->why->waits) {
		if (wait->is_idle != idle)
			continue;
		if (!shows_wait(screen, wait, rows.count, kinds)) {
			rest += wait->total;
			rest_count += wait->count;
			continue;
		}
		kinds |= 1U << wait->kind;
		TRY(VEC_PUSH(&rows, wait));
		TRY(TABLE_ADD(table, TIME_CELL(wait->total), COUNT_CELL(wait->count),
			      TIME_CELL(wait->p50), TIME_CELL(wait->p99), TIME_CELL(wait->max),
			      TEXT_CELL(wait_kind_name(wait->kind)),
			      TEXT_CELL(wait_place(screen, wait, is_brief ? 2 : 0))));
	}
	if (!rows.count)
		return NULL;
	if (rest) {
		TRY(VEC_PUSH(&rows, NULL));
		TRY(TABLE_ADD(table, TIME_CELL(rest), COUNT_CELL(rest_count), NO_CELL, NO_CELL,
			      NO_CELL, NO_CELL, TEXT_CELL("all others")));
	}
	out_text(screen->out, idle ? "\nIdle, waiting for work\n" : "\nWaits\n");
	table->context = rows.items;
	return table_print(screen->out, table,
			   &(struct text_style){.lead = "  ",
						.after_row = is_brief ? NULL : print_wait_details});
}

typedef VEC(struct why_part) why_part_vec;

static int compare_parts(const void *left, const void *right)
{
	return COMPARE(((const struct why_part *)right)->total,
		       ((const struct why_part *)left)->total);
}

/* Where a thread happens to be when it lacks a CPU says little, so one screen has a row for each
 * name. */
static struct tacho_error *merge_runnable_parts(const struct why_screen *screen,
						why_part_vec *parts)
{
	AUTO(map_free) struct map by_name = {0};

	VEC_FOREACH(part, &screen->why->critical_path) {
		bool merges = part->state == SPAN_RUNNABLE && !screen->shows_all;
		const uint32_t *row = merges ? map_find(&by_name, (uintptr_t)part->comm) : NULL;

		if (row && parts->items) {
			parts->items[*row].total += part->total;
			parts->items[*row].function = NULL;
			continue;
		}
		if (merges)
			TRY(map_put(&by_name, (uintptr_t)part->comm, (uint32_t)parts->count));
		TRY(VEC_PUSH(parts, *part));
	}
	VEC_SORT(parts, compare_parts);
	return NULL;
}

static struct cell part_place(struct why_screen *screen, const struct why_part *part)
{
	const struct why_wait *wait = part->wait;

	if (wait)
		return TEXT_CELL(wait_place(screen, wait,
					    !wait->object || part->function != wait->function));
	return part->function ? TEXT_CELL(shortened(screen, part->function)) : NO_CELL;
}

static struct tacho_error *print_path(struct why_screen *screen)
{
	static const struct table_column columns[] = {{NULL, "Total", 9},
						      {NULL, "Share", 7, 1},
						      {NULL, "State", -8, 2, .fits_cells = true},
						      {NULL, "Thread", -6, 2, .fits_cells = true},
						      {NULL, "Where", -1, 2}};
	struct table *table = TABLE_NEW(&screen->arena, columns);
	const struct why *why = screen->why;
	uint64_t rest = why->path_total, states[SPAN_STATE_COUNT] = {0};
	AUTO_VEC why_part_vec parts = {0};

	TRY_ALLOC(table);
	TRY(merge_runnable_parts(screen, &parts));
	VEC_FOREACH(part, &parts) {
		states[part->state] += part->total;
		if (!is_shown(screen, table->row_count, PARTS_SHOWN, part->total,
			      parts.items->total))
			continue;
		TRY(TABLE_ADD(
			table, TIME_CELL(part->total),
			PERCENT_CELL(percent_of((double)part->total, (double)why->path_total)),
			TEXT_CELL(part->wait ? wait_kind_name(part->wait->kind)
					     : span_state_name(part->state)),
			TEXT_CELL(part->comm), part_place(screen, part)));
		rest -= part->total;
	}
	if (rest)
		TRY(TABLE_ADD(table, TIME_CELL(rest),
			      PERCENT_CELL(percent_of((double)rest, (double)why->path_total)),
			      NO_CELL, NO_CELL, TEXT_CELL("all others")));
	out_printf(screen->out, "\nCritical path, back from thread %" PRId32 ": %s", why->path_tid,
		   duration(screen, why->path_total));
	for (enum span_state state = SPAN_RUNNING; state < SPAN_STATE_COUNT; state++)
		out_printf(screen->out, ", %.0f%% %s",
			   percent_of((double)states[state], (double)why->path_total),
			   span_state_name(state));
	out_char(screen->out, '\n');
	return print_table(screen, table);
}

/* Of a long command line, such as a compiler's, only the program and the files are kept. */
static const char *short_command(struct why_screen *screen, const struct why_step *step)
{
	const char *command = step->command ? step->command : or_unknown(step->comm);
	AUTO_VEC string_vec words = {0};

	if (screen->shows_all || strlen(command) <= TEXT_WIDTH)
		return command;
	struct tacho_error *failure = text_split(&screen->arena, command, " ", &words);

	screen->arena.has_failed |= failure != NULL;
	tacho_error_free(failure);
	const char *kept =
		words.count ? arena_format(&screen->arena, "%s ...", path_base_name(words.items[0]))
			    : NULL;

	for (size_t i = 1; kept && i < words.count && strlen(kept) <= TEXT_WIDTH; i++)
		if (words.items[i][0] != '-' && strchr(path_base_name(words.items[i]), '.') &&
		    !strstr(kept, path_base_name(words.items[i])))
			kept = arena_format(&screen->arena, "%s %s", kept,
					    path_base_name(words.items[i]));
	return shortened(screen, kept && !text_ends_with(kept, " ...") ? kept : command);
}

static struct tacho_error *print_steps(struct why_screen *screen)
{
	static const struct table_column columns[] = {
		{NULL, "On path", 9}, {NULL, "From", 8, 1}, {NULL, "Process", -1, 2}};
	struct table *table = TABLE_NEW(&screen->arena, columns);
	const struct why *why = screen->why;
	uint64_t rest = 0, longest[STEPS_SHOWN] = {0};
	bool is_sequence = false;

	TRY_ALLOC(table);
	VEC_FOREACH(step, &why->steps) {
		uint64_t total = step->total;

		for (size_t i = 0; i < STEPS_SHOWN; i++) {
			uint64_t less = MIN(longest[i], total);

			longest[i] = MAX(longest[i], total);
			total = less;
		}
		is_sequence |= step->comm != why->steps.items->comm;
	}
	/* The processes of a server take turns, which makes no steps. */
	if (!is_sequence && !screen->shows_all)
		return NULL;
	VEC_FOREACH(step, &why->steps) {
		if (is_shown(screen, step->total < longest[STEPS_SHOWN - 1] ? STEPS_SHOWN : 0,
			     STEPS_SHOWN, step->total, longest[0]))
			TRY(TABLE_ADD(table, TIME_CELL(step->total), TIME_CELL(step->start),
				      TEXT_CELL(short_command(screen, step))));
		else
			rest += step->total;
	}
	if (rest)
		TRY(TABLE_ADD(table, TIME_CELL(rest), NO_CELL, TEXT_CELL("all others")));
	out_char(screen->out, '\n');
	return print_table(screen, table);
}

static void why_screen_free(struct why_screen *screen)
{
	arena_free(&screen->arena);
}

struct tacho_error *print_why(struct out *out, const struct why *why, const struct why_style *style)
{
	AUTO(why_screen_free)
	struct why_screen screen = {.out = out, .why = why, .shows_all = style->shows_all};
	AUTO_OUT struct out verdict = OUT_MEMORY;

	TRY(print_threads(&screen));
	if (why->has_stacks) {
		TRY(print_waits(&screen, false));
		TRY(print_waits(&screen, true));
	}
	if (why->critical_path.count) {
		TRY(print_path(&screen));
		TRY(print_steps(&screen));
	}
	print_deadlocks(&screen);
	if (why->has_wakers && !why->has_stacks && why->states[SPAN_BLOCKED])
		out_text(out,
			 "\nThe causes of waits need stacks, which 'tacho record --wall' takes.\n");
	if (!why->has_wakers)
		out_printf(out,
			   "\n%s a recording made by root with --wall; until then, blocked "
			   "includes the wait for a CPU after a wake-up.\n",
			   why->has_stacks ? "Wakers and the critical path need"
					   : "Causes and the critical path need");
	why_write_verdict(&verdict, why);
	out_text(out, "\nVerdict: ");
	out_terminal_text(out, out_string(&verdict), 0);
	out_text(out, ".\nNext: ");
	why_write_next_command(out, why, style->path);
	out_char(out, '\n');
	TRY_ALLOC(!screen.arena.has_failed);
	return out_flush(&verdict);
}
