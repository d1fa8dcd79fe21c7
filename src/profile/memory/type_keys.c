#include "profile/memory/type_keys.h"

#include "profile/profile.h"

#include <inttypes.h>

enum { POSITION_BITS = 44, LONGEST_INSTRUCTION = 15 };
#define LEAST_STATED_SHARE 1.0

struct named_access {
	struct data_access access;
	uint32_t values[TYPE_FACETS];
};

/* It has no padding. */
struct access_key {
	const struct data_type *type, *indexed;
	uint64_t offset;
	uint32_t kind;
	uint16_t width, is_global;
};

struct undescribed_image {
	const char *name;
	uint64_t samples;
};

struct type_memo {
	struct interner keys;
	VEC(struct named_access) accesses; /* by key */
	struct map by_instruction, by_value;
	VEC(struct undescribed_image) undescribed; /* by the image's index */
	uint64_t samples, imprecise, unusable;
	uint64_t sample_number; /* of `latest` */
	uint32_t latest;
};

static const char *const kind_names[] = {
	[DATA_UNKNOWN] = "(unknown)",        [DATA_UNDESCRIBED] = "(unknown)",
	[DATA_STACK] = "(stack operation)",  [DATA_CANARY] = "(stack canary)",
	[DATA_NONE] = "(no memory operand)", [DATA_FETCH] = "(instruction fetch)"};

/* Types that only share a name get a row each. */
static struct tacho_error *keep_text(struct profile *profile, struct out *text, uint64_t signature,
				     uint32_t *value)
{
	size_t length = text->length;

	out_char(text, '\0');
	out_bytes(text, &signature, sizeof(signature));
	TRY(out_flush(text));
	TRY(intern(&profile->texts, text->bytes, signature ? text->length : length, value));
	return NULL;
}

static void write_cache_lines(const struct profile *profile, const struct type_field *field,
			      struct out *text)
{
	uint64_t size = cache_line_size(profile->stream->info), first = field->offset / size;
	const struct data_type *array = field->indexed;
	uint64_t last = array && array->length
				? (field->offset + array->size - array->element->size) / size
				: first;

	if (array && array->is_open)
		out_printf(text, ": cache-lines from %" PRIu64, first);
	else if (last > first)
		out_printf(text, ": cache-lines %" PRIu64 "-%" PRIu64, first, last);
	else
		out_printf(text, ": cache-line %" PRIu64, first);
}

static struct tacho_error *name_access(struct profile *profile, struct named_access *named)
{
	const struct data_access *access = &named->access;
	const struct type_field *field = &access->field;
	AUTO_OUT struct out text = OUT_MEMORY, path = OUT_MEMORY;

	for (enum type_facet facet = 0; facet < TYPE_FACETS; facet++) {
		text.length = 0;
		out_text(&text, field->type ? type_name(access->catalog, field->type)
					    : kind_names[access->kind]);
		if (field->type && facet == TYPE_OFFSET) {
			bool is_padding = !field_write(field, access->width, &path).size;

			out_printf(&text, " +%#" PRIx64 " (%s)", field->offset,
				   is_padding    ? "padding"
				   : path.length ? out_string(&path) + 1
						 : "no field");
		} else if (field->type && facet == TYPE_CACHE_LINE) {
			write_cache_lines(profile, field, &text);
		}
		TRY(keep_text(profile, &text,
			      field->type && field->type->kind == TYPE_RECORD
				      ? field->type->signature
				      : 0,
			      &named->values[facet]));
	}
	return error_first(out_flush(&path), field->type ? TAKE(access->catalog->failure) : NULL);
}

static struct tacho_error *number_access(struct profile *profile, const struct data_access *access,
					 uint32_t *id)
{
	struct type_memo *memo = profile->types;
	struct named_access named = {.access = *access};
	struct access_key key = {.type = access->field.type,
				 .indexed = access->field.indexed,
				 .offset = access->field.offset,
				 .kind = access->kind,
				 .width = access->width,
				 .is_global = access->is_global};

	if (intern_find(&memo->keys, &key, sizeof(key), id))
		return NULL;
	TRY(name_access(profile, &named));
	TRY(VEC_RESERVE(&memo->accesses, 1));
	TRY(intern(&memo->keys, &key, sizeof(key), id));
	memo->accesses.items[memo->accesses.count++] = named;
	return map_put(&memo->by_value, named.values[TYPE_OFFSET], *id);
}

