#include "view/report/key_cells.h"

#include "base/escape.h"
#include "base/hash.h"

/* NULL if the text is only in the scratch buffer, not yet escaped. */
static inline const struct key_cell *find(struct key_cells *cells, size_t key, uint64_t value)
{
	struct key_cell *cell = &cells->cache[key][hash_mix(0, value) % CELL_CACHE_SIZE];
	const struct histogram *histogram = cells->histogram;
	struct out *text = &cells->scratch;

	if (cell->length && cell->value == value)
		return cell;
	text->length = 0;
	histogram->options.keys.items[key]->format(histogram->profile, value, text);
	if (!text->length || text->length > CELL_TEXT_SIZE || !is_plain_ascii(out_string(text)))
		return NULL;
	cell->value = value;
	cell->length = (uint8_t)text->length;
	memcpy(memset(cell->text, ' ', sizeof(cell->text)), text->bytes, text->length);
	return cell;
}

size_t key_cell_width(struct key_cells *cells, size_t key, uint64_t value)
{
	const struct key_cell *cell = find(cells, key, value);

	return cell ? cell->length : terminal_text_width(out_string(&cells->scratch));
}

void key_cell_print(struct key_cells *cells, size_t key, uint64_t value, int width, struct out *out)
{
	const struct key_cell *cell = find(cells, key, value);

	if (!cell) {
		out_terminal_text(out, out_string(&cells->scratch), -width);
		return;
	}
	/* A copy of a fixed size needs no call, and brings the padding along. */
	if (width <= CELL_TEXT_SIZE && out->capacity - out->length > CELL_TEXT_SIZE) {
		memcpy(out->bytes + out->length, cell->text, CELL_TEXT_SIZE);
		out->length += (size_t)MAX(width, cell->length);
		return;
	}
	out_bytes(out, cell->text, cell->length);
	out_repeat(out, ' ', width - cell->length);
}
