/* The suite of what the library costs beside the raw API, on the host's clock. */
#ifndef BENCH_OVERHEAD_OVERHEAD_H
#define BENCH_OVERHEAD_OVERHEAD_H

#include "bench/measure.h"

enum { OVERHEAD_CONTENDERS = 6 };

const char *overhead_name(size_t index); /* NULL past the last */
const char *overhead_type(size_t index);
/* Returns how many measurements it filled. gpucore's is the first. */
size_t measure_overhead(gpucore_device *device, size_t index, const method *method, bool has_peers,
                        measurement measurements[OVERHEAD_CONTENDERS]);

#endif
