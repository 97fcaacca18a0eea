// The producer: one thread that drives the TMA unit, or the whole warpgroup running the common loader.
#pragma once
#include "kernels/engines/wgmma/ring.cuh"

#if TMA
#include "kernels/engines/wgmma/tma.cuh"

__device__ void produce(const Problem &problem, const Byte *a, const Byte *b, uint4 *workspace) {
    if (threadIdx.x >= 32) return;
    uint4 *a_map = workspace + blockIdx.x * 16, *b_map = a_map + 8;
    build_maps(problem, a, b, a_map, b_map);
    if (threadIdx.x != 0) return;

    Turn turn = {0, 1};
    for (Index number = (Index)blockIdx.x; number < tile_count(problem); number += (Index)gridDim.x) {
        Tile tile = tile_at(problem, number);
#pragma unroll 1
        for (Index depth = tile.depth; depth < tile.depth_end; depth += TILE_DEPTH) {
            await_phase(emptied_barrier(turn.stage), turn.phase);
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                         :
                         : "r"(filled_barrier(turn.stage)), "n"(STAGE_CHUNKS * 16)
                         : "memory");
            request_step<A>(problem, tile, a_map, depth, turn.stage);
            request_step<B>(problem, tile, b_map, depth, turn.stage);
            advance(turn);
        }
    }
}

#else
#include "kernels/gemm/transfer.cuh"

__device__ void produce(const Problem &problem, const Byte *a, const Byte *b, uint4 *workspace) {
    Turn turn = {0, 1};
    for (Index number = (Index)blockIdx.x; number < tile_count(problem); number += (Index)gridDim.x) {
        Tile tile = tile_at(problem, number);
        Readers readers;
        start_readers(problem, tile, readers);
#pragma unroll 1
        for (Index depth = tile.depth; depth < tile.depth_end; depth += TILE_DEPTH) {
            await_phase(emptied_barrier(turn.stage), turn.phase);
            transfer_step(problem, a, b, step_at(tile, depth, false), turn.stage, readers);

            // This holds the barrier open until the thread's copies land.
            asm volatile("cp.async.mbarrier.arrive.shared::cta.b64 [%0];"
                         :
                         : "r"(filled_barrier(turn.stage))
                         : "memory");
            arrive(filled_barrier(turn.stage));
            advance(turn);
        }
    }
    commit_copies();
    await_copies<0>();
}
#endif
