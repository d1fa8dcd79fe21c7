/* libtacho: count events around your own code, and read the samples of recordings. */
#ifndef TACHO_TACHO_H
#define TACHO_TACHO_H

#include <tacho/counters.h>
#include <tacho/error.h>
#include <tacho/recording.h>

#ifdef __cplusplus
extern "C" {
#endif

/* That of the library in use, as "1.0.0". */
TACHO_API const char *tacho_version(void);

#ifdef __cplusplus
}
#endif

#endif
