#include "view/export.h"

#define ZLIB_CONST
#include <zlib.h>

const struct export_format export_formats[] = {
	{"folded", ".folded", {.under_command = true}, .write = export_folded},
	{"svg", ".svg", {.under_command = true}, .write = export_svg},
	{"html", ".html", {.keeps_times = true, .under_command = true}, true, .write = export_html},
	{"pprof", ".pb", {.by_address = true}, true, true, export_pprof},
	{"speedscope", ".speedscope.json", {.keeps_times = true}, .write = export_speedscope},
	{"firefox", ".json", {.keeps_times = true}, .write = export_firefox},
	{0},
};

static struct tacho_error *write_gzip(struct out *out, const char *bytes, size_t size)
{
	enum { WINDOW_AND_GZIP_HEADER = 15 + 16, MEMORY_LEVEL = 8 };
	z_stream stream = {.next_in = (const Bytef *)bytes};
	Bytef packed[64 * KIB];
	int status;

	TRY_ALLOC(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, WINDOW_AND_GZIP_HEADER,
			       MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
	do {
		uInt more = (uInt)MIN(size, MIB - stream.avail_in);

		stream.avail_in += more;
		size -= more;
		stream.next_out = packed;
		stream.avail_out = sizeof(packed);
		status = deflate(&stream, size ? Z_NO_FLUSH : Z_FINISH);
		out_bytes(out, packed, sizeof(packed) - stream.avail_out);
	} while (status == Z_OK);
	deflateEnd(&stream);
	return status == Z_STREAM_END ? NULL : error_new("zlib failed with code %d", status);
}

struct tacho_error *export_write(struct out *out, const struct export_format *format,
				 const struct picture *picture, bool inverted, bool gzip)
{
	AUTO_OUT struct out plain = OUT_MEMORY;

	if (!gzip && !format->is_gzipped)
		return format->write(out, picture, inverted);
	TRY(format->write(&plain, picture, inverted));
	TRY(out_flush(&plain));
	return write_gzip(out, plain.bytes, plain.length);
}
