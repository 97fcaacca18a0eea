/* Measuring work, and watching it without running it. */
#ifndef GPUCORE_TUNE_MEASURE_H
#define GPUCORE_TUNE_MEASURE_H

#include "src/ops/ops.h"

/* Sorts the values. */
GPUCORE_INTERNAL double gpucore_median(double *values, size_t count);

/* Calls the work while a dry watcher stands in for the queue's own. */
GPUCORE_INTERNAL gpucore_status gpucore_dry_run(gpucore_queue *queue, gpucore_watcher *watcher, gpucore_work work,
                                                void *context);

#endif
