/*
 * Prints each sample of a recording with its stack.
 *
 *	cc print_stacks.c $(pkg-config --cflags --libs tacho) -o print_stacks
 *	tacho record -g COMMAND && ./print_stacks perf.data
 */
#include <tacho/tacho.h>

#include <inttypes.h>
#include <stdio.h>

static void print_note(void *stream, const char *text)
{
	fprintf(stream, "note: %s\n", text);
}

static void print_sample(const struct tacho_sample *sample)
{
	printf("%s %d: %" PRIu64 " %s\n", sample->comm, sample->tid, sample->period, sample->event);
	for (size_t i = 0; i < sample->depth; i++) {
		const struct tacho_frame *frame = sample->frames[i];

		if (frame->function)
			printf("\t%s", frame->function);
		else
			printf("\t%#" PRIx64, frame->address);
		if (frame->file)
			printf(" at %s:%" PRIu32, frame->file, frame->line);
		puts(frame->inlined ? " (inlined)" : "");
	}
}

static struct tacho_error *print_recording(const char *path)
{
	struct tacho_recording_options options = {
		.size = sizeof(options),
		.flags = TACHO_RECORDING_INLINES | TACHO_RECORDING_LINES,
		.on_note = print_note,
		.note_context = stderr,
	};
	struct tacho_recording *recording;
	const struct tacho_sample *sample;
	struct tacho_error *error = tacho_recording_open(path, &options, &recording);

	if (error)
		return error;
	while (!(error = tacho_recording_next(recording, &sample)) && sample)
		print_sample(sample);
	tacho_recording_close(recording);
	return error;
}

int main(int argc, char **argv)
{
	struct tacho_error *error = print_recording(argc > 1 ? argv[1] : "perf.data");

	if (!error)
		return 0;
	fprintf(stderr, "%s\n", tacho_error_message(error));
	if (tacho_error_hint(error))
		fprintf(stderr, "hint: %s\n", tacho_error_hint(error));
	tacho_error_free(error);
	return 1;
}
