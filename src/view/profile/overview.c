#include "view/profile/overview.h"

#include <inttypes.h>

#include "analysis/why/own_code.h"
#include "base/escape.h"
#include "table/text.h"

enum { FUNCTIONS_SHOWN = 12, NAME_WIDTH = 44, LEAST_INLINED_PERCENT = 5 };

struct heat {
	const struct site *site;
	double self, total;
	const struct stack_total *last; /* so that recursion counts once */
};

static int compare_heat(const void *left, const void *right)
{
	const struct heat *a = left, *b = right;

	return a->self != b->self ? COMPARE(b->self, a->self) : COMPARE(a->site, b->site);
}

/* As in a report, inlined code is part of the function that holds it. */
static uint32_t holder_of(const struct timeline *timeline, uint32_t node)
{
	const struct stack_node *nodes = timeline->nodes.items;

	while (timeline->sites.items[nodes[node].site].kind == SITE_INLINED &&
	       nodes[node].parent != ROOT_NODE)
		node = nodes[node].parent;
	return node;
}

/* Every wait ends in the scheduler, so it goes to the program's own function, if it has one. */
static struct tacho_error *find_waiter(const struct timeline *timeline, uint32_t leaf,
				       uint32_t *node)
{
	for (*node = leaf;; *node = timeline->nodes.items[*node].parent) {
		const struct stack_node *at = &timeline->nodes.items[*node];
		bool is_own;

		TRY(frame_is_own(&timeline->stream->frames, timeline->sites.items[at->site].frame,
				 &is_own));
		if (is_own || at->parent == ROOT_NODE)
			return NULL;
	}
}

/* The inlined functions that much of the function's own time was spent in. */
static struct tacho_error *add_inlined_parts(struct table *table, const struct timeline *timeline,
					     const struct weighing *weighing,
					     const struct site *function, double whole)
{
	AUTO_VEC VEC(struct heat) parts = {0};

	VEC_FOREACH(site, &timeline->sites)
		TRY(VEC_PUSH(&parts, (struct heat){.site = site}));
	for (size_t i = 0; i < timeline->totals.count && parts.count; i++) {
		const struct stack_total *total = &timeline->totals.items[i];
		uint32_t holder = holder_of(timeline, total->stack);

		if (holder != total->stack &&
		    &timeline->sites.items[timeline->nodes.items[holder].site] == function)
			parts.items[timeline->nodes.items[total->stack].site].self +=
				weigh_total(timeline, weighing, total).sum;
	}
	VEC_SORT(&parts, compare_heat);
	VEC_FOREACH(part, &parts)
		if (percent_of(part->self, whole) >= LEAST_INLINED_PERCENT)
			TRY(TABLE_ADD(table, NO_CELL, NO_CELL,
				      TEXT_CELL(arena_format(
					      table->arena, "  %.0f%% in %s (inlined)",
					      percent_of(part->self, whole), part->site->name))));
	return NULL;
}

static struct tacho_error *print_functions(struct out *out, const struct timeline *timeline,
					   const struct weighing *weighing)
{
	static const struct table_column columns[] = {{NULL, "Self", 8},
						      {NULL, "Total", 8, 1},
						      {NULL, "Function", -NAME_WIDTH, 2},
						      {NULL, "Object", -1, 2}};
	AUTO(arena_free) struct arena arena = {0};
	struct table *table = TABLE_NEW(&arena, columns);
	AUTO_VEC VEC(struct heat) heats = {0};
	double whole = 0, shown = 0;

	TRY_ALLOC(table);
	VEC_FOREACH(site, &timeline->sites)
		TRY(VEC_PUSH(&heats, (struct heat){.site = site}));
	for (size_t i = 0; i < timeline->totals.count && heats.count; i++) {
		const struct stack_total *total = &timeline->totals.items[i];
		double weight = weigh_total(timeline, weighing, total).sum;
		uint32_t own = holder_of(timeline, total->stack);

		if (weighing->is_off_cpu && weight > 0)
			TRY(find_waiter(timeline, total->stack, &own));
		whole += weight;
		heats.items[timeline->nodes.items[own].site].self += weight;
		for (uint32_t node = total->stack; node != ROOT_NODE;
		     node = timeline->nodes.items[node].parent) {
			struct heat *heat = &heats.items[timeline->nodes.items[node].site];

			heat->total += heat->last == total ? 0 : weight;
			heat->last = total;
		}
	}
	VEC_SORT(&heats, compare_heat);
	out_printf(out, "\n%s: %" PRIu64 " samples, ",
		   weighing->is_off_cpu ? "Functions that wait" : "Hottest functions",
		   weighing->samples);
	out_weight(out, weighing, whole);
	out_text(out, " of ");
	out_terminal_text(out, weighing->measure, 0);
	out_char(out, '\n');
	for (size_t i = 0; i < MIN(heats.count, FUNCTIONS_SHOWN + 1) && heats.items[i].self > 0;
	     i++) {
		const struct heat *heat = &heats.items[i];

		if (i == FUNCTIONS_SHOWN)
			TRY(TABLE_ADD(table, PERCENT_CELL(percent_of(whole - shown, whole)),
				      NO_CELL, TEXT_CELL("all others")));
		else
			TRY(TABLE_ADD(table, PERCENT_CELL(percent_of(heat->self, whole)),
				      PERCENT_CELL(percent_of(heat->total, whole)),
				      TEXT_CELL(heat->site->name),
				      TEXT_CELL(site_object(heat->site))));
		if (i < FUNCTIONS_SHOWN && !weighing->is_off_cpu &&
		    percent_of(heat->self, whole) >= LEAST_INLINED_PERCENT)
			TRY(add_inlined_parts(table, timeline, weighing, heat->site, whole));
		shown += heat->self;
	}
	return table_print(out, table, &(struct text_style){0});
}

static void print_remedy(void *out, const char *text)
{
	out_text(out, "  - ");
	out_terminal_text(out, text, 0);
	out_char(out, '\n');
}

struct tacho_error *print_hottest_functions(struct out *out, const struct stack_profile *stacks)
{
	const struct trust *trust = &stacks->stream->trust;

	VEC_FOREACH(weighing, &stacks->weighings.list)
		if (weighing == stacks->weighing || weighing->is_off_cpu)
			TRY(print_functions(out, &stacks->timeline, weighing));
	out_printf(out,
		   "\nTrust: %" PRIu64 " lost samples, %" PRIu64 " cut stacks, %" PRIu64
		   " samples at unnamed addresses\n",
		   trust_lost_samples(trust),
		   trust->stacks.cut + trust->stacks.stuck + trust->full_callchains,
		   trust_unnamed_samples(trust));
	stream_state_trust(stacks->stream, &(struct notes){.emit = print_remedy, .context = out});
	if (stacks->weighing->samples < 100 && !trust->left_out_children)
		print_remedy(out, "so few samples give only a rough picture; run for longer, or "
				  "raise the rate with -F");
	return NULL;
}
