/* Sorts the records of several ring buffers by time, within a bounded window. */
#pragma once

#include "perfdata/format/record.h"

struct order;

MUST_CHECK struct tacho_error *order_create(const struct recording_info *info,
					    struct order **order);
void order_destroy(struct order *order);
DEFINE_AUTO(struct order, order_destroy)

/*
 * Copies an identified record in. Take every ready record before adding the next round's. The
 * report of a loss stays ahead of the record that it came with.
 */
MUST_CHECK struct tacho_error *order_add(struct order *order, const struct record *record);

/*
 * The same for a record that lies, just as it is, at that offset of a file which stays open. Once
 * the order holds a few megabytes, it notes only where records lie, and reads them when they are
 * due.
 */
MUST_CHECK struct tacho_error *order_add_from_file(struct order *order, const struct record *record,
						   int fd, uint64_t offset);
/*
 * Right after that, takes in the samples that follow in the file, as far as they go on with that
 * record's run and these bytes hold them. Returns how many bytes that is.
 */
size_t order_skim(struct order *order, const struct record *record, const char *end);
/* Waits for such reading, so that the info's events may change. */
MUST_CHECK struct tacho_error *order_rest(struct order *order);
/* Why order_next has stopped, if such records could not be read again; else NULL. */
MUST_CHECK struct tacho_error *order_failure(const struct order *order);

/* Moves in all of another order's records, as if they had been added here, and its spare memory. */
MUST_CHECK struct tacho_error *order_absorb(struct order *order, struct order *later);
/* Ends the life of the record that order_next returned. */
void order_give_spare_memory(struct order *order, struct order *to);
/* The latest time of any record so far. */
uint64_t order_latest_time(const struct order *order);
/* Counts a record towards that, which is not added. */
void order_pass_time(struct order *order, uint64_t time);
/* In bytes. Records that were left in the file take none. */
size_t order_memory(const struct order *order);

/* Every ring has been read once more: what is no later than the round before is now ready. */
void order_end_round(struct order *order);
/* The same for a round that ended when order_latest_time was this. */
void order_end_round_at(struct order *order, uint64_t latest_time);
/* For a source without rounds: makes ready what is no later than this. */
void order_release_until(struct order *order, uint64_t time);
/* Makes everything that was added ready. */
void order_drain(struct order *order);

/* The earliest ready record, valid until the next call of this or order_add. False if none. */
bool order_next(struct order *order, struct record *record);
/*
 * With `holds`, the records that order_next returns from now on stay valid until the next call but
 * one. Without, it lets go of all.
 */
void order_hold(struct order *order, bool holds);
/* A record from the same ring that comes soon, as a hint for prefetching, or NULL. */
const struct perf_event_header *order_upcoming(const struct run_rest *rest);
