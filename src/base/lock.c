#include "src/base/lock.h"

#include "src/base/win32.h"

#ifdef _WIN32
GPUCORE_INTERNAL void gpucore_lock_create(gpucore_lock *lock) { *lock = NULL; }
GPUCORE_INTERNAL void gpucore_lock_acquire(gpucore_lock *lock) { AcquireSRWLockExclusive((struct _RTL_SRWLOCK *)lock); }
GPUCORE_INTERNAL void gpucore_lock_release(gpucore_lock *lock) { ReleaseSRWLockExclusive((struct _RTL_SRWLOCK *)lock); }
GPUCORE_INTERNAL void gpucore_lock_destroy(gpucore_lock *lock) { (void)lock; }
#else
GPUCORE_INTERNAL void gpucore_lock_create(gpucore_lock *lock) { pthread_mutex_init(lock, NULL); }
GPUCORE_INTERNAL void gpucore_lock_acquire(gpucore_lock *lock) { pthread_mutex_lock(lock); }
GPUCORE_INTERNAL void gpucore_lock_release(gpucore_lock *lock) { pthread_mutex_unlock(lock); }
GPUCORE_INTERNAL void gpucore_lock_destroy(gpucore_lock *lock) { pthread_mutex_destroy(lock); }
#endif

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
GPUCORE_INTERNAL void gpucore_flag_raise(gpucore_flag *flag) { _InterlockedOr(flag, 1); }
GPUCORE_INTERNAL void gpucore_flag_lower(gpucore_flag *flag) { _InterlockedAnd(flag, 0); }
GPUCORE_INTERNAL int gpucore_flag_is_raised(const gpucore_flag *flag) {
    return _InterlockedOr((gpucore_flag *)flag, 0) != 0;
}
#else
GPUCORE_INTERNAL void gpucore_flag_raise(gpucore_flag *flag) { __atomic_store_n(flag, 1, __ATOMIC_RELEASE); }
GPUCORE_INTERNAL void gpucore_flag_lower(gpucore_flag *flag) { __atomic_store_n(flag, 0, __ATOMIC_RELEASE); }
GPUCORE_INTERNAL int gpucore_flag_is_raised(const gpucore_flag *flag) {
    return __atomic_load_n(flag, __ATOMIC_ACQUIRE) != 0;
}
#endif
