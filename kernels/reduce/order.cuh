// Which of two values is the more extreme: the lower for MIN and ARGMIN, and otherwise the higher.
#pragma once

__device__ void set_highest(float &value) { value = __uint_as_float(0x7f800000u); }
__device__ void set_highest(double &value) { value = __longlong_as_double(0x7ff0000000000000LL); }
__device__ void set_highest(long long &value) { value = 9223372036854775807LL; }
__device__ void set_highest(unsigned long long &value) { value = 18446744073709551615ULL; }
__device__ void set_lowest(unsigned long long &value) { value = 0; }
__device__ void set_lowest(float &value) { value = __uint_as_float(0xff800000u); }
__device__ void set_lowest(double &value) { value = __longlong_as_double((long long)0xfff0000000000000ULL); }
__device__ void set_lowest(long long &value) { value = -9223372036854775807LL - 1; }

// Whether a is strictly more extreme than b. NaN is the most extreme of all.
__device__ bool beats(Value a, Value b) {
    bool is_beyond = HOW == MIN || HOW == ARGMIN ? a < b : a > b;
    return !is_nan(b) && (is_beyond || is_nan(a));
}

__device__ Value least_extreme() {
    Value value;
    if (HOW == MIN || HOW == ARGMIN)
        set_highest(value);
    else
        set_lowest(value);
    return value;
}
