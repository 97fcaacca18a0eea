/* Compiling on several threads at once. */
#ifndef GPUCORE_TUNE_PARALLEL_H
#define GPUCORE_TUNE_PARALLEL_H

#include "src/base/thread.h"

enum { GPUCORE_MOST_PARALLEL_JOBS = 16 };

/* Runs each of an array of jobs on a thread of its own or, if none starts, on this one, and waits for them all. */
static inline void gpucore_run_in_parallel(void (*run)(void *job), void *jobs, size_t job_size, size_t count) {
    gpucore_thread threads[GPUCORE_MOST_PARALLEL_JOBS];
    int has_thread[GPUCORE_MOST_PARALLEL_JOBS];
    for (size_t i = 0; i < count; i++) {
        has_thread[i] = gpucore_thread_start(&threads[i], run, (char *)jobs + i * job_size);
        if (!has_thread[i]) run((char *)jobs + i * job_size);
    }
    for (size_t i = 0; i < count; i++)
        if (has_thread[i]) gpucore_thread_join(&threads[i]);
}

#endif
