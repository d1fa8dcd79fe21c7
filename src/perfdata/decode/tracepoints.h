/* The tracepoint formats that a recording carries, and the fields of their samples. */
#pragma once

#include "base/out.h"
#include "perfdata/format/record.h"

struct tracepoints;

struct tracepoint_field {
	const char *name;
	enum { FIELD_IS_NUMBER, FIELD_IS_TEXT, FIELD_IS_ARRAY } kind;
	uint32_t offset, size, item_size;
	bool is_signed, is_pointer, is_swapped;
	bool is_dynamic, is_relative; /* the field only says where its data lies */
};

struct tracepoint_format {
	VEC(struct tracepoint_field) fields;

	const char *system, *name, *text;
	size_t size;
	bool is_parsed;
	struct tep_event *event;         /* NULL if the text makes no sense */
	struct print_program *program;   /* NULL if only the library can print it */
	const struct print_node *hazard; /* for the library: not 0 for a sample that is unsafe */
};

/* Gives the name of a kernel address, or NULL, and sets *start.  */
struct address_namer {
	const char *(*name)(void *context, uint64_t address, uint64_t *start);
	void *context;
};

/* Keeps the formats that can be read. Fails only for lack of memory. */
MUST_CHECK struct tacho_error *tracepoints_load(const struct recording_info *info,
						const struct notes *notes,
						struct tracepoints **tracepoints);
void tracepoints_free(struct tracepoints *tracepoints);
DEFINE_AUTO(struct tracepoints, tracepoints_free)

/* As "sched:sched_switch", or NULL. Like a format, it lives as long as the tracepoints. */
const char *tracepoints_name(const struct tracepoints *tracepoints, uint64_t id);
/* NULL if the recording lacks it, or it makes no sense. The latter gets one note. */
MUST_CHECK struct tacho_error *tracepoints_format(struct tracepoints *tracepoints, uint64_t id,
						  struct tracepoint_format **format);
/* Writes the sample as the kernel would, with control characters escaped. With no namer it writes
 * the plain fields. */
MUST_CHECK struct tacho_error *tracepoint_print(struct tracepoints *tracepoints,
						const struct tracepoint_format *format,
						const struct sample *sample,
						const struct address_namer *namer, struct out *out);

/* Find a field once, and then read it from each sample. NULL if there is none of that name. */
const struct tracepoint_field *tracepoint_field(const struct tracepoint_format *format,
						const char *name);
/* The readers give NULL or false for what lies outside the sample. A text may lack its zero byte.
 */
const char *tracepoint_bytes(const struct tracepoint_field *field, const struct sample *sample,
			     size_t *size);
bool tracepoint_number_slow(const struct tracepoint_field *field, const struct sample *sample,
			    size_t index, uint64_t *value);

/* A number, or the item of an array, with its sign extended. */
static inline bool tracepoint_number(const struct tracepoint_field *field,
				     const struct sample *sample, size_t index, uint64_t *value)
{
	uint32_t word;

	if (index || field->is_dynamic || field->is_swapped || field->item_size < sizeof(word) ||
	    field->size != field->item_size || !sample->raw ||
	    (size_t)field->offset + field->size > sample->raw_size)
		return tracepoint_number_slow(field, sample, index, value);
	const char *bytes = (const char *)sample->raw + field->offset;

	if (field->size == sizeof(*value)) {
		memcpy(value, bytes, sizeof(*value));
		return true;
	}
	memcpy(&word, bytes, sizeof(word));
	*value = field->is_signed ? (uint64_t)(int64_t)(int32_t)word : word;
	return true;
}

/* A text as it is, or else numbers in hexadecimal. Nothing is escaped. */
bool tracepoint_write_field(const struct tracepoint_field *field, const struct sample *sample,
			    struct out *out);
