// Storing a tile. Engines scatter their sums over the threads in patterns of their own, so the tile passes through
// shared memory, a slab of SLAB_ROWS at a time, and leaves it in whole rows.
#pragma once
#include "kernels/gemm/epilogue.cuh"
#include "kernels/gemm/layout.cuh"

static_assert(SLICES * SLAB_ROWS * SLAB_PITCH * 16 <= SHARED_BYTES, "the slabs must fit in shared memory");
static_assert(TILE_ROWS / SLAB_ROWS <= 16, "store_tile has a bit for each slab");

__device__ void read_slab(int row, int column, Sum (&run)[C_RUN]) {
    if (C_RUN == 1) {
        run[0] = ((const Sum *)staging)[row * SLAB_PITCH * CHUNK_SUMS + column];
        return;
    }
#pragma unroll
    for (int i = 0; i < C_RUN / CHUNK_SUMS; i++) {
        uint4 chunk = staging[row * SLAB_PITCH + (int)((unsigned)column / CHUNK_SUMS) + i];
#pragma unroll
        for (int j = 0; j < CHUNK_SUMS; j++) run[(i * CHUNK_SUMS + j) % C_RUN] = element_of<Sum>(chunk, j);
    }
}

__device__ void add_slices(int row, int column, Sum (&run)[C_RUN]) {
    read_slab(row, column, run);
#pragma unroll
    for (int slice = 1; slice < SLICES; slice++) {
        Sum terms[C_RUN];
        read_slab(slice * SLAB_ROWS + row, column, terms);
#pragma unroll
        for (int i = 0; i < C_RUN; i++) run[i] += terms[i];
    }
}

__device__ void store_tile(const Problem &problem, const Tile &tile, const Sums &sums, CElement *c, const Bias *bias,
                           const Residual *residual) {
    constexpr int SLABS = TILE_ROWS / SLAB_ROWS;
    constexpr unsigned ROW_RUNS = TILE_COLUMNS / C_RUN;
#pragma unroll 1
    for (int slab = 0, bit = 1; slab < SLABS; slab++, bit *= 2) {
        if (slab > 0) __syncthreads();
            // Registers need a constant index, and NVIDIA's Vulkan compiler won't unroll a loop with a barrier in it.
            // Its OpenCL compiler would turn `known == slab` back into an index, so the test goes through a bit.
#pragma unroll
        for (int known = 0; known < SLABS; known++)
            if (bit >> known & 1) write_slab(sums, known);
        __syncthreads();
#if ENGINE_FILLS_REGISTERS && (HAS_BIAS || HAS_RESIDUAL || HAS_BETA)
#pragma unroll 1
#else
#pragma unroll 2
#endif
        for (unsigned i = threadIdx.x; i < SLAB_ROWS * ROW_RUNS; i += THREADS) {
            int row = (int)(i / ROW_RUNS), column = (int)(i % ROW_RUNS) * C_RUN;
            Sum run[C_RUN];
            add_slices(row, column, run);
            output_run(problem, tile.origins, tile.row + slab * SLAB_ROWS + row, tile.column + column, c, bias,
                       residual, run);
        }
    }
}
