// Storing a tile. Engines scatter their sums over the threads in patterns of their own, so the tile passes through
// shared memory, a slab of SLAB_ROWS at a time, and leaves it in whole rows.
#pragma once
#include "kernels/gemm/epilogue.cuh"
#include "kernels/gemm/layout.cuh"

static_assert(SLICES * SLAB_ROWS * SLAB_PITCH * 16 <= SHARED_BYTES, "the slabs must fit in shared memory");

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

// Stores the slabs from SLAB on. A loop would not do: NVIDIA's Vulkan compiler won't unroll one that holds a barrier,
// and sums that are indexed at run time leave the registers.
template <int SLAB>
__device__ void store_slabs(const Problem &problem, const Tile &tile, const Sums &sums, CElement *c, const Bias *bias,
                            const Residual *residual) {
    constexpr unsigned ROW_RUNS = TILE_COLUMNS / C_RUN;
    write_slab(sums, SLAB);
    __syncthreads();
#pragma unroll 2
    for (unsigned i = threadIdx.x; i < SLAB_ROWS * ROW_RUNS; i += THREADS) {
        int row = (int)(i / ROW_RUNS), column = (int)(i % ROW_RUNS) * C_RUN;
        Sum run[C_RUN];
        add_slices(row, column, run);
        output_run(problem, tile.origins, tile.row + SLAB * SLAB_ROWS + row, tile.column + column, c, bias, residual,
                   run);
    }
    if constexpr ((SLAB + 1) * SLAB_ROWS < TILE_ROWS) {
        __syncthreads();
        store_slabs<SLAB + 1>(problem, tile, sums, c, bias, residual);
    }
}
