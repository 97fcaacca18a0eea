// How the warps share a tile, and how a slab of its sums lies in shared memory.
//
// A warp has WARP_COLUMNS neighbouring columns. Its WARP_ROWS rows come in strips that alternate with those of the
// warps below it, so that one strip from each makes a slab of neighbouring rows.
//
// With SLICES above 1, that many sets of warps each cover the whole tile, for a slice of every step's depth. Each has
// its own copy of the slab. That keeps many warps busy on a small tile.
#pragma once
#include "kernels/gemm/problem.cuh"

constexpr int WARPS_DOWN = TILE_ROWS / WARP_ROWS, WARPS_ACROSS = TILE_COLUMNS / WARP_COLUMNS;
constexpr int SLICE_DEPTH = TILE_DEPTH / SLICES;

constexpr int CHUNK_SUMS = 16 / (int)sizeof(Sum);
constexpr int SLAB_PITCH = TILE_COLUMNS / CHUNK_SUMS + 2; // in chunks; the padding spreads the rows over the banks

// What a warp covers: its place among the strips of a slab, its first column, and its slice.
struct Share {
    int strip, column, slice;
};

__device__ Share share_of(unsigned warp) {
    Share share = {(int)(warp / WARPS_ACROSS % WARPS_DOWN), (int)(warp % WARPS_ACROSS) * WARP_COLUMNS,
                   SLICES > 1 ? (int)(warp / (WARPS_ACROSS * WARPS_DOWN)) : 0};
    return share;
}

// The chunk where the warp's strip starts, in its copy of the slab.
__device__ int strip_place(const Share &share, int strip_rows) {
    return (share.slice * WARPS_DOWN + share.strip) * strip_rows * SLAB_PITCH +
           (int)((unsigned)share.column / CHUNK_SUMS);
}
