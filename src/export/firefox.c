/* The Firefox Profiler's processed format, version 49, in which each thread has its own tables. */
#include "export/export.h"

#include "base/escape.h"
#include "event/event.h"

/* A category for each enum site_kind. */
#define CATEGORY(name, colour) \
	"{\"name\":\"" name "\",\"color\":\"" colour "\",\"subcategories\":[\"Other\"]}"
#define CATEGORIES                                                                            \
	"[" CATEGORY("User", "yellow") "," CATEGORY("Kernel", "orange") "," CATEGORY(         \
		"JIT",                                                                        \
		"green") "," CATEGORY("Inlined",                                              \
				      "lightblue") "," CATEGORY("Other",                      \
								"grey") "," CATEGORY("State", \
										     "blue") "]"

/* The part of the timeline's sites, nodes or images that one thread uses, numbered from 0. */
struct subset {
	u32_vec place; /* + 1, or 0 */
	u32_vec members;
};

struct firefox_writer {
	struct out *out;
	const struct stack_profile *stacks;
	const struct timeline *timeline;
	struct tracks tracks;
	struct subset nodes, sites, images;
	u32_vec path;
	bool counts_samples; /* every sample weighs the same */
};

static void writer_free(struct firefox_writer *writer)
{
	struct subset *subsets[] = {&writer->nodes, &writer->sites, &writer->images};

	for (size_t i = 0; i < ARRAY_SIZE(subsets); i++) {
		VEC_FREE(&subsets[i]->place);
		VEC_FREE(&subsets[i]->members);
	}
	tracks_free(&writer->tracks);
	VEC_FREE(&writer->path);
}

static struct tacho_error *subset_add(struct subset *subset, uint32_t member)
{
	TRY(VEC_EXTEND_TO(&subset->place, (size_t)member + 1));
	if (subset->place.items[member])
		return NULL;
	subset->place.items[member] = (uint32_t)subset->members.count + 1;
	return VEC_PUSH(&subset->members, member);
}

static void subset_clear(struct subset *subset)
{
	while (subset->members.count)
		subset->place.items[subset->members.items[--subset->members.count]] = 0;
}

/* A stack's prefix must come before it. */
static struct tacho_error *add_stack(struct firefox_writer *writer, uint32_t node)
{
	for (; node != ROOT_NODE && !writer->nodes.place.items[node];
	     node = writer->timeline->nodes.items[node].parent)
		TRY(VEC_PUSH(&writer->path, node));
	while (writer->path.count) {
		node = writer->path.items[--writer->path.count];
		TRY(subset_add(&writer->nodes, node));
		TRY(subset_add(&writer->sites, writer->timeline->nodes.items[node].site));
	}
	return NULL;
}

/* Writes "name":[...], with `index` running over the items. */
#define COLUMN(out, name, count, write_item)                       \
	do {                                                       \
		out_text(out, ",\"" name "\":[");                  \
		for (size_t index = 0; index < (count); index++) { \
			if (index)                                 \
				out_char(out, ',');                \
			write_item;                                \
		}                                                  \
		out_char(out, ']');                                \
	} while (0)

static void write_constant(struct out *out, const char *names, size_t count, const char *value)
{
	for (size_t length; (length = strcspn(names, " "));
	     names += length + (names[length] == ' ')) {
		out_printf(out, ",\"%.*s\":[", (int)length, names);
		for (size_t i = 0; i < count; i++) {
			out_repeat(out, ',', i > 0);
			out_text(out, value);
		}
		out_char(out, ']');
	}
}

static void write_place(struct out *out, const struct subset *subset, uint32_t member)
{
	if (subset->place.items[member])
		out_u64(out, subset->place.items[member] - 1, 0);
	else
		out_text(out, "null");
}

static void write_milliseconds(struct out *out, uint64_t nanoseconds)
{
	out_u64(out, nanoseconds / NS_PER_MS, 0);
	out_char(out, '.');
	out_zero_padded(out, nanoseconds % NS_PER_MS / NS_PER_US, 3);
}

static const struct site *site_at(const struct firefox_writer *writer, size_t index)
{
	return &writer->timeline->sites.items[writer->sites.members.items[index]];
}

static const struct stack_node *node_at(const struct firefox_writer *writer, size_t index)
{
	return &writer->timeline->nodes.items[writer->nodes.members.items[index]];
}

