// Sums, means and products of complex numbers.
#pragma once
#include "kernels/common/complex_maths.cuh"

struct State {
    Value value;
};

__device__ State state_of(Value value, Index position) { return {value}; }
__device__ State empty_state() { return {Value(HOW == PRODUCT ? 1 : 0)}; }
__device__ State merge(State a, State b) { return {HOW == PRODUCT ? a.value * b.value : a.value + b.value}; }

__device__ Value result_of(State state, Index count) {
    if (HOW != MEAN) return state.value;
    return count == 0 ? Value(__uint_as_float(0x7fc00000u), __uint_as_float(0x7fc00000u)) : state.value / count;
}
