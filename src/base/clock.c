#include "src/base/clock.h"

#include "src/base/win32.h"

#ifdef _WIN32
GPUCORE_INTERNAL uint64_t gpucore_microseconds(void) {
    uint64_t ticks = 0, per_second = 1;
    QueryPerformanceCounter((union _LARGE_INTEGER *)&ticks);
    QueryPerformanceFrequency((union _LARGE_INTEGER *)&per_second);
    return ticks / per_second * 1000000 + ticks % per_second * 1000000 / per_second;
}
#else
#include <sys/time.h>

GPUCORE_INTERNAL uint64_t gpucore_microseconds(void) {
    struct timeval now;
    gettimeofday(&now, NULL);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_usec;
}
#endif
