// The parts of an epilogue: adding a bias or a residual to sums, and the activations.
#pragma once
#include "kernels/common/elements.cuh"

// As in gpucore_activation.
constexpr int RELU = 1, GELU = 2, SILU = 3;

template <typename Element, typename Sum, int COUNT>
__device__ void add_run(const Element *from, Sum scale, Sum (&run)[COUNT]) {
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
#elif __GPUCORE_SPIRV
    return __approximate_exp2(power);
#else
    return exp2f(power);
#endif
}

// x times the normal distribution, whose tail is 2 to the power of a polynomial. That is within 2e-7 of the erf form,
// at half of erff's cost, and it keeps its accuracy for negative x, where 1 + erf(x) cancels.
__device__ float gelu(float x) {
    const float coefficients[7] = {3.1133718e-5f, -7.45394335e-4f, 7.98046872e-3f, -5.32224769e-2f,
                                   -0.458938679f, -1.15113885f,    -1.0f};
    float size = fabsf(x) < 12.0f ? fabsf(x) : 0.0f; // past that there is no tail
    float power = coefficients[0];
#pragma unroll
    for (int i = 1; i < 7; i++) power = __multiply_add(power, size, coefficients[i]);
    return __multiply_add(-size, two_to_the(power), is_negative(x) ? -0.0f : x);
}

// The limit keeps -inf from meeting an infinite divisor. A NaN passes through the divisor.
__device__ float silu(float x) { return fmaxf(x, -1000.0f) / (1.0f + expf(-x)); }
__device__ double silu(double x) { return fmax(x, -1000.0) / (1.0 + exp(-x)); }

// erfc keeps its accuracy for negative x, and is 0 from the limit on.
__device__ double gelu(double x) { return (x < -40.0 ? -40.0 : x) * (0.5 * erfc(x * -0.70710678118654752)); }

template <int KIND, typename Sum> __device__ Sum activate(Sum value) {
    if constexpr (KIND == RELU) return is_negative(value) ? (Sum)0 : value;
    if constexpr (KIND == GELU) return gelu(value);
    if constexpr (KIND == SILU) return silu(value);
    return value;
}
