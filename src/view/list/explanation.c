#include "view/list/explanation.h"

#include <inttypes.h>

#include "base/escape.h"

/* References can double a formula's length at every level. */
#define EXPANSION_LIMIT (16 * KIB)

struct explanation {
	struct out *out;
	struct count_plan *plan;
	VEC(const struct metric_node *) references;
	string_vec missing;
	struct out text;
};

static void explanation_free(struct explanation *explanation)
{
	VEC_FREE(&explanation->references);
	VEC_FREE(&explanation->missing);
	out_free(&explanation->text);
}

static void print_origin(struct out *out, struct catalog_origin origin)
{
	if (origin.file) {
		out_printf(out, "  (%s: ", catalog_layer_name(origin.layer));
		out_terminal_text(out, origin.file, 0);
		out_printf(out, ":%u)", origin.line);
	}
	out_char(out, '\n');
}

static void print_field(struct out *out, const char *label, const char *text,
			struct catalog_origin origin)
{
	if (!text || !*text)
		return;
	out_printf(out, "  %-12s", label);
	out_terminal_text(out, text, 0);
	print_origin(out, origin);
}

static void print_built(struct explanation *explanation, const char *label,
			struct catalog_origin origin)
{
	print_field(explanation->out, label, out_string(&explanation->text), origin);
	explanation->text.length = 0;
}

static struct tacho_error *remember(struct explanation *explanation,
				    const struct name_binding *binding)
{
	if (binding->kind == BOUND_MISSING) {
		VEC_FOREACH(problem, &explanation->missing)
			if (strcmp(*problem, binding->problem) == 0)
				return NULL;
		return VEC_PUSH(&explanation->missing, binding->problem);
	}
	VEC_FOREACH(node, &explanation->references)
		if (*node == binding->node)
			return NULL;
	return binding->kind == BOUND_METRIC ? VEC_PUSH(&explanation->references, binding->node)
					     : NULL;
}

/* Writes the text of `expr` with each reference replaced by its formula, and constants by value. */
static struct tacho_error *expand(struct explanation *explanation, const struct expr *expr,
				  size_t *done)
{
	struct out *text = &explanation->text;

	for (size_t i = 0; i < ARRAY_SIZE(expr->operands) && expr->operands[i]; i++)
		TRY(expand(explanation, expr->operands[i], done));
	if (expr->kind != EXPR_NAME && expr->kind != EXPR_LITERAL)
		return NULL;
	const struct name_binding *binding = metric_binding(&explanation->plan->metrics, expr);
	TRY(remember(explanation, binding));
	if ((binding->kind != BOUND_METRIC && binding->kind != BOUND_NUMBER) ||
	    text->length > EXPANSION_LIMIT || expr->start < *done)
		return NULL;
	out_bytes(text, expr->formula + *done, expr->start - *done);
	*done = expr->start + expr->length;
	if (binding->kind == BOUND_NUMBER) {
		out_significant(text, binding->number, 12);
		return NULL;
	}
	size_t inner = 0;
	out_char(text, '(');
	TRY(expand(explanation, binding->node->formula, &inner));
	out_printf(text, "%s)", binding->node->formula->formula + inner);
	return NULL;
}

static struct tacho_error *print_formula(struct explanation *explanation,
					 const struct metric_node *node)
{
	const struct catalog_metric *metric = node->metric;
	size_t done = 0;

	print_field(explanation->out, "Formula:", metric->formula, metric->formula_origin);
	TRY(expand(explanation, node->formula, &done));
	if (done)
		out_text(&explanation->text, metric->formula + done);
	print_built(explanation, "Expanded:", (struct catalog_origin){0});
	VEC_FOREACH(reference, &explanation->references) {
		out_printf(&explanation->text, "%s = %s", (*reference)->metric->name,
			   (*reference)->metric->formula);
		print_built(explanation, "Uses:", (*reference)->metric->formula_origin);
	}
	for (size_t i = 0; i < metric->constant_count; i++) {
		out_printf(&explanation->text, "%s = ", metric->constants[i].name);
		out_significant(&explanation->text, metric->constants[i].value, 12);
		out_text(&explanation->text, metric->constants[i].defined
						     ? ", from --define"
						     : "; --define overrides it");
		print_built(explanation, "Constant:", (struct catalog_origin){0});
	}
	if (*metric->unit || metric->scale != 1) {
		out_printf(&explanation->text, "%s%sthe formula times ", metric->unit,
			   *metric->unit ? ", as " : "");
		out_significant(&explanation->text, metric->scale, 12);
		print_built(explanation, "Unit:", metric->unit_origin);
	}
	return NULL;
}

