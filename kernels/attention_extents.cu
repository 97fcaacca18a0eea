// Finds how far an additive mask lets each tile of rows see, so that attention can skip the keys before and after.
// A block takes a strip of a tile's keys, one for each thread.
//
//   MASK_TYPE, TILE_ROWS
//
// Example: attention_extents, MASK_TYPE=half, TILE_ROWS=128
#include "kernels/attention/problem.cuh"

__global__ void __launch_bounds__(THREADS)
    attention_extents(unsigned *counters, const MASK_TYPE *__restrict__ mask, Problem problem) {
    const Index strips = (problem.keys + THREADS - 1) / THREADS, tile = (Index)blockIdx.x / strips;
    const Index first_key = (Index)blockIdx.x % strips * THREADS, head = tile / problem.row_tiles;
    const Index key = min(first_key + (Index)threadIdx.x, problem.keys - 1);
    const Work work = {head / masked_key_heads(problem), head % masked_key_heads(problem)};
    const Index first_row = tile % problem.row_tiles * TILE_ROWS, last_row = problem.queries * problem.group.value - 1;

    bool is_seen = false;
#pragma unroll 16
    for (int i = 0; i < TILE_ROWS; i++) {
        Index offset = offset_of(problem.mask, work, row_at(problem, work, min(first_row + i, last_row)));
        is_seen |= convert<float>(mask[offset + key * problem.mask.width]) != -INFINITY;
    }
    if (__syncthreads_or(is_seen) && threadIdx.x == 0) {
        atomicMax(&counters[extent_place(tile)], (unsigned)(problem.keys - first_key));
        atomicMax(&counters[extent_place(tile) + 1], (unsigned)min(first_key + THREADS, problem.keys));
    }
}
