/* Sorts the records of several ring buffers by time, within a bounded window. */
#pragma once

#include "perfdata/record.h"

struct order;

MUST_CHECK struct tacho_error *order_create(const struct recording_info *info,
					    struct order **order);
void order_destroy(struct order *order);
DEFINE_AUTO(struct order, order_destroy)

/* Copies an identified record in. Take every ready record before adding the next round's. */
MUST_CHECK struct tacho_error *order_add(struct order *order, const struct record *record);

/* Every ring has been read once more: what is no later than the round before is now ready. */
void order_end_round(struct order *order);
/* Makes everything that was added ready. */
void order_drain(struct order *order);

/* The earliest ready record, valid until the next call of this or order_add. False if none. */
bool order_next(struct order *order, struct record *record);
