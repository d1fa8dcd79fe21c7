/* pprof's profile.proto. An address is a position in its object, which maps at 0. */
#include "export/export.h"

#include <math.h>

#include "base/escape.h"
#include "base/text.h"
#include "stream/ahead/preload.h"

/* The field numbers of each message. */
enum {
	SAMPLE_TYPE = 1,
	SAMPLE,
	MAPPING,
	LOCATION,
	FUNCTION,
	STRING,
	DURATION = 10,
	PERIOD_TYPE,
	PERIOD,
	COMMENT,
	DEFAULT_TYPE
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum {
	ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES
};
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

struct mapped {
	const struct image *image;
	uint64_t limit;
	bool has_lines;
};

/* The first failure sticks. */
struct value_column {
	const struct weighing *weighing;
	size_t number;
};

struct event_columns {
	size_t first, end;
	const char *core_type;
};

struct encoder {
	VEC(struct event_columns) events;
	VEC(struct value_column) columns;
	VEC(double) values;
	struct out *out;
	const struct stack_profile *stacks;
	struct out message, inner;
	struct interner strings, functions;
	VEC(struct mapped) images;
	u32_vec sites;
	struct tacho_error *error;
};

static void encoder_free(struct encoder *encoder)
{
	out_free(&encoder->message);
	out_free(&encoder->inner);
	interner_free(&encoder->strings);
	interner_free(&encoder->functions);
	VEC_FREE(&encoder->images);
	VEC_FREE(&encoder->sites);
	VEC_FREE(&encoder->events);
	VEC_FREE(&encoder->columns);
	VEC_FREE(&encoder->values);
	tacho_error_free(encoder->error);
}

static void put_number(struct out *out, unsigned field, uint64_t value)
{
	if (!value)
		return;
	out_varint(out, field << 3);
	out_varint(out, value);
}

/* Empties `bytes`. */
static void put_bytes(struct out *out, unsigned field, struct out *bytes)
{
	out_varint(out, field << 3 | 2);
	out_varint(out, bytes->length);
	if (bytes->length)
		out_bytes(out, bytes->bytes, bytes->length);
	bytes->length = 0;
}

static uint32_t string_id(struct encoder *encoder, const char *text)
{
	uint32_t id = 0;

	if (!encoder->error)
		encoder->error = intern_string(&encoder->strings, text ? text : "", &id);
	return id;
}

static const char *unit_of(const struct weighing *weighing)
{
	return weighing->in_nanoseconds ? "nanoseconds" : "count";
}

static void put_type(struct encoder *encoder, unsigned field, const char *name, const char *unit)
{
	put_number(&encoder->message, TYPE_NAME, string_id(encoder, name));
	put_number(&encoder->message, TYPE_UNIT, string_id(encoder, unit));
	put_bytes(encoder->out, field, &encoder->message);
}

static void put_label(struct encoder *encoder, const char *key, const char *text, int32_t number)
{
	if (text ? !*text : number <= 0)
		return;
	put_number(&encoder->inner, LABEL_KEY, string_id(encoder, key));
	put_number(&encoder->inner, text ? LABEL_TEXT : LABEL_NUMBER,
		   text ? string_id(encoder, text) : (uint64_t)number);
	put_bytes(&encoder->message, SAMPLE_LABEL, &encoder->inner);
}

static bool is_exported(const struct stack_profile *stacks, const struct weighing *weighing)
{
	return !weighing->core_type || weighing == stacks->weighing;
}

/* Finds the columns that each event counts in, which are few however many there are. */
static struct tacho_error *list_columns(struct encoder *encoder)
{
	const struct stack_profile *stacks = encoder->stacks;

