#include "export/flame_svg.h"

#include <math.h>

#include "analysis/diff/diff_change.h"
#include "base/escape.h"
#include "base/text.h"
#include "export/export.h"

enum { WIDTH = 1200, MARGIN = 10, ROW = 16, TOP = 56, TITLE_CHARACTERS = 110 };
#define CHARACTER_WIDTH 6.7

struct painter {
	struct out *out;
	const struct flame_drawing *drawing;
	const struct flame_node *root;
	double scale, deviations, largest_change;
	struct metric_estimate least, most; /* of the boxes that are drawn */
	uint32_t depth;
};

static double width_of(const struct painter *painter, const struct flame_node *node)
{
	return node->total[FLAME_NEW].sum * painter->scale;
}

static struct portion portion_of(const struct painter *painter, const struct flame_node *node,
				 enum flame_side side)
{
	return (struct portion){.part = node->total[side], .whole = painter->root->total[side]};
}

static struct change change_of(const struct painter *painter, const struct flame_node *node)
{
	return change_of_share(portion_of(painter, node, FLAME_OLD),
			       portion_of(painter, node, FLAME_NEW), painter->deviations);
}

static const struct metric_estimate *estimate_of(const struct painter *painter,
						 const struct flame_node *node)
{
	return &painter->drawing->estimates[node - painter->root];
}

static void write_metric_colour(const struct painter *painter, const struct flame_node *node)
{
	double range = painter->most.value - painter->least.value;
	double heat =
		range > 0 ? (estimate_of(painter, node)->value - painter->least.value) / range : 0;

	if (estimate_of(painter, node)->reason)
		out_text(painter->out, "hsl(0,0%,86%)");
	else
		out_printf(painter->out, "hsl(%d,90%%,%d%%)", 54 - (int)(50 * heat),
			   84 - (int)(26 * heat));
}

static void write_metric_legend(const struct painter *painter)
{
	const struct bound_metric *metric = painter->drawing->metric;

	out_text(painter->out, ". Colour is ");
	out_markup_text(painter->out, metric->label);
	out_text(painter->out, ", from yellow at ");
	out_estimate(painter->out, metric, &painter->least);
	out_text(painter->out, " to red at ");
	out_estimate(painter->out, metric, &painter->most);
	out_text(painter->out, "; grey has too few samples");
}

static void write_colour(const struct painter *painter, const struct flame_node *node)
{
	static const int hues[] = {[SITE_USER] = 18,    [SITE_KERNEL] = 200, [SITE_JIT] = 105,
				   [SITE_INLINED] = 44, [SITE_UNNAMED] = 0,  [SITE_COMMAND] = 260};
	const char *name = flame_name(painter->drawing->flame, node);
	uint64_t hash = hash_bytes(name, strlen(name));

	if (painter->drawing->metric) {
		write_metric_colour(painter, node);
		return;
	}
	if (!painter->drawing->differential) {
		out_printf(painter->out, "hsl(%d,%d%%,%d%%)", hues[node->kind] + (int)(hash % 16),
			   node->kind == SITE_UNNAMED ? 0 : 80, 64 + (int)(hash / 16 % 12));
		return;
	}
	struct change change = change_of(painter, node);
	out_printf(painter->out, "hsl(%d,%d%%,%d%%)", change.direction > 0 ? 4 : 215,
		   change.direction ? 90 : 0,
		   change.direction ? 86 - (int)(28 * fabs(change.value) / painter->largest_change)
				    : 86);
}

static void write_tip(const struct painter *painter, const struct flame_node *node)
{
	struct out *out = painter->out;

	out_markup_text(out, flame_name(painter->drawing->flame, node));
	out_text(out, " (");
	out_weight(out, painter->drawing->weighing, node->total[FLAME_NEW].sum);
	out_text(out, ", ");
	out_percent(out, portion_percent(portion_of(painter, node, FLAME_NEW)));
	if (painter->drawing->differential) {
		out_text(out, "; was ");
		out_percent(out, portion_percent(portion_of(painter, node, FLAME_OLD)));
		out_text(out, change_of(painter, node).direction ? "" : ", within noise");
	}
	if (painter->drawing->metric) {
		out_text(out, "; ");
		out_markup_text(out, painter->drawing->metric->label);
		out_char(out, ' ');
		out_estimate(out, painter->drawing->metric, estimate_of(painter, node));
	}
	out_char(out, ')');
}

/* At most that many characters, the last two of them dots if it is cut. */
static struct tacho_error *write_label(struct out *out, const char *name, size_t room)
{
	size_t end = 0, kept = 0;

	for (size_t count = 0; name[end] && count < room; count++) {
		kept = count + 2 <= room ? end : kept;
		end += MAX(utf8_length(name + end), 1);
	}
	AUTO_FREE char *label = strndup(name, name[end] ? kept : end);
	TRY_ALLOC(label);
	out_markup_text(out, label);
	out_text(out, name[end] ? ".." : "");
	return NULL;
}

