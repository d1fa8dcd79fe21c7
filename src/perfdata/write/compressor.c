#include "perfdata/write/compressor.h"

#include "perfdata/write/encode.h"

#include <endian.h>
#include <zstd.h>

enum { METHOD_ZSTD = 1 };

/* Leaves a record room for its header and for padding. */
#define PIECE_SIZE (63 * KIB)

struct compressor {
	ZSTD_CCtx *context;
	int level;
	uint64_t bytes_in, bytes_out;
	char frame[ZSTD_COMPRESSBOUND(COMPRESSOR_INPUT_LIMIT)];
};

struct tacho_error *compressor_create(int level, struct compressor **compressor)
{
	AUTO_FREE struct compressor *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	TRY_ALLOC(made->context = ZSTD_createCCtx());
	made->level = level;
	*compressor = TAKE(made);
	return NULL;
}

void compressor_destroy(struct compressor *compressor)
{
	if (compressor)
		ZSTD_freeCCtx(compressor->context);
	free(compressor);
}

/* This kind of record has no length for its payload, so its padding is a frame that zstd skips. */
static void pad_with_skippable_frame(struct out *out, size_t payload_size)
{
	uint32_t padding = (uint32_t)(-payload_size % 8);

	if (!padding)
		return;
	encode_u32(out, htole32(ZSTD_MAGIC_SKIPPABLE_START));
	encode_u32(out, htole32(padding));
	out_repeat(out, '\0', padding);
}

struct tacho_error *compressor_pack(struct compressor *compressor, const void *records, size_t size,
				    struct out *out)
{
	size_t packed =
		ZSTD_compressCCtx(compressor->context, compressor->frame, sizeof(compressor->frame),
				  records, size, compressor->level);

	if (ZSTD_isError(packed))
		return error_new("cannot compress the recording: %s", ZSTD_getErrorName(packed));
	for (size_t done = 0; done < packed; done += PIECE_SIZE) {
		size_t start = encode_begin(out, RECORD_COMPRESSED, 0);
		size_t piece = MIN(packed - done, PIECE_SIZE);

		out_bytes(out, compressor->frame + done, piece);
		pad_with_skippable_frame(out, piece);
		encode_end(out, start);
	}
	compressor->bytes_in += size;
	compressor->bytes_out += packed;
	return NULL;
}

void compressor_describe(const struct compressor *compressor, struct out *out)
{
	uint64_t packed = compressor->bytes_out;

	encode_u32(out, 0); /* version */
	encode_u32(out, METHOD_ZSTD);
	encode_u32(out, (uint32_t)compressor->level);
	encode_u32(out, packed ? (uint32_t)((compressor->bytes_in + packed / 2) / packed) : 1);
	encode_u32(out, COMPRESSOR_INPUT_LIMIT);
}
