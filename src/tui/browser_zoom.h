/* Narrowing the browser's table to a thread, an object or a search. Each is a key's action. */
#pragma once

#include "base/error.h"

struct tacho_error *browser_zoom_to_thread(void *context, int key);
struct tacho_error *browser_zoom_to_object(void *context, int key);
struct tacho_error *browser_zoom_to_kernel(void *context, int key);
struct tacho_error *browser_search(void *context, int key);
/* Undoes the search, or else the last zoom. */
struct tacho_error *browser_zoom_out(void *context, int key);
