// AMD's matrix cores on CDNA: a wave of 64, whose four groups each have a quarter of K and four neighbouring sums.
#pragma once
#include "kernels/engines/amd.cuh"

template <typename T, int CDNA> struct MfmaLayout {
    static constexpr bool IS_SHORT = sizeof(T) == 1 ? CDNA < 3 : CDNA < 2 && !std::is_same_v<T, half>;
    static constexpr int GENERATION = CDNA, LANES = 64, K_GROUPS = 4, WORDS = IS_SHORT ? 1 : 2;

    static __device__ int place_of(unsigned group, int i) { return (int)group * 4 + i; }
};

template <typename T, int CDNA> using Mfma = Amd<T, MfmaLayout<T, CDNA>>;
