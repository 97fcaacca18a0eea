// A consumer: multiplies its 64 rows of each tile, and stores them.
//
// A warp has 16 rows. Of every 8 columns, a lane has two neighbours in row lane / 4, then the two 8 rows below them.
#pragma once
#include "kernels/engines/wgmma/ring.cuh"

constexpr int OWN_SUMS = TILE_COLUMNS / 2;

// Tells wgmma where 16 of the depth lie in a stage: start, distance between panels and between 8 lines, and swizzle.
template <int OPERAND> __device__ unsigned long long describe_slice(int place, int depth) {
    constexpr unsigned SWIZZLE_128_BYTES = 1u << 30;
    unsigned start = (shared_address(place) & 0x3ffff) / 16 + (along_depth(OPERAND) ? depth / 8 : depth * 8);
    unsigned low = start | (along_depth(OPERAND) ? 1u : (unsigned)PANEL_CHUNKS) << 16;
    return (unsigned long long)(SWIZZLE_128_BYTES | 8 * 8) << 32 | low;
}

// Keeps the compiler from moving uses of the sums across a point where the tensor cores take or return them.
__device__ void pin(float (&sums)[OWN_SUMS]) { asm volatile("" : "+f"(sums) : : "memory"); }

__device__ void multiply_stage(int stage, int consumer, float (&sums)[OWN_SUMS]) {
    int a_place = operand_place<A>(stage) + consumer * PANEL_CHUNKS, b_place = operand_place<B>(stage);
    asm volatile("wgmma.fence.sync.aligned;" : : : "memory");
#pragma unroll
    for (int depth = 0; depth < TILE_DEPTH; depth += 16)
        asm volatile("wgmma.mma_async.sync.aligned.m64n%3k16.f32." PTX_TYPE "." PTX_TYPE
                     " {%0}, %1, %2, 1, 1, 1, %4, %5;"
                     : "+f"(sums)
                     : "l"(describe_slice<A>(a_place, depth)), "l"(describe_slice<B>(b_place, depth)),
                       "n"(TILE_COLUMNS), "n"(along_depth(A) ? 0 : 1), "n"(along_depth(B) ? 0 : 1)
                     : "memory");
    asm volatile("wgmma.commit_group.sync.aligned;" : : : "memory");
}

// One stage's products are always in flight, so each stage is released a step late.
__device__ void multiply_tile(const Tile &tile, int consumer, Turn &turn, float (&sums)[OWN_SUMS]) {
#pragma unroll
    for (int i = 0; i < OWN_SUMS; i++) sums[i] = 0;
    pin(sums);
    int previous = -1;
#pragma unroll 1
    for (Index depth = tile.depth; depth < tile.depth_end; depth += TILE_DEPTH) {
        await_phase(filled_barrier(turn.stage), turn.phase);
        if (!TMA) fence_async_readers();
        multiply_stage(turn.stage, consumer, sums);
        asm volatile("wgmma.wait_group.sync.aligned 1;" : : : "memory");
        if (previous >= 0) release_stage(previous);
        previous = turn.stage;
        advance(turn);
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" : : : "memory");
    pin(sums);
    release_stage(previous);
}

__device__ int first_warp_row() { return (int)(threadIdx.x / 32 - 4) * 16; }

#if STAGED_COLUMNS
// Until the bulk copies have read the staged rows.
__device__ void await_stores() { asm volatile("cp.async.bulk.wait_group.read 0;" : : : "memory"); }

// The lane's pair of results at `index` in its sums. Past C's edge they are those of the edge, and go nowhere.
__device__ unsigned finish_pair(const Problem &problem, const Tile &tile, const float (&sums)[OWN_SUMS], int index,
                                const CElement *c, const Bias *bias, const Residual *residual) {
    int lane = (int)(threadIdx.x % 32);
    Index row = min(tile.row + first_warp_row() + lane / 4 + index / 2 % 2 * 8, problem.sides[A].extent - 1);
    Index column = min(tile.column + index / 4 * 8 + lane % 4 * 2, problem.sides[B].extent - 2);
    float pair[2] = {sums[index], sums[index + 1]};
    finish_run(problem, place_of(problem, tile.origins, row, column), c, bias, residual, pair);
    unsigned packed;
    asm("cvt.rn." PTX_TYPE "x2.f32 %0, %1, %2;" : "=r"(packed) : "f"(pair[1]), "f"(pair[0]));
    return packed;
}

// 16-bit results gather in shared memory, and bulk copies take them out by rows while the next tile is multiplied.
__device__ void store_tile(const Problem &problem, const Tile &tile, const float (&sums)[OWN_SUMS], CElement *c,
                           const Bias *bias, const Residual *residual) {
    int lane = (int)(threadIdx.x % 32);
    int row_place = RESULTS_PLACE + (first_warp_row() + lane % 16) * RESULT_PITCH;
    Index row = tile.row + first_warp_row() + lane;
#pragma unroll
    for (int first = 0; first < TILE_COLUMNS; first += STAGED_COLUMNS) {
        await_stores();
        synchronise_warp();
#pragma unroll
        for (int column = 0; column < STAGED_COLUMNS; column += 16) {
            unsigned pairs[4];
#pragma unroll
            for (int i = 0; i < 4; i++)
                pairs[i] = finish_pair(problem, tile, sums, (first + column) / 2 + i * 2, c, bias, residual);
            asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1};"
                         :
                         : "r"(shared_address(row_place + column / 8 + lane / 16)), "r"(pairs));
        }
        fence_async_readers();
        synchronise_warp();

        Index columns = min(problem.sides[B].extent - tile.column - first, (Index)STAGED_COLUMNS);
        if (lane < 16 && row < problem.sides[A].extent && columns > 0)
            asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
                         :
                         : "l"(c + place_of(problem, tile.origins, row, tile.column + first).c),
                           "r"(shared_address(row_place)), "r"((int)columns * 2)
                         : "memory");
        asm volatile("cp.async.bulk.commit_group;" : : : "memory");
    }
}

#else
__device__ void await_stores() {}

__device__ void store_tile(const Problem &problem, const Tile &tile, const float (&sums)[OWN_SUMS], CElement *c,
                           const Bias *bias, const Residual *residual) {
    constexpr int RUN = smaller(C_RUN, 2);
    int lane = (int)(threadIdx.x % 32);
#pragma unroll
    for (int index = 0; index < OWN_SUMS; index += RUN) {
        float run[RUN];
#pragma unroll
        for (int i = 0; i < RUN; i++) run[i] = sums[index + i];
        output_run(problem, tile.origins, tile.row + first_warp_row() + lane / 4 + index / 2 % 2 * 8,
                   tile.column + index / 4 * 8 + lane % 4 * 2 + index % 2, c, bias, residual, run);
    }
}
#endif

__device__ void consume(const Problem &problem, CElement *c, const Bias *bias, const Residual *residual) {
    int consumer = own_warpgroup() - 1;
    Turn turn = {0, 0};
    for (Index number = (Index)blockIdx.x; number < tile_count(problem); number += (Index)gridDim.x) {
        Tile tile = tile_at(problem, number);
        float sums[OWN_SUMS];
        multiply_tile(tile, consumer, turn, sums);
        store_tile(problem, tile, sums, c, bias, residual);
    }
    await_stores();
}
