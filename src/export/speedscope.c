/* speedscope's own format: a sampled profile for each thread, in time order. */
#include "export/export.h"

#include "base/json_out.h"

struct speedscope_writer {
	struct json_out json;
	const struct stack_profile *stacks;
	struct tracks tracks;
	struct out text;
	u32_vec sites;
	VEC(double) weights;
};

static void writer_free(struct speedscope_writer *writer)
{
	tracks_free(&writer->tracks);
	out_free(&writer->text);
	VEC_FREE(&writer->sites);
	VEC_FREE(&writer->weights);
}

/* A run of samples with one stack becomes one. */
static struct tacho_error *write_stacks(struct speedscope_writer *writer, struct track track)
{
	const struct timeline *timeline = &writer->stacks->timeline;
	struct json_out *json = &writer->json;

	writer->weights.count = 0;
	json_out_begin_array(json, "samples");
	for (size_t i = 0; i < track.count; i++) {
		if (!i || track.samples[i]->stack != track.samples[i - 1]->stack) {
			TRY(VEC_PUSH(&writer->weights, 0));
			TRY(timeline_stack_sites(timeline, track.samples[i]->stack,
						 &writer->sites));
			json_out_begin_array(json, NULL);
			while (writer->sites.count)
				json_out_u64(json, NULL,
					     writer->sites.items[--writer->sites.count]);
			json_out_end_array(json);
		}
		writer->weights.items[writer->weights.count - 1] +=
			weigh_timed(timeline, writer->stacks->weighing, track.samples[i]);
	}
	json_out_end_array(json);
	return NULL;
}

static struct tacho_error *write_thread(struct speedscope_writer *writer, struct track track)
{
	const struct weighing *weighing = writer->stacks->weighing;
	struct json_out *json = &writer->json;
	double total = 0;

	writer->text.length = 0;
	out_printf(&writer->text, "%s %d: %s", track.thread->name, track.thread->tid,
		   weighing->measure);
	json_out_begin_object(json, NULL);
	json_out_string(json, "type", "sampled");
	json_out_string(json, "name", out_string(&writer->text));
	json_out_string(json, "unit", weighing->in_nanoseconds ? "nanoseconds" : "none");
	TRY(write_stacks(writer, track));
	json_out_begin_array(json, "weights");
	VEC_FOREACH(weight, &writer->weights) {
		json_out_double(json, NULL, *weight);
		total += *weight;
	}
	json_out_end_array(json);
	json_out_u64(json, "startValue", 0);
	json_out_double(json, "endValue", total);
	json_out_end_object(json);
	return NULL;
}

struct tacho_error *export_speedscope(struct out *out, const struct stack_profile *stacks,
				      UNUSED bool inverted)
{
	AUTO(writer_free)
	struct speedscope_writer writer = {
		.json = {.out = out}, .stacks = stacks, .text = OUT_MEMORY};
	struct json_out *json = &writer.json;
	size_t written = 0, busiest = 0, most = 0;

	TRY(tracks_build(&stacks->timeline, stacks->weighing, &writer.tracks));
	stack_profile_title(stacks, &writer.text);
	json_out_begin_object(json, NULL);
	json_out_string(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_out_string(json, "exporter", "tacho@" TACHO_VERSION);
	json_out_string(json, "name", out_string(&writer.text));
	json_out_begin_object(json, "shared");
	json_out_begin_array(json, "frames");
	VEC_FOREACH(site, &stacks->timeline.sites) {
		json_out_begin_object(json, NULL);
		json_out_string(json, "name", site->name);
		json_out_string(json, "file", site_object(site));
		json_out_end_object(json);
	}
	json_out_end_array(json);
	json_out_end_object(json);
	json_out_begin_array(json, "profiles");
	for (size_t i = 0; i < stacks->timeline.threads.count; i++) {
		struct track track = tracks_get(&writer.tracks, &stacks->timeline, i);

		busiest = track.count > most ? written : busiest;
		most = MAX(most, track.count);
		written += track.count > 0;
		if (track.count)
			TRY(write_thread(&writer, track));
	}
	json_out_end_array(json);
	json_out_u64(json, "activeProfileIndex", busiest);
	json_out_end_object(json);
	out_char(out, '\n');
	return out_flush(&writer.text);
}
