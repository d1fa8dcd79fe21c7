/* What object_source and object_inlines keep of the units and functions that were hit. */
#pragma once

struct unit_source;

void source_destroy(struct unit_source *source);