	for (size_t event = 0; event < stack_profile_info(stacks)->events.count; event++) {
		struct event_columns own = {.first = encoder->columns.count};
		size_t number = 0;

		VEC_FOREACH(weighing, &stacks->weighings.list) {
			own.core_type = own.core_type ?: weighing->events[event].core_type;
			if (is_exported(stacks, weighing) && weighing_counts(weighing, event))
				TRY(VEC_PUSH(&encoder->columns,
					     (struct value_column){.weighing = weighing,
								   .number = number}));
			number += is_exported(stacks, weighing);
		}
		own.end = encoder->columns.count;
		TRY(VEC_PUSH(&encoder->events, own));
		TRY(VEC_EXTEND_TO(&encoder->values, number));
	}
	return NULL;
}

/* `later` leads from a total to the next one of the same sample, or to 0. */
static void put_values(struct encoder *encoder, uint32_t index, const uint32_t *later)
{
	const struct timeline *timeline = &encoder->stacks->timeline;
	uint64_t samples = 0;

	do {
		const struct stack_total *total = &timeline->totals.items[index];
		size_t event = timeline->sources.items[total->source].event;
		const struct event_columns *own = &encoder->events.items[event];

		samples += weighing_counts(encoder->stacks->weighing, event) ? total->tally.samples
									     : 0;
		for (size_t i = own->first; i < own->end; i++)
			encoder->values.items[encoder->columns.items[i].number] +=
				weigh_total(timeline, encoder->columns.items[i].weighing, total)
					.sum;
	} while ((index = later[index]));
	out_varint(&encoder->inner, samples);
	VEC_FOREACH(value, &encoder->values) {
		out_varint(&encoder->inner, *value ? (uint64_t)llround(MIN(*value, 0x1p62)) : 0);
		*value = 0;
	}
	put_bytes(&encoder->message, SAMPLE_VALUES, &encoder->inner);
}

static struct tacho_error *put_sample(struct encoder *encoder, uint32_t index,
				      const uint32_t *later)
{
	const struct stack_profile *stacks = encoder->stacks;
	const struct timeline *timeline = &stacks->timeline;
	const struct stack_total *total = &timeline->totals.items[index];
	const struct sample_source *source = &timeline->sources.items[total->source];

	TRY(timeline_stack_sites(timeline, total->stack, &encoder->sites));
	VEC_FOREACH(site, &encoder->sites)
		out_varint(&encoder->inner, (uint64_t)*site + 1);
	put_bytes(&encoder->message, SAMPLE_LOCATIONS, &encoder->inner);
	put_values(encoder, index, later);
	put_label(encoder, "host", stack_profile_info(stacks)->hostname, 0);
	put_label(encoder, "process", source->process, 0);
	put_label(encoder, "thread", source->name, 0);
	put_label(encoder, "cgroup", source->cgroup, 0);
	put_label(encoder, "core_type", encoder->events.items[source->event].core_type, 0);
	put_label(encoder, "pid", NULL, timeline->threads.items[source->thread].pid);
	put_label(encoder, "tid", NULL, timeline->threads.items[source->thread].tid);
	put_bytes(encoder->out, SAMPLE, &encoder->message);
	return NULL;
}

/* A sample has a value for every event, so those with the same stack and labels share one. */
static struct tacho_error *put_samples(struct encoder *encoder)
{
	const struct timeline *timeline = &encoder->stacks->timeline;
	AUTO_FREE uint32_t *later = calloc(timeline->totals.count + 1, sizeof(*later));
	AUTO(interner_free) struct interner keys = {0};
	AUTO_VEC u32_vec firsts = {0};

	TRY_ALLOC(later);
	TRY(list_columns(encoder));
	for (uint32_t i = 0, id; i < timeline->totals.count; i++) {
		const struct stack_total *total = &timeline->totals.items[i];
		const struct sample_source *source = &timeline->sources.items[total->source];
		const char *core_type = encoder->events.items[source->event].core_type;
		uint64_t key[] = {(uint64_t)total->stack << 32 | source->thread,
				  (uintptr_t)source->name, (uintptr_t)source->process,
				  (uintptr_t)source->cgroup,
				  core_type ? hash_bytes(core_type, strlen(core_type)) : 0};

		TRY(intern(&keys, key, sizeof(key), &id));
		if (id == firsts.count) {
			TRY(VEC_PUSH(&firsts, i));
		} else {
			ASSUME(firsts.items);
			later[i] = later[firsts.items[id]];
			later[firsts.items[id]] = i;
		}
	}
	VEC_FOREACH(first, &firsts)
		TRY(put_sample(encoder, *first, later));
	return NULL;
}

static struct tacho_error *put_line(struct encoder *encoder, const char *name,
				    struct source_frame source)
{
	uint32_t key[] = {string_id(encoder, name), string_id(encoder, source.file)}, id;
	size_t known = encoder->functions.keys.count;

	TRY(intern(&encoder->functions, key, sizeof(key), &id));
	if (id == known) {
		put_number(&encoder->inner, ID, (uint64_t)id + 1);
		put_number(&encoder->inner, FUNCTION_NAME, key[0]);
		put_number(&encoder->inner, FUNCTION_FILE, key[1]);
		put_bytes(encoder->out, FUNCTION, &encoder->inner);
	}
	put_number(&encoder->inner, LINE_FUNCTION, (uint64_t)id + 1);
	put_number(&encoder->inner, LINE_NUMBER, source.line);
	put_bytes(&encoder->message, LOCATION_LINE, &encoder->inner);
	return NULL;
}

static struct tacho_error *put_location(struct encoder *encoder, const struct site *site)
{
	struct frames *frames = &encoder->stacks->stream->frames;
	uint64_t position = frames->frames.items[site->frame].position;
	struct source_frame source = {0};

