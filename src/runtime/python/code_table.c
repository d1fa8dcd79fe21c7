#include "runtime/python/code_table.h"

#include "base/text.h"
#include "perfdata/write/encode.h"
#include "runtime/python/lines.h"

#define NO_FUNCTION UINT32_MAX

static void out_character(struct out *out, uint32_t point)
{
	enum { ESCAPED_BYTES = 0xdc80 }; /* how Python keeps those of a path that is not UTF-8 */
	static const uint8_t first_bytes[] = {0, 0xc0, 0xe0, 0xf0};
	int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;

	if (point - ESCAPED_BYTES < 0x80)
		more = 0;
	out_char(out, (char)(point ? first_bytes[more] | point >> 6 * more : '?'));
	while (more--)
		out_char(out, (char)(0x80 | (point >> 6 * more & 0x3f)));
}

static void out_python_text(struct out *out, const struct python_text *text)
{
	bool is_whole = text->size && text->size <= PYTHON_TEXT_LIMIT &&
			(text->width == 1 || text->width == 2 || text->width == 4) &&
			text->size % text->width == 0;

	for (size_t at = 0; is_whole && at + text->width <= text->size; at += text->width) {
		uint32_t point = 0;

		memcpy(&point, text->bytes + at, text->width);
		out_character(out, point);
	}
	out_text(out, is_whole ? "" : "[unknown]");
	out_char(out, 0);
}

struct tacho_error *python_code_add(struct python_code_table *table,
				    const struct python_code_message *message, size_t size)
{
	/* From 3.13 on, a frame of this runs no code of the program, but follows each __init__. */
	static const char shim[] = "__init__\0__init__";
	AUTO_OUT struct out key = OUT_MEMORY;
	uint32_t id;

	if (size < offsetof(struct python_code_message, lines) ||
	    message->lines_size > size - offsetof(struct python_code_message, lines))
		return NULL;
	struct python_code code = {.function = NO_FUNCTION,
				   .minor = message->minor,
				   .first_line = message->first_line};

	encode_u32(&key, message->first_line);
	out_python_text(&key, &message->name);
	out_python_text(&key, &message->file);
	TRY(out_flush(&key));
	if (key.length != sizeof(uint32_t) + sizeof(shim) ||
	    memcmp(key.bytes + sizeof(uint32_t), shim, sizeof(shim)) != 0)
		TRY(intern(&table->functions, key.bytes, key.length, &code.function));
	TRY(intern(&table->line_tables, message->lines, message->lines_size, &code.lines));
	TRY(intern(&table->codes, &code, sizeof(code), &id));
	return map_put(&table->by_hash, message->code, id);
}

void python_code_encode_function(const struct python_code_table *table, uint32_t function,
				 struct out *out)
{
	const struct interned *key = &table->functions.keys.items[function];
	size_t start = encode_begin(out, RECORD_HEADER_EVENT_TYPE, 0);

	encode_u64(out, TAG_INTERPRETED_FUNCTION);
	encode_u32(out, function);
	out_bytes(out, key->bytes, key->size);
	out_repeat(out, 0, OWN_RECORD_LEAST - (long)(out->length - start));
	encode_end(out, start);
}

void python_code_encode_stack(const struct python_code_table *table,
			      const struct python_stack_message *message, size_t size,
			      struct out *out)
{
	struct interpreted_stack stack = {.tag = TAG_INTERPRETED_STACK};
	struct interpreted_frame frames[PYTHON_DEPTH_LIMIT];

	if (size < offsetof(struct python_stack_message, frames) ||
	    message->count > PYTHON_DEPTH_LIMIT ||
	    message->count * sizeof(*message->frames) >
		    size - offsetof(struct python_stack_message, frames))
		return;
	for (size_t i = 0; i < message->count; i++) {
		const struct python_frame *frame = &message->frames[i];
		const uint32_t *id = map_find(&table->by_hash, frame->code);

		if (!id)
			return;
		const struct python_code *code = interned_bytes(&table->codes, *id);
		const struct interned *lines = &table->line_tables.keys.items[code->lines];

		if (code->function == NO_FUNCTION)
			continue;
		frames[stack.count++] = (struct interpreted_frame){
			.function = code->function,
			.line = python_line_at(
					(struct bytes){.start = lines->bytes, .size = lines->size},
					code->minor, code->first_line, frame->instruction) &
				INT32_MAX,
			.is_entry = frame->is_entry != 0};
	}
	stack.is_cut = message->is_cut;
	if (!stack.count)
		return;
	out_bytes(out, frames, stack.count * sizeof(*frames));
	out_bytes(out, &stack, sizeof(stack));
}

void python_code_table_free(struct python_code_table *table)
{
	map_free(&table->by_hash);
	interner_free(&table->codes);
	interner_free(&table->functions);
	interner_free(&table->line_tables);
}
