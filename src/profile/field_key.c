#include "profile/field_key.h"

#include "base/text.h"
#include "profile/profile.h"

struct event_fields {
	size_t count;
	const struct tracepoint_field *by_event[];
};

/* A value is an id in profile.texts, of a text or of this. No text starts with a zero byte. */
struct field_number {
	uint32_t zero, kind;
	uint64_t bits;
};

static struct tacho_error *number_value(struct profile *profile, enum cell_kind kind, uint64_t bits,
					uint64_t *value)
{
	uint32_t id;

	TRY(intern(&profile->texts, &(struct field_number){.kind = kind, .bits = bits},
		   sizeof(struct field_number), &id));
	*value = id;
	return NULL;
}

static struct tacho_error *field_of(struct profile *profile, const struct key_input *input,
				    uint64_t *value)
{
	const struct event_fields *fields = input->key->context;
	const struct sample *sample = input->resolved->sample;
	const struct tracepoint_field *field = sample->event->index < fields->count
						       ? fields->by_event[sample->event->index]
						       : NULL;
	uint64_t bits;

	if (field && field->kind == FIELD_IS_NUMBER && tracepoint_number(field, sample, 0, &bits))
		return number_value(profile,
				    field->is_pointer  ? CELL_ADDRESS
				    : field->is_signed ? CELL_INTEGER
						       : CELL_COUNT,
				    bits, value);
	profile->scratch.length = 0;
	if (!field || !tracepoint_write_field(field, sample, &profile->scratch))
		return number_value(profile, CELL_UNKNOWN, 0, value);
	TRY(out_flush(&profile->scratch));
	return profile_text(profile, out_string(&profile->scratch), value);
}

static struct cell cell_of(const struct profile *profile, uint64_t value)
{
	const struct interned *entry = &profile->texts.keys.items[value];
	const struct field_number *number = entry->bytes;

	return entry->size == sizeof(*number) && !number->zero
		       ? (struct cell){.kind = number->kind, .count = number->bits}
		       : TEXT_CELL(entry->bytes);
}

static void format_field(const struct profile *profile, uint64_t value, struct out *out)
{
	AUTO(cell_scratch_free) struct cell_scratch scratch = CELL_SCRATCH;
	struct cell cell = cell_of(profile, value);

	out_text(out, cell.kind == CELL_UNKNOWN ? "N/A" : cell_text(&cell, &scratch));
	out->failure = out->failure ? out->failure : scratch.text.failure;
}

static void retype_field(const struct profile *profile, uint64_t value, struct cell *cell)
{
	const char *shown = cell->shown;

	*cell = cell_of(profile, value);
	cell->shown = shown;
}

static int compare_fields(const struct profile *profile, uint64_t left, uint64_t right)
{
	struct cell a = cell_of(profile, left), b = cell_of(profile, right);

	if (a.kind != b.kind)
		return COMPARE(a.kind, b.kind);
	return a.kind == CELL_TEXT      ? strverscmp(a.text, b.text)
	       : a.kind == CELL_INTEGER ? COMPARE(a.integer, b.integer)
					: COMPARE(a.count, b.count);
}

struct tacho_error *field_key_find(struct stream *stream, const char *name, struct nearest *nearest,
				   const struct sort_key **result)
{
	static const struct key_type type = {
		.format = format_field, .compare = compare_fields, .retype = retype_field};
	const char *dot = strrchr(name, '.'), *field_name = dot ? dot + 1 : name;
	const char *event_part = arena_copy(&stream->arena, name, dot ? (size_t)(dot - name) : 0);
	size_t count = stream->info->events.count;
	struct event_fields *fields =
		arena_alloc(&stream->arena, sizeof(*fields) + count * sizeof(*fields->by_event));
	struct sort_key key = {.name = arena_string(&stream->arena, name),
			       .type = &type,
			       .of_sample = field_of,
			       .context = fields,
			       .is_thread_safe = true};
	bool is_found = false;

	TRY_ALLOC(event_part && fields && (key.header = key.name));
	nearest->wanted = field_name;
	fields->count = count;
	for (size_t i = 0; i < count; i++) {
		const struct recorded_event *event = stream->info->events.items[i];
		struct tracepoint_format *format;

		TRY(stream_tracepoint(stream, event, &format));
		if (!format || !strstr(event->name, event_part))
			continue;
		is_found |= !!(fields->by_event[i] = tracepoint_field(format, field_name));
		VEC_FOREACH(field, &format->fields)
			nearest_offer(nearest, field->name);
	}
	*result = is_found ? arena_copy(&stream->arena, &key, sizeof(key)) : NULL;
	TRY_ALLOC(*result || !is_found);
	return NULL;
}
