// What happens to a sum before it is stored: activation(alpha * sum + beta * c + bias + residual).
#pragma once
#include "kernels/gemm/addressing.cuh"

// As in gpucore_activation.
#define RELU 1
#define GELU 2
#define SILU 3

// The neighbours in a row of C that one access can move.
constexpr int C_RUN = C_ALIGNED ? 16 / (int)sizeof(CElement) : 1;

// x times the normal distribution, whose tail is 2 to the power of a polynomial. That is within 2e-7 of the erf form,
// at half of erff's cost, and it keeps its accuracy for negative x, where 1 + erf(x) cancels.
__device__ float gelu(float x) {
    const float coefficients[7] = {3.1133718e-5f, -7.45394335e-4f, 7.98046872e-3f, -5.32224769e-2f,
                                   -0.458938679f, -1.15113885f,    -1.0f};
    float size = fminf(fabsf(x), 12.0f), power = coefficients[0];
#pragma unroll
    for (int i = 1; i < 7; i++) power = fmaf(power, size, coefficients[i]);
    return fmaf(-size, exp2f(power), x < 0 && !is_nan(x) ? 0.0f : x);
}

__device__ float silu(float x) { return x / (1.0f + expf(-x)); }
__device__ double gelu(double x) { return 0.5 * x * (1.0 + erf(x * 0.70710678118654752)); }
__device__ double silu(double x) { return x / (1.0 + exp(-x)); }

__device__ Sum activate(Sum value) {
#if ACTIVATION == RELU
    return value < 0 && !is_nan(widen(value)) ? (Sum)0 : value;
#elif ACTIVATION == GELU
    return gelu(value);
#elif ACTIVATION == SILU
    return silu(value);
#else
    return value;
#endif
}

// A result's offsets in C, the residual and the bias, or the share of them that its row or its column gives.
struct Place {
    Index c, residual, bias;
};

template <int OPERAND> __device__ Place side_place(const Problem &problem, Index index) {
    Place place = {0, 0, OPERAND == BIAS_OPERAND ? index * problem.bias_stride : 0};
#if WINDOW_AXES
    if (is_window(OPERAND)) {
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

template <typename Element, int COUNT> __device__ void add_run(const Element *from, Sum scale, Sum (&run)[COUNT]) {
    Sum terms[COUNT];
    load_run(from, terms);
#pragma unroll
    for (int i = 0; i < COUNT; i++) run[i] += scale * terms[i];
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
    for (int i = 0; i < COUNT; i++) run[i] = activate(HAS_BIAS && BIAS_OPERAND == A ? run[i] + row_bias : run[i]);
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
