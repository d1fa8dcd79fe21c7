/* Recordings that are written and then cut at every length. */
#include "check.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "perfdata/read/reader.h"
#include "perfdata/write/writer.h"

enum { SAMPLES = 24 };
#define FIRST_IP UINT64_C(0x1122334455660000)

struct stored_sample {
	struct perf_event_header header;
	uint64_t ip, time;
};

static void write_recording(int compression_level, char **bytes, size_t *size)
{
	struct event_attr attr = {.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME,
				  .sample_period = 1};
	char folder[] = "/tmp/tacho-test-XXXXXX", path[64];
	struct recording_info info = {.hostname = "host"};
	struct recorded_event *event;
	struct writer *writer;

	require(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/perf.data", folder);
	assert_ok(recording_info_add_event(&info, &attr, "named", &event));
	assert_ok(writer_open(path, &info,
			      &(struct writer_options){.compression_level = compression_level},
			      &writer));
	for (uint64_t i = 0; i < SAMPLES; i++) {
		struct stored_sample sample = {.header = {PERF_RECORD_SAMPLE, 0, sizeof(sample)},
					       .ip = FIRST_IP + i,
					       .time = i + 1};

		assert_ok(writer_add(writer, &sample.header));
		if (i % 5 == 4)
			assert_ok(writer_flush(writer));
	}
	assert_ok(writer_finish(writer));
	writer_close(writer);
	recording_info_free(&info);
	AUTO_CLOSE int fd = open(path, O_RDONLY);
	assert_ok(file_read_all(fd, path, MIB, bytes, size));
	assert_int_equal(unlink(path) | rmdir(folder), 0);
}

static void count_note(void *count, UNUSED const char *text)
{
	++*(int *)count;
}

/* -1 if the start is refused. Whatever is read must be right, and a loss must be told. */
static int count_samples(const char *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("cut", 0);
	AUTO(reader_close_p) struct reader *reader = NULL;
	int samples = 0, notes_seen = 0;
	struct notes notes = {.emit = count_note, .context = &notes_seen};
	struct record record;

	assert_int_equal(write_fully(fd, bytes, size), 0);
	lseek(fd, 0, SEEK_SET);
	struct tacho_error *error =
		reader_open_fd(fd, "cut", &(struct reader_options){.notes = &notes}, &reader);
	tacho_error_free(error);
	if (error)
		return -1;
	for (assert_ok(reader_next(reader, &record)); record.header;
	     assert_ok(reader_next(reader, &record))) {
		if (record.header->type != PERF_RECORD_SAMPLE)
			continue;
		assert_int_equal(((const struct stored_sample *)record.header)->ip,
				 FIRST_IP + samples++);
		assert_string_equal(record.event->name, "named");
	}
	assert_true(samples == SAMPLES || notes_seen);
	return samples;
}

TEST(a_cut_recording_keeps_every_whole_sample)
{
	AUTO_FREE char *bytes = NULL;
	size_t size;

	write_recording(0, &bytes, &size);
	for (size_t length = 0; length <= size; length++) {
		int whole = 0;

		for (uint64_t ip = FIRST_IP;
		     length > 8 && memmem(bytes, length - 8, &ip, sizeof(ip)); ip++)
			whole++;
		int found = count_samples(bytes, length);
		assert_int_equal(MAX(found, 0), whole);
	}
}

TEST(a_cut_compressed_recording_keeps_every_whole_batch)
{
	AUTO_FREE char *bytes = NULL;
	int before = -1, steps = 0;
	size_t size;

	write_recording(1, &bytes, &size);
	for (size_t length = 0; length <= size; length++) {
		int found = count_samples(bytes, length);

		assert_true(found >= before);
		steps += found > MAX(before, 0);
		before = found;
	}
	assert_int_equal(before, SAMPLES);
	assert_int_equal(steps, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cut_recording_keeps_every_whole_sample),
		cmocka_unit_test(a_cut_compressed_recording_keeps_every_whole_batch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
