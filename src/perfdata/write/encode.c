#include "perfdata/write/encode.h"

#include "event/event.h"

#include <limits.h>

void encode_padding(struct out *out, size_t start)
{
	out_repeat(out, '\0', (long)((start - out->length) % 8));
}

size_t encode_begin(struct out *out, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = {.type = type, .misc = misc};
	size_t start = out->length;

	out_bytes(out, &header, sizeof(header));
	return start;
}

void encode_end(struct out *out, size_t start)
{
	encode_padding(out, start);
	uint16_t size = (uint16_t)(out->length - start);

	if (!out->failure)
		memcpy(out->bytes + start + offsetof(struct perf_event_header, size), &size,
		       sizeof(size));
}

void encode_name(struct out *out, size_t start, const char *name)
{
	out_bytes(out, name, strnlen(name, PATH_MAX - 1));
	out_char(out, '\0');
	encode_padding(out, start);
}

size_t encode_mapping(struct out *out, uint16_t misc, const struct mmap_record *mapping)
{
	bool has_id = mapping->build_id.size;
	size_t start = encode_begin(out, PERF_RECORD_MMAP2,
				    misc | (has_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));

	encode_u32(out, (uint32_t)mapping->pid);
	encode_u32(out, (uint32_t)mapping->tid);
	encode_u64(out, mapping->start);
	encode_u64(out, mapping->length);
	encode_u64(out, mapping->file_offset);
	if (has_id) {
		out_char(out, (char)mapping->build_id.size);
		out_repeat(out, '\0', 3);
		out_bytes(out, mapping->build_id.bytes, BUILD_ID_LIMIT);
	} else {
		encode_u32(out, mapping->major);
		encode_u32(out, mapping->minor);
		encode_u64(out, mapping->inode);
		encode_u64(out, mapping->generation);
	}
	encode_u32(out, mapping->protection);
	encode_u32(out, mapping->flags);
	encode_name(out, start, mapping->path);
	return start;
}

void encode_sample_id(struct out *out, const struct event_attr *attr, const struct sample *sample)
{
	uint64_t type = attr->sample_id_all ? attr->sample_type : 0;

	if (type & PERF_SAMPLE_TID) {
		encode_u32(out, (uint32_t)sample->pid);
		encode_u32(out, (uint32_t)sample->tid);
	}
	if (type & PERF_SAMPLE_TIME)
		encode_u64(out, sample->time);
	if (type & PERF_SAMPLE_ID)
		encode_u64(out, sample->id);
	if (type & PERF_SAMPLE_STREAM_ID)
		encode_u64(out, sample->stream_id);
	if (type & PERF_SAMPLE_CPU) {
		encode_u32(out, (uint32_t)sample->cpu);
		encode_u32(out, 0);
	}
	if (type & PERF_SAMPLE_IDENTIFIER)
		encode_u64(out, sample->id);
}

void encode_build_id(struct out *out, uint32_t type, const struct recorded_build_id *entry)
{
	size_t start = encode_begin(out, type, entry->cpumode | MISC_BUILD_ID_SIZE);

	encode_u32(out, (uint32_t)entry->pid);
	out_bytes(out, entry->id.bytes, BUILD_ID_LIMIT);
	out_char(out, (char)entry->id.size);
	out_repeat(out, '\0', 3);
	encode_name(out, start, entry->path);
	encode_end(out, start);
}

uint32_t encoded_attr_size(const struct recording_info *info)
{
	uint32_t size = PERF_ATTR_SIZE_VER0;

	VEC_FOREACH(event, &info->events)
		size = MAX(size, event_attr_size(&(*event)->attr));
	return size;
}

void encode_attr(struct out *out, const struct event_attr *attr, uint32_t size)
{
	struct event_attr sized = *attr;

	sized.size = size;
	out_bytes(out, &sized, size);
}
