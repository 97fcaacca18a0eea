// Quantised weights whose lines are whole, aligned groups of blocks, with A's rows beside them.
//
// Blocks are 2-byte aligned, which would waste most of each load. But a group is whole chunks, so a step's bytes can go
// to shared memory as they are. There, a pair of blocks is whole words.
#pragma once
#include "kernels/gemm/stream/streaming.cuh"

template <typename Gemm> struct Groups {
    typedef typename Gemm::B::Format Format;
    static constexpr int BLOCK = Format::BLOCK_ELEMENTS, BLOCK_BYTES = Format::BLOCK_BYTES;
    static constexpr int PAIR_WORDS = BLOCK_BYTES / 2, STEP_PAIRS = Gemm::K / (2 * BLOCK);
    static constexpr int GROUP_ELEMENTS = gpucore_group_elements(BLOCK, BLOCK_BYTES),
                         GROUP_CHUNKS = GROUP_ELEMENTS / BLOCK * BLOCK_BYTES / 16;
    static constexpr int LINE_CHUNKS = gpucore_block_line_chunks(Gemm::K, BLOCK, BLOCK_BYTES);
    static constexpr int LINE_PITCH = gpucore_block_line_pitch(Gemm::K, BLOCK, BLOCK_BYTES),
                         A_START = Gemm::N * LINE_PITCH;
    static constexpr int A_CHUNK = Gemm::A::CHUNK, ROW_CHUNKS = Gemm::K / A_CHUNK;

    // A step's chunks are numbered along the lines, and dealt out to the threads in turn.
    static constexpr int DEALT = Gemm::BLOCK_THREADS, B_CHUNKS = Gemm::N * LINE_CHUNKS, A_CHUNKS = Gemm::M * ROW_CHUNKS;
    static constexpr int OWN_B_CHUNKS = (B_CHUNKS + DEALT - 1) / DEALT, OWN_A_CHUNKS = (A_CHUNKS + DEALT - 1) / DEALT;

    static __device__ int b_place(unsigned number) {
        return (int)(number / LINE_CHUNKS * LINE_PITCH + number % LINE_CHUNKS);
    }

    // Its offset counts chunks.
    static __device__ Source b_source(const Problem &problem, const Work &work, Index k, unsigned number) {
        Index n = min(work.n + (Index)(number / LINE_CHUNKS), problem.n.extent - 1);
        Unsigned line = (Unsigned)(work.origins.b + n * problem.n.stride) / GROUP_ELEMENTS * GROUP_CHUNKS;
        Unsigned chunk = (Unsigned)k / GROUP_ELEMENTS * GROUP_CHUNKS + number % LINE_CHUNKS;
        return {(Index)(line + chunk), chunk < (Unsigned)work.k_end / GROUP_ELEMENTS * GROUP_CHUNKS};
    }

    static __device__ Source a_source(const Problem &problem, const Work &work, Index k, unsigned number) {
        Index m = min(work.m + (Index)(number / ROW_CHUNKS), problem.m.extent - 1);
        Index at = k + (Index)(number % ROW_CHUNKS) * A_CHUNK;
        return {work.origins.a + m * problem.m.stride + at, at < work.k_end};
    }
};
