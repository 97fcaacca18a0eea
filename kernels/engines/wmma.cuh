// AMD's matrix instructions on gfx11 and gfx12: a wave of 32, and 16 of K.
//
// On gfx11 both halves of the wave hold all of K, and their sums alternate. On gfx12 each half holds 8 of K, and 8
// neighbouring sums.
#pragma once
#include "kernels/engines/amd.cuh"

template <typename T, int GFX> struct WmmaLayout {
    static constexpr int GENERATION = GFX, LANES = 32, K_GROUPS = GFX == 11 ? 1 : 2;
    static constexpr int WORDS = 4 * (int)sizeof(T) / K_GROUPS;

    static __device__ int place_of(unsigned group, int i) {
        return GFX == 11 ? i * 2 + (int)group : (int)group * 8 + i;
    }
};

template <typename T, int GFX> using Wmma = Amd<T, WmmaLayout<T, GFX>>;
