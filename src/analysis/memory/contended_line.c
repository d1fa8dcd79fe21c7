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

/* What the instructions of these touches, which have one offset, agree that they access. */
static struct tacho_error *agree_on_field(struct contention *contention, const struct touch *touch,
					  const struct touch *end, struct data_access *agreed)
{
	const struct frames *frames = &contention->stream->frames;
	struct data_access access;

	*agreed = (struct data_access){0};
	for (uint32_t last = NO_FRAME; touch < end; touch++) {
		if (!touch->accessor->is_exact || touch->accessor->frame == last)
			continue;
		last = touch->accessor->frame;
		TRY(instruction_access(contention->stream->table,
				       frame_function(frames, last)->image,
				       frames->frames.items[last].position, &access));
		if (!field_reconcile(&agreed->field, access.field)) {
			agreed->field.type = NULL;
			return NULL;
		}
		if (agreed->field.type == access.field.type)
			agreed->catalog = access.catalog;
		agreed->width = MAX(agreed->width, access.width);
	}
	return NULL;
}

static struct tacho_error *name_field(struct contention *contention, struct offset_row *first,
				      struct offset_row *last)
{
	AUTO_OUT struct out path = OUT_MEMORY;
	struct data_access access;

	TRY(agree_on_field(contention, first->touches, last->touches + last->touch_count, &access));
	if (!access.field.type)
		return NULL;
	struct field_extent extent = field_write(&access.field, access.width, &path);
	const char *data =
		path.length ? arena_string(&contention->texts, out_string(&path) + 1) : NULL;

	TRY_ALLOC(data || !path.length);
	for (struct offset_row *row = first; row <= last; row++) {
		row->data = data;
		row->part.type = type_name(access.catalog, access.field.type);
		row->part.size = data ? extent.size : 0;
	}
	return error_first(out_flush(&path), TAKE(access.catalog->failure));
}

/* Memory outside any global is known only by the code that touches it. */
static struct tacho_error *name_fields(struct contention *contention, struct contended_line *line)
{
	struct offset_row *rows = line->rows.items;
	bool is_mixed = line->symbol;

	for (size_t first = 0, next = 0; first < line->rows.count; first = next) {
		while (next < line->rows.count &&
		       rows[next].touches->offset == rows[first].touches->offset)
			next++;
		if (!rows[first].data)
			TRY(name_field(contention, &rows[first], &rows[next - 1]));
		const char *type = rows[first].part.type;

		is_mixed |= type && line->type && !text_equal(type, line->type);
		line->type = is_mixed ? NULL : type ? type : line->type;
	}
	return NULL;
}

/* The idle task and an unknown thread have one id on all CPUs. */
static bool same_thread(const struct accessor *a, const struct accessor *b)
{
	return a->thread_serial == b->thread_serial && (a->tid > 0 || a->cpu == b->cpu);
}

struct use {
	bool written, by_several;
};

bool touch_writes(const struct touch *touch)
{
	struct data_source source = data_source_decode(touch->accessor->data_src);

	return source.access & ACCESS_STORE || source.lock == LOCK_HELD;
}

static struct use use_of(const struct touch *first, const struct touch *end)
{
	struct use use = {0};

	for (const struct touch *touch = first; touch < end; touch++) {
		use.written |= touch_writes(touch);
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
		rows[first].starts_datum = true;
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
	TRY(name_fields(contention, line));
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
	case TRAIT_WRITER:
	case TRAIT_READER:
		number = touch_writes(touch) == (trait == TRAIT_WRITER) ? accessor->tid : -1;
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
