#include "perfdata/decode/tracepoints.h"

#include "base/escape.h"
#include "base/text.h"
#include "perfdata/decode/format_guard.h"
#include "perfdata/decode/print_program.h"
#include "perfdata/format/cursor.h"

#include <errno.h>
#include <event-parse.h>

/* Also bounds the nesting that the library's recursive parser can meet. */
#define FORMAT_SIZE_LIMIT (64 * KIB)
/* A field's 16-bit offset and length can reach this far, wherever the sample ends. */
#define FIELD_REACH (128 * KIB)

struct tracepoints {
	VEC(struct tracepoint_format) formats;
	struct map format_by_id;
	struct arena arena;
	bool big_endian;
	int long_size;
	struct tep_handle *library;
	struct trace_seq text;
	char *padded_sample;
	const struct address_namer *namer;
	const struct notes *notes;
	struct out line;
};

/* Formats are parsed on first use; their first two lines give the name and the id. */
static struct tacho_error *add_format(struct tracepoints *tracepoints, const char *system,
				      struct cursor *cursor)
{
	struct tracepoint_format format = {.system = system, .size = cursor_u64(cursor)};
	char start[512] = {0}, *lines = start;
	uint64_t id;

	format.text = cursor_take(cursor, 1, format.size);
	if (!format.text || format.size > FORMAT_SIZE_LIMIT)
		return NULL;
	memcpy(start, format.text, MIN(format.size, sizeof(start) - 1));
	const char *name = text_next_line(&lines), *id_line = text_next_line(&lines);
	if (!id_line || !text_starts_with(name, "name: ") || !text_starts_with(id_line, "ID: ") ||
	    !parse_u64(id_line + strlen("ID: "), &id))
		return NULL;
	TRY_ALLOC(format.name = arena_format(&tracepoints->arena, "%.200s:%s", system,
					     name + strlen("name: ")));
	TRY(VEC_PUSH(&tracepoints->formats, format));
	return map_put(&tracepoints->format_by_id, id, (uint32_t)tracepoints->formats.count - 1);
}

static struct tacho_error *add_system(struct tracepoints *tracepoints, const char *system,
				      struct cursor *cursor)
{
	for (uint32_t count = cursor_u32(cursor); count && !cursor->overrun; count--)
		TRY(add_format(tracepoints, system, cursor));
	return NULL;
}

static struct tacho_error *read_tracing_data(struct tracepoints *tracepoints, struct cursor *cursor)
{
	if (!text_starts_with(cursor_text(cursor), "\x17\x08\x44tracing"))
		return NULL;
	const uint8_t *machine = cursor_take(cursor, 1, 2);
	if (!machine)
		return NULL;
	tracepoints->big_endian = machine[0];
	tracepoints->long_size = machine[1] == 4 ? 4 : 8;
	cursor->swapped = tracepoints->big_endian == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
	cursor_u32(cursor);           /* the page size */
	for (int i = 0; i < 2; i++) { /* header_page and header_event */
		cursor_text(cursor);
		cursor_take(cursor, 1, cursor_u64(cursor));
	}
	TRY(add_system(tracepoints, "ftrace", cursor));
	for (uint32_t count = cursor_u32(cursor); count && !cursor->overrun; count--)
		TRY(add_system(tracepoints, cursor_text(cursor), cursor));
	return NULL;
}

struct tacho_error *tracepoints_load(const struct recording_info *info, const struct notes *notes,
				     struct tracepoints **result)
{
	const struct feature_bytes *data = &info->features[FEATURE_TRACING_DATA];
	AUTO(tracepoints_free_p) struct tracepoints *tracepoints = calloc(1, sizeof(*tracepoints));

	TRY_ALLOC(tracepoints);
	tracepoints->line = OUT_MEMORY;
	tracepoints->notes = notes;
	if (data->present) {
		struct cursor cursor = cursor_over(data->bytes, data->size, false);

		TRY(read_tracing_data(tracepoints, &cursor));
	}
	*result = TAKE(tracepoints);
	return NULL;
}

