// AMD's matrix instructions on gfx11 and gfx12: v_wmma_f32_16x16x16, on a wave of 32.
//
// On gfx11 both halves of the wave hold all 16 of the depth, and their sums alternate. On gfx12 each half holds 8 of
// the depth, and 8 neighbouring sums.
#pragma once

constexpr int WAVE = 32;

#if AMD_GENERATION == 11
#define WMMA_SUFFIX "_w32"
constexpr int FACTOR_CHUNKS = 2;
__device__ unsigned factor_chunk(unsigned group, int i) { return (unsigned)i; }
__device__ int sum_place(unsigned group, int i) { return i * 2 + (int)group; }
#else
#define WMMA_SUFFIX "_w32_gfx12"
constexpr int FACTOR_CHUNKS = 1;
__device__ unsigned factor_chunk(unsigned group, int i) { return group; }
__device__ int sum_place(unsigned group, int i) { return (int)group * 8 + i; }
#endif

#if OPERAND_CODE == BF16
#define WMMA "__builtin_amdgcn_wmma_f32_16x16x16_bf16" WMMA_SUFFIX
typedef __native("short __attribute__((vector_size($0)))", FACTOR_CHUNKS * 16) Operand;
#else
#define WMMA "__builtin_amdgcn_wmma_f32_16x16x16_f16" WMMA_SUFFIX
typedef __native("_Float16 __attribute__((vector_size($0)))", FACTOR_CHUNKS * 16) Operand;
#endif
typedef __native("float __attribute__((vector_size(32)))") Block;

struct Factors {
    uint4 chunks[FACTOR_CHUNKS];
};

__device__ void multiply(Factors first, Factors second, Block &block) {
    __native("$0 = " WMMA "(__builtin_bit_cast($3, $1), __builtin_bit_cast($3, $2), $0);", block, first, second,
             Operand);
}

#include "kernels/engines/amd.cuh"
