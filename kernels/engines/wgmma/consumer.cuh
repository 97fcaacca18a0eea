// A consumer: multiplies its 64 rows of each tile, and stores them.
#pragma once
#include "kernels/engines/wgmma/results.cuh"

// Tells wgmma where 16 of the depth lie in a stage: start, distance between panels and between 8 lines, and swizzle.
template <int OPERAND> __device__ unsigned long long describe_slice(int place, int depth) {
    constexpr unsigned SWIZZLE_128_BYTES = 1u << 30;
    unsigned start = (shared_address(place) & 0x3ffff) / 16 + (along_depth(OPERAND) ? depth / 8 : depth * 8);
    unsigned low = start | (along_depth(OPERAND) ? 1u : (unsigned)PANEL_CHUNKS) << 16;
    return (unsigned long long)(SWIZZLE_128_BYTES | 8 * 8) << 32 | low;
}

// Keeps the compiler from moving uses of the sums across a point where the tensor cores take or return them.
__device__ void pin(float (&sums)[OWN_SUMS]) { asm volatile("" : "+f"(sums) : : "memory"); }

template <bool ADDS> __device__ void multiply_slice(int a_place, int b_place, int depth, float (&sums)[OWN_SUMS]) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n%3k16.f32." PTX_TYPE "." PTX_TYPE " {%0}, %1, %2, %4, 1, 1, %5, %6;"
                 : "+f"(sums)
                 : "l"(describe_slice<A>(a_place, depth)), "l"(describe_slice<B>(b_place, depth)), "n"(TILE_COLUMNS),
                   "n"(ADDS ? 1 : 0), "n"(along_depth(A) ? 0 : 1), "n"(along_depth(B) ? 0 : 1)
                 : "memory");
}

// Waits for the turn's stage, and sets the tensor cores to work on it. A tile's first step overwrites the sums.
template <bool IS_FIRST> __device__ void start_step(const Turn &turn, int consumer, float (&sums)[OWN_SUMS]) {
    int a_place = operand_place<A>(turn.stage) + consumer * PANEL_CHUNKS, b_place = operand_place<B>(turn.stage);
    await_phase(filled_barrier(turn.stage), turn.phase);
    if (!TMA) fence_async_readers();
    asm volatile("wgmma.fence.sync.aligned;" : : : "memory");
    multiply_slice<!IS_FIRST>(a_place, b_place, 0, sums);
#pragma unroll
    for (int depth = 16; depth < TILE_DEPTH; depth += 16) multiply_slice<true>(a_place, b_place, depth, sums);
    asm volatile("wgmma.commit_group.sync.aligned;" : : : "memory");
}

// One step's products are always in flight, so each stage is released a step late.
__device__ void finish_steps(const Tile &tile, int consumer, Turn &turn, float (&sums)[OWN_SUMS]) {
#pragma unroll 1
    for (Index depth = tile.depth + TILE_DEPTH; depth < tile.depth_end; depth += TILE_DEPTH) {
        int previous = turn.stage;
        advance(turn);
        start_step<false>(turn, consumer, sums);
        asm volatile("wgmma.wait_group.sync.aligned 1;" : : : "memory");
        release_stage(previous);
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" : : : "memory");
    pin(sums);
    release_stage(turn.stage);
    advance(turn);
}

__device__ void consume(const Problem &problem, CElement *c, const Bias *bias, const Residual *residual) {
    int consumer = own_warpgroup() - 1;
    Turn turn = {0, 0};
    Outgoing outgoing = {0, 0};
    float sums[OWN_SUMS] = {};
    Tile next = tile_at(problem, (Index)blockIdx.x);
    for (Index number = (Index)blockIdx.x; number < tile_count(problem); number += (Index)gridDim.x) {
        Tile tile = next;
        start_step<true>(turn, consumer, sums);

        // What needs no sums is done while the tensor cores are busy. The empty asm keeps it from being put off.
        send_row(outgoing, c);
        next = tile_at(problem, number + (Index)gridDim.x);
        asm volatile("" : : "r"((int)next.row), "r"((int)next.column));

        finish_steps(tile, consumer, turn, sums);
        store_tile(problem, tile, sums, c, bias, residual, outgoing);
    }
    send_row(outgoing, c);
    await_rows();
}
