#include "profile/metrics/binding.h"

#include "base/json_out.h"
#include "base/text.h"
#include "perfdata/format/metrics_record.h"

#include <math.h>

enum { EXACT_DIGITS = 17, PROBLEMS_NOTED = 5 };

void formula_binding_free(struct formula_binding *binding)
{
	VEC_FREE(&binding->terms);
	VEC_FREE(&binding->parts);
	map_free(&binding->part_by_scope);
}

static bool is_constant(const struct bound_part *part)
{
	return !part->problem && !part->text;
}

static void write_part(struct out *out, const struct bound_part *part)
{
	if (part->text || !isfinite(part->number)) {
		out_text(out, part->text ? part->text : "NaN");
		return;
	}
	out_text(out, part->number < 0 ? "(-" : "");
	out_significant(out, fabs(part->number), EXACT_DIGITS);
	out_text(out, part->number < 0 ? ")" : "");
}

/* Puts the parts in the place of the layout's $ signs. */
static struct tacho_error *join_parts(struct arena *arena, const char *layout,
				      const struct bound_part *parts, const char **text)
{
	AUTO_OUT struct out out = OUT_MEMORY;

	for (; *layout; layout++) {
		if (*layout == '$')
			write_part(&out, parts++);
		else
			out_char(&out, *layout);
	}
	const char *joined = out_string(&out);

	TRY(out_flush(&out));
	TRY_ALLOC(*text = arena_string(arena, joined));
	return NULL;
}

static double fold(const struct expr *expr, const struct bound_part *parts)
{
	struct expr left = {.number = parts[0].number}, right = {.number = parts[1].number};
	struct expr whole = {.kind = expr->kind,
			     .operands = {&left, expr->operands[1] ? &right : NULL}};
	struct expr_value value = expr_evaluate(&whole, NULL);

	return value.status == EXPR_KNOWN ? value.number : NAN;
}

static struct tacho_error *bind_part(struct formula_binding *binding, const void *scope,
				     const struct expr *expr, struct bound_part *part)
{
	static const char *const layouts[] = {
		[EXPR_NEGATE] = "(-$)",       [EXPR_ADD] = "($ + $)",
		[EXPR_SUBTRACT] = "($ - $)",  [EXPR_MULTIPLY] = "($ * $)",
		[EXPR_DIVIDE] = "($ / $)",    [EXPR_MODULO] = "($ % $)",
		[EXPR_LESS] = "($ < $)",      [EXPR_GREATER] = "($ > $)",
		[EXPR_AND] = "($ & $)",       [EXPR_OR] = "($ | $)",
		[EXPR_XOR] = "($ ^ $)",       [EXPR_MIN] = "min($, $)",
		[EXPR_MAX] = "max($, $)",     [EXPR_RATIO] = "d_ratio($, $)",
		[EXPR_IF] = "($ if $ else $)"};
	struct bound_part parts[ARRAY_SIZE(expr->operands)] = {0};
	bool is_choice = expr->kind == EXPR_IF, constant = true;

	*part = (struct bound_part){.number = expr->kind == EXPR_NUMBER ? expr->number : 0};
	if (!expr->operands[0])
		return expr->name ? binding->bind_leaf(binding, scope, expr, part) : NULL;
	if (is_choice)
		TRY(bind_part(binding, scope, expr->operands[1], &parts[1]));
	if (is_choice && is_constant(&parts[1]))
		return isnan(part->number = parts[1].number)
			       ? NULL
			       : bind_part(binding, scope,
					   expr->operands[parts[1].number != 0 ? 0 : 2], part);
	for (size_t i = 0; i < ARRAY_SIZE(parts) && expr->operands[i]; i++) {
		if (!is_choice || i != 1)
			TRY(bind_part(binding, scope, expr->operands[i], &parts[i]));
		if ((expr->kind == EXPR_AND || expr->kind == EXPR_OR) && is_constant(&parts[i]) &&
		    !isnan(parts[i].number) && (parts[i].number != 0) == (expr->kind == EXPR_OR)) {
			*part = (struct bound_part){.number = expr->kind == EXPR_OR};
			return NULL;
		}
		part->problem = part->problem ? part->problem : parts[i].problem;
		constant &= is_constant(&parts[i]);
	}
	if (constant)
		part->number = fold(expr, parts);
	return constant || part->problem
		       ? NULL
		       : join_parts(binding->arena, layouts[expr->kind], parts, &part->text);
}

static struct tacho_error *add_term(struct formula_binding *binding, struct bound_part *part)
{
	const char *text;

	if (binding->terms.count == BOUND_TERM_LIMIT)
		return error_new("a formula refers to more than the limit of %d metrics",
				 BOUND_TERM_LIMIT);
	TRY(join_parts(binding->arena, "$", part, &text));
	if (strlen(text) >= EXPR_LENGTH_LIMIT)
		return error_new("a bound formula is longer than the limit of %d characters",
				 EXPR_LENGTH_LIMIT);
	TRY_ALLOC(part->text =
			  arena_format(binding->arena, "%c%zu", LEAF_TERM, binding->terms.count));
	return VEC_PUSH(&binding->terms, text);
}

