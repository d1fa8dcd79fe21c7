#include "view/profile/overview.h"

#include <inttypes.h>

#include "base/escape.h"

enum { FUNCTIONS_SHOWN = 12, NAME_WIDTH = 44 };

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

static struct tacho_error *print_functions(struct out *out, const struct timeline *timeline,
					   const struct weighing *weighing)
{
	AUTO_VEC VEC(struct heat) heats = {0};
	double whole = 0, shown = 0;

	VEC_FOREACH(site, &timeline->sites)
		TRY(VEC_PUSH(&heats, (struct heat){.site = site}));
	for (size_t i = 0; i < timeline->totals.count && heats.count; i++) {
		const struct stack_total *total = &timeline->totals.items[i];
		double weight = weigh_total(timeline, weighing, total).sum;

		whole += weight;
		for (uint32_t node = total->stack; node != ROOT_NODE;
		     node = timeline->nodes.items[node].parent) {
			struct heat *heat = &heats.items[timeline->nodes.items[node].site];

			heat->self += node == total->stack ? weight : 0;
			heat->total += heat->last == total ? 0 : weight;
			heat->last = total;
		}
	}
	VEC_SORT(&heats, compare_heat);
	out_printf(out, "\nHottest functions: %" PRIu64 " samples, ", weighing->samples);
	out_weight(out, weighing, whole);
	out_text(out, " of ");
	out_terminal_text(out, weighing->measure, 0);
	out_printf(out, "\n    Self    Total  %-*s  Object\n", NAME_WIDTH, "Function");
	VEC_FOREACH(heat, &heats) {
		bool is_rest = heat == heats.items + FUNCTIONS_SHOWN;

		if (!(heat->self > 0) || heat > heats.items + FUNCTIONS_SHOWN)
			break;
		out_fixed(out, 100 * (is_rest ? whole - shown : heat->self) / whole, 7, 2);
		if (is_rest) {
			out_text(out, "%           all others\n");
			break;
		}
		out_text(out, "% ");
		out_fixed(out, 100 * heat->total / whole, 7, 2);
		out_text(out, "%  ");
		out_terminal_text(out, heat->site->name, -NAME_WIDTH);
		out_text(out, "  ");
		out_terminal_text(out, site_object(heat->site), 0);
		out_char(out, '\n');
		shown += heat->self;
	}
	return NULL;
}

static void print_remedy(void *out, const char *text)
{
	out_text(out, "  - ");
	out_terminal_text(out, text, 0);
	out_char(out, '\n');
}

struct tacho_error *print_hottest_functions(struct out *out, const struct stack_profile *stacks)
{
	const struct trust *trust = &stacks->replay.resolver->trust;

	VEC_FOREACH(weighing, &stacks->weighings.list)
		if (weighing == stacks->weighing || weighing->is_off_cpu)
			TRY(print_functions(out, &stacks->timeline, weighing));
	out_printf(out,
		   "\nTrust: %" PRIu64 " lost samples, %" PRIu64 " cut stacks, %" PRIu64
		   " samples at unnamed addresses\n",
		   trust_lost_samples(trust),
		   trust->stacks.cut + trust->stacks.stuck + trust->full_callchains,
		   trust_unnamed_samples(trust));
	replay_state_trust(&stacks->replay, &(struct notes){.emit = print_remedy, .context = out});
	if (stacks->weighing->samples < 100)
		print_remedy(out, "so few samples give only a rough picture; run for longer, or "
				  "raise the rate with -F");
	return NULL;
}
