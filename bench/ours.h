/* gpucore as a contender, through its public API. */
#ifndef BENCH_OURS_H
#define BENCH_OURS_H

#include "bench/contender.h"

/* Whether the status is GPUCORE_OK. If not, the library's message becomes last_failure(). */
bool succeeded(gpucore_status status);

/* All that it creates belongs to the device. NULL on failure. */
machine *open_our_machine(gpucore_device *device);
contender our_contender(const char *config, bool adds_epilogue);

gpucore_queue *our_queue(void);
gpucore_status queue_call(const call *call, const char *config);

#endif
