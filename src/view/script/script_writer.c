#include "view/script/script_writer.h"

void print_sampled_place(struct out *out, const struct sampled_place *place)
{
	const struct frame_text *text = place->text;

	out_hex(out, place->address, 16);
	if (text->offset_at) {
		out_bytes(out, text->bytes, text->offset_at);
		out_bytes(out, "+0x", 3);
		out_hex(out, place->position - text->symbol_start, 0);
	}
	out_bytes(out, text->bytes + text->offset_at, text->length - text->offset_at);
}

static struct tacho_error *write_batch(void *context, void *passed)
{
	struct line_batch *batch = passed;
	struct out *out = context;
	size_t written = 0;

	TRY(out_flush(&batch->lines));
	const char *lines = out_string(&batch->lines);

	VEC_FOREACH(place, &batch->places) {
		out_bytes(out, lines + written, place->due_at - written);
		written = place->due_at;
		print_sampled_place(out, place);
	}
	out_bytes(out, lines + written, batch->lines.length - written);
	batch->lines.length = batch->places.count = 0;
	return out_flush(out);
}

void script_writer_start(struct script_writer *writer, struct out *out)
{
	*writer = (struct script_writer){.batches = {{.lines = OUT_MEMORY}, {.lines = OUT_MEMORY}},
					 .relay = {.stage = write_batch,
						   .context = out,
						   .held = &writer->batches[0],
						   .passed = &writer->batches[1]}};
}

struct tacho_error *script_writer_flush(struct script_writer *writer)
{
	TRY(relay_wait(&writer->relay));
	return write_batch(writer->relay.context, writer->relay.held);
}

void script_writer_free(struct script_writer *writer)
{
	relay_free(&writer->relay);
	for (size_t i = 0; i < ARRAY_SIZE(writer->batches); i++) {
		out_free(&writer->batches[i].lines);
		VEC_FREE(&writer->batches[i].places);
	}
}
