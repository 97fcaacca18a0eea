// The online softmax. A row's weights are exponentials relative to its highest score so far. When that rises, all that
// was summed is rescaled.
#pragma once
#include "kernels/attention/exponential.cuh"
#include "kernels/common/multiply_add.cuh"
#include "kernels/tile/registers.cuh"

struct Larger {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};
struct Plus {
    __device__ float operator()(float a, float b) const { return a + b; }
};
struct Minus {
    __device__ float operator()(float a, float b) const { return a - b; }
};
struct Weight {
    float unit;
    __device__ float operator()(float score, float offset) const {
        return power_of_two(multiply_add(score, unit, offset));
    }
};

template <int ROWS> struct OnlineSoftmax {
    float unit;                        // a score times this is its weight's exponent
    float highest[ROWS], totals[ROWS]; // a total is of the thread's own weights
    float roundings[ROWS];             // what rounding those has added to it, if add_rounded() is used

    // Starting from a finite score keeps infinities from being subtracted.
    __device__ void start(float scale) {
        unit = scale * LOG2_E;
#pragma unroll
        for (int i = 0; i < ROWS; i++) highest[i] = -FLT_MAX, totals[i] = roundings[i] = 0;
    }

    // Whether a weight would be more than 2 to this power.
    __device__ bool would_pass(const float (&peaks)[ROWS], float exponent) const {
        bool passes = false;
#pragma unroll
        for (int i = 0; i < ROWS; i++) passes |= (peaks[i] - highest[i]) * unit > exponent;
        return passes;
    }

    // The caller must multiply its weighted sums by the factors.
    __device__ void raise(const float (&peaks)[ROWS], float (&factors)[ROWS]) {
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            float raised = fmaxf(highest[i], peaks[i]);
            factors[i] = power_of_two((highest[i] - raised) * unit);
            totals[i] *= factors[i];
            roundings[i] *= factors[i];
            highest[i] = raised;
        }
    }

    // One multiply-add both scales and subtracts. But its offset is rounded, so huge scores are subtracted first.
    template <typename Tile> __device__ void weigh(Tile &scores) const {
        float offsets[ROWS];
        bool are_huge = false;
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            offsets[i] = -highest[i] * unit;
            are_huge |= fabsf(offsets[i]) > 1024;
        }
        if (are_huge) {
            scores.map_rows(Minus(), highest);
#pragma unroll
            for (int i = 0; i < ROWS; i++) offsets[i] = 0;
        }
        scores.map_rows(Weight{unit}, offsets);
    }

    template <typename Tile> __device__ void add(const Tile &weights) { weights.fold_rows(Plus(), totals); }

    template <typename Element, typename Tile> __device__ void add_rounded(const Tile &weights) {
        add(weights);
#pragma unroll
        for (int i = 0; i < Tile::COUNT; i++)
            roundings[Tile::Layout::row_slot(i)] +=
                convert<float>(convert<Element>(weights.values[i])) - weights.values[i];
    }
};
