/* Small sums on sizes. */
#ifndef GPUCORE_CONFIG_NUMBERS_H
#define GPUCORE_CONFIG_NUMBERS_H

#include "src/config/types.h"

static inline int64_t gpucore_smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t gpucore_larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t gpucore_absolute(int64_t value) { return value < 0 ? -value : value; }
static inline int64_t gpucore_divide_up(int64_t value, int64_t by) { return value / by + (value % by != 0); }
static inline int64_t gpucore_round_up(int64_t value, int64_t to) { return gpucore_divide_up(value, to) * to; }
static inline int gpucore_is_power_of_two(int64_t value) { return value > 0 && (value & (value - 1)) == 0; }

static inline int64_t gpucore_common_divisor(int64_t a, int64_t b) {
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

#endif
