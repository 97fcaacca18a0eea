/* What small calls cost, on the host's clock. */
#ifndef BENCH_OVERHEAD_H
#define BENCH_OVERHEAD_H

#include "bench/measure.h"

const char *overhead_name(size_t index); /* NULL past the last */
measurement measure_overhead(gpucore_device *device, size_t index, const method *method);

#endif
