/* The host's time. */
#ifndef GPUCORE_BASE_CLOCK_H
#define GPUCORE_BASE_CLOCK_H

#include "src/api.h"

/* For messages and short polls only: strict C99 hides the monotonic clock, so this one may jump. */
GPUCORE_INTERNAL uint64_t gpucore_microseconds(void);

#endif
