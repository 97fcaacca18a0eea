// A sum may leave its type's range though its result doesn't, as the squares of (3e19, 4e19) and (3e-24, 4e-24) do.
// So sums are kept of the values at several scales, and the result comes from the largest whose sum is finite. That
// takes no branch and no second pass, and a kernel that waits for memory has the time for it.
//
//   SCALES   1 where no sum can leave the range, 2 where one can overflow, and 3 where one can underflow too
#pragma once

constexpr int PLAIN = 0, SHRUNK = 1, GROWN = 2;

// The largest number's square, shrunk, leaves room for any count of them. The smallest one's, grown, is normal.
__device__ void set_factor(int scale, float &factor) {
    factor = scale == SHRUNK ? 0x1p-90f : scale == GROWN ? 0x1p90f : 1.0f;
}
__device__ void set_factor(int scale, double &factor) {
    factor = scale == SHRUNK ? 0x1p-600 : scale == GROWN ? 0x1p600 : 1.0;
}

// Vulkan's compilers would move a template's factor past a sum or a square, which would undo its purpose.
#if __GPUCORE_SPIRV
__device__ float times_power(float value, float power) { return __fmul_rn(value, power); }
__device__ double times_power(double value, double power) { return __dmul_rn(value, power); }
#else
__device__ Value times_power(Value value, Value power) { return value * power; }
#endif

__device__ Value at_scale(Value value, int scale) {
    Value factor;
    set_factor(scale, factor);
    return SCALES > 1 ? times_power(value, factor) : value;
}

__device__ Value from_scale(Value value, int scale) {
    return at_scale(value, scale == SHRUNK ? GROWN : scale == GROWN ? SHRUNK : PLAIN);
}

__device__ int best_scale(const Value (&sums)[SCALES]) {
    if (SCALES > GROWN && isfinite(sums[SCALES - 1])) return GROWN;
    return SCALES > SHRUNK && !isfinite(sums[PLAIN]) ? SHRUNK : PLAIN;
}

// An index that is known only at run time would move the array out of the registers.
__device__ Value pick_scale(const Value (&values)[SCALES], int scale) {
    Value picked = values[PLAIN];
#pragma unroll
    for (int i = 1; i < SCALES; i++) picked = scale == i ? values[i] : picked;
    return picked;
}