static struct tacho_error *find_by_instruction(struct profile *profile,
					       const struct resolved_sample *resolved, uint32_t *id)
{
	struct image *image = resolved->leaf_image;
	/* An image with code is far smaller than these bits can count. */
	uint64_t key = image ? (uint64_t)(image->index + 1) << POSITION_BITS |
				       resolved->leaf_position % (UINT64_C(1) << POSITION_BITS)
			     : 0;
	const uint32_t *known = map_find(&profile->types->by_instruction, key);
	struct data_access access;

	if (known) {
		*id = *known;
		return NULL;
	}
	TRY(instruction_access(profile->stream->table, image, resolved->leaf_position, &access));
	TRY(number_access(profile, &access, id));
	return map_put(&profile->types->by_instruction, key, *id);
}

static struct tacho_error *count_undescribed(struct type_memo *memo, const struct image *image)
{
	size_t index = image ? image->index + 1 : 0;

	TRY(VEC_EXTEND_TO(&memo->undescribed, index + 1));
	memo->undescribed.items[index].name = image ? image->short_name : UNKNOWN_NAME;
	memo->undescribed.items[index].samples++;
	return NULL;
}

static struct tacho_error *find_access(struct profile *profile,
				       const struct resolved_sample *resolved, uint32_t *id)
{
	const struct sample *sample = resolved->sample;
	struct type_memo *memo = profile->types;
	bool is_exact = sample_ip_is_exact(sample);
	struct data_access access = {0};
	struct data_place place;

	memo->samples++;
	if (sample->address && sample->address - sample->ip < LONGEST_INSTRUCTION)
		return number_access(profile, &(struct data_access){.kind = DATA_FETCH}, id);
	/* The address shows that there was an access, and the instruction may not be the one. */
	if (is_exact || !sample->address) {
		TRY(find_by_instruction(profile, resolved, id));
		access = memo->accesses.items[*id].access;
	}
	if (sample->address && access_needs_address(&access)) {
		TRY(data_place_find(profile->stream->table, resolved->thread, sample->address,
				    &place));
		if (place.is_linked)
			TRY(access_by_address(profile->stream->table, place.image,
					      place.linked_address, &access));
		TRY(number_access(profile, &access, id));
	}
	memo->imprecise += !is_exact && !sample->address && access.kind != DATA_UNDESCRIBED;
	memo->unusable += !is_exact && sample->address && access.kind != DATA_TYPED;
	return access.kind == DATA_UNDESCRIBED ? count_undescribed(memo, resolved->leaf_image)
					       : NULL;
}

struct tacho_error *type_key_of(struct profile *profile, const struct key_input *input,
				uint64_t *value)
{
	if (!profile->types)
		TRY_ALLOC(profile->types = calloc(1, sizeof(*profile->types)));
	struct type_memo *memo = profile->types;

	if (!memo->samples || memo->sample_number != profile->stream->trust.samples)
		TRY(find_access(profile, input->resolved, &memo->latest));
	memo->sample_number = profile->stream->trust.samples;
	ASSUME(memo->accesses.items);
	*value = memo->accesses.items[memo->latest]
			 .values[*(const enum type_facet *)input->key->context];
	return NULL;
}

const struct data_access *type_key_access(const struct profile *profile, uint64_t value,
					  uint32_t *whole)
{
	const struct type_memo *memo = profile->types;
	const struct named_access *named = &memo->accesses.items[*map_find(&memo->by_value, value)];

	*whole = named->values[TYPE_WHOLE];
	return &named->access;
}

void type_keys_state(const struct profile *profile, const struct notes *notes)
{
	const struct type_memo *memo = profile->types;
	struct undescribed_image most = {0};
	uint64_t undescribed = 0;

	if (!memo)
		return;
	double all = (double)memo->samples;

	VEC_FOREACH(image, &memo->undescribed) {
		undescribed += image->samples;
		most = image->samples > most.samples ? *image : most;
	}
	if (percent_of((double)undescribed, all) >= LEAST_STATED_SHARE)
		note(notes,
		     "%.0f%% of the samples have no type because their code has no DWARF, most of "
		     "them in %s; build with -g, or install the debug package",
		     percent_of((double)undescribed, all), most.name);
	if (memo->imprecise)
		note(notes,
		     "%" PRIu64 " samples are not precise: their types are those of an instruction "
		     "that may come after the access that took the time; use 'tacho mem record', "
		     "or "
		     "an event with :pp",
		     memo->imprecise);
	if (memo->unusable)
		note(notes,
		     "%" PRIu64
		     " samples have no type because their instruction may come after the "
		     "access, and their address is in no global; use 'tacho mem record', or an "
		     "event "
		     "with :pp",
		     memo->unusable);
}

void type_memo_destroy(struct type_memo *memo)
{
	if (!memo)
		return;
	interner_free(&memo->keys);
	VEC_FREE(&memo->accesses);
	map_free(&memo->by_instruction);
	map_free(&memo->by_value);
	VEC_FREE(&memo->undescribed);
	free(memo);
}
