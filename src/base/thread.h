/* Threads of the library's own. Only the tuner, the meters and sets of devices start any. */
#ifndef GPUCORE_BASE_THREAD_H
#define GPUCORE_BASE_THREAD_H

#include "src/base/lock.h"

typedef struct gpucore_thread {
#ifdef _WIN32
    void *handle;
#else
    pthread_t handle;
#endif
    void (*run)(void *context);
    void *context;
} gpucore_thread;

/* Gives 0 if it didn't start. Otherwise `thread` must stay where it is until it is joined. */
GPUCORE_INTERNAL int gpucore_thread_start(gpucore_thread *thread, void (*run)(void *context), void *context);
GPUCORE_INTERNAL void gpucore_thread_join(gpucore_thread *thread);

/* Of a thread that other code starts without asking for a size. */
GPUCORE_INTERNAL size_t gpucore_usual_stack_bytes(void);
GPUCORE_INTERNAL int gpucore_core_count(void);
GPUCORE_INTERNAL void gpucore_sleep_a_millisecond(void);

#endif
