// The most extreme element, or its position.
#pragma once
#include "kernels/reduce/order.cuh"

#if HOW == ARGMIN || HOW == ARGMAX
struct State {
    Value value;
    Index position;
};

__device__ State state_of(Value value, Index position) {
    State state = {value, position};
    return state;
}

// If nothing beats it, then every element is as extreme, and the first is the answer.
__device__ State empty_state() { return state_of(least_extreme(), 0); }

// Merging is quicker where b is known to lie after a, as no tie needs breaking.
__device__ State extend(State a, State b) {
    bool takes_b = beats(b.value, a.value);
    return state_of(takes_b ? b.value : a.value, takes_b ? b.position : a.position);
}

__device__ State merge(State a, State b) {
    bool takes_b = beats(b.value, a.value) || (b.position < a.position && !beats(a.value, b.value));
    return state_of(takes_b ? b.value : a.value, takes_b ? b.position : a.position);
}

__device__ Index result_of(State state, Index count) { return state.position; }

#else
struct State {
    Value value;
};

__device__ State state_of(Value value, Index position) {
    State state = {value};
    return state;
}

__device__ State empty_state() { return state_of(least_extreme(), 0); }
__device__ State merge(State a, State b) { return state_of(beats(b.value, a.value) ? b.value : a.value, 0); }
__device__ Value result_of(State state, Index count) { return state.value; }
#endif
