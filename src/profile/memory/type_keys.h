/* Sort keys for the type, the field and the cache line of the type that a sample accessed. */
#pragma once

#include "debuginfo/types/access.h"
#include "profile/sort_key.h"

enum type_facet { TYPE_WHOLE, TYPE_OFFSET, TYPE_CACHE_LINE, TYPE_FACETS };

/* The key's context is its facet, and its values are the profile's texts. */
MUST_CHECK struct tacho_error *type_key_of(struct profile *profile, const struct key_input *input,
					   uint64_t *value);

/* What a value of `typeoff` stands for, and the value that `type` has for the same samples. */
const struct data_access *type_key_access(const struct profile *profile, uint64_t value,
					  uint32_t *whole);

/* Says why types are missing or uncertain, if a key has asked for any. */
void type_keys_state(const struct profile *profile, const struct notes *notes);

struct type_memo;
void type_memo_destroy(struct type_memo *memo);
