// The parts of an epilogue: adding a bias or a residual to sums, and the activations.
#pragma once
#include "kernels/common/elements.cuh"

typedef BIAS_TYPE Bias;
typedef RESIDUAL_TYPE Residual;
typedef SUM_TYPE Sum;

// As in gpucore_activation.
#define RELU 1
#define GELU 2
#define SILU 3

template <typename Element, int COUNT> __device__ void add_run(const Element *from, Sum scale, Sum (&run)[COUNT]) {
    Sum terms[COUNT];
    load_run(from, terms);
#pragma unroll
    for (int i = 0; i < COUNT; i++) run[i] += scale * terms[i];
}

// NaN is not. It is one comparison, as NVIDIA's OpenCL compiler makes a branch of two.
__device__ bool is_negative(float x) { return __float_as_int(x) <= (int)0xff800000u; }
__device__ bool is_negative(double x) { return x < 0 && !is_nan(x); }
__device__ bool is_negative(int x) { return x < 0; }

// For a result that is not subnormal.
__device__ float two_to_the(float power) {
#if __GPUCORE_PTX
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(power));
    return power;
#else
    return exp2f(power);
#endif
}

// x times the normal distribution, whose tail is 2 to the power of a polynomial. That is within 2e-7 of the erf form,
// at half of erff's cost, and it keeps its accuracy for negative x, where 1 + erf(x) cancels.
__device__ float gelu(float x) {
    const float coefficients[7] = {3.1133718e-5f, -7.45394335e-4f, 7.98046872e-3f, -5.32224769e-2f,
                                   -0.458938679f, -1.15113885f,    -1.0f};
    float size = fminf(fabsf(x), 12.0f), power = coefficients[0];
#pragma unroll
    for (int i = 1; i < 7; i++) power = fmaf(power, size, coefficients[i]);
    return fmaf(-size, two_to_the(power), is_negative(x) ? 0.0f : x);
}

__device__ float silu(float x) { return x / (1.0f + expf(-x)); }
__device__ double gelu(double x) { return 0.5 * x * (1.0 + erf(x * 0.70710678118654752)); }
__device__ double silu(double x) { return x / (1.0 + exp(-x)); }

__device__ Sum activate(Sum value) {
#if ACTIVATION == RELU
    return is_negative(value) ? (Sum)0 : value;
#elif ACTIVATION == GELU
    return gelu(value);
#elif ACTIVATION == SILU
    return silu(value);
#else
    return value;
#endif
}
