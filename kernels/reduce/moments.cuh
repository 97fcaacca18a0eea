// The mean, and the sum of the squared distances from it.
#pragma once
#include "kernels/reduce/scales.cuh"

struct State {
    Value count, means[SCALES], sums[SCALES];
};

__device__ State empty_state() {
    State state = {};
    return state;
}

// Chan, Golub and LeVeque's update.
__device__ State merge(State a, State b) {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    Value share = b.count / (a.count + b.count);
#pragma unroll
    for (int scale = 0; scale < SCALES; scale++) {
        Value gap = b.means[scale] - a.means[scale], shift = gap * share;
        a.means[scale] += shift;
        a.sums[scale] += b.sums[scale] + gap * shift * a.count;
    }
    a.count += b.count;
    return a;
}
