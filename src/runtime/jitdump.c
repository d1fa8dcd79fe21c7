/* The format is in the kernel's tools/perf/Documentation/jitdump-specification.txt. */
#include "runtime/jit_table.h"

#include "base/file.h"

#include <byteswap.h>
#include <string.h>

enum { JITDUMP_MAGIC = 0x4a695444, JITDUMP_ARCH_TIMESTAMP = 1 };
enum { JIT_CODE_LOAD, JIT_CODE_MOVE };

struct jitdump_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

struct jit_record {
	uint32_t type, size;
	uint64_t time;
	uint32_t pid, tid;
	uint64_t mapped_at;
	union {
		struct {
			uint64_t address, size, index;
			char name[JIT_NAME_LIMIT];
		} load;
		struct {
			uint64_t old_address, address, size, index;
		} move;
	};
};

#define RECORD_HEADER_SIZE offsetof(struct jit_record, pid)
#define LOAD_SIZE offsetof(struct jit_record, load.name)
#define MOVE_SIZE (offsetof(struct jit_record, move.index) + sizeof(uint64_t))

static uint32_t get32(const struct jitdump_reader *reader, uint32_t value)
{
	return reader->swapped ? bswap_32(value) : value;
}

static uint64_t get64(const struct jitdump_reader *reader, uint64_t value)
{
	return reader->swapped ? bswap_64(value) : value;
}

static bool read_header(int fd, struct jitdump_reader *reader)
{
	struct jitdump_header header;

	if (read_fully(fd, &header, sizeof(header), 0) != sizeof(header))
		return false;
	reader->swapped = header.magic != JITDUMP_MAGIC;
	if (get32(reader, header.magic) != JITDUMP_MAGIC ||
	    get32(reader, header.size) < sizeof(header))
		return false;
	reader->offset = get32(reader, header.size);
	reader->machine = (uint16_t)get32(reader, header.machine);
	reader->created_at = get64(reader, header.time);
	reader->foreign_clock = get64(reader, header.flags) & JITDUMP_ARCH_TIMESTAMP;
	return true;
}

/* The code follows the name. */
static struct tacho_error *load_code(struct jitdump_reader *reader, struct jit_record *record,
				     size_t name_room, struct jit_table *table)
{
	size_t before = table->entries.count,
	       name_length = strnlen(record->load.name, name_room - 1);
	struct jit_function function = {.symbol = {.name = record->load.name,
						   .start = get64(reader, record->load.address),
						   .size = get64(reader, record->load.size)}};

	record->load.name[name_length] = '\0';
	if (function.symbol.size < get32(reader, record->size) - LOAD_SIZE - name_length)
		function.code_offset = reader->offset + LOAD_SIZE + name_length + 1;
	TRY(jit_table_add(table, &function, get64(reader, record->time)));
	if (table->entries.count == before)
		return NULL;
	TRY(VEC_PUSH(&reader->functions,
		     (const struct jit_function *)table->entries.items[before].symbol));
	return map_put(&reader->loaded, record->load.index, (uint32_t)reader->functions.count - 1);
}

static struct tacho_error *move_code(const struct jitdump_reader *reader,
				     const struct jit_record *record, struct jit_table *table)
{
	const uint32_t *index = map_find(&reader->loaded, record->move.index);

	if (!index)
		return NULL;
	struct jit_function moved = *reader->functions.items[*index];

	moved.symbol.start = get64(reader, record->move.address);
	return jit_table_add(table, &moved, get64(reader, record->time));
}

struct tacho_error *jitdump_read(int fd, struct jitdump_reader *reader, struct jit_table *table)
{
	struct jit_record record;
	struct stat status;

	if (fstat(fd, &status) < 0 || (!reader->offset && !read_header(fd, reader)))
		return NULL;
	for (uint64_t end = MIN((uint64_t)status.st_size, JIT_FILE_LIMIT); reader->offset < end;) {
		ssize_t got = read_fully(fd, &record, sizeof(record), (off_t)reader->offset);
		size_t size = got >= (ssize_t)RECORD_HEADER_SIZE ? get32(reader, record.size) : 0;
		size_t present = MIN(size, (size_t)got);

		if (size < RECORD_HEADER_SIZE || size > end - reader->offset)
			break;
		if (get32(reader, record.type) == JIT_CODE_LOAD && present > LOAD_SIZE)
			TRY(load_code(reader, &record, present - LOAD_SIZE, table));
		else if (get32(reader, record.type) == JIT_CODE_MOVE && present >= MOVE_SIZE)
			TRY(move_code(reader, &record, table));
		reader->offset += size;
	}
	return jit_table_index(table);
}

void jitdump_reader_free(struct jitdump_reader *reader)
{
	map_free(&reader->loaded);
	VEC_FREE(&reader->functions);
}
