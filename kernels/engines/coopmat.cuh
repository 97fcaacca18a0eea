// Vulkan's cooperative matrices (VK_KHR_cooperative_matrix): a subgroup multiplies blocks of a shape that the device
// names.
//
// A shared tile keeps the loader's lines, padded.
#pragma once
#include "kernels/engines/cooperative.cuh"
#include "kernels/tile/blocks.cuh"

template <typename T, int SUBGROUP_SIZE, int BLOCK_M, int BLOCK_N, int BLOCK_K> struct Coopmat : EngineDefaults {
    typedef T Element;
    typedef SumOf<T> Sum;
    static constexpr int LANES = SUBGROUP_SIZE, STRIP_M = BLOCK_M, STEP_K = BLOCK_K;
    static constexpr bool IS_OPAQUE = true, PEELS = true;

    static __device__ unsigned team() {
        unsigned subgroup;
        __native("$0 = SubgroupId", subgroup);
        return subgroup;
    }

    template <typename Shape> using SharedTile = LineTile<Shape, PaddedOrder<Shape>>;
    template <int M, typename Tile>
    using AFragment = BlockFragment<OperandMatrix<T, SUBGROUP_SCOPE, USE_A, BLOCK_M, BLOCK_K>, BLOCK_M, M>;
    template <int N, typename Tile>
    using BFragment = LazyFragment<OperandMatrix<T, SUBGROUP_SCOPE, USE_B, BLOCK_N, BLOCK_K>, BLOCK_N, Tile>;
    template <int M, int N>
    using Accumulator = BlockAccumulator<SumMatrix<Sum, SUBGROUP_SCOPE, BLOCK_M, BLOCK_N>, BLOCK_M, BLOCK_N, M, N>;
};
