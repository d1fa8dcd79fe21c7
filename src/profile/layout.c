#include "profile/layout.h"

#include "base/text.h"

static const struct {
	const char *name, *header;
} numbers[] = {
	[COLUMN_SELF] = {"overhead", "Overhead"},
	[COLUMN_CHILDREN] = {"overhead_children", "Children"},
	[COLUMN_SAMPLES] = {"sample", "Samples"},
	[COLUMN_PERIOD] = {"period", "Period"},
	[COLUMN_WEIGHT] = {"total_weight", "Weight"},
	[COLUMN_KERNEL] = {"overhead_sys", "sys"},
	[COLUMN_USER] = {"overhead_us", "usr"},
};

static void add_column(struct column *columns, size_t *count, enum column_kind kind,
		       const struct sort_key *key)
{
	for (size_t i = 0; i < *count; i++)
		if (columns[i].kind == kind && columns[i].key == key)
			return;
	columns[(*count)++] = (struct column){.kind = kind, .key = key, .member = WHOLE_VIEW};
}

static void add_number_if(struct layout *layout, bool wanted, enum column_kind kind)
{
	if (wanted)
		add_column(layout->fields, &layout->field_count, kind, NULL);
}

static struct tacho_error *require_fields(const struct recording_info *info,
					  const struct sort_key *key)
{
	VEC_FOREACH(event, &info->events)
		if (!key->needs || (*event)->attr.sample_type & key->needs)
			return NULL;
	return error_hint(
		error_new("the recording's samples do not hold what the key '%s' needs", key->name),
		"record with %s", key->record_flag);
}

static enum column_kind kind_named(const char *name)
{
	for (size_t kind = COLUMN_SELF; kind < ARRAY_SIZE(numbers); kind++)
		if (text_equal_nocase(name, numbers[kind].name))
			return (enum column_kind)kind;
	return text_equal_nocase(name, "samples") ? COLUMN_SAMPLES : COLUMN_KEY;
}

/* Shows each of the list's columns. With `orders`, they also order the rows. */
static struct tacho_error *add_list(struct layout *layout, const char *list,
				    const struct recording_info *info, bool orders)
{
	AUTO(arena_free) struct arena arena = {0};
	AUTO_VEC string_vec names = {0};

	TRY(text_split(&arena, list + (*list == '+'), ", ", &names));
	VEC_FOREACH(name, &names) {
		enum column_kind kind = kind_named(*name);
		const struct sort_key *key = NULL;

		if (kind == COLUMN_KEY) {
			TRY(sort_key_find(*name, &key));
			TRY(require_fields(info, key));
			TRY(key_list_add(&layout->keys, key));
		}
		if (kind == COLUMN_CHILDREN && !layout->children)
			continue;
		add_column(layout->fields, &layout->field_count, kind, key);
		/* Among sort keys only numbers order the rows, and time, which is read in sequence.
		 */
		if (orders || !key || text_equal(key->name, "time"))
			add_column(layout->order, &layout->order_count, kind, key);
	}
	return NULL;
}

struct tacho_error *layout_parse(const struct layout_options *options,
				 const struct recording_info *info, struct layout *layout)
{
	bool exact_fields = options->fields && *options->fields != '+';
	bool exact_sort = options->sort && *options->sort != '+';

	*layout = (struct layout){.children = options->children};
	if (exact_fields)
		TRY(add_list(layout, options->fields, info, !options->sort));
	if (options->sort)
		layout->order_count = 0;
	add_number_if(layout, !exact_fields && options->children, COLUMN_CHILDREN);
	add_number_if(layout, !exact_fields, COLUMN_SELF);
	add_number_if(layout, options->modes, COLUMN_KERNEL);
	add_number_if(layout, options->modes, COLUMN_USER);
	add_number_if(layout, options->samples, COLUMN_SAMPLES);
	add_number_if(layout, options->period, COLUMN_PERIOD);
	if (options->fields && !exact_fields) {
		TRY(add_list(layout, options->fields, info, false));
		layout->order_count = 0;
	}
	if (!exact_sort && (!exact_fields || options->sort || !layout->keys.count))
		TRY(add_list(layout, options->default_sort, info, false));
	return options->sort ? add_list(layout, options->sort, info, false) : NULL;
}

void layout_hide_key(struct layout *layout, const struct sort_key *key)
{
	size_t kept = 0;

	for (size_t i = 0; i < layout->field_count; i++)
		if (layout->fields[i].key != key)
			layout->fields[kept++] = layout->fields[i];
	layout->field_count = kept;
}

enum frame_detail layout_detail(const struct layout *layout)
{
	return key_list_needs_addresses(&layout->keys) ? DETAIL_ADDRESS : DETAIL_FUNCTION;
}

static bool shows(const struct layout *layout, enum column_kind kind)
{
	for (size_t i = 0; i < layout->field_count; i++)
		if (layout->fields[i].kind == kind)
			return true;
	return false;
}

struct tacho_error *layout_columns(const struct layout *layout, const struct event_view *view,
				   column_vec *columns)
{
	for (size_t i = 0; i < layout->field_count; i++) {
		struct column column = layout->fields[i];
		bool is_period = column.kind == COLUMN_PERIOD;
		/* Periods that must not be added up are shown only by core type. */
		bool by_member =
			column.kind != COLUMN_KEY &&
			(view->kind == VIEW_GROUP || (view->kind == VIEW_BY_TIME && is_period));
		bool with_members =
			view_is_merged(view) &&
			(column.kind == COLUMN_SELF ||
			 (column.kind == COLUMN_CHILDREN && !shows(layout, COLUMN_SELF)));

		if (!by_member)
			TRY(VEC_PUSH(columns, column));
		for (column.member = 0;
		     (by_member || with_members) && (size_t)column.member < view->member_count;
		     column.member++)
			TRY(VEC_PUSH(columns, column));
	}
	return NULL;
}

const char *column_name(const struct column *column)
{
	return column->kind == COLUMN_KEY ? column->key->name : numbers[column->kind].name;
}

const char *column_header(const struct histogram *histogram, const struct column *column)
{
	const struct event_view *view = histogram->view;

	if (column->kind == COLUMN_KEY)
		return column->key->header;
	if (column->member != WHOLE_VIEW && view_is_merged(view))
		return view->members[column->member].label;
	if (column->kind == COLUMN_SELF && histogram->options.children)
		return "Self";
	return column->kind == COLUMN_SELF && view->kind == VIEW_BY_TIME
		       ? "Time"
		       : numbers[column->kind].header;
}

void column_text(const struct histogram *histogram, const struct row *row,
		 const struct column *column, struct out *out)
{
	if (column->kind == COLUMN_KEY) {
		column->key->format(
			histogram->profile,
			row_value(histogram, row,
				  (size_t)key_list_find(&histogram->options.keys, column->key)),
			out);
	} else if (column_is_share(column)) {
		out_percent(out, row_share(histogram, row, column));
	} else {
		out_u64(out, row_count(histogram, row, column), 0);
	}
}
