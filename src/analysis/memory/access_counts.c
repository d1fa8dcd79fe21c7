#include "analysis/memory/access_counts.h"

enum transfer transfer_of(const struct data_source *source)
{
	if (!data_source_kind(source))
		return TRANSFER_KINDS;
	if (source->snoop & SNOOP_HITM)
		return source->remote ? REMOTE_HITM : LOCAL_HITM;
	if (source->snoop & SNOOP_PEER)
		return source->remote ? REMOTE_PEER : LOCAL_PEER;
	return TRANSFER_KINDS;
}

static int compare_levels(const struct level_count *a, const struct level_count *b)
{
	return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->place, b->place);
}

struct tacho_error *access_counts_add_level(struct access_counts *counts, struct level_count level)
{
	size_t low = 0, high = counts->levels.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		int order = compare_levels(&counts->levels.items[middle], &level);

		if (!order) {
			counts->levels.items[middle].samples += level.samples;
			return NULL;
		}
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	TRY(VEC_RESERVE(&counts->levels, 1));
	struct level_count *slot = &counts->levels.items[low];
	memmove(slot + 1, slot, (counts->levels.count++ - low) * sizeof(*slot));
	*slot = level;
	return NULL;
}

struct tacho_error *access_counts_add(struct access_counts *counts, uint64_t data_src,
				      struct timed_count amount)
{
	struct data_source source = data_source_decode(data_src);
	unsigned kind = data_source_kind(&source);
	enum transfer transfer = transfer_of(&source);

	counts->samples += amount.samples;
	counts->loads += kind == ACCESS_LOAD ? amount.samples : 0;
	counts->stores += kind == ACCESS_STORE ? amount.samples : 0;
	counts->locked += source.lock == LOCK_HELD ? amount.samples : 0;
	counts->blocked_by_data += source.blocked & BLOCKED_BY_DATA ? amount.samples : 0;
	counts->blocked_by_address += source.blocked & BLOCKED_BY_ADDRESS ? amount.samples : 0;
	if (transfer != TRANSFER_KINDS) {
		timed_count_add(&counts->transfers[transfer], amount);
		counts->store_transfers[transfer] += kind == ACCESS_STORE ? amount.samples : 0;
	} else if (kind == ACCESS_LOAD) {
		timed_count_add(&counts->other_loads, amount);
	}
	return access_counts_add_level(
		counts, (struct level_count){.kind = kind,
					     .place = data_source_facet(&source, FACET_PLACE),
					     .samples = amount.samples});
}

struct timed_count access_counts_transfers(const struct access_counts *counts, unsigned set)
{
	struct timed_count sum = {0};

	for (unsigned transfer = 0; transfer < TRANSFER_KINDS; transfer++)
		if (set >> transfer & 1)
			timed_count_add(&sum, counts->transfers[transfer]);
	return sum;
}
