#include "profile/memory/memory_place.h"

#include "base/text.h"
#include "perfdata/format/cursor.h"
#include "symbol/code.h"

enum {
	USUAL_LINE_SIZE = 64,
	SMALLEST_LINE = 16,
	LARGEST_LINE = 1024,
	FEATURE_CACHE_LINE_SIZE = 34
};
/* The anonymous part of a .bss may have been split by mprotect or madvise. */
enum { BSS_PIECE_LIMIT = 4, DATA_PIECE_LIMIT = 8 };

/* The data mapping of the file whose .bss an anonymous mapping may be, or NULL. */
static const struct mapping *file_before(struct address_space *space, const struct mapping *mapping)
{
	for (int i = 0;
	     i < BSS_PIECE_LIMIT && mapping && mapping->image->key.kind == OBJECT_NAMELESS; i++)
		mapping = address_space_find(space, mapping->start - 1);
	return mapping && mapping->image->key.kind == OBJECT_FILE ? mapping : NULL;
}

/* The file's code, which lies before its data with at most a few mappings between; or NULL. */
static const struct mapping *code_before(struct address_space *space, const struct mapping *data)
{
	const struct mapping *mapping = data;

	for (int i = 0; i < DATA_PIECE_LIMIT && mapping && mapping->image == data->image; i++) {
		if (mapping->executable)
			return mapping;
		mapping = address_space_find(space, mapping->start - 1);
	}
	return NULL;
}

/* Segments may share a page of the file, and .bss has no place there, so the code is surer. */
static bool find_linked(struct address_space *space, const struct mapping *mapping,
			struct object *object, uint64_t address, uint64_t *linked)
{
	const struct mapping *code =
		mapping->image->key.kind == OBJECT_FILE ? code_before(space, mapping) : NULL;
	uint64_t shift;

	if (!code || !object_code_shift(object, code->start + code->to_position,
					code->end - code->start, &shift))
		return object_data_address(object, address + mapping->to_position, linked);
	*linked = address + code->to_position + shift;
	return object_is_loaded_at(object, *linked);
}

struct tacho_error *data_place_find(struct process_table *table, const struct thread *thread,
				    uint64_t address, struct data_place *place)
{
	const struct mapping *mapping = address_space_find(thread->space, address);
	struct object *object;
	uint64_t linked;

	if (!mapping && address)
		mapping = process_table_find_kernel(table, address);
	*place = (struct data_place){.mapping = mapping, .image = mapping ? mapping->image : NULL};
	if (mapping && mapping->image->key.kind == OBJECT_NAMELESS)
		mapping = file_before(thread->space, mapping);
	if (!mapping || mapping->image->key.kind == OBJECT_JIT || mapping->image->only_symbol.name)
		return NULL;
	TRY(image_object(table, mapping->image, &object));
	if (!find_linked(thread->space, mapping, object, address, &linked))
		return NULL;
	place->is_linked = true;
	place->image = mapping->image;
	place->linked_address = linked;
	return object_variable(object, linked, &place->variable);
}

bool sample_ip_is_exact(const struct sample *sample)
{
	const struct event_attr *attr = &sample->event->attr;

	if (attr->type == PERF_TYPE_SOFTWARE)
		return attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
		       attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		       attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ||
		       attr->config == PERF_COUNT_SW_ALIGNMENT_FAULTS;
	return sample->misc & PERF_RECORD_MISC_EXACT_IP || attr->precise_ip >= 2;
}

struct tacho_error *instruction_access(struct process_table *table, struct image *image,
				       uint64_t position, struct data_access *access)
{
	struct object *object;

	*access = (struct data_access){.kind = DATA_UNDESCRIBED};
	if (!image || image->key.kind == OBJECT_JIT || image->key.kind == OBJECT_NAMELESS ||
	    image->only_symbol.name)
		return NULL;
	TRY(image_object(table, image, &object));
	return object_data_access(object, position, access);
}

struct tacho_error *access_by_address(struct process_table *table, struct image *image,
				      uint64_t linked_address, struct data_access *access)
{
	struct data_access found;
	struct object *object;

	TRY(image_object(table, image, &object));
	TRY(object_variable_access(object, linked_address, &found));
	found.width = access->width;
	if (found.kind == DATA_TYPED || access->is_global)
		*access = found;
	return NULL;
}

const char *data_place_object_name(const struct data_place *place)
{
	if (!place->image)
		return UNKNOWN_NAME;
	return text_equal(place->image->short_name, "//anon") ? "anon" : place->image->short_name;
}

unsigned cache_line_size(const struct recording_info *info)
{
	const struct feature_bytes *feature = &info->features[FEATURE_CACHE_LINE_SIZE];

	if (!feature->bytes)
		return USUAL_LINE_SIZE;
	struct cursor cursor = cursor_over(feature->bytes, feature->size, info->swapped);
	uint32_t size = cursor_u32(&cursor);
	return size < SMALLEST_LINE || size > LARGEST_LINE || size & (size - 1) ? USUAL_LINE_SIZE
										: size;
}

const struct recorded_memory_range *physical_range(const struct recording_info *info,
						   uint64_t physical_address)
{
	const struct recorded_memory_range *ranges = info->memory_ranges.items;
	size_t low = 0, high = physical_address ? info->memory_ranges.count : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (physical_address < ranges[middle].start)
			high = middle;
		else if (physical_address >= ranges[middle].end)
			low = middle + 1;
		else
			return &ranges[middle];
	}
	return NULL;
}

int physical_node(const struct recording_info *info, uint64_t physical_address)
{
	const struct recorded_memory_range *range = physical_range(info, physical_address);

	if (range)
		return (int)range->node;
	return physical_address && !info->memory_ranges.count && info->nodes.count == 1
		       ? (int)info->nodes.items[0].node
		       : NO_NODE;
}
