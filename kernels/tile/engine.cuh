// The interface of an engine: how a team of threads, such as a warp, multiplies tiles. An engine, in kernels/engines/,
// derives from EngineDefaults, and gives:
//
//   Element, Sum          what it multiplies, and what it adds up in
//   LANES, team()         the threads of a team, and the number of the caller's team
//   STRIP_M, STEP_K       an accumulator's M is whole strips; a fragment is STEP_K long
//   SharedTile<Shape>     an OperandShape in shared memory: `start`, CHUNKS, put_chunk() and put(), as in LineTile
//   AFragment<M, Tile>    load(tile, m, k) takes the thread's part of M by STEP_K, from there on in a shared tile
//   BFragment<N, Tile>    load(tile, n, k), likewise
//   Accumulator<M, N>     the constants M and N, clear(), and multiply_add(a, b) of two fragments.
//                         store_strip(strip, start, pitch) writes STRIP_M rows of N sums to shared memory, with the
//                         strip's first at `start`. It derives from a RegisterTile, whose Layout says which sums a
//                         thread has, or else IS_OPAQUE is set, and it has load(start, pitch) for all its rows
//
// A is M by K and B is K by N. Starts and pitches count chunks of 16 bytes. The host's `unit` for the engine
// (src/config/engines.h) must have STRIP_M rows.
#pragma once
#include "kernels/tile/registers.cuh"
#include "kernels/tile/shared.cuh"

template <typename Engine, typename Shape> using SharedTile = typename Engine::template SharedTile<Shape>;
template <typename Engine, int M, typename Tile> using AFragment = typename Engine::template AFragment<M, Tile>;
template <typename Engine, int N, typename Tile> using BFragment = typename Engine::template BFragment<N, Tile>;
template <typename Engine, int M, int N> using Accumulator = typename Engine::template Accumulator<M, N>;

// What an engine may leave unsaid.
struct EngineDefaults {
    static constexpr int COPIES = COPIES_NOTHING;
    static constexpr int LINE_GROUP = 1;      // above 1, an MN-major tile has put_group(), for so many lines at once
    static constexpr bool IS_OPAQUE = false;  // which thread has which of an accumulator's sums is hidden
    static constexpr bool PREFETCHES = false; // it pays to load fragments a step before they are multiplied
    static constexpr bool FILLS_REGISTERS = false; // an epilogue should keep few values at once
    static constexpr bool PEELS = false;           // its product of a step is short enough to print twice
    static constexpr bool SPARES_TESTS = false;    // even with one stage, it pays to take the ragged step first
    static constexpr bool PACKS_OPERANDS = false;  // it has PackedOperand<M, K>: see RegisterOperand

    // Between writing a shared tile and the barrier that hands it over.
    static __device__ void fence_tiles() {}
    // Around a series of multiply_add().
    static __device__ void begin_products() {}
    template <typename Sums> static __device__ void end_products(Sums &accumulator) {}
};

// Until the whole block's loads have reached shared memory.
template <typename Engine> __device__ void await_tiles() {
    if constexpr (Engine::COPIES != COPIES_NOTHING) {
        commit_copies();
        await_copies<0>();
    }
    Engine::fence_tiles();
    __shared_barrier();
}
