#include "base/text.h"
#include "perfdata/decode/tracepoints.h"
#include "perfdata/format/cursor.h"

const struct tracepoint_field *tracepoint_field(const struct tracepoint_format *format,
						const char *name)
{
	VEC_FOREACH(field, &format->fields)
		if (text_equal(field->name, name))
			return field;
	return NULL;
}

const char *tracepoint_bytes(const struct tracepoint_field *field, const struct sample *sample,
			     size_t *size)
{
	size_t offset = field->offset;

	if (!sample->raw || offset + field->size > sample->raw_size)
		return NULL;
	*size = field->size ? field->size : sample->raw_size - offset;
	if (field->is_dynamic) {
		struct cursor cursor = cursor_over((const char *)sample->raw + offset, field->size,
						   field->is_swapped);
		uint32_t place = cursor_u32(&cursor);

		offset = (place & UINT16_MAX) + (field->is_relative ? offset + field->size : 0);
		*size = place >> 16;
	}
	return offset + *size <= sample->raw_size ? (const char *)sample->raw + offset : NULL;
}

bool tracepoint_number_slow(const struct tracepoint_field *field, const struct sample *sample,
			    size_t index, uint64_t *value)
{
	size_t size = 0, item = field->item_size;
	const char *bytes = tracepoint_bytes(field, sample, &size);

	if (!bytes || index >= size || (index + 1) * item > size)
		return false;
	struct cursor cursor = cursor_over(bytes + index * item, item, field->is_swapped);
	unsigned spare = 64 - 8 * (unsigned)item;

	*value = item == 8   ? cursor_u64(&cursor)
		 : item == 4 ? cursor_u32(&cursor)
		 : item == 2 ? cursor_u16(&cursor)
			     : (uint8_t)*cursor.next;
	if (field->is_signed)
		*value = (uint64_t)((int64_t)(*value << spare) >> spare);
	return true;
}

bool tracepoint_write_field(const struct tracepoint_field *field, const struct sample *sample,
			    struct out *out)
{
	size_t size = 0;
	const char *bytes = tracepoint_bytes(field, sample, &size);
	uint64_t item;

	if (bytes && field->kind == FIELD_IS_TEXT) {
		out_bytes(out, bytes, strnlen(bytes, size));
		return true;
	}
	for (size_t i = 0; tracepoint_number(field, sample, i, &item); i++) {
		out_text(out, i ? ",0x" : "0x");
		out_hex(out, item & UINT64_MAX >> (64 - 8 * field->item_size), 0);
	}
	return bytes;
}
