// The sum of exp(x - peak), which can't overflow.
//
//   SCALED   1 for that of exp(scale * (x - peak))
//   HALVES   1 if the scale could bring back a difference that overflowed, so that halves are subtracted
#pragma once
#include "kernels/reduce/order.cuh"
#include "kernels/reduce/scales.cuh"

__device__ float exponential(float x) { return __falling_exp(x); } // x is never positive
__device__ float logarithm(float x) { return logf(x); }
__device__ double exponential(double x) { return exp(x); }
__device__ double logarithm(double x) { return log(x); }

struct State {
    Value peak, total;
#if SCALED
    Value scale;
#endif
};

__device__ State state_of(Value value, Index position) {
    State state = {value, 1};
    return state;
}

__device__ State empty_state() {
    State state = {least_extreme(), 0};
    return state;
}

__device__ Value gap_between(Value low, Value high, State state) {
#if !SCALED
    return low - high;
#elif HALVES
    return (times_power(low, (Value)0.5f) - times_power(high, (Value)0.5f)) * (2 * state.scale);
#else
    return (low - high) * state.scale;
#endif
}

__device__ State merge(State a, State b) {
    bool b_is_higher = beats(b.peak, a.peak);
    Value low = b_is_higher ? a.peak : b.peak, high = b_is_higher ? b.peak : a.peak;
    // Equal infinities must not be subtracted.
    Value shrink = exponential(low == high ? (Value)0 : gap_between(low, high, a));
    a.peak = high;
    a.total = b_is_higher ? b.total + a.total * shrink : a.total + b.total * shrink;
    return a;
}

__device__ Value result_of(State state, Index count) {
    return count == 0 ? state.peak : state.peak + logarithm(state.total);
}
