// A stage is one step along K in shared memory: a tile of A, then one of B. Stages lie one after another.
#pragma once
#include "kernels/gemm/operands.cuh"
#include "kernels/tile/engine.cuh"
#include "kernels/tile/loader.cuh"

template <typename Gemm> struct Stage {
    typedef typename Gemm::A A;
    typedef typename Gemm::B B;
    typedef SharedTile<typename Gemm::Engine, OperandShape<typename A::Element, Gemm::M, Gemm::K, A::K_MAJOR>> ATile;
    typedef SharedTile<typename Gemm::Engine, OperandShape<typename B::Element, Gemm::N, Gemm::K, B::K_MAJOR>> BTile;
    static constexpr int CHUNKS = ATile::CHUNKS + BTile::CHUNKS;

    static __device__ ATile a(int stage) { return {stage * CHUNKS}; }
    static __device__ BTile b(int stage) { return {stage * CHUNKS + ATile::CHUNKS}; }
};

// A TileLoader for each operand.
template <typename Gemm, int LOADERS> struct StageLoader {
    TileLoader<typename Gemm::A, Gemm::M, Gemm::K, LOADERS, Gemm::Engine::COPIES, Gemm::Engine::LINE_GROUP> a;
    TileLoader<typename Gemm::B, Gemm::N, Gemm::K, LOADERS, Gemm::Engine::COPIES, Gemm::Engine::LINE_GROUP> b;

    __device__ void start(const Problem &problem, const Inputs &inputs, const Work &work) {
        a.start(operand_of<typename Gemm::A, ALONG_M>(problem, inputs, work), work.m);
        b.start(operand_of<typename Gemm::B, ALONG_N>(problem, inputs, work), work.n);
    }

    __device__ void copy(KStep step, int stage, bool is_wanted = true) const {
        a.copy(step, Stage<Gemm>::a(stage), is_wanted);
        b.copy(step, Stage<Gemm>::b(stage), is_wanted);
    }

    __device__ void fetch(KStep step) {
        a.fetch(step);
        b.fetch(step);
    }

    __device__ void put(int stage) const {
        a.put(Stage<Gemm>::a(stage));
        b.put(Stage<Gemm>::b(stage));
    }

    __device__ void load(KStep step, int stage) {
        copy(step, stage);
        fetch(step);
        put(stage);
    }
};
