/* Names that count the same thing: a generic event's, and the vendors' own. */
#pragma once

/* The list that has the name, in any letter case, or an empty one. Each ends with NULL. */
const char *const *event_synonyms(const char *name);
