// The hardware's power of two, which is within 2 ulp, and flushes subnormal results to zero.
#pragma once

constexpr float LOG2_E = 1.44269504f;

__device__ float power_of_two(float exponent) {
#if WITH_PTX
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
    return power;
#else
    return __approximate_exp2(exponent);
#endif
}
