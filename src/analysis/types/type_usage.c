#include "analysis/types/type_usage.h"

#include "base/text.h"
#include "profile/memory/type_keys.h"

static void amount_add(struct type_amount *sum, struct type_amount part)
{
	sum->samples += part.samples;
	sum->measure += part.measure;
}

static int compare_usages(const void *left, const void *right)
{
	const struct type_usage *a = left, *b = right;

	return a->amount.measure != b->amount.measure
		       ? COMPARE(b->amount.measure, a->amount.measure)
		       : strcmp(a->name, b->name);
}

struct tacho_error *type_usages_build(struct type_usages *usages, const struct histogram *histogram)
{
	const struct profile *profile = histogram->profile;
	AUTO(map_free) struct map by_type = {0};

	VEC_FOREACH(row, &histogram->rows) {
		uint32_t whole;
		const struct data_access *access =
			type_key_access(profile, row_value(histogram, row, 0), &whole);
		struct field_usage field = {.offset = access->field.offset,
					    .amount.measure = row_measure(histogram, row, false)};

		for (size_t i = 0; i < histogram->view->member_count; i++)
			field.amount.samples += row_totals(histogram, row, i, false)->samples;
		if (!map_find(&by_type, whole)) {
			TRY(map_put(&by_type, whole, (uint32_t)usages->types.count));
			TRY(VEC_PUSH(&usages->types,
				     (struct type_usage){
					     .type = access->field.type,
					     .name = interned_bytes(&profile->texts, whole)}));
		}
		struct type_usage *usage = &usages->types.items[*map_find(&by_type, whole)];

		amount_add(&usage->amount, field.amount);
		TRY(VEC_PUSH(&usage->fields, field));
	}
	VEC_SORT(&usages->types, compare_usages);
	return NULL;
}

void type_usages_free(struct type_usages *usages)
{
	VEC_FOREACH(usage, &usages->types)
		VEC_FREE(&usage->fields);
	VEC_FREE(&usages->types);
}

struct type_amount type_usage_within(const struct type_usage *usage, uint64_t offset, uint64_t size)
{
	struct type_amount sum = {0};

	VEC_FOREACH(field, &usage->fields)
		if (field->offset >= offset && field->offset - offset < size)
			amount_add(&sum, field->amount);
	return sum;
}

bool type_usage_is_named(const struct type_usage *usage, const char *name)
{
	const char *space = strchr(usage->name, ' ');

	return usage->type &&
	       (text_equal(usage->name, name) ||
		(usage->type->kind == TYPE_RECORD && space && text_equal(space + 1, name)));
}
