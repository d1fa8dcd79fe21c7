/* A jitdump, read while it grows and again when it is finished. */
#include "jit_lookups.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_CLOSE int fd = as_descriptor(bytes, size / 2);
	AUTO(jit_table_free) struct jit_table table = {0};
	AUTO(jitdump_reader_free) struct jitdump_reader reader = {0};

	succeeds(jitdump_read(fd, &reader, &table));
	look_up_all(&table);
	REQUIRE(write_fully(fd, bytes + size / 2, size - size / 2) == 0);
	succeeds(jitdump_read(fd, &reader, &table));
	look_up_all(&table);
	return 0;
}
