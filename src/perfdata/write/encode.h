/* Builds feature sections and records, in this machine's byte order, at the end of a buffer. */
#pragma once

#include "base/out.h"
#include "perfdata/format/record.h"

static inline void encode_u32(struct out *out, uint32_t value)
{
	out_bytes(out, &value, sizeof(value));
}

static inline void encode_u64(struct out *out, uint64_t value)
{
	out_bytes(out, &value, sizeof(value));
}

/* Pads with zeros until the bytes since `start` are a multiple of eight. */
void encode_padding(struct out *out, size_t start);

/* Returns where the record starts, for encode_end, which pads it and sets its size. */
size_t encode_begin(struct out *out, uint32_t type, uint16_t misc);
void encode_end(struct out *out, size_t start);

/* A name within a record: terminated, and padded to eight bytes from the record's start. */
void encode_name(struct out *out, size_t start, const char *name);

/* An MMAP2 record up to its sample_id. Returns where it starts. */
size_t encode_mapping(struct out *out, uint16_t misc, const struct mmap_record *mapping);

/* The fields that end a kernel record other than a sample. */
void encode_sample_id(struct out *out, const struct event_attr *attr, const struct sample *sample);

/* As a record, or with a type of 0 as an entry of the build ID feature. */
void encode_build_id(struct out *out, uint32_t type, const struct recorded_build_id *entry);

/* The smallest attribute size that holds every event's fields. */
uint32_t encoded_attr_size(const struct recording_info *info);
void encode_attr(struct out *out, const struct event_attr *attr, uint32_t size);

/* Writes nothing and returns false if the info has nothing to say in that feature. */
bool encode_feature(struct out *out, const struct recording_info *info, enum feature feature);
