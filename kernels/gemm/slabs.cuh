// How the teams share a tile of C, and how it is stored.
//
// Engines scatter their sums over the threads in patterns of their own, so the tile passes through shared memory, a
// slab at a time, and leaves it in whole rows. A team's strips of rows alternate with those of the teams below it, so
// that one strip from each makes a slab of neighbouring rows.
//
// With SLICES above 1, that many sets of teams each cover the whole tile, for a slice of every step along K. Each has
// its own copy of the slab. That keeps many warps busy on a small tile.
#pragma once
#include "kernels/gemm/layouts.h"
#include "kernels/gemm/scheduler.cuh"
#include "kernels/tile/multiply.cuh"

template <typename Gemm, int TEAM_M, int TEAM_N, int SLICES> struct Teams {
    typedef typename Gemm::Engine Engine;
    typedef typename Gemm::Epilogue Epilogue;
    typedef typename Engine::Sum Sum;
    typedef Accumulator<Engine, TEAM_M, TEAM_N> Sums;
    static constexpr int DOWN = Gemm::M / TEAM_M, ACROSS = Gemm::N / TEAM_N, SLICE_K = Gemm::K / SLICES;
    static constexpr int STRIP = Engine::STRIP_M, SLABS = TEAM_M / STRIP, SLAB_ROWS = DOWN * STRIP, RUN = Epilogue::RUN;
    static constexpr int CHUNK = 16 / (int)sizeof(Sum), PITCH = gpucore_sums_pitch(Gemm::N, sizeof(Sum));
    static constexpr int SHARED_CHUNKS = gpucore_slab_chunks(SLICES * SLAB_ROWS, Gemm::N, sizeof(Sum));
    static_assert(SLABS <= GPUCORE_MOST_SLABS, "store() has a bit for each slab");

    static __device__ int own_row() { return (int)(Engine::team() / ACROSS % DOWN); }
    static __device__ int own_slice() { return SLICES > 1 ? (int)(Engine::team() / (ACROSS * DOWN)) : 0; }

    static __device__ Corner own_corner() {
        return {own_row() * STRIP, (int)(Engine::team() % ACROSS) * TEAM_N, own_slice() * SLICE_K};
    }

    // Where the team's strip starts, in its copy of the slab.
    static __device__ int own_strip() {
        return (own_slice() * DOWN + own_row()) * STRIP * PITCH + (int)((unsigned)own_corner().n / CHUNK);
    }

    static __device__ void read_run(int row, int column, Sum (&run)[RUN]) {
        if constexpr (RUN == 1) {
            run[0] = ((const Sum *)shared_chunks)[row * PITCH * CHUNK + column];
        } else {
#pragma unroll
            for (int i = 0; i < RUN / CHUNK; i++) {
                uint4 chunk = shared_chunks[row * PITCH + (int)((unsigned)column / CHUNK) + i];
#pragma unroll
                for (int j = 0; j < CHUNK; j++) run[i * CHUNK + j] = element_of<Sum>(chunk, j);
            }
        }
    }

    static __device__ void add_slices(int row, int column, Sum (&run)[RUN]) {
        read_run(row, column, run);
#pragma unroll
        for (int slice = 1; slice < SLICES; slice++) {
            Sum terms[RUN];
            read_run(slice * SLAB_ROWS + row, column, terms);
#pragma unroll
            for (int i = 0; i < RUN; i++) run[i] += terms[i];
        }
    }

    static __device__ void store_slab(const Problem &problem, const Work &work, const Epilogue &epilogue, int slab) {
        constexpr unsigned ROW_RUNS = Gemm::N / RUN;
        constexpr int AT_ONCE = Engine::FILLS_REGISTERS && Epilogue::READS ? 1 : 2;
#pragma unroll AT_ONCE
        for (unsigned i = threadIdx.x; i < SLAB_ROWS * ROW_RUNS; i += Gemm::BLOCK_THREADS) {
            int row = (int)(i / ROW_RUNS), column = (int)(i % ROW_RUNS) * RUN;
            Sum run[RUN];
            add_slices(row, column, run);
            epilogue.store(problem, work.origins, work.m + slab * SLAB_ROWS + row, work.n + column, run);
        }
    }

    static __device__ void store(const Problem &problem, const Work &work, const Sums &sums, const Epilogue &epilogue) {
#pragma unroll 1
        for (int slab = 0, bit = 1; slab < SLABS; slab++, bit *= 2) {
            if (slab > 0) __shared_barrier();
                // Registers need a constant index, and NVIDIA's Vulkan compiler won't unroll a loop with a barrier in
                // it. Its OpenCL compiler would turn `known == slab` back into an index, so the test goes through a
                // bit.
#pragma unroll
            for (int known = 0; known < SLABS; known++)
                if (bit >> known & 1) sums.store_strip(known, own_strip(), PITCH);
            __shared_barrier();
            store_slab(problem, work, epilogue, slab);
        }
    }
};
