// What happens to a sum before it is stored: activation(alpha * sum + beta * c + bias + residual).
#pragma once
#include "kernels/gemm/addressing.cuh"

// The neighbours in a row of C that one access can move.
constexpr int C_RUN = C_ALIGNED ? 16 / (int)sizeof(CElement) : 1;

// A result's offsets in C, the residual and the bias, or the share of them that its row or its column gives.
struct Place {
    Index c, residual, bias;
};

template <int OPERAND> __device__ Place side_place(const Problem &problem, Index index) {
    Place place = {0, 0, OPERAND == BIAS_OPERAND ? index * problem.bias_stride : 0};
#if WINDOW_AXES
    if (is_window(OPERAND) && PIXELS_SCATTERED) {
#pragma unroll
        for (int i = 0; i < WINDOW_AXES; i++) {
            Index output = peel(index, problem.window[i].outputs);
            place.c += output * problem.window[i].c_stride;
            place.residual += output * problem.window[i].residual_stride;
        }
    }
#endif
    place.c += index * problem.sides[OPERAND].c_stride;
    place.residual += index * problem.sides[OPERAND].residual_stride;
    return place;
}

__device__ Place place_of(const Problem &problem, const Origins &origins, Index row, Index column) {
    Place down = side_place<A>(problem, row), across = side_place<B>(problem, column);
    Place place = {origins.c + down.c + across.c, origins.residual + down.residual + across.residual,
                   origins.bias + down.bias + across.bias};
    return place;
}

// Turns neighbouring sums of a row into results.
template <int COUNT>
__device__ void finish_run(const Problem &problem, const Place &place, const CElement *c, const Bias *bias,
                           const Residual *residual, Sum (&run)[COUNT]) {
    Sum row_bias = HAS_BIAS && BIAS_OPERAND == A ? convert<Sum>(bias[place.bias]) : (Sum)0;
#pragma unroll
    for (int i = 0; i < COUNT; i++) run[i] *= problem.alpha;
    if (HAS_BETA) add_run(c + place.c, problem.beta, run);
    if (HAS_BIAS && BIAS_OPERAND == B) add_run(bias + place.bias, (Sum)1, run);
    if (HAS_RESIDUAL) add_run(residual + place.residual, (Sum)1, run);
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        run[i] = activate<ACTIVATION>(HAS_BIAS && BIAS_OPERAND == A ? run[i] + row_bias : run[i]);
}

// Finishes and stores them, unless they lie past C's edge.
template <int COUNT>
__device__ void output_run(const Problem &problem, const Origins &origins, Index row, Index column, CElement *c,
                           const Bias *bias, const Residual *residual, Sum (&run)[COUNT]) {
    if (row >= problem.sides[A].extent || column >= problem.sides[B].extent) return;
    Place place = place_of(problem, origins, row, column);
    finish_run(problem, place, c, bias, residual, run);
    store_run(c + place.c, run);
}
