// How the warps share a tile, and how a slab of its sums lies in shared memory.
//
// A warp has WARP_COLUMNS neighbouring columns. Its WARP_ROWS rows come in strips that alternate with those of the
// warps below it, so that one strip from each makes a slab of neighbouring rows.
#pragma once
#include "kernels/gemm/problem.cuh"

constexpr int WARPS_DOWN = TILE_ROWS / WARP_ROWS, WARPS_ACROSS = TILE_COLUMNS / WARP_COLUMNS;

constexpr int CHUNK_SUMS = 16 / (int)sizeof(Sum);
constexpr int SLAB_PITCH = TILE_COLUMNS / CHUNK_SUMS + 2; // in chunks; the padding spreads the rows over the banks

__device__ int warp_row(unsigned warp, int strip_rows) { return (int)(warp / WARPS_ACROSS) * strip_rows; }
__device__ int warp_column(unsigned warp) { return (int)(warp % WARPS_ACROSS) * WARP_COLUMNS; }
