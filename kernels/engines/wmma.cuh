// AMD's matrix instructions on gfx11 and gfx12: v_wmma_f32_16x16x16, on a wave of 32.
//
// On gfx11 both halves of the wave hold all 16 of K, and their sums alternate. On gfx12 each half holds 8 of K, and 8
// neighbouring sums.
#pragma once
#include "kernels/engines/amd.cuh"

template <typename T, int GENERATION> struct WmmaInstruction {
    static constexpr bool IS_GFX11 = GENERATION == 11, IS_HALF = std::is_same_v<T, half>;
    static constexpr int LANES = 32, STEP_K = 16, CHUNKS = IS_GFX11 ? 2 : 1;
    typedef __native("float __attribute__((vector_size(32)))") Sums;
    typedef __native("_Float16 __attribute__((vector_size($0)))", CHUNKS * 16) Halves;
    typedef __native("short __attribute__((vector_size($0)))", CHUNKS * 16) Shorts;

    static __device__ unsigned chunk_of(unsigned group, int i) { return IS_GFX11 ? (unsigned)i : group; }
    static __device__ int place_of(unsigned group, int i) { return IS_GFX11 ? i * 2 + (int)group : (int)group * 8 + i; }

    template <typename Block> static __device__ void multiply_add(Block first, Block second, Sums &sums) {
        if constexpr (IS_GFX11 && IS_HALF)
            __native("$0 = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(__builtin_bit_cast($3, $1), "
                     "__builtin_bit_cast($3, $2), $0);",
                     sums, first, second, Halves);
        else if constexpr (IS_GFX11)
            __native("$0 = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(__builtin_bit_cast($3, $1), "
                     "__builtin_bit_cast($3, $2), $0);",
                     sums, first, second, Shorts);
        else if constexpr (IS_HALF)
            __native("$0 = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(__builtin_bit_cast($3, $1), "
                     "__builtin_bit_cast($3, $2), $0);",
                     sums, first, second, Halves);
        else
            __native("$0 = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(__builtin_bit_cast($3, $1), "
                     "__builtin_bit_cast($3, $2), $0);",
                     sums, first, second, Shorts);
    }
};

template <typename T, int GENERATION> using Wmma = Amd<T, WmmaInstruction<T, GENERATION>>;
