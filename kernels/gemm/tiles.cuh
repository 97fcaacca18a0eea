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

// Counted in tiles. A layer is one part of the depth, of one matrix of the batch.
struct Spot {
    unsigned row, column, layer;
};

__device__ Spot spot_of(const Problem &problem, unsigned number) {
    unsigned down = (unsigned)tiles_down(problem), across = (unsigned)tiles_across(problem);
    Spot spot = {0, number, 0};
    // A thin product is over so soon that these divisions would show in its time.
    if (down == 1 && number < across) return spot;

    spot.layer = number / (down * across);
    unsigned in_layer = number - spot.layer * down * across;
    unsigned band = in_layer / (BAND_TILES * across), in_band = in_layer - band * BAND_TILES * across;
    unsigned band_height = min((unsigned)BAND_TILES, down - band * BAND_TILES);
    spot.row = band * BAND_TILES + in_band % band_height;
    spot.column = in_band / band_height;
    return spot;
}

__device__ Tile tile_at(const Problem &problem, Index number) {
    Spot spot = spot_of(problem, (unsigned)number);
    Tile tile;
    tile.batch = BATCH_AXES > 0 ? (Index)(spot.layer / (unsigned)problem.splits) : 0;
    Index split = (Index)spot.layer - tile.batch * problem.splits;
    tile.row = (Index)spot.row * TILE_ROWS;
    tile.column = (Index)spot.column * TILE_COLUMNS;
    tile.depth = split * problem.split_depth;
    tile.depth_end = min(tile.depth + problem.split_depth, problem.depth);
    tile.origins = origins_of(problem, tile.batch);
    tile.origins.c += split * problem.split_stride;
    return tile;
}
