// AMD's matrix cores on gfx90a and gfx942: v_mfma_f32_16x16x16, on a wave of 64.
//
// The instruction takes 4 of K from each lane, so a chunk feeds two of them.
#pragma once
#include "kernels/engines/amd.cuh"

template <typename T> struct MfmaInstruction {
    typedef __native("float __attribute__((vector_size(16)))") Sums;
    typedef __native("_Float16 __attribute__((vector_size(8)))") Halves;
    typedef __native("short __attribute__((vector_size(8)))") Shorts;
    static constexpr int LANES = 64, STEP_K = 32, CHUNKS = 1;

    static __device__ unsigned chunk_of(unsigned group, int i) { return group; }
    static __device__ int place_of(unsigned group, int i) { return (int)group * 4 + i; }

    static __device__ void issue(uint2 first, uint2 second, Sums &sums) {
        if constexpr (std::is_same_v<T, half>)
            __native("$0 = __builtin_amdgcn_mfma_f32_16x16x16f16(__builtin_bit_cast($3, $1), __builtin_bit_cast($3, "
                     "$2), $0, 0, 0, 0);",
                     sums, first, second, Halves);
        else
            __native("$0 = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(__builtin_bit_cast($3, $1), "
                     "__builtin_bit_cast($3, $2), $0, 0, 0, 0);",
                     sums, first, second, Shorts);
    }

    template <typename Block> static __device__ void multiply_add(Block first, Block second, Sums &sums) {
        uint4 p = first.chunks[0], q = second.chunks[0];
        issue(make_uint2(p.x, p.y), make_uint2(q.x, q.y), sums);
        issue(make_uint2(p.z, p.w), make_uint2(q.z, q.w), sums);
    }
};

template <typename T> using Mfma = Amd<T, MfmaInstruction<T>>;
