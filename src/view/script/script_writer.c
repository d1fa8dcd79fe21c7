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
	*writer = (struct script_writer){.held.lines = OUT_MEMORY,
					 .passed.lines = OUT_MEMORY,
					 .relay = {.stage = write_batch,
						   .context = out,
						   .held = &writer->passed,
						   .passed = &writer->passed}};
}

/* The batches trade places, so that the caller's lines stay where they are. */
struct tacho_error *script_writer_pass(struct script_writer *writer)
{
	struct line_batch filled = writer->held;

	TRY(relay_wait(&writer->relay));
	writer->held = writer->passed;
	writer->passed = filled;
	return relay_pass(&writer->relay);
}

struct tacho_error *script_writer_flush(struct script_writer *writer)
{
	TRY(relay_wait(&writer->relay));
	return write_batch(writer->relay.context, &writer->held);
}

void script_writer_free(struct script_writer *writer)
{
	relay_free(&writer->relay);
	out_free(&writer->held.lines);
	out_free(&writer->passed.lines);
	VEC_FREE(&writer->held.places);
	VEC_FREE(&writer->passed.places);
}
