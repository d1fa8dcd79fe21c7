#include "perfdata/format/segments.h"

#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <time.h>

#define TO_THE_SECOND "%Y%m%dT%H%M%S"

const char *segment_name(uint64_t wall_ns, char name[SEGMENT_NAME_SIZE])
{
	size_t length =
		strftime(name, SEGMENT_NAME_SIZE, TO_THE_SECOND,
			 gmtime_r(&(time_t){(time_t)(wall_ns / NS_PER_SECOND)}, &(struct tm){0}));

	snprintf(name + length, SEGMENT_NAME_SIZE - length, ".%03dZ.data",
		 (int)(wall_ns % NS_PER_SECOND / NS_PER_MS));
	return name;
}

uint64_t segment_start(const char *name, const char **rest)
{
	struct tm fields = {0};
	const char *fraction = strptime(name, TO_THE_SECOND ".", &fields);
	char again[SEGMENT_NAME_SIZE];

	if (!fraction)
		return 0;
	uint64_t start =
		(uint64_t)timegm(&fields) * NS_PER_SECOND + strtoul(fraction, NULL, 10) * NS_PER_MS;

	if (!text_starts_with(name, segment_name(start, again)))
		return 0;
	*rest = name + strlen(again);
	return start;
}

bool segments_are_being_written(const char *folder)
{
	AUTO_CLOSE int place = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int fd =
		openat(place, SEGMENT_LOCK, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	struct flock lock = {.l_type = F_RDLCK};

	return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