static void write_tables(const struct firefox_writer *writer)
{
	size_t nodes = writer->nodes.members.count, sites = writer->sites.members.count,
	       images = writer->images.members.count;
	struct out *out = writer->out;

	out_printf(out, ",\"stackTable\":{\"length\":%zu", nodes);
	COLUMN(out, "prefix", nodes,
	       write_place(out, &writer->nodes, node_at(writer, index)->parent));
	COLUMN(out, "frame", nodes, write_place(out, &writer->sites, node_at(writer, index)->site));
	COLUMN(out, "category", nodes,
	       out_char(out,
			(char)('0' +
			       writer->timeline->sites.items[node_at(writer, index)->site].kind)));
	COLUMN(out, "subcategory", nodes, out_char(out, '0'));
	out_printf(out, "},\"frameTable\":{\"length\":%zu", sites);
	COLUMN(out, "func", sites, out_u64(out, index, 0));
	COLUMN(out, "category", sites, out_u64(out, site_at(writer, index)->kind, 0));
	write_constant(out, "address", sites, "-1");
	write_constant(out, "inlineDepth subcategory innerWindowID", sites, "0");
	write_constant(out, "nativeSymbol implementation line column", sites, "null");
	out_printf(out, "},\"funcTable\":{\"length\":%zu", sites);
	COLUMN(out, "name", sites, out_u64(out, index, 0));
	COLUMN(out, "resource", sites,
	       out_i64(out,
		       site_at(writer, index)->image
			       ? writer->images.place.items[site_at(writer, index)->image->index] -
					 INT64_C(1)
			       : -1,
		       0));
	write_constant(out, "isJS relevantForJS", sites, "false");
	write_constant(out, "fileName lineNumber columnNumber", sites, "null");
	out_printf(out, "},\"resourceTable\":{\"length\":%zu", images);
	COLUMN(out, "lib", images, out_u64(out, writer->images.members.items[index], 0));
	COLUMN(out, "name", images, out_u64(out, sites + index, 0));
	write_constant(out, "type", images, "1");
	write_constant(out, "host", images, "null");
	out_char(out, '}');
	COLUMN(out, "stringArray", sites + images,
	       out_json_string(out, index < sites
					    ? site_at(writer, index)->name
					    : process_table_image(
						      writer->timeline->stream->table,
						      writer->images.members.items[index - sites])
						      ->short_name));
}

static void write_weight(const struct firefox_writer *writer, const struct timed_sample *sample)
{
	uint64_t weight = (uint64_t)MIN(
		weigh_timed(writer->timeline, writer->stacks->weighing, sample), 0x1p62);

	if (writer->stacks->weighing->in_nanoseconds)
		write_milliseconds(writer->out, weight + NS_PER_US / 2);
	else
		out_u64(writer->out, weight, 0);
}

static void write_samples(const struct firefox_writer *writer, struct track track)
{
	struct out *out = writer->out;

	out_printf(out, ",\"samples\":{\"length\":%zu,\"weightType\":\"%s\"", track.count,
		   !writer->counts_samples && writer->stacks->weighing->in_nanoseconds
			   ? "tracing-ms"
			   : "samples");
	COLUMN(out, "stack", track.count,
	       write_place(out, &writer->nodes, track.samples[index]->stack));
	COLUMN(out, "time", track.count,
	       write_milliseconds(out, track.samples[index]->time - writer->timeline->first_time));
	if (writer->counts_samples)
		COLUMN(out, "weight", track.count, out_char(out, '1'));
	else
		COLUMN(out, "weight", track.count, write_weight(writer, track.samples[index]));
	out_char(out, '}');
}

/* The profiler takes equal ids for one thread or process. */
static void write_id(struct out *out, const char *name, int32_t id, uint32_t earlier)
{
	out_printf(out, earlier ? ",\"%s\":\"%d.%u\"" : ",\"%s\":\"%d\"", name, id, earlier);
}

static struct tacho_error *write_thread(struct firefox_writer *writer, struct track track)
{
	struct out *out = writer->out;