	put_number(&encoder->message, ID,
		   (uint64_t)(site - encoder->stacks->timeline.sites.items) + 1);
	put_number(&encoder->message, LOCATION_MAPPING,
		   site->image ? (uint64_t)site->image->index + 1 : 0);
	put_number(&encoder->message, LOCATION_ADDRESS, position);
	for (uint32_t frame = site->frame; frame != NO_FRAME;
	     frame = frames->frames.items[frame].caller) {
		TRY(frame_source(frames, frame, &source));
		TRY(put_line(encoder,
			     frame == site->frame ? site->name
						  : frame_function(frames, frame)->name,
			     source));
	}
	put_bytes(encoder->out, LOCATION, &encoder->message);
	if (!site->image)
		return NULL;
	TRY(VEC_EXTEND_TO(&encoder->images, (size_t)site->image->index + 1));
	struct mapped *mapped = &encoder->images.items[site->image->index];
	*mapped = (struct mapped){.image = site->image,
				  .limit = MAX(mapped->limit, position + 1),
				  .has_lines = mapped->has_lines || source.file};
	return NULL;
}

static void put_mapping(struct encoder *encoder, const struct mapped *mapped)
{
	struct out *message = &encoder->message;
	char id[BUILD_ID_TEXT_SIZE];

	put_number(message, ID, (uint64_t)mapped->image->index + 1);
	put_number(message, MAPPING_LIMIT, mapped->limit);
	put_number(message, MAPPING_FILE, string_id(encoder, mapped->image->long_name));
	put_number(message, MAPPING_BUILD_ID,
		   string_id(encoder, build_id_format(&mapped->image->key.build_id, id)));
	for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		put_number(message, field, field == MAPPING_HAS_FUNCTIONS || mapped->has_lines);
	put_bytes(encoder->out, MAPPING, message);
}

static void put_comment(void *context, const char *text)
{
	struct encoder *encoder = context;

	put_number(encoder->out, COMMENT, string_id(encoder, text));
}

static void put_description(struct encoder *encoder)
{
	const struct stack_profile *stacks = encoder->stacks;
	const struct event_attr *attr = stacks->weighing->attr;

	put_type(encoder, SAMPLE_TYPE, "samples", "count");
	VEC_FOREACH(weighing, &stacks->weighings.list) {
		if (is_exported(stacks, weighing))
			put_type(encoder, SAMPLE_TYPE, weighing->name, unit_of(weighing));
		if (weighing->is_merged)
			put_comment(encoder, weighing->measure);
	}
	put_type(encoder, PERIOD_TYPE, stacks->weighing->name, unit_of(stacks->weighing));
	put_number(encoder->out, PERIOD,
		   !attr->freq                        ? attr->sample_period
		   : stacks->weighing->in_nanoseconds ? NS_PER_SECOND / MAX(attr->sample_freq, 1)
						      : 1);
	put_number(encoder->out, DEFAULT_TYPE, string_id(encoder, stacks->weighing->name));
	put_number(encoder->out, DURATION,
		   stacks->timeline.last_time - stacks->timeline.first_time);
	stream_state_trust(stacks->stream,
			   &(struct notes){.emit = put_comment, .context = encoder});
}

struct tacho_error *export_pprof(struct out *out, const struct stack_profile *stacks,
				 UNUSED bool inverted)
{
	AUTO(encoder_free)
	struct encoder encoder = {
		.out = out, .stacks = stacks, .message = OUT_MEMORY, .inner = OUT_MEMORY};

	string_id(&encoder, "");
	put_description(&encoder);
	TRY(put_samples(&encoder));
	TRY(preload_sources(&stacks->stream->frames));
	VEC_FOREACH(site, &stacks->timeline.sites)
		TRY(put_location(&encoder, site));
	/* pprof takes the first mapping for the program. */
	for (int kernel = 0; kernel < 2; kernel++)
		VEC_FOREACH(mapped, &encoder.images)
			if (mapped->image && (mapped->image->key.kind != OBJECT_FILE) == kernel)
				put_mapping(&encoder, mapped);
	VEC_FOREACH(text, &encoder.strings.keys) {
		out_terminal_text(&encoder.message, text->bytes, 0);
		put_bytes(out, STRING, &encoder.message);
	}
	TRY(TAKE(encoder.error));
	return error_first(out_flush(&encoder.message), out_flush(&encoder.inner));
}
