#include "view/script/sample_json.h"

#include "base/json_out.h"
#include "base/text.h"

#include <time.h>

struct sample_writer {
	struct stream *stream;
	struct json_out json;
	struct out text;
	bool as_perf; /* which has numbers of fields as text */
};

static void sample_writer_free(struct sample_writer *writer)
{
	out_free(&writer->text);
}

static void add_frames(struct sample_writer *writer, const struct resolved_sample *resolved)
{
	struct json_out *json = &writer->json;

	json_out_begin_array(json, "callchain");
	for (size_t i = 0; i < resolved->depth; i++) {
		const struct function *function =
			frame_function(&writer->stream->frames, resolved->stack[i]);

		json_out_begin_object(json, NULL);
		json_out_address(json, "ip", resolved->addresses[i]);
		if (function->name)
			json_out_string(json, "symbol", function->name);
		if (function->image)
			json_out_string(json, "dso", function->image->short_name);
		if (function->kind == FRAME_INLINED)
			json_out_bool(json, "inlined", true);
		json_out_end_object(json);
	}
	json_out_end_array(json);
}

static struct tacho_error *add_fields(struct sample_writer *writer, const struct sample *sample)
{
	struct json_out *json = &writer->json;
	struct tracepoint_format *format;
	uint64_t number;

	TRY(stream_tracepoint(writer->stream, sample->event, &format));
	if (!format)
		return NULL;
	if (!writer->as_perf)
		json_out_begin_object(json, "fields");
	VEC_FOREACH(field, &format->fields) {
		if (!writer->as_perf && text_starts_with(field->name, "common_"))
			continue;
		bool is_number = field->kind == FIELD_IS_NUMBER && !field->is_pointer &&
				 tracepoint_number(field, sample, 0, &number);

		writer->text.length = 0;
		if (is_number && !writer->as_perf && field->is_signed)
			json_out_i64(json, field->name, (int64_t)number);
		else if (is_number && !writer->as_perf)
			json_out_u64(json, field->name, number);
		else if (is_number && field->is_signed)
			out_i64(&writer->text, (int64_t)number, 0);
		else if (is_number)
			out_u64(&writer->text, number, 0);
		if (is_number ? writer->as_perf
			      : tracepoint_write_field(field, sample, &writer->text))
			json_out_string(json, field->name, out_string(&writer->text));
	}
	if (!writer->as_perf)
		json_out_end_object(json);
	return out_flush(&writer->text);
}

static struct tacho_error *add_sample(void *context, const struct stream_event *event)
{
	struct sample_writer *writer = context;
	const struct resolved_sample *resolved = event->resolved;
	const struct sample *sample = resolved->sample;
	struct json_out *json = &writer->json;

	if (!resolved_is_shown(writer->stream, resolved))
		return NULL;
	json_out_begin_object(json, NULL);
	json_out_u64(json, "timestamp", sample->time);
	json_out_i64(json, "pid", sample->pid);
	json_out_i64(json, "tid", sample->tid);
	if (sample->cpu >= 0)
		json_out_i64(json, "cpu", sample->cpu);
	json_out_string(json, "comm", resolved->thread->comm);
	json_out_string(json, "event", sample->event->name);
	json_out_u64(json, "period", sample->period);
	if (sample->event->attr.sample_type & PERF_SAMPLE_ADDR)
		json_out_address(json, "data_address", sample->address);
	if (sample->event->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE)
		json_out_u64(json, "weight", sample->weight);
	add_frames(writer, resolved);
	TRY(add_fields(writer, sample));
	json_out_end_object(json);
	out_char(json->out, '\n');
	json->needs_comma = writer->as_perf;
	return json->out->failure ? out_flush(json->out) : NULL;
}

static struct tacho_error *add_samples(struct sample_writer *writer, bool with_stacks)
{
	return stream_run(writer->stream, &(struct analysis){.needs = {.detail = DETAIL_FUNCTION,
								       .stacks = with_stacks},
							     .context = writer,
							     .on_event = add_sample});
}

struct tacho_error *print_sample_lines(struct out *out, struct stream *stream, bool with_stacks)
{
	AUTO(sample_writer_free)
	struct sample_writer writer = {.stream = stream, .json.out = out, .text = OUT_MEMORY};

	return add_samples(&writer, with_stacks);
}

static void add_headers(struct json_out *json, const struct stream *stream)
{
	const struct reader_progress *progress = reader_progress(stream->reader);
	const struct recording_info *info = stream->info;
	struct tm parts;
	char date[32];

	json_out_begin_object(json, "headers");
	json_out_u64(json, "header-version", 1);
	if (progress->modified && gmtime_r(&progress->modified, &parts) &&
	    strftime(date, sizeof(date), "%FT%TZ", &parts))
		json_out_string(json, "captured-on", date);
	json_out_u64(json, "data-offset", progress->data_offset);
	json_out_u64(json, "data-size", progress->data_size);
	json_out_u64(json, "feat-offset", progress->data_offset + progress->data_size);
	json_out_string(json, "hostname", info->hostname);
	json_out_string(json, "os-release", info->osrelease);
	json_out_string(json, "arch", info->arch);
	json_out_string(json, "cpu-desc", info->cpu_description);
	json_out_string(json, "cpuid", info->cpuid);
	json_out_u64(json, "nrcpus-online", info->cpus_online);
	json_out_u64(json, "nrcpus-avail", info->cpus_available);
	json_out_string(json, "perf-version", info->version);
	json_out_begin_array(json, "cmdline");
	VEC_FOREACH(word, &info->command_line)
		json_out_string(json, NULL, *word);
	json_out_end_array(json);
	json_out_end_object(json);
}

struct tacho_error *print_perf_json(struct out *out, struct stream *stream)
{
	AUTO(sample_writer_free)
	struct sample_writer writer = {
		.stream = stream, .json.out = out, .text = OUT_MEMORY, .as_perf = true};

	json_out_begin_object(&writer.json, NULL);
	json_out_u64(&writer.json, "linux-perf-json-version", 1);
	add_headers(&writer.json, stream);
	json_out_begin_array(&writer.json, "samples");
	TRY(add_samples(&writer, true));
	json_out_end_array(&writer.json);
	json_out_end_object(&writer.json);
	out_char(out, '\n');
	return NULL;
}
