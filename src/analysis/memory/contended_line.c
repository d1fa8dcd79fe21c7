/* What lies in one contended line, and whether its threads share data or only the line. */
#include "analysis/memory/contention.h"

#include "base/text.h"

#include <inttypes.h>

enum { MOST_NAMED_VARIABLES = 4 };

const char *verdict_name(enum sharing_verdict verdict)
{
	static const char *const names[] = {[FALSE_SHARING] = "false sharing",
					    [TRUE_SHARING] = "true sharing",
					    [PRIVATE_LINE] = "private",
					    [READ_ONLY_LINE] = "read-only",
					    [WRITER_UNSEEN] = "no store seen"};

	return names[verdict];
}

static struct tacho_error *make_rows(const struct contention *contention,
				     struct contended_line *line)
{
	for (const struct touch *touch = line->touches; touch < line->touches + line->touch_count;
	     touch++) {
		if (touch == line->touches || touch_compare(contention, touch - 1, touch))
			TRY(VEC_PUSH(&line->rows, (struct offset_row){.touches = touch}));
		struct offset_row *row = &line->rows.items[line->rows.count - 1];
		row->touch_count++;
		TRY(access_counts_add(&row->counts, touch->accessor->data_src, touch->amount));
	}
	return NULL;
}

static struct tacho_error *name_row(struct contention *contention, struct object *object,
				    uint64_t address, const struct symbol *variable,
				    struct offset_row *row)
{
	TRY(object_variable_part(object, address, &row->part));
	if (row->part.variable && row->part.size)
		TRY_ALLOC(row->data = arena_format(&contention->texts, "%s%s", row->part.variable,
						   row->part.field));
	else if (variable)
		TRY_ALLOC(row->data = arena_format(&contention->texts, "%s+0x%" PRIx64,
						   variable->name, address - variable->start));
	return NULL;
}

static void list_variable(struct out *names, const struct symbol *variable, uint64_t line_start,
			  size_t index)
{
	if (index >= MOST_NAMED_VARIABLES) {
		out_text(names, index == MOST_NAMED_VARIABLES ? ", ..." : "");
		return;
	}
	out_text(names, index ? ", " : "");
	out_text(names, variable->name);
	if (variable->start < line_start)
		out_printf(names, "+0x%" PRIx64, line_start - variable->start);
}

static struct tacho_error *name_data(struct contention *contention, struct contended_line *line)
{
	AUTO_OUT struct out names = OUT_MEMORY;
	const struct symbol *variable, *last = NULL;
	struct object *object;
	size_t count = 0;

	TRY(image_object(contention->stream->table, line->image, &object));
	VEC_FOREACH(row, &line->rows) {
		uint64_t address = line->linked_address + row->touches->offset;

		TRY(object_variable(object, address, &variable));
		TRY(name_row(contention, object, address, variable, row));
		if (variable && variable != last)
			list_variable(&names, last = variable, line->linked_address, count++);
	}
	if (count)
		TRY_ALLOC(line->symbol = arena_string(&contention->texts, out_string(&names)));
	return out_flush(&names);
}

/* The idle task and an unknown thread have one id on all CPUs. */
static bool same_thread(const struct accessor *a, const struct accessor *b)
{
	return a->thread_serial == b->thread_serial && (a->tid > 0 || a->cpu == b->cpu);
}

struct use {
	bool written, by_several;
};

/* Intel samples a locked read-modify-write as a load. */
static struct use use_of(const struct touch *first, const struct touch *end)
{
	struct use use = {0};

	for (const struct touch *touch = first; touch < end; touch++) {
		struct data_source source = data_source_decode(touch->accessor->data_src);

		use.written |= source.access & ACCESS_STORE || source.lock == LOCK_HELD;
		use.by_several |= !same_thread(first->accessor, touch->accessor);
	}
	return use;
}

/* Samples do not say how wide an access was, so only DWARF can join two offsets. */
static bool same_datum(const struct offset_row *a, const struct offset_row *b)
{
	return a->touches->offset == b->touches->offset ||
	       (a->part.size && b->part.size &&
		b->touches->offset - a->touches->offset < a->part.size &&
		text_equal(a->data, b->data));
}

static void blame_transfers(struct contended_line *line)
{
	struct offset_row *rows = line->rows.items;

	for (size_t first = 0, next = 0; first < line->rows.count; first = next) {
		while (next < line->rows.count && same_datum(&rows[first], &rows[next]))
			next++;
		struct use use = use_of(rows[first].touches,
					rows[next - 1].touches + rows[next - 1].touch_count);
		for (size_t i = first; i < next; i++) {
			rows[i].truly_shared = use.written && use.by_several;
			line->true_transfers +=
				rows[i].truly_shared
					? access_counts_transfers(&rows[i].counts, ALL_TRANSFERS)
						  .samples
					: 0;
		}
	}
}

static enum sharing_verdict judge(const struct contention *contention,
				  const struct contended_line *line)
{
	struct use use = use_of(line->touches, line->touches + line->touch_count);
	bool was_modified = access_counts_transfers(&line->counts, HITM_TRANSFERS).samples;

	if (!use.written)
		return was_modified || !contention->total.stores ? WRITER_UNSEEN : READ_ONLY_LINE;
	if (!use.by_several)
		return PRIVATE_LINE;
	return 2 * line->true_transfers >=
			       access_counts_transfers(&line->counts, ALL_TRANSFERS).samples
		       ? TRUE_SHARING
		       : FALSE_SHARING;
}

struct tacho_error *contended_line_analyse(struct contention *contention,
					   struct contended_line *line)
{
	TRY(make_rows(contention, line));
	if (line->is_linked)
		TRY(name_data(contention, line));
	blame_transfers(line);
	line->verdict = judge(contention, line);
	return NULL;
}

bool touch_trait(const struct contention *contention, const struct touch *touch,
		 enum touch_trait trait, uint64_t *value)
{
	const struct accessor *accessor = touch->accessor;
	const uint32_t *node;
	int64_t number;

	switch (trait) {
	case TRAIT_THREAD:
		number = accessor->tid;
		break;
	case TRAIT_CPU:
		number = accessor->cpu;
		break;
	case TRAIT_CPU_NODE:
		node = map_find(&contention->node_by_cpu, (uint64_t)accessor->cpu);
		number = node ? (int64_t)*node : NO_NODE;
		break;
	case TRAIT_DATA_NODE:
		number = physical_node(contention->stream->info, touch->physical_address);
		break;
	default:
		number = touch->physical_address
				 ? (int64_t)(touch->physical_address / contention->line_size)
				 : -1;
	}
	*value = (uint64_t)number;
	return number >= 0;
}

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

struct tacho_error *touches_distinct(const struct contention *contention,
				     const struct touch *touches, size_t count,
				     enum touch_trait trait, u64_vec *values)
{
	size_t kept = 0;
	uint64_t value;

	values->count = 0;
	for (size_t i = 0; i < count; i++)
		if (touch_trait(contention, &touches[i], trait, &value))
			TRY(VEC_PUSH(values, value));
	VEC_SORT(values, compare_values);
	for (size_t i = 0; i < values->count; i++)
		if (!kept || values->items[i] != values->items[kept - 1])
			values->items[kept++] = values->items[i];
	values->count = kept;
	return NULL;
}
