// What the encoders share.
#pragma once
#include "kernels/common/elements.cuh"

// The first of the largest in size. A NaN wins, so that it spoils its block instead of vanishing.
template <int COUNT> __device__ float extreme_of(const float (&values)[COUNT]) {
    float extreme = 0;
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        if (fabsf(values[i]) > fabsf(extreme) || is_nan(values[i])) extreme = values[i];
    return extreme;
}

__device__ float inverse_or_zero(float scale) { return scale == 0 ? 0.0f : __fdiv_rn(1.0f, scale); }