struct tacho_error *formula_bind(struct formula_binding *binding, const void *scope,
				 const struct expr *formula, struct bound_part *part)
{
	const uint32_t *known = map_find(&binding->part_by_scope, (uintptr_t)scope);
	size_t place = binding->parts.count;

	if (known) {
		*part = binding->parts.items[*known];
		return NULL;
	}
	TRY(VEC_PUSH(&binding->parts,
		     (struct bound_part){.problem = "metrics refer to each other in a cycle"}));
	TRY(map_put(&binding->part_by_scope, (uintptr_t)scope, (uint32_t)place));
	TRY(bind_part(binding, scope, formula, part));
	if (part->text)
		TRY(add_term(binding, part));
	binding->parts.items[place] = *part;
	return NULL;
}

struct tacho_error *written_metric_bind(struct formula_binding *binding, const void *scope,
					const struct expr *formula, const struct expr *threshold,
					struct written_metric *written)
{
	struct bound_part part;

	written->value = written->threshold = written->locator = NO_INDEX;
	TRY(formula_bind(binding, scope, formula, &part));
	written->problem = is_constant(&part) && !isfinite(part.number)
				   ? "its formula gives no number on this CPU"
				   : part.problem;
	if (written->problem)
		return NULL;
	if (!part.text)
		TRY(add_term(binding, &part));
	written->value = (int)binding->terms.count - 1;
	if (threshold)
		TRY(bind_part(binding, scope, threshold, &part));
	if (threshold && !part.problem) {
		written->threshold = (int)binding->terms.count;
		TRY(add_term(binding, &part));
	}
	written->term_count = binding->terms.count;
	TRY_ALLOC(written->terms = arena_copy(binding->arena, binding->terms.items,
					      written->term_count * sizeof(*written->terms)));
	return NULL;
}

struct tacho_error *written_metrics_check(const written_metric_vec *metrics,
					  const struct notes *notes)
{
	size_t failed = 0, noted = 0;

	VEC_FOREACH(written, metrics)
		failed += !!written->problem;
	VEC_FOREACH(written, metrics) {
		if (failed == metrics->count)
			return error_new("%s has no value for a function: %s",
					 written->metric->name, written->problem);
		if (written->problem && noted++ < PROBLEMS_NOTED)
			note(notes, "%s has no value%s%s: %s", written->metric->name,
			     written->core_type ? " on " : "",
			     written->core_type ? written->core_type : "", written->problem);
	}
	if (noted > PROBLEMS_NOTED)
		note(notes, "nor have %zu more metrics; 'report --json' gives each one's reason",
		     noted - PROBLEMS_NOTED);
	return NULL;
}

static void write_text(struct json_out *json, const char *key, const char *text)
{
	if (text && *text)
		json_out_string(json, key, text);
}

static void write_index(struct json_out *json, const char *key, int index)
{
	if (index != NO_INDEX)
		json_out_i64(json, key, index);
}

static void write_metric(struct json_out *json, const struct written_metric *written, int parent)
{
	const struct catalog_metric *metric = written->metric;

	json_out_begin_object(json, NULL);
	json_out_string(json, "name", metric->name);
	write_text(json, "core_type", written->core_type);
	write_text(json, "unit", metric->unit);
	write_text(json, "title", metric->title);
	write_text(json, "problem", written->problem);
	json_out_double(json, "scale", metric->scale);
	json_out_begin_array(json, "terms");
	for (size_t i = 0; i < written->term_count; i++)
		json_out_string(json, NULL, written->terms[i]);
	json_out_end_array(json);
	write_index(json, "value", written->value);
	write_index(json, "threshold", written->threshold);
	write_index(json, "locator", written->locator);
	write_index(json, "parent", parent);
	if (metric->level) {
		json_out_i64(json, "level", metric->level);
		json_out_bool(json, "useful", metric->useful);
		json_out_bool(json, "stalls_only", metric->stalls_only);
		json_out_bool(json, "of_parent", metric->of_parent);
	}
	json_out_end_object(json);
}

static bool is_parent(const struct written_metric *parent, const struct written_metric *child)
{
	return parent->core_type == child->core_type &&
	       parent->metric->level < child->metric->level &&
	       metric_is_child(child->metric, parent->metric);
}

static void write_family(struct json_out *json, const written_metric_vec *metrics,
			 const struct written_metric *written, int parent, int *count)
{
	int own = (*count)++;

	write_metric(json, written, parent);
	VEC_FOREACH(child, metrics)
		if (is_parent(written, child))
			write_family(json, metrics, child, own, count);
}

struct tacho_error *written_metrics_text(const written_metric_vec *metrics,
					 const u32_vec *auxiliary, char **text)
{
	AUTO_OUT struct out out = OUT_MEMORY;
	struct json_out json = {.out = &out};
	int count = 0;

	json_out_begin_object(&json, NULL);
	json_out_begin_array(&json, "metrics");
	VEC_FOREACH(written, metrics) {
		bool has_parent = false;

		VEC_FOREACH(other, metrics)
			has_parent |= is_parent(other, written);
		if (!has_parent)
			write_family(&json, metrics, written, NO_INDEX, &count);
	}
	json_out_end_array(&json);
	json_out_begin_array(&json, "auxiliary");
	VEC_FOREACH(event, auxiliary)
		json_out_u64(&json, NULL, *event);
	json_out_end_array(&json);
	json_out_end_object(&json);
	const char *whole = out_string(&out);

	TRY(out_flush(&out));
	if (out.length > METRICS_TEXT_LIMIT || count > BOUND_METRIC_LIMIT)
		return error_hint(error_new("the metrics are over the limit of %d, or of %d MiB",
					    BOUND_METRIC_LIMIT, METRICS_TEXT_LIMIT >> 20),
				  "ask for fewer");
	TRY_ALLOC(*text = strdup(whole));
	return NULL;
}