void tracepoints_free(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	if (tracepoints->library) {
		trace_seq_destroy(&tracepoints->text);
		tep_free(tracepoints->library);
	}
	free(tracepoints->padded_sample);
	out_free(&tracepoints->line);
	VEC_FOREACH(format, &tracepoints->formats)
		VEC_FREE(&format->fields);
	VEC_FREE(&tracepoints->formats);
	map_free(&tracepoints->format_by_id);
	arena_free(&tracepoints->arena);
	free(tracepoints);
}

static struct tracepoint_format *find_format(const struct tracepoints *tracepoints, uint64_t id)
{
	const uint32_t *index = map_find(&tracepoints->format_by_id, id);

	return index ? &tracepoints->formats.items[*index] : NULL;
}

const char *tracepoints_name(const struct tracepoints *tracepoints, uint64_t id)
{
	const struct tracepoint_format *format = find_format(tracepoints, id);

	return format ? format->name : NULL;
}

static char *resolve_function(void *context, unsigned long long *address, char **module)
{
	const struct address_namer *namer = ((struct tracepoints *)context)->namer;
	uint64_t start = *address;
	const char *name = namer->name(namer->context, *address, &start);

	*address = start;
	*module = NULL;
	return (char *)name;
}

static struct tacho_error *start_library(struct tracepoints *tracepoints)
{
	if (!tracepoints->padded_sample)
		TRY_ALLOC(tracepoints->padded_sample = calloc(1, FIELD_REACH + 1));
	TRY_ALLOC(tracepoints->library = tep_alloc());
	trace_seq_init(&tracepoints->text);
	tep_set_file_bigendian(tracepoints->library,
			       tracepoints->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tracepoints->library, tracepoints->long_size);
	TRY_ALLOC(tracepoints->text.buffer &&
		  tep_set_function_resolver(tracepoints->library, resolve_function, tracepoints) ==
			  0);
	return NULL;
}

/* Leaves the format without its event if a field is out of any record's reach. */
static struct tacho_error *add_fields(const struct tracepoints *tracepoints,
				      struct tracepoint_format *format,
				      const struct tep_format_field *field)
{
	for (; field; field = field->next) {
		bool is_list = field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC);
		uint32_t item = is_list ? field->elementsize : (uint32_t)field->size;
		bool is_whole = item == 1 || item == 2 || item == 4 || item == 8;

		if (field->offset < 0 || field->size < 0 ||
		    (size_t)field->offset + (size_t)field->size > RECORD_SIZE_LIMIT)
			format->event = NULL;
		TRY(VEC_PUSH(&format->fields,
			     (struct tracepoint_field){
				     .name = field->name,
				     .kind = is_list && field->flags & TEP_FIELD_IS_STRING
						     ? FIELD_IS_TEXT
					     : is_list || !is_whole ? FIELD_IS_ARRAY
								    : FIELD_IS_NUMBER,
				     .offset = (uint32_t)field->offset,
				     .size = (uint32_t)field->size,
				     .item_size = is_whole ? item : 1,
				     .is_signed = field->flags & TEP_FIELD_IS_SIGNED,
				     .is_pointer = field->flags & TEP_FIELD_IS_POINTER,
				     .is_swapped = tracepoints->big_endian ==
						   (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__),
				     .is_dynamic = field->flags & TEP_FIELD_IS_DYNAMIC,
				     .is_relative = field->flags & TEP_FIELD_IS_RELATIVE}));
	}
	return NULL;
}

static struct tacho_error *parse_format(struct tracepoints *tracepoints,
					struct tracepoint_format *format)
{
	if (!tracepoints->library)
		TRY(start_library(tracepoints));
	AUTO_OUT struct out safe = OUT_MEMORY;

