// The order of the tiles.
#pragma once
#include "kernels/gemm/problem.cuh"

// Tiles are numbered down bands of rows, so that those in flight form a rough square and share what the cache holds.
constexpr int BAND_TILES = smaller(16, 2048 / TILE_ROWS);

struct Tile {
    Index row, column;
    Index depth, depth_end;
    Index batch;
    Origins origins;
};

// A cluster's blocks take tiles that lie above one another, the last of which may be past the edge.
__device__ Index tiles_down(const Problem &problem) {
    return (problem.sides[A].extent + TILE_ROWS * CLUSTER - 1) / (TILE_ROWS * CLUSTER) * CLUSTER;
}

__device__ Index tiles_across(const Problem &problem) {
    return (problem.sides[B].extent + TILE_COLUMNS - 1) / TILE_COLUMNS;
}

__device__ Index tile_count(const Problem &problem) {
    return tiles_down(problem) * tiles_across(problem) * problem.splits * problem.batches;
}

__device__ Tile tile_at(const Problem &problem, Index number) {
    unsigned down = (unsigned)tiles_down(problem), across = (unsigned)tiles_across(problem);
    unsigned layer = (unsigned)number / (down * across), in_layer = (unsigned)number - layer * down * across;
    unsigned band = in_layer / (BAND_TILES * across), in_band = in_layer - band * BAND_TILES * across;
    unsigned band_height = min((unsigned)BAND_TILES, down - band * BAND_TILES);
    Index batch = BATCH_AXES > 0 ? (Index)(layer / (unsigned)problem.splits) : 0;
    Index split = (Index)layer - batch * problem.splits;

    Tile tile;
    tile.row = (Index)(band * BAND_TILES + in_band % band_height) * TILE_ROWS;
    tile.column = (Index)(in_band / band_height) * TILE_COLUMNS;
    tile.depth = split * problem.split_depth;
    tile.depth_end = min(tile.depth + problem.split_depth, problem.depth);
    tile.batch = batch;
    tile.origins = origins_of(problem, batch);
    tile.origins.c += split * problem.split_stride;
    return tile;
}
