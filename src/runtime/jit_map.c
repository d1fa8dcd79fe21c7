#include "runtime/jit_table.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>

#define CHUNK_SIZE (256 * KIB)

static bool scan_hex(char **cursor, uint64_t *value)
{
	*cursor += strspn(*cursor, " \t");
	if (!isxdigit((unsigned char)**cursor))
		return false;
	*value = strtoull(*cursor, cursor, 16);
	return **cursor == ' ' || **cursor == '\t';
}

static struct tacho_error *read_line(char *line, struct jit_table *table)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	uint64_t start, size;

	if (text_starts_with(line, byte_order_mark))
		line += strlen(byte_order_mark);
	if (!scan_hex(&line, &start) || !scan_hex(&line, &size))
		return NULL;
	return jit_table_add(
		table,
		&(struct jit_function){
			.symbol = {.name = text_trim(line), .start = start, .size = size}},
		0);
}

struct tacho_error *jit_map_read(int fd, bool may_grow, uint64_t *offset, struct jit_table *table)
{
	AUTO_FREE char *chunk = malloc(CHUNK_SIZE + 1);
	bool inside_long_line = false;

	TRY_ALLOC(chunk);
	for (ssize_t size = CHUNK_SIZE; size == CHUNK_SIZE && *offset < JIT_FILE_LIMIT;) {
		size = read_fully(fd, chunk, CHUNK_SIZE, (off_t)*offset);
		char *line = chunk, *limit = chunk + MAX(size, 0);

		while (line < limit) {
			char *end = memchr(line, '\n', (size_t)(limit - line));

			/* An unfinished line waits for the rest, unless it fills the chunk. */
			if (!end && (size == CHUNK_SIZE ? line > chunk : may_grow))
				break;
			*(end ? end : limit) = '\0';
			if (!inside_long_line)
				TRY(read_line(line, table));
			inside_long_line = !end;
			line = end ? end + 1 : limit;
		}
		*offset += (uint64_t)(line - chunk);
	}
	return jit_table_index(table);
}