static struct tacho_error *write_box(const struct painter *painter, const struct flame_node *node,
				     double x)
{
	uint32_t y = TOP + ROW * (painter->drawing->inverted ? node->depth
							     : painter->depth - node->depth);
	double width = width_of(painter, node);
	struct out *out = painter->out;

	out_text(out, "<g><title>");
	write_tip(painter, node);
	out_text(out, "</title><rect x=\"");
	out_fixed(out, x, 0, 1);
	out_printf(out, "\" y=\"%u\" height=\"%d\" width=\"", y, ROW - 1);
	out_fixed(out, width > 2 ? width - 0.5 : width, 0, 1);
	out_text(out, "\" fill=\"");
	write_colour(painter, node);
	out_text(out, "\"/>");
	if (width > 4 * CHARACTER_WIDTH) {
		out_printf(out, "<text x=\"%d\" y=\"%u\">", (int)x + 3, y + ROW - 5);
		TRY(write_label(out, flame_name(painter->drawing->flame, node),
				(size_t)((width - 4) / CHARACTER_WIDTH)));
		out_text(out, "</text>");
	}
	out_text(out, "</g>\n");
	return NULL;
}

static void measure(struct painter *painter)
{
	const struct flame *flame = painter->drawing->flame;

	painter->least = painter->most = (struct metric_estimate){.reason = TOO_FEW_SAMPLES};
	painter->scale = (WIDTH - 2 * MARGIN) / MAX(painter->root->total[FLAME_NEW].sum, 1);
	VEC_FOREACH(node, &flame->nodes) {

		if (painter->drawing->metric && !estimate_of(painter, node)->reason) {
			const struct metric_estimate *own = estimate_of(painter, node);

			if (painter->least.reason || own->value < painter->least.value)
				painter->least = *own;
			if (painter->most.reason || own->value > painter->most.value)
				painter->most = *own;
		}
		painter->depth = MAX(painter->depth, node->depth);
		painter->largest_change =
			MAX(painter->largest_change,
			    fabs(portion_percent(portion_of(painter, node, FLAME_NEW)) -
				 portion_percent(portion_of(painter, node, FLAME_OLD))));
	}
	painter->deviations = deviations_for_comparisons(flame->nodes.count);
}

struct tacho_error *flame_svg(struct out *out, const struct flame_drawing *drawing)
{
	const struct flame *flame = drawing->flame;
	struct painter painter = {.out = out, .drawing = drawing, .root = flame->nodes.items};

	measure(&painter);
	uint32_t height = TOP + ROW * (painter.depth + 1) + MARGIN;
	out_printf(out,
		   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg "
		   "xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 "
		   "%d %u\" font-family=\"monospace\" font-size=\"11\">\n<rect width=\"100%%\" "
		   "height=\"100%%\" fill=\"white\"/>\n<text x=\"%d\" y=\"24\" font-size=\"17\">",
		   WIDTH, height, WIDTH, height, MARGIN);
	TRY(write_label(out, drawing->title, TITLE_CHARACTERS));
	out_printf(out, "</text>\n<text x=\"%d\" y=\"42\">Width is ", MARGIN);
	out_markup_text(out, drawing->weighing->measure);
	if (drawing->metric)
		write_metric_legend(&painter);
	out_printf(
		out, "%s.</text>\n",
		drawing->differential
			? " in the new recording. Red grew, blue shrank, and grey is within noise"
			: "");
	VEC_FOREACH(node, &flame->nodes)
		if (width_of(&painter, node) > 0)
			TRY(write_box(&painter, node, MARGIN + node->start * painter.scale));
	out_text(out, "</svg>\n");
	return NULL;
}

struct tacho_error *export_svg(struct out *out, const struct stack_profile *stacks, bool inverted)
{
	AUTO(flame_free) struct flame flame = {0};
	AUTO_OUT struct out title = OUT_MEMORY;
	AUTO(metric_tally_free) struct metric_tally tally = {0};
	AUTO_FREE struct metric_estimate *estimates = NULL;

	stack_profile_title(stacks, &title);
	TRY(out_flush(&title));
	TRY(flame_build(&flame, &stacks->timeline, stacks->weighing, inverted,
			FLAME_SVG_LEAST_SHARE));
	if (stacks->colour_metric) {
		TRY(metric_tally_init(&tally, &stacks->metrics, stacks->profile));
		TRY(flame_estimate_metric(&flame, &stacks->timeline, inverted, &tally,
					  stacks->colour_metric, &estimates));
	}
	return flame_svg(out, &(struct flame_drawing){.flame = &flame,
						      .metric = stacks->colour_metric,
						      .estimates = estimates,
						      .weighing = stacks->weighing,
						      .title = out_string(&title),
						      .inverted = inverted});
}
