/* Sharing between threads. */
#ifndef GPUCORE_BASE_LOCK_H
#define GPUCORE_BASE_LOCK_H

#include "src/api.h"

#ifdef _WIN32
typedef void *gpucore_lock;
#else
#include <pthread.h>
typedef pthread_mutex_t gpucore_lock;
#endif

GPUCORE_INTERNAL void gpucore_lock_create(gpucore_lock *lock);
GPUCORE_INTERNAL void gpucore_lock_acquire(gpucore_lock *lock);
GPUCORE_INTERNAL void gpucore_lock_release(gpucore_lock *lock);
GPUCORE_INTERNAL void gpucore_lock_destroy(gpucore_lock *lock);

/* Starts as zero. A thread that sees it raised also sees what was written before. */
typedef volatile long gpucore_flag;
GPUCORE_INTERNAL void gpucore_flag_raise(gpucore_flag *flag);
GPUCORE_INTERNAL void gpucore_flag_lower(gpucore_flag *flag);
GPUCORE_INTERNAL int gpucore_flag_is_raised(const gpucore_flag *flag);

#endif
