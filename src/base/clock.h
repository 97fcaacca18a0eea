/* The host's time. */
#ifndef GPUCORE_BASE_CLOCK_H
#define GPUCORE_BASE_CLOCK_H

#include "src/api.h"

/* Strict C99 hides the monotonic clock, so this one may jump. */
GPUCORE_INTERNAL uint64_t gpucore_microseconds(void);
static inline double gpucore_seconds(void) { return (double)gpucore_microseconds() * 1e-6; }

#endif
