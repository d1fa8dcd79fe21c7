/*
 * Keeps what a recording will need for its names, while the processes still run: their objects go
 * into the build-ID store on another thread, and their JIT maps and jitdumps at the end.
 */
#pragma once

#include "symbol/symbolizer.h"

struct capture;

/* Touches no file. A store that cannot be written gives one note at the end, never an error. */
MUST_CHECK struct tacho_error *capture_create(const struct notes *notes, struct capture **capture);
/* Drops what was not copied yet. */
void capture_destroy(struct capture *capture);
DEFINE_AUTO(struct capture, capture_destroy)

/*
 * Call it for every executable mapping, and for the kernel; a repeat costs a hash lookup.
 * The key needs its kind, path, pid, and build ID or inode. A jit-PID.dump is an OBJECT_FILE, and
 * anonymous memory an OBJECT_JIT. Sets *id, unless that is NULL, to the object's build ID, which it
 * reads if the key has none. Fails only for lack of memory.
 */
MUST_CHECK struct tacho_error *capture_object(struct capture *capture, const struct object_key *key,
					      struct build_id *id);

/* A child that inherits generated code may write a map without mapping anything itself. */
MUST_CHECK struct tacho_error *capture_fork(struct capture *capture, int32_t parent, int32_t child);

/* After capture_finish: forgets what it has seen, so that a long run stays small. */
void capture_forget(struct capture *capture);
/* After capture_finish: whether the store took everything. */
bool capture_is_complete(const struct capture *capture);

/*
 * Waits for the copies and trims the store. What has no build ID is stored for the recording that
 * has this first sample time in its header. Capturing may go on afterwards, for the next file.
 */
MUST_CHECK struct tacho_error *capture_finish(struct capture *capture, uint64_t first_sample_time);
