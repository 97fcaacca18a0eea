// Products of whole tiles, on any engine.
#pragma once
#include "kernels/tile/engine.cuh"

// A step of plain multiply-adds is long, and all of them would overflow the instruction cache.
// Some Vulkan drivers unroll a loop wholly or not at all.
#if __GPUCORE_SPIRV
constexpr int FMA_STEPS_UNROLLED = 1;
#else
constexpr int FMA_STEPS_UNROLLED = 4;
#endif
constexpr int unrolled_steps(int step_k, int k) { return step_k >= 8 ? k / step_k : FMA_STEPS_UNROLLED; }

// Where a team's share starts in a pair of shared tiles.
struct Corner {
    int m, n, k;
};

// accumulator += A B, over K of the tiles' K. The team's strips of A start STRIP_STRIDE rows apart.
// Where A's tile is the longer, B's starts `a_lead` along it.
template <typename Engine, int K, int STRIP_STRIDE = Engine::STRIP_M, typename Sums, typename ATile, typename BTile>
__device__ void multiply_add_tiles(Sums &accumulator, ATile a, BTile b, Corner corner, int a_lead = 0) {
    Engine::begin_products();
#pragma unroll(unrolled_steps(Engine::STEP_K, K))
    for (int k = 0; k < K; k += Engine::STEP_K) {
        AFragment<Engine, Sums::M, ATile> a_fragment;
        BFragment<Engine, Sums::N, BTile> b_fragment;
        a_fragment.load(a, corner.m, a_lead + corner.k + k, STRIP_STRIDE);
        b_fragment.load(b, corner.n, corner.k + k);
        accumulator.multiply_add(a_fragment, b_fragment);
    }
    Engine::end_products(accumulator);
}

// Where the hardware's layouts don't let sums become fragments in place, they pass through a tile of the team's own.
template <typename Engine, int M, int OPERAND_K> struct StagedOperand {
    typedef typename Engine::Element Element;
    typedef SharedTile<Engine, OperandShape<Element, M, OPERAND_K, true>> Tile;
    typedef AFragment<Engine, M, Tile> Fragment;
    static constexpr int K = OPERAND_K, SCRATCH_CHUNKS = Tile::CHUNKS;

    Tile tile;

    template <typename Registers> __device__ void take(const Registers &sums, int scratch) {
        typedef typename Registers::Layout Layout;
        tile.start = scratch;
        __shared_barrier();
#pragma unroll
        for (int i = 0; i < Registers::COUNT; i++)
            tile.put(Layout::row(Layout::row_slot(i)), Layout::column(i), convert<Element>(sums.values[i]));
        __shared_barrier();
    }

    __device__ void read(int k, Fragment &fragment) const { fragment.load(tile, 0, k); }
};

template <typename Engine, int M, int K, bool IS_PACKED = Engine::PACKS_OPERANDS> struct OperandChoice {
    typedef StagedOperand<Engine, M, K> Type;
};
template <typename Engine, int M, int K> struct OperandChoice<Engine, M, K, true> {
    typedef typename Engine::template PackedOperand<M, K> Type;
};

// One product's results as the next one's A. The whole block calls take(registers, scratch), where `scratch` is
// SCRATCH_CHUNKS of the team's own, which the operand keeps until it is done with.
template <typename Engine, int M, int K> using RegisterOperand = typename OperandChoice<Engine, M, K>::Type;

// accumulator += A B, where B's columns start at n.
template <typename Engine, typename Sums, typename Operand, typename BTile>
__device__ void multiply_add_operand(Sums &accumulator, const Operand &a, BTile b, int n) {
    Engine::begin_products();
#pragma unroll(unrolled_steps(Engine::STEP_K, Operand::K))
    for (int k = 0; k < Operand::K; k += Engine::STEP_K) {
        typename Operand::Fragment a_fragment;
        BFragment<Engine, Sums::N, BTile> b_fragment;
        a.read(k, a_fragment);
        b_fragment.load(b, n, k);
        accumulator.multiply_add(a_fragment, b_fragment);
    }
    Engine::end_products(accumulator);
}
