// The loop over the depth. While the engine multiplies one stage, the next STAGES - 1 steps are on their way.
#pragma once
#include "kernels/gemm/transfer.cuh"

__device__ void end_step(int stage, const Reader &a_reader, const Reader &b_reader) {
    end_transfer<A, AElement>(stage, a_reader);
    end_transfer<B, BElement>(stage, b_reader);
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

__device__ void multiply_tile(const Problem &problem, const Tile &tile, const Byte *a, const Byte *b, Sums &sums) {
    Reader a_reader, b_reader;
    start_reading<A>(problem, tile, a_reader);
    start_reading<B>(problem, tile, b_reader);

#pragma unroll
    for (int stage = 0; stage < STAGES - 1; stage++) {
        begin_transfer<A, AElement>(problem, tile, a, tile.depth + stage * TILE_DEPTH, stage, a_reader);
        begin_transfer<B, BElement>(problem, tile, b, tile.depth + stage * TILE_DEPTH, stage, b_reader);
        end_step(stage, a_reader, b_reader);
    }

    // Steps past the end read nothing, so the loop needs no tail.
    int full = 0, vacant = STAGES - 1;
#pragma unroll 1
    for (Index depth = tile.depth; depth < tile.depth_end; depth += TILE_DEPTH) {
        await_steps<STAGES - 2>();
        begin_transfer<A, AElement>(problem, tile, a, depth + (STAGES - 1) * TILE_DEPTH, vacant, a_reader);
        begin_transfer<B, BElement>(problem, tile, b, depth + (STAGES - 1) * TILE_DEPTH, vacant, b_reader);
        multiply_stage(full, sums);
        end_step(vacant, a_reader, b_reader);
        vacant = full;
        full = full == STAGES - 1 ? 0 : full + 1;
    }
    await_steps<0>();
}
