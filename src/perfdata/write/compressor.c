/*
 * Small flushes go on with one zstd frame, so that each can refer to the stacks before it. A large
 * one is cut into slices, which are frames of their own and are packed side by side.
 */
#include "perfdata/write/compressor.h"

#include "base/parallel.h"
#include "base/vec.h"
#include "perfdata/write/encode.h"

#include <zstd.h>

enum { METHOD_ZSTD = 1, WINDOW_LOG = 21, HIGHEST_SMALL_LEVEL = 9, EMPTY_BLOCK = 3 };

#define SLICE_SIZE (512 * KIB)
/* Readers size their buffers by it. */
#define UNPACKED_LIMIT MIB
/* Leaves a record room for its header. */
#define PIECE_SIZE (63 * KIB)

struct slice_packer {
	ZSTD_CCtx *context;
	size_t size;
	char packed[ZSTD_COMPRESSBOUND(SLICE_SIZE) + 8 * EMPTY_BLOCK + 16];
};

struct compressor {
	VEC(struct slice_packer *) packers; /* the first has the frame that goes on */
	int level;
	uint64_t bytes_in, bytes_out;
	const char *records; /* in hand */
	size_t size;
};

struct tacho_error *compressor_create(int level, struct compressor **compressor)
{
	TRY_ALLOC(*compressor = calloc(1, sizeof(**compressor)));
	(*compressor)->level = level;
	return NULL;
}

void compressor_destroy(struct compressor *compressor)
{
	if (!compressor)
		return;
	VEC_FOREACH(packer, &compressor->packers) {
		ZSTD_freeCCtx((*packer)->context);
		free(*packer);
	}
	VEC_FREE(&compressor->packers);
	free(compressor);
}

static struct tacho_error *add_packer(struct compressor *compressor)
{
	AUTO_FREE struct slice_packer *packer = malloc(sizeof(*packer));

	TRY_ALLOC(packer);
	TRY(VEC_RESERVE(&compressor->packers, 1));
	TRY_ALLOC(packer->context = ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(packer->context, ZSTD_c_compressionLevel, compressor->level);
	/* For input of unknown size, the highest levels would take hundreds of megabytes. */
	ZSTD_CCtx_setParameter(packer->context, ZSTD_c_windowLog, WINDOW_LOG);
	if (compressor->level > HIGHEST_SMALL_LEVEL) {
		ZSTD_CCtx_setParameter(packer->context, ZSTD_c_hashLog, WINDOW_LOG - 1);
		ZSTD_CCtx_setParameter(packer->context, ZSTD_c_chainLog, WINDOW_LOG);
	}
	compressor->packers.items[compressor->packers.count++] = TAKE(packer);
	return NULL;
}

/*
 * This kind of record has no length for its payload, so the padding is zstd's own: empty blocks
 * within a frame, and after one a frame that is skipped.
 */
static void pad(struct slice_packer *packer, bool frame_has_ended)
{
	size_t missing = -packer->size % 8;
	const uint8_t skipped[16] = {0x50, 0x2a, 0x4d, 0x18, (uint8_t)missing};

	if (missing && frame_has_ended) {
		memcpy(packer->packed + packer->size, skipped, 8 + missing);
		packer->size += 8 + missing;
	}
	for (; packer->size % 8; packer->size += EMPTY_BLOCK)
		memset(packer->packed + packer->size, 0, EMPTY_BLOCK);
}

static struct tacho_error *pack_slice(void *context, size_t index)
{
	const struct compressor *compressor = context;
	struct slice_packer *packer = compressor->packers.items[index];
	bool ends_frame = compressor->size > SLICE_SIZE;
	ZSTD_inBuffer from = {compressor->records + index * SLICE_SIZE,
			      MIN(compressor->size - index * SLICE_SIZE, SLICE_SIZE), 0};
	ZSTD_outBuffer to = {packer->packed, ZSTD_COMPRESSBOUND(SLICE_SIZE), 0};
	size_t left = ZSTD_compressStream2(packer->context, &to, &from,
					   ends_frame ? ZSTD_e_end : ZSTD_e_flush);

	if (left)
		return error_new("cannot compress the recording: %s", ZSTD_getErrorName(left));
	packer->size = to.pos;
	pad(packer, ends_frame);
	return NULL;
}

struct tacho_error *compressor_pack(struct compressor *compressor, const void *records, size_t size,
				    struct out *out)
{
	size_t slices = (size + SLICE_SIZE - 1) / SLICE_SIZE;

	while (compressor->packers.count < slices)
		TRY(add_packer(compressor));
	compressor->records = records;
	compressor->size = size;
	TRY(parallel_for(slices, pack_slice, compressor));
	for (size_t i = 0; i < slices; i++) {
		const struct slice_packer *packer = compressor->packers.items[i];

		for (size_t done = 0; done < packer->size; done += PIECE_SIZE) {
			size_t start = encode_begin(out, RECORD_COMPRESSED, 0);

			out_bytes(out, packer->packed + done, MIN(packer->size - done, PIECE_SIZE));
			encode_end(out, start);
		}
		compressor->bytes_out += packer->size;
	}
	compressor->bytes_in += size;
	return NULL;
}

void compressor_describe(const struct compressor *compressor, struct out *out)
{
	uint64_t packed = compressor->bytes_out;

	encode_u32(out, 0); /* version */
	encode_u32(out, METHOD_ZSTD);
	encode_u32(out, (uint32_t)compressor->level);
	encode_u32(out, packed ? (uint32_t)((compressor->bytes_in + packed / 2) / packed) : 1);
	encode_u32(out, UNPACKED_LIMIT);
}
