/*
 * What a recorder of wall time adds to the kernel's records. It writes each note before any record
 * of a later time, and a reader holds the note until then.
 */
#pragma once

#include "perfdata/format/own_records.h"

#include <string.h>

enum wall_note_kind {
	NOTE_PAUSE,
	NOTE_RESUME,     /* ends one pause, if there is one */
	NOTE_ALIVE,      /* the recording is whole up to this time */
	NOTE_THREAD,     /* as found in /proc. The text has its kernel functions, one a line. */
	NOTE_COMMAND,    /* the text is the process's command line */
	NOTE_DESCRIPTOR, /* the text names what the process had open under that number */
	NOTE_MUTEX,      /* the thread waits for a pthread mutex */
	NOTE_QUOTA,      /* the text is a cgroup that limits CPU time */
	NOTE_THINNED,    /* from now on, a sample with a stack repeats a bare one */
	NOTE_WAIT,       /* as NOTE_THREAD, for a wait that began without a stack */
};

struct wall_note {
	struct own_record own;
	uint64_t time;
	uint32_t kind;
	int32_t pid, tid;
	uint32_t depth;
	union {
		uint64_t words[5];
		struct {
			uint64_t argument; /* the first of its system call */
			char letter;
			uint64_t pc, sp;
		} thread;
		uint64_t descriptor;
		struct {
			uint64_t address;
			int32_t holder;
		} mutex;
		struct {
			uint64_t allowed, period; /* nanoseconds */
			uint64_t throttled;       /* since the last such note, summed over CPUs */
		} quota;
	};
	uint64_t addresses[]; /* `depth` words: a user stack, leaf first, and any interpreter's
				 frames. Then the text. */
};

/* NULL unless the record is a whole note. */
static inline const struct wall_note *wall_note_of(const struct perf_event_header *header)
{
	const struct wall_note *note = (const struct wall_note *)header;

	return record_has_tag(header, TAG_WALL_NOTE, sizeof(*note)) &&
			       note->depth < (header->size - sizeof(*note)) / sizeof(uint64_t) &&
			       !((const char *)header)[header->size - 1]
		       ? note
		       : NULL;
}

static inline const char *wall_note_text(const struct wall_note *note)
{
	return (const char *)(note->addresses + note->depth);
}
