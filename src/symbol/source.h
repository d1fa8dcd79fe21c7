/* What object_source and object_inlines keep of the units and functions that were hit. */
#pragma once

struct source;

void source_destroy(struct source *source);
