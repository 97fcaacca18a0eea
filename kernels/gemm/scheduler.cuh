// Which block takes which tile of C.
#pragma once
#include "kernels/gemm/problem.cuh"

// A tile of C, over all of K or one split of it.
struct Work {
    Index m, n;
    Index k, k_end;
    Index batch;
    Origins origins;
};

// Tiles are numbered down bands of rows, so that those in flight form a rough square and share what the cache holds.
template <typename Gemm> struct Scheduler {
    static constexpr unsigned BAND_TILES = smaller(16, 2048 / Gemm::M);

    // Counted in tiles. A layer is one split, of one matrix of the batch.
    struct Spot {
        unsigned row, column, layer;
    };

    // A cluster's blocks take tiles that lie above one another, the last of which may be past the edge.
    static __device__ Index tiles_down(const Problem &problem) {
        return (problem.m.extent + Gemm::M * Gemm::CLUSTER - 1) / (Gemm::M * Gemm::CLUSTER) * Gemm::CLUSTER;
    }

    static __device__ Index tiles_across(const Problem &problem) { return (problem.n.extent + Gemm::N - 1) / Gemm::N; }

    static __device__ Index count(const Problem &problem) {
        return tiles_down(problem) * tiles_across(problem) * problem.splits * problem.batches;
    }

    static __device__ Spot spot_of(const Problem &problem, unsigned number) {
        unsigned down = (unsigned)tiles_down(problem), across = (unsigned)tiles_across(problem);
        Spot spot = {0, number, 0};
        // A thin product is over so soon that these divisions would show in its time.
        if (down == 1 && number < across) return spot;

        spot.layer = number / (down * across);
        unsigned in_layer = number - spot.layer * down * across;
        unsigned band = in_layer / (BAND_TILES * across), in_band = in_layer - band * BAND_TILES * across;
        unsigned band_height = min(BAND_TILES, down - band * BAND_TILES);
        spot.row = band * BAND_TILES + in_band % band_height;
        spot.column = in_band / band_height;
        return spot;
    }

    static __device__ Work work_at(const Problem &problem, Index number) {
        Spot spot = spot_of(problem, (unsigned)number);
        Work work;
        work.batch = BATCH_RANK > 0 ? (Index)(spot.layer / (unsigned)problem.splits) : 0;
        Index split = (Index)spot.layer - work.batch * problem.splits;
        work.m = (Index)spot.row * Gemm::M;
        work.n = (Index)spot.column * Gemm::N;
        work.k = split * problem.split_k;
        work.k_end = min(work.k + problem.split_k, problem.k);
        work.origins = origins_of(problem, work.batch);
        work.origins.c += split * problem.split_stride;
        return work;
    }
};
