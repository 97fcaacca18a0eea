// From an accumulator to a RegisterTile, whose elements can be reached, and back. On most engines they are the same
// registers, and this costs nothing. An opaque accumulator passes through shared memory.
//
// The whole block calls these. `scratch` is where SCRATCH_CHUNKS of the team's own start.
#pragma once
#include "kernels/tile/engine.cuh"

template <typename Engine, int M, int N, bool IS_OPAQUE = Engine::IS_OPAQUE>
struct UnpackedTile : RegisterTile<typename Engine::Sum, typename Accumulator<Engine, M, N>::Layout> {
    static constexpr int SCRATCH_CHUNKS = 0;

    __device__ void unpack(const Accumulator<Engine, M, N> &accumulator, int scratch) {
#pragma unroll
        for (int i = 0; i < UnpackedTile::COUNT; i++) this->values[i] = accumulator.values[i];
    }

    __device__ void pack(Accumulator<Engine, M, N> &accumulator, int scratch) const {
#pragma unroll
        for (int i = 0; i < UnpackedTile::COUNT; i++) accumulator.values[i] = this->values[i];
    }
};

template <typename Engine, int M, int N>
struct UnpackedTile<Engine, M, N, true> : RegisterTile<typename Engine::Sum, RowLayout<M, N, Engine::LANES>> {
    typedef typename Engine::Sum Sum;
    typedef RowLayout<M, N, Engine::LANES> Layout;
    static constexpr int PITCH = gpucore_sums_pitch(N, sizeof(Sum)), SCRATCH_CHUNKS = M * PITCH;

    // Counted in sums.
    static __device__ int place_of(int i, int scratch) {
        return (scratch + Layout::row(Layout::row_slot(i)) * PITCH) * (16 / (int)sizeof(Sum)) + Layout::column(i);
    }

    __device__ void unpack(const Accumulator<Engine, M, N> &accumulator, int scratch) {
        __shared_barrier();
#pragma unroll
        for (int strip = 0; strip < M / Engine::STRIP_M; strip++)
            accumulator.store_strip(strip, scratch + strip * Engine::STRIP_M * PITCH, PITCH);
        __shared_barrier();
#pragma unroll
        for (int i = 0; i < Layout::COUNT; i++) this->values[i] = ((const Sum *)shared_chunks)[place_of(i, scratch)];
    }

    __device__ void pack(Accumulator<Engine, M, N> &accumulator, int scratch) const {
        __shared_barrier();
#pragma unroll
        for (int i = 0; i < Layout::COUNT; i++) ((Sum *)shared_chunks)[place_of(i, scratch)] = this->values[i];
        __shared_barrier();
        accumulator.load(scratch, PITCH);
    }
};

// Multiplies each of an accumulator's rows by its factor. An engine may have a quicker way.
template <typename Engine> struct RowScaler {
    template <typename Sums, int ROWS>
    static __device__ void scale(Sums &accumulator, const float (&factors)[ROWS], int scratch) {
        UnpackedTile<Engine, Sums::M, Sums::N> tile;
        tile.unpack(accumulator, scratch);
        tile.map_rows(Times(), factors);
        tile.pack(accumulator, scratch);
    }
};
