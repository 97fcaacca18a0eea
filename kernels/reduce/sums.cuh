// Sums of floating-point elements, of their magnitudes or of their squares.
#pragma once
#include "kernels/reduce/scales.cuh"

constexpr bool SUMS_SQUARES = HOW == L2 || HOW == SUM_SQUARES;

struct __align__((SCALES == 2 ? 2 : 1) * sizeof(Value)) State {
    Value sums[SCALES];
};

__device__ State state_of(Value value, Index position) {
    State state;
#pragma unroll
    for (int scale = 0; scale < SCALES; scale++) {
        Value term = scale == PLAIN ? value : at_scale(value, scale);
        state.sums[scale] = SUMS_SQUARES ? term * term : HOW == L1 ? fabs(term) : term;
    }
    return state;
}

__device__ State empty_state() {
    State state = {};
    return state;
}

__device__ State merge(State a, State b) {
#pragma unroll
    for (int scale = 0; scale < SCALES; scale++) a.sums[scale] += b.sums[scale];
    return a;
}

__device__ Value result_of_sum(Value sum, Index count) {
    if (HOW == MEAN) return count == 0 ? (Value)__uint_as_float(0x7fc00000u) : sum / (Value)count;
    return HOW == L2 ? sqrt(sum) : sum;
}

__device__ Value result_of(State state, Index count) {
    int scale = best_scale(state.sums);
    Value result = from_scale(result_of_sum(pick_scale(state.sums, scale), count), scale);
    return HOW == SUM_SQUARES ? from_scale(result, scale) : result;
}
