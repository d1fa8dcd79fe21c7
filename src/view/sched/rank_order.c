#include "view/sched/rank_order.h"

#include "base/out.h"
#include "base/text.h"

static struct tacho_error *unknown_key(const char *word, const char *const *names)
{
	AUTO_OUT struct out all = OUT_MEMORY;

	for (size_t i = 0; names[i]; i++)
		out_printf(&all, "%s%s", !i ? "" : names[i + 1] ? ", " : " or ", names[i]);
	return error_new("'%s' is not %s", word, out_string(&all));
}

struct tacho_error *rank_order_parse(const char *text, const char *const *names,
				     struct rank_order *order)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec words = {0};

	order->count = 0;
	TRY(text_split(&arena, text, ", ", &words));
	VEC_FOREACH(word, &words) {
		uint8_t key = 0;

		while (names[key] && !text_equal_nocase(*word, names[key]))
			key++;
		if (!names[key])
			return unknown_key(*word, names);
		if (!memchr(order->keys, key, order->count))
			order->keys[order->count++] = key;
	}
	return NULL;
}

static int compare_ranks(const void *a, const void *b, void *context)
{
	const struct ranks *left = a, *right = b;
	const struct rank_order *order = context;

	for (size_t i = 0; i < order->count + RANK_LIMIT; i++) {
		size_t key = i < order->count ? order->keys[i] : i - order->count;

		if (left->of[key] != right->of[key])
			return COMPARE(right->of[key], left->of[key]);
	}
	return COMPARE(left->place, right->place);
}

void rank_rows(void *rows, size_t count, size_t size, struct rank_order order)
{
	if (count)
		qsort_r(rows, count, size, compare_ranks, &order);
}
