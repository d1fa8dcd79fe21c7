/*
 * Mappings, sorted and apart. They lie in blocks that never change, so that a change copies one
 * block, and the lists of a parent and its children share all the others. NULL is an empty list.
 */
#pragma once

#include "process/space.h"

struct mapping_list;

struct mapping_list *mapping_list_share(struct mapping_list *list);
void mapping_list_release(struct mapping_list *list);

/* The first mapping that ends after the address, valid until the list changes, or NULL. */
const struct mapping *mapping_list_first_after(const struct mapping_list *list, uint64_t address);

/* As address_space_map(). Those that share the list keep it as it was. */
MUST_CHECK struct tacho_error *mapping_list_map(struct mapping_list **list, struct mapping mapping);
