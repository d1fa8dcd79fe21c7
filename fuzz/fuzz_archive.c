/* An archive, whose members are read and dropped. */
#include "fuzz.h"

#include "store/store.h"
#include "store/tar_stream.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	AUTO_CLOSE int fd = as_descriptor(bytes, size);
	AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct tar_member member;
	struct tar_stream *tar = NULL;

	REQUIRE(lseek(fd, 0, SEEK_SET) == 0);
	bool readable = succeeds(tar_open(fd, "input", false, &tar));
	while (readable && succeeds(tar_next(tar, &member)) && member.name) {
		struct build_id id;
		enum store_kind kind;
		char name[STORE_NAME_SIZE];

		if (store_parse_perf_name(member.name, &id, &kind))
			REQUIRE(!strchr(store_entry_name(&id, kind, name), '/'));
		readable = succeeds(tar_extract(tar, nowhere, "nothing"));
	}
	tar_close(tar);
	return 0;
}
