// For lang_rounding.c. Thread i has three operands, and writes one result in each row.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void in_float(float *results, const float3 *operands, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float a = operands[i].x, b = operands[i].y, c = operands[i].z;
    const float all[] = {fmaf(a, b, c), __fadd_rn(__fmul_rn(a, b), c), __fdiv_rn(a, b), __fsqrt_rn(a), __frsqrt_rn(a)};
    for (int k = 0; k < 5; k++) results[k * count + i] = all[k];
}

extern "C" __global__ void in_double(double *results, const double *operands, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    results[i] = fma(operands[3 * i], operands[3 * i + 1], operands[3 * i + 2]);
}

// The operands' low bits are halves, and their high bits bf16s.
extern "C" __global__ void in_16_bits(unsigned *results, const uint3 *operands, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned a = operands[i].x, b = operands[i].y, c = operands[i].z;
    results[i] = __half_as_ushort(__hfma(__ushort_as_half(a), __ushort_as_half(b), __ushort_as_half(c)));
    results[count + i] = __bfloat16_as_ushort(
        __hfma(__ushort_as_bfloat16(a >> 16), __ushort_as_bfloat16(b >> 16), __ushort_as_bfloat16(c >> 16)));
    results[2 * count + i] = __bfloat16_as_ushort(__int2bfloat16_rn(a));
}
