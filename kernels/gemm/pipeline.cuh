// The loop over the depth. While the engine multiplies one stage, the next STAGES - 1 steps are on their way.
#pragma once
#include "kernels/gemm/transfer.cuh"

#if ENGINE_READS_AHEAD
#include "kernels/gemm/read_ahead.cuh"
#else
__device__ void open_stage(int stage, Sums &sums) {}
__device__ void close_stage(Sums &sums) {}
#endif

__device__ void commit_step() {
#if ENGINE_COPIES_ASYNC
    commit_copies();
#endif
}

template <int IN_FLIGHT> __device__ void await_steps() {
#if ENGINE_COPIES_ASYNC
    await_copies<IN_FLIGHT>();
#endif
    __syncthreads();
}

#if STAGES == 1
// With only one stage, the registers are the second. That suits a device with little shared memory.
// A fetch must not span two iterations: NVIDIA's Vulkan compiler then waits for it before it multiplies.
__device__ void multiply_tile(const Problem &problem, const Tile &tile, const Byte *a, const Byte *b, Sums &sums) {
    Readers readers;
    start_readers(problem, tile, readers);
    transfer_step(problem, a, b, step_at(tile, tile.depth, false), 0, readers);
    __syncthreads();
#pragma unroll 1
    for (Index depth = tile.depth; depth < tile.depth_end; depth += TILE_DEPTH) {
        fetch_step(problem, a, b, step_at(tile, depth + TILE_DEPTH, false), readers);
        open_stage(0, sums);
        multiply_stage(0, sums);
        close_stage(sums);
        __syncthreads();
        stage_step(0, readers);
        __syncthreads();
    }
}

#else
// The last step, which may be ragged, goes first. All the others are whole, so the loop tests no element's depth.
__device__ void multiply_tile(const Problem &problem, const Tile &tile, const Byte *a, const Byte *b, Sums &sums) {
    Index last =
        tile.depth + (Index)((Unsigned)max(tile.depth_end - tile.depth - 1, (Index)0) / TILE_DEPTH * TILE_DEPTH);
    Readers readers;
    start_readers(problem, tile, readers);
#pragma unroll
    for (int stage = 0; stage < STAGES - 1; stage++) {
        Index depth = stage == 0 ? last : tile.depth + (stage - 1) * TILE_DEPTH;
        if (stage == 0 || depth < last) transfer_step(problem, a, b, step_at(tile, depth, stage > 0), stage, readers);
        commit_step();
    }

    // `ahead` is the step for the vacant stage. Its fetch ends the iteration before, where no compiler can delay it.
    Index ahead = tile.depth + (STAGES - 2) * TILE_DEPTH;
    int full = 0, vacant = STAGES - 1;
    if (ahead < last) fetch_step(problem, a, b, step_at(tile, ahead, true), readers);
    await_steps<STAGES - 2>();
    open_stage(full, sums);
#pragma unroll 1
    while (ahead <= last + (STAGES - 2) * TILE_DEPTH) {
        if (ahead < last) copy_step(problem, a, b, step_at(tile, ahead, true), vacant, readers);
        commit_step();
        multiply_stage(full, sums);
        stage_step(vacant, readers); // past the end it stages an old step again, which nothing multiplies
        ahead += TILE_DEPTH;
        if (ahead < last) fetch_step(problem, a, b, step_at(tile, ahead, true), readers);
        vacant = full;
        full = full == STAGES - 1 ? 0 : full + 1;
        await_steps<STAGES - 2>();
        open_stage(full, sums);
        close_stage(sums);
    }
    await_steps<0>();
}
#endif
