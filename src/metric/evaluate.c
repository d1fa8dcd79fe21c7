/* Evaluating bound formulas. */
#include "metric/metrics.h"

struct metric_evaluation {
	struct metric_set *set;
	const struct input_source *source;
	uint64_t stamp;
};

static struct expr_value leaf_value(void *context, const struct expr *leaf)
{
	const struct metric_evaluation *evaluation = context;
	const struct name_binding *binding = metric_binding(evaluation->set, leaf);
	const struct input_source *source = evaluation->source;
	struct metric_node *node = binding->node;

	if (binding->kind == BOUND_NUMBER)
		return expr_known(
			binding->counts_boxes && source && source->one_box ? 1 : binding->number);
	if (binding->kind == BOUND_MISSING)
		return (struct expr_value){.status = EXPR_MISSING};
	if (binding->kind != BOUND_METRIC)
		return source ? source->count(source->context, binding->input,
					      binding->kind == BOUND_CPU_COUNT)
			      : (struct expr_value){.status = EXPR_PENDING};
	if (node->value_stamp != evaluation->stamp) {
		node->value =
			expr_evaluate(node->formula, &(struct expr_resolver){.value = leaf_value,
									     .context = context});
		node->value_stamp = evaluation->stamp;
	}
	return node->value;
}

struct expr_value metric_evaluate(struct metric_set *set, const struct expr *expr,
				  const struct input_source *source)
{
	struct metric_evaluation evaluation = {.set = set, .source = source, .stamp = ++set->stamp};

	return expr_evaluate(expr,
			     &(struct expr_resolver){.value = leaf_value, .context = &evaluation});
}

struct tacho_error *metric_visit(struct metric_set *set, const struct expr *expr,
				 expr_visitor *visit, void *context)
{
	/* What is known before counting never changes, so one stamp serves every visit. */
	struct metric_evaluation evaluation = {.set = set, .source = NULL, .stamp = UINT64_MAX};

	return expr_visit(expr,
			  &(struct expr_resolver){.value = leaf_value, .context = &evaluation},
			  visit, context);
}

size_t metric_event_index(const struct metric_set *set, const struct metric_instance *instance,
			  uint32_t input, size_t box)
{
	const struct metric_input *wanted = &set->inputs.items[input];

	for (size_t i = 0; wanted->placed && i <= instance->groups.count; i++) {
		const struct metric_group *group =
			&set->groups.items[i < instance->groups.count ? instance->groups.items[i]
								      : wanted->home];

		for (size_t position = 0; position < group->count; position++)
			if (group->inputs[position] == input)
				return group->first + box * group->count + position;
	}
	return SIZE_MAX;
}
