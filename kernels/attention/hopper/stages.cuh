// What the producer hands to the consumers in shared memory: a ring each of q, k and v.
#pragma once
#include "kernels/attention/tokens.cuh"
#include "kernels/engines/wgmma.cuh"
#include "kernels/tile/barriers.cuh"

constexpr int WARPGROUP = 128;

// STAGES tiles from chunk START on, each with a pair of barriers.
template <typename StageTile, int STAGES, int START, int BARRIERS_START> struct TileRing : RingTurn<STAGES> {
    typedef StageTile Tile;
    static constexpr int END = START + STAGES * Tile::CHUNKS;

    __device__ Tile tile() const { return {START + this->stage * Tile::CHUNKS}; }
    __device__ unsigned filled() const { return shared_address(BARRIERS_START + this->stage); }
    __device__ unsigned emptied() const { return filled() + 8; }

    template <int EMPTIERS> static __device__ void initialise() {
#pragma unroll
        for (int i = 0; i < STAGES; i++) {
            initialise_barrier<1>(shared_address(BARRIERS_START + i));
            initialise_barrier<EMPTIERS>(shared_address(BARRIERS_START + i) + 8);
        }
    }

    __device__ void await_filled() const { await_phase(filled(), this->phase); }
    __device__ void await_emptied() const { await_phase(emptied(), this->phase ^ 1); }

    // By each consumer warp.
    __device__ void release() {
        if (threadIdx.x % 32 == 0) arrive(emptied());
        this->advance();
    }
};

template <typename Attention> struct Stages {
    typedef typename Attention::Engine Engine;
    static constexpr int STAGES = Attention::STAGES, Q_STAGES = Attention::Q_STAGES, CONSUMERS = Attention::M / 64;
    // A line is whole panels of 64 elements.
    static constexpr int WIDTH = larger(Attention::WIDTH, 64), VALUE_WIDTH = larger(Attention::VALUE_WIDTH, 64);
    typedef ScoredTile<Engine, typename Attention::Q, Attention::M, WIDTH> QTile;
    typedef ScoredTile<Engine, typename Attention::K, Attention::N, WIDTH> KTile;
    typedef WeightedTile<Engine, typename Attention::V, Attention::N, VALUE_WIDTH> VTile;

    static constexpr int CHUNKS =
        gpucore_attention_ring_chunks(Q_STAGES, QTile::CHUNKS, STAGES, KTile::CHUNKS + VTile::CHUNKS);
    static constexpr int BARRIERS_START = CHUNKS - Q_STAGES - 2 * STAGES;
    typedef TileRing<QTile, Q_STAGES, 0, BARRIERS_START> Queries;
    typedef TileRing<KTile, STAGES, Queries::END, BARRIERS_START + Q_STAGES> Keys;
    typedef TileRing<VTile, STAGES, Keys::END, BARRIERS_START + Q_STAGES + STAGES> Values;
    static constexpr int MAPS_START = Values::END, WORK_START = MAPS_START + 3 * GPUCORE_ATTENTION_MAP_CHUNKS;

    // The work comes with its q. Its batch is -1 when none is left.
    static __device__ Work &work(const Queries &queries) {
        return *(Work *)&shared_chunks[WORK_START + queries.stage * GPUCORE_ATTENTION_WORK_CHUNKS];
    }

    // The producer's own.
    static __device__ unsigned &ticket() { return shared_chunks[BARRIERS_START - 1].x; }

    static __device__ void initialise() {
        Queries::template initialise<CONSUMERS * 4>();
        Keys::template initialise<CONSUMERS * 4>();
        Values::template initialise<CONSUMERS * 4>();
        asm volatile("fence.mbarrier_init.release.cluster;" : : : "memory");
    }
};