static void print_event(struct explanation *explanation, uint32_t input)
{
	const struct metric_set *set = &explanation->plan->metrics;
	const struct event *event = metric_input_event(set, input);
	struct out *text = &explanation->text;

	out_text(text, event->name);
	if (event->tool) {
		out_text(text, ": measured by tacho");
	} else {
		out_printf(text, ": %s, ", event->pmu ? event->pmu->name : "kernel");
		if (set->inputs.items[input].count > 1)
			out_printf(text, "%zu boxes, ", set->inputs.items[input].count);
		out_printf(text, "type %" PRIu32 ", config %#" PRIx64, event->attr.type,
			   event->attr.config);
		if (event->attr.config1 || event->attr.config2)
			out_printf(text, ", config1 %#" PRIx64 ", config2 %#" PRIx64,
				   event->attr.config1, event->attr.config2);
		if (event->definition)
			out_printf(text, ", from %s", event->definition->terms);
		else
			out_text(text, "  (from the kernel)");
	}
	print_built(explanation, "Event:",
		    event->definition ? event->definition->origin : (struct catalog_origin){0});
}

static void print_counting(struct explanation *explanation, const struct metric_instance *instance)
{
	const struct metric_set *set = &explanation->plan->metrics;

	VEC_FOREACH(input, &instance->inputs)
		print_event(explanation, *input);
	VEC_FOREACH(problem, &explanation->missing)
		print_field(explanation->out, "Missing:", *problem, (struct catalog_origin){0});
	VEC_FOREACH(group, &set->groups) {
		bool used = false;

		VEC_FOREACH(index, &instance->groups)
			used |= group == &set->groups.items[*index];
		if (!used || metric_input_event(set, group->inputs[0])->tool)
			continue;
		for (size_t i = 0; i < group->count; i++)
			out_printf(&explanation->text, "%s%s%s", i ? ", " : "{",
				   metric_input_event(set, group->inputs[i])->name,
				   i + 1 < group->count ? "" : "}");
		print_built(explanation, "Counted as:", (struct catalog_origin){0});
	}
}

static void print_judgement(struct explanation *explanation, const struct catalog_metric *metric)
{
	struct out *text = &explanation->text;

	out_text(text, metric->threshold ? metric->threshold : "none");
	if (metric->borrowed_from)
		out_printf(text, ", borrowed from %s", metric->borrowed_from);
	print_built(explanation, "Threshold:", metric->threshold_origin);
	for (int kind = 0; kind < WORKLOAD_KINDS; kind++) {
		if (!(metric->ranges[kind].high > 0))
			continue;
		out_printf(text, "%s%s ", text->length ? ", " : "", workload_names[kind]);
		out_significant(text, metric->ranges[kind].low, 6);
		out_char(text, '-');
		out_significant(text, metric->ranges[kind].high, 6);
	}
	if (text->length && metric->ranges_borrowed_from)
		out_printf(text, "; borrowed from %s", metric->ranges_borrowed_from);
	print_built(explanation, "Usually:", (struct catalog_origin){0});
	for (const char *const *group = metric->groups; *group; group++)
		out_printf(text, "%s%s", text->length ? ", " : "", *group);
	print_built(explanation, "Groups:", (struct catalog_origin){0});
}

struct tacho_error *explain_metric(struct out *out, struct count_plan *plan,
				   const struct metric_instance *instance)
{
	AUTO(explanation_free)
	struct explanation explanation = {.out = out, .plan = plan, .text = OUT_MEMORY};
	const struct catalog_metric *metric = instance->node->metric;

	out_terminal_text(out, metric->name, 0);
	out_text(out, instance->core_name ? " on " : "");
	out_terminal_text(out, instance->core_name ? instance->core_name : "", 0);
	out_char(out, '\n');
	print_field(out, "Meaning:", metric->brief, metric->description_origin);
	print_field(out, "Details:", metric->details, (struct catalog_origin){0});
	TRY(print_formula(&explanation, instance->node));
	print_counting(&explanation, instance);
	print_judgement(&explanation, metric);
	return out_flush(&explanation.text);
}
