// Fragments and accumulators of any size, for an engine whose instruction has one shape.
#pragma once

// Block has load(tile, mn, k), for BLOCK_MN by the engine's STEP_K.
template <typename Block, int BLOCK_MN, int MN> struct BlockFragment {
    static constexpr int COUNT = MN / BLOCK_MN;

    Block blocks[COUNT];

    template <typename Tile> __device__ void load(Tile tile, int mn, int k, int stride = BLOCK_MN) {
#pragma unroll
        for (int i = 0; i < COUNT; i++) blocks[i].load(tile, mn + i * stride, k);
    }
};

// Likewise, but each block is loaded only when its turn comes, which saves registers.
template <typename OneBlock, int BLOCK_MN, typename Tile> struct LazyFragment {
    typedef OneBlock Block;

    Tile source;
    int first_mn, first_k;

    __device__ void load(Tile tile, int mn, int k) {
        source = tile;
        first_mn = mn;
        first_k = k;
    }

    __device__ void load_block(int i, Block &block) const { block.load(source, first_mn + i * BLOCK_MN, first_k); }
};

// Block has clear(), multiply_add(a, b), load(start, pitch) and store(start, pitch), for BLOCK_M by BLOCK_N floats.
template <typename Block, int BLOCK_M, int BLOCK_N, int TILE_M, int TILE_N> struct BlockAccumulator {
    static constexpr int M = TILE_M, N = TILE_N, DOWN = M / BLOCK_M, ACROSS = N / BLOCK_N, BLOCK_CHUNKS = BLOCK_N / 4;

    Block blocks[DOWN][ACROSS];

    __device__ void clear() {
#pragma unroll
        for (int m = 0; m < DOWN; m++)
#pragma unroll
            for (int n = 0; n < ACROSS; n++) blocks[m][n].clear();
    }

    // Of a BlockFragment and a LazyFragment.
    template <typename A, typename B> __device__ void multiply_add(const A &a, const B &b) {
#pragma unroll
        for (int n = 0; n < ACROSS; n++) {
            typename B::Block b_block;
            b.load_block(n, b_block);
#pragma unroll
            for (int m = 0; m < DOWN; m++) blocks[m][n].multiply_add(a.blocks[m], b_block);
        }
    }

    __device__ void load(int start, int pitch) {
#pragma unroll
        for (int m = 0; m < DOWN; m++)
#pragma unroll
            for (int n = 0; n < ACROSS; n++) blocks[m][n].load(start + m * BLOCK_M * pitch + n * BLOCK_CHUNKS, pitch);
    }

    __device__ void store_strip(int strip, int start, int pitch) const {
#pragma unroll
        for (int n = 0; n < ACROSS; n++) blocks[strip][n].store(start + n * BLOCK_CHUNKS, pitch);
    }
};
