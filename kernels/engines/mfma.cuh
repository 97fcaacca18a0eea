// AMD's matrix cores on gfx90a and gfx942: v_mfma_f32_16x16x16, on a wave of 64.
//
// The instruction takes 4 of the depth from each lane, so a chunk feeds two of them, and MATRIX_DEPTH is 32.
#pragma once

constexpr int WAVE = 64;

#if OPERAND_CODE == BF16
#define MFMA "__builtin_amdgcn_mfma_f32_16x16x16bf16_1k"
typedef __native("short __attribute__((vector_size(8)))") Operand;
#else
#define MFMA "__builtin_amdgcn_mfma_f32_16x16x16f16"
typedef __native("_Float16 __attribute__((vector_size(8)))") Operand;
#endif
typedef __native("float __attribute__((vector_size(16)))") Block;

struct Factors {
    uint4 chunks[1];
};

__device__ unsigned factor_chunk(unsigned group, int i) { return group; }
__device__ int sum_place(unsigned group, int i) { return (int)group * 4 + i; }

__device__ void multiply_half(uint2 first, uint2 second, Block &block) {
    __native("$0 = " MFMA "(__builtin_bit_cast($3, $1), __builtin_bit_cast($3, $2), $0, 0, 0, 0);", block, first,
             second, Operand);
}

__device__ void multiply(Factors first, Factors second, Block &block) {
    uint4 p = first.chunks[0], q = second.chunks[0];
    multiply_half(make_uint2(p.x, p.y), make_uint2(q.x, q.y), block);
    multiply_half(make_uint2(p.z, p.w), make_uint2(q.z, q.w), block);
}

#include "kernels/engines/amd.cuh"
