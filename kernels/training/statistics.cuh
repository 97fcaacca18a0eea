// A group's mean and variance, and the gradients of what normalises by them.
//
//   HAS_WEIGHT_GRADIENT, WEIGHT_GRADIENT_TYPE, HAS_BIAS_GRADIENT, BIAS_GRADIENT_TYPE
#pragma once
#include "kernels/training/groups.cuh"

__device__ float rough_quotient(float a, float b) { return __fdividef(a, b); }
__device__ double rough_quotient(double a, double b) { return a / b; }

// Distances are taken from one of the members, as squares would otherwise lose the variance of values far from zero.
struct Moments {
    Value count, origin, distances, squares;

    // Takes them from nearer the mean instead.
    __device__ Moments centred() const {
        Value origin_moved = origin + rough_quotient(distances, count == 0 ? 1 : count), moved = origin_moved - origin;
        Value left = distances - count * moved;
        return {count, origin_moved, left, squares - moved * (distances + left)};
    }
};

// It has no branch, so that a thread's merges overlap.
__device__ Moments merge(Moments a, Moments b) {
    a.origin = a.count == 0 ? b.origin : a.origin;
    Value gap = b.origin - a.origin, distances = b.distances + b.count * gap;
    return Moments{a.count + b.count, a.origin, a.distances + distances,
                   a.squares + b.squares + gap * (b.distances + distances)}
        .centred();
}

template <bool SHRINKS> struct SumsMoments {
    typedef Moments State;
    static __device__ State empty() { return {0, 0, 0, 0}; }

    // No sum of squares overflows at this scale.
    static __device__ Value scale() {
        if constexpr (sizeof(Value) == 8)
            return SHRINKS ? 0x1p-560 : 1;
        else
            return SHRINKS ? 0x1p-90f : 1;
    }

    __device__ void add(State &state, const Member &member) const {
        Value x = member.x * scale();
        if (member.starts_batch) state.origin = state.count == 0 ? x : state.origin;
        state.count += 1;
        state.distances += x - state.origin;
        state.squares += (x - state.origin) * (x - state.origin);
    }
};

struct Normaliser {
    Value mean, inverse_deviation;

    __device__ Value normalise(Value x) const { return (x - mean) * inverse_deviation; }
};

struct Statistics {
    Normaliser normaliser;
    Value variance;
};

// RMS norm doesn't centre, and takes the mean to be 0.
template <bool IS_CENTRED> __device__ Statistics statistics_of(Moments moments, Value scale, Value epsilon) {
    Value excess = moments.distances / moments.count, mean = moments.origin + excess;
    Value variance = moments.squares / moments.count - excess * excess + (IS_CENTRED ? 0 : mean * mean);
    variance = variance < 0 ? 0 : variance;
    return {{IS_CENTRED ? mean / scale : 0, scale / sqrt(variance + epsilon * scale * scale)},
            variance / scale / scale};
}

// For a team with one group. Every thread of the block calls this. If the squares overflowed, it reads the group again.
template <bool IS_CENTRED>
__device__ Statistics settle(Moments moments, Value epsilon, const Tensors &tensors, const Groups &groups,
                             Share share) {
    Statistics plain = statistics_of<IS_CENTRED>(moments, 1, epsilon);
    if constexpr (std::is_same_v<X_TYPE, half>) return plain;
    Moments shrunk[1];
    share.end = isfinite(plain.variance) ? 0 : share.end;
    sum_members(SumsMoments<true>{}, tensors, groups, share, shrunk);
    return share.end == 0 ? plain : statistics_of<IS_CENTRED>(shrunk[0], SumsMoments<true>::scale(), epsilon);
}

// ---- Gradients ----

// The means over a group of the gradient of the normalised x, and of its product with that.
__device__ Value input_gradient(const Normaliser &normaliser, TwoSums means, Value normalised, Value gradient) {
    return (gradient - means.first - normalised * means.second) * normaliser.inverse_deviation;
}

struct ParameterGradients {
    WEIGHT_GRADIENT_TYPE *weight;
    BIAS_GRADIENT_TYPE *bias;
    Index weight_stride, bias_stride;

    // The sums of y's gradient, and of its product with the normalised x.
    __device__ void store(Index position, TwoSums sums) const {
        if (HAS_BIAS_GRADIENT) bias[position * bias_stride] = convert<BIAS_GRADIENT_TYPE>(sums.first);
        if (HAS_WEIGHT_GRADIENT) weight[position * weight_stride] = convert<WEIGHT_GRADIENT_TYPE>(sums.second);
    }
};
