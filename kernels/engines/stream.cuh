// Products of a few rows, which are bound by reading B once. Each thread multiplies what it reads by every row of A.
// At the end, the threads that share a column add up their sums.
#pragma once
#include "kernels/common/multiply_add.cuh"

#if STREAMS_TO_TENSOR_CORES
#include "kernels/engines/stream/tensor_cores.cuh"
#elif B_STREAMS_BLOCKS
#include "kernels/engines/stream/blocks.cuh"
#else
#include "kernels/engines/stream/chunks.cuh"
#endif

#define ENGINE_OWNS_BLOCK 1

// In shared memory, each result's shares make a line. The padding spreads the lines over the banks.
constexpr int SHARE_PITCH = SHARERS + 1;
static_assert(TILE_COLUMNS * SHARE_PITCH * sizeof(Sum) <= SHARED_BYTES, "a row's shares must fit in shared memory");

__device__ Sum add_shares(int first, int count, int stride) {
    Sum total = 0;
#pragma unroll 8
    for (int i = 0; i < count; i++) total += ((const Sum *)staging)[first + i * stride];
    return total;
}

// Adds up a row's shares in two rounds, to keep the chains short. The first TILE_COLUMNS threads get the results.
__device__ Sum add_up_row(const Sum (&own)[OWN_COLUMNS]) {
    constexpr int HELPERS = smaller(smaller(THREADS / TILE_COLUMNS, SHARERS), 8);
    Sum *shares = (Sum *)staging;
    int line = (int)(threadIdx.x % TILE_COLUMNS) * SHARE_PITCH, helper = (int)(threadIdx.x / TILE_COLUMNS);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < OWN_COLUMNS; i++) shares[own_column(i) * SHARE_PITCH + own_share()] = own[i];
    __syncthreads();
    if (helper < HELPERS) shares[line + helper] = add_shares(line + helper, SHARERS / HELPERS, HELPERS);
    __syncthreads();
    return helper == 0 ? add_shares(line, HELPERS, 1) : (Sum)0;
}

__device__ void run_block(const Problem &problem, const Byte *a, const Byte *b, CElement *c, const Bias *bias,
                          const Residual *residual, uint4 *workspace) {
    Tile tile = tile_at(problem, (Index)blockIdx.x);
    Sum sums[TILE_ROWS][OWN_COLUMNS] = {};
    multiply_tile(problem, tile, (const AElement *)a, b, sums);
#pragma unroll
    for (int row = 0; row < TILE_ROWS; row++) {
        Sum result[1] = {add_up_row(sums[row])};
        if (threadIdx.x < TILE_COLUMNS)
            output_run(problem, tile.origins, tile.row + row, tile.column + (Index)threadIdx.x, c, bias, residual,
                       result);
    }
}