	for (size_t i = 0; i < track.count; i++)
		TRY(add_stack(writer, track.samples[i]->stack));
	for (size_t i = 0; i < writer->sites.members.count; i++)
		if (site_at(writer, i)->image)
			TRY(subset_add(&writer->images, site_at(writer, i)->image->index));
	out_text(out, "{\"name\":");
	out_json_string(out, track.thread->name);
	out_text(out, ",\"processName\":");
	out_json_string(out, track.thread->process);
	write_id(out, "pid", track.thread->pid, track.thread->earlier_processes);
	write_id(out, "tid", track.thread->tid, track.thread->earlier_threads);
	out_printf(out, ",\"isMainThread\":%s",
		   track.thread->pid == track.thread->tid ? "true" : "false");
	out_text(out, ",\"processType\":\"default\",\"processStartupTime\":0,"
		      "\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,"
		      "\"pausedRanges\":[],\"markers\":{\"length\":0");
	write_constant(out, "category data name phase startTime endTime", 0, "");
	out_text(out, "},\"nativeSymbols\":{\"length\":0");
	write_constant(out, "address functionSize libIndex name", 0, "");
	out_char(out, '}');
	write_samples(writer, track);
	write_tables(writer);
	out_char(out, '}');
	subset_clear(&writer->nodes);
	subset_clear(&writer->sites);
	subset_clear(&writer->images);
	return NULL;
}

/* Breakpad's id is the first 16 bytes as a GUID, whose first three fields are little-endian. */
static void write_library(struct out *out, const struct image *image)
{
	static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
	static const char *const keys[] = {
		"{\"name\":", ",\"path\":", ",\"debugName\":", ",\"debugPath\":"};
	char id[BUILD_ID_TEXT_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		out_text(out, keys[i]);
		out_json_string(out, i % 2 ? image->long_name : image->short_name);
	}
	out_text(out, ",\"breakpadId\":\"");
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		out_printf(out, "%02X", image->key.build_id.bytes[order[i]]);
	out_printf(out, "0\",\"codeId\":\"%s\",\"arch\":null}",
		   build_id_format(&image->key.build_id, id));
}

static struct tacho_error *write_meta(const struct firefox_writer *writer)
{
	const struct weighing *weighing = writer->stacks->weighing;
	const struct event_attr *attr = weighing->attr;
	uint64_t interval = attr->freq             ? NS_PER_SECOND / MAX(attr->sample_freq, 1)
			    : event_is_clock(attr) ? attr->sample_period
						   : NS_PER_MS;
	AUTO_OUT struct out title = OUT_MEMORY;
	struct out *out = writer->out;

	stack_profile_title(writer->stacks, &title);
	out_printf(&title, " (%s)", weighing->measure);
	out_text(out, "{\"meta\":{\"version\":24,\"preprocessedProfileVersion\":49,\"processType\":"
		      "0,\"stackwalk\":1,\"startTime\":0,\"symbolicated\":true,\"markerSchema\":[],"
		      "\"usesOnlyOneStackType\":true,\"doesNotUseFrameImplementation\":true,"
		      "\"sourceCodeIsNotOnSearchfox\":true,\"importedFrom\":\"tacho\","
		      "\"categories\":" CATEGORIES ",\"interval\":");
	write_milliseconds(out, MAX(interval, NS_PER_US));
	out_text(out, ",\"product\":");
	out_json_string(out, out_string(&title));
	out_text(out, "},\"pages\":[],\"counters\":[]");
	return out_flush(&title);
}

struct tacho_error *export_firefox(struct out *out, const struct stack_profile *stacks,
				   UNUSED bool inverted)
{
	const struct timeline *timeline = &stacks->timeline;
	AUTO(writer_free)
	struct firefox_writer writer = {.out = out,
					.stacks = stacks,
					.timeline = timeline,
					.counts_samples = !stacks->weighing->is_off_cpu};
	const struct process_table *table = timeline->stream->table;
	size_t images = 0, written = 0;

	TRY(tracks_build(timeline, stacks->weighing, &writer.tracks));
	TRY(VEC_EXTEND_TO(&writer.nodes.place, timeline->nodes.count));
	VEC_FOREACH(sample, &writer.tracks.samples)
		writer.counts_samples &=
			weigh_timed(timeline, stacks->weighing, *sample) ==
			weigh_timed(timeline, stacks->weighing, writer.tracks.samples.items[0]);
	while (process_table_image(table, images))
		images++;
	TRY(write_meta(&writer));
	COLUMN(out, "libs", images, write_library(out, process_table_image(table, index)));
	out_text(out, ",\"threads\":[");
	for (size_t i = 0; i < timeline->threads.count; i++) {
		struct track track = tracks_get(&writer.tracks, timeline, i);

		if (!track.count)
			continue;
		out_repeat(out, ',', written++ > 0);
		TRY(write_thread(&writer, track));
	}
	out_text(out, "]}\n");
	return NULL;
}
