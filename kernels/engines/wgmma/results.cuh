// Storing a consumer's sums.
//
// A warp has 16 rows. Of every 8 columns, a lane has two neighbours in row lane / 4, then the two 8 rows below them.
#pragma once
#include "kernels/engines/wgmma/ring.cuh"

constexpr int OWN_SUMS = TILE_COLUMNS / 2;

__device__ int first_warp_row() { return (int)(threadIdx.x / 32 - 4) * 16; }
__device__ int row_of_sum(int index) { return first_warp_row() + (int)(threadIdx.x % 32 / 4) + index / 2 % 2 * 8; }
__device__ int column_of_sum(int index) { return index / 4 * 8 + (int)(threadIdx.x % 4) * 2 + index % 2; }

// A row of results in shared memory that this lane has yet to send to C.
struct Outgoing {
    Index offset;
    int bytes;
};

#if STAGED_COLUMNS
__device__ int own_row_place() { return RESULTS_PLACE + (first_warp_row() + (int)(threadIdx.x % 16)) * RESULT_PITCH; }

__device__ void send_row(const Outgoing &outgoing, CElement *c) {
    if (outgoing.bytes > 0)
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
                     :
                     : "l"(c + outgoing.offset), "r"(shared_address(own_row_place())), "r"(outgoing.bytes)
                     : "memory");
    asm volatile("cp.async.bulk.commit_group;" : : : "memory");
    synchronise_warp();
}

// Until the rows that were sent have left shared memory.
__device__ void await_rows() {
    asm volatile("cp.async.bulk.wait_group.read 0;" : : : "memory");
    synchronise_warp();
}

// The lane's pair of results at `index` in its sums. Past C's edge they are those of the edge, and go nowhere.
__device__ unsigned finish_pair(const Problem &problem, const Tile &tile, const float (&sums)[OWN_SUMS], int index,
                                const CElement *c, const Bias *bias, const Residual *residual) {
    Index row = min(tile.row + row_of_sum(index), problem.sides[A].extent - 1);
    Index column = min(tile.column + column_of_sum(index), problem.sides[B].extent - 2);
    float pair[2] = {sums[index], sums[index + 1]};
    finish_run(problem, place_of(problem, tile.origins, row, column), c, bias, residual, pair);
    unsigned packed;
    asm("cvt.rn." PTX_TYPE "x2.f32 %0, %1, %2;" : "=r"(packed) : "f"(pair[1]), "f"(pair[0]));
    return packed;
}

// In groups, because NVIDIA's OpenCL compiler won't unroll one long loop, and would move the sums to memory.
template <int COLUMN>
__device__ void finish_columns(const Problem &problem, const Tile &tile, const float (&sums)[OWN_SUMS],
                               const CElement *c, const Bias *bias, const Residual *residual,
                               unsigned (&pairs)[STAGED_COLUMNS / 16][4]) {
#pragma unroll
    for (int i = 0; i < 4; i++)
        pairs[COLUMN % STAGED_COLUMNS / 16][i] =
            finish_pair(problem, tile, sums, COLUMN / 2 + i * 2, c, bias, residual);
    if constexpr ((COLUMN + 16) % STAGED_COLUMNS != 0)
        finish_columns<COLUMN + 16>(problem, tile, sums, c, bias, residual, pairs);
}

// 16-bit results gather in shared memory, and bulk copies take them out by rows. The last rows are left outgoing.
// All are finished before one is stored, as the epilogue's reads would otherwise wait for one another.
template <int FIRST = 0>
__device__ void store_tile(const Problem &problem, const Tile &tile, const float (&sums)[OWN_SUMS], CElement *c,
                           const Bias *bias, const Residual *residual, Outgoing &outgoing) {
    int lane = (int)(threadIdx.x % 32);
    unsigned pairs[STAGED_COLUMNS / 16][4];
    if (FIRST > 0) send_row(outgoing, c);
    finish_columns<FIRST>(problem, tile, sums, c, bias, residual, pairs);
    await_rows();
#pragma unroll
    for (int i = 0; i < STAGED_COLUMNS / 16; i++)
        asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1};"
                     :
                     : "r"(shared_address(own_row_place() + i * 2 + lane / 16)), "r"(pairs[i]));
    fence_async_readers();
    synchronise_warp();

    Index row = tile.row + first_warp_row() + lane;
    Index columns = min(problem.sides[B].extent - tile.column - FIRST, (Index)STAGED_COLUMNS);
    outgoing.offset = place_of(problem, tile.origins, row, tile.column + FIRST).c;
    outgoing.bytes = lane < 16 && row < problem.sides[A].extent ? (int)columns * 2 : 0;
    if constexpr (FIRST + STAGED_COLUMNS < TILE_COLUMNS)
        store_tile<FIRST + STAGED_COLUMNS>(problem, tile, sums, c, bias, residual, outgoing);
}

#else
__device__ void send_row(const Outgoing &outgoing, CElement *c) {}
__device__ void await_rows() {}

// In groups, because NVIDIA's OpenCL compiler won't unroll one long loop, and would move the sums to memory.
template <int FIRST>
__device__ void store_sums(const Problem &problem, const Tile &tile, const float (&sums)[OWN_SUMS], CElement *c,
                           const Bias *bias, const Residual *residual) {
    constexpr int RUN = smaller(C_RUN, 2), GROUP = 16;
#pragma unroll
    for (int index = FIRST; index < FIRST + GROUP; index += RUN) {
        float run[RUN];
#pragma unroll
        for (int i = 0; i < RUN; i++) run[i] = sums[index + i];
        output_run(problem, tile.origins, tile.row + row_of_sum(index), tile.column + column_of_sum(index), c, bias,
                   residual, run);
    }
    if constexpr (FIRST + GROUP < OWN_SUMS) store_sums<FIRST + GROUP>(problem, tile, sums, c, bias, residual);
}

__device__ void store_tile(const Problem &problem, const Tile &tile, const float (&sums)[OWN_SUMS], CElement *c,
                           const Bias *bias, const Residual *residual, Outgoing &outgoing) {
    store_sums<0>(problem, tile, sums, c, bias, residual);
}
#endif