	format->is_parsed = true;
	TRY(format_write_safe(format, &safe));
	if (!safe.length)
		return NULL;
	/* The library reports some damage as a failed allocation. */
	errno = 0;
	tep_parse_format(tracepoints->library, &format->event, safe.bytes, safe.length,
			 format->system);
	TRY_ALLOC(errno != ENOMEM);
	if (format->event)
		TRY(add_fields(tracepoints, format, format->event->format.fields));
	if (format->event)
		TRY(add_fields(tracepoints, format, format->event->format.common_fields));
	return format->event ? print_program_compile(format, &tracepoints->arena) : NULL;
}

struct tacho_error *tracepoints_format(struct tracepoints *tracepoints, uint64_t id,
				       struct tracepoint_format **result)
{
	struct tracepoint_format *format = find_format(tracepoints, id);

	if (format && !format->is_parsed) {
		TRY(parse_format(tracepoints, format));
		if (!format->event)
			note(tracepoints->notes,
			     "the format of %s is damaged, so all that its fields tell is missing; "
			     "record again",
			     format->name);
	}
	*result = format && format->event ? format : NULL;
	return NULL;
}

static void print_fields(const struct tracepoint_format *format, const struct sample *sample,
			 struct out *out)
{
	VEC_FOREACH(field, &format->fields) {
		uint64_t value;

		if (text_starts_with(field->name, "common_"))
			continue;
		out_printf(out, " %s=", field->name);
		if (field->kind != FIELD_IS_NUMBER || field->is_pointer ||
		    !tracepoint_number(field, sample, 0, &value))
			tracepoint_write_field(field, sample, out);
		else if (field->is_signed)
			out_i64(out, (int64_t)value, 0);
		else
			out_u64(out, value, 0);
	}
}

/* The library checks no bounds, so it reads a copy with zeros after it. */
static struct tacho_error *print_by_library(struct tracepoints *tracepoints,
					    const struct tracepoint_format *format,
					    const struct sample *sample)
{
	struct tep_event *event = format->event;
	struct tep_record record = {
		.ts = sample->time,
		.cpu = sample->cpu,
		.size = (int)sample->raw_size,
		.data = memcpy(tracepoints->padded_sample, sample->raw, sample->raw_size)};
	struct trace_seq *text = &tracepoints->text;

	trace_seq_reset(text);
	if (tep_find_event_by_record(tracepoints->library, &record) != event ||
	    !print_by_library_is_safe(format, sample))
		print_fields(format, sample, &tracepoints->line);
	else
		tep_print_event(tracepoints->library, text, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(text);
	memset(record.data, 0, sample->raw_size);
	TRY_ALLOC(text->state == TRACE_SEQ__GOOD);
	out_text(&tracepoints->line, text->buffer);
	return NULL;
}

/* With nothing to escape or trim, as nearly every line is. Eight bytes are checked at once. */
static bool is_plain_line(const char *line, size_t length)
{
	const uint64_t each_byte = UINT64_MAX / 0xff;
	uint64_t word, flags = 0;

	if (length < sizeof(word) || line[0] == ' ' || line[length - 1] == ' ')
		return false;
	for (size_t at = 0; at < length; at += sizeof(word)) {
		memcpy(&word, line + MIN(at, length - sizeof(word)), sizeof(word));
		flags |= word | (word - each_byte * ' ') | (word + each_byte);
	}
	return !(flags & each_byte * 0x80);
}

struct tacho_error *tracepoint_print(struct tracepoints *tracepoints,
				     const struct tracepoint_format *format,
				     const struct sample *sample, const struct address_namer *namer,
				     struct out *out)
{
	tracepoints->namer = namer;
	tracepoints->line.length = 0;
	if (!namer)
		print_fields(format, sample, &tracepoints->line);
	else if (format->program)
		print_program_run(format->program, sample, namer, &tracepoints->line);
	else
		TRY(print_by_library(tracepoints, format, sample));
	TRY(out_flush(&tracepoints->line));
	if (namer && is_plain_line(tracepoints->line.bytes, tracepoints->line.length))
		out_bytes(out, tracepoints->line.bytes, tracepoints->line.length);
	else if (tracepoints->line.length)
		out_terminal_text(out, text_trim((char *)out_string(&tracepoints->line)), 0);
	return NULL;
}
