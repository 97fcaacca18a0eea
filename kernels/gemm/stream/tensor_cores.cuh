// Streaming whole groups of quantised blocks through mma.sync, for up to 8 rows of f16. With multiply-adds, unpacking
// takes longer than reading.
//
// A ring of stages holds each step's bytes as they are. A warp takes pairs of blocks, in all the tile's 8 or 16
// columns, which are mma's rows; A's rows are its columns. Lane 4 g + t has four quants of each run, in column g and
// g + 8. Quants are exact in f16, and the sums are scaled in f32.
#pragma once
#include "kernels/gemm/stream/groups.cuh"

// A pair of blocks in shared memory, from this word on.
struct StagedBytes {
    int start;

    __device__ unsigned pair_at(unsigned at) const {
        return ((const unsigned *)shared_chunks)[start + (int)(at / 4)] >> at % 4 * 8;
    }

    // The lane's four, in the order 0, 2, 1, 3.
    __device__ unsigned quants_at(unsigned at) const {
        const unsigned *words = (const unsigned *)shared_chunks + start + (int)(at / 4) + threadIdx.x % 4;
        unsigned quants;
        asm("prmt.b32 %0, %1, %2, %3;"
            : "=r"(quants)
            : "r"(words[0]), "r"(at % 4 == 0 ? 0u : words[1]), "r"(at % 4 == 0 ? 0x3120u : 0x5342u));
        return quants;
    }
};

// The quant at `shift` in each half of a word, less ZERO, as two f16. As in quant_value(), it is placed in a power of
// two's fraction.
template <typename Format> __device__ unsigned unpack_two(unsigned quants, unsigned shift) {
    constexpr unsigned BOTH = 0x10001;
    unsigned mask = ((1u << Format::QUANT_BITS) - 1) << shift, power = (15 + 10 - shift) << 10;
    unsigned zero = power | (unsigned)Format::ZERO << shift, placed, values;
    asm("lop3.b32 %0, %1, %2, %3, 0x6a;"
        : "=r"(placed)
        : "r"(quants), "r"(mask * BOTH), "r"((Format::IS_SIGNED ? zero : power) * BOTH));
    asm("sub.f16x2 %0, %1, %2;" : "=r"(values) : "r"(placed), "r"(zero * BOTH));
    return values;
}

template <typename Gemm> struct TensorCoreStream {
    typedef Groups<Gemm> Step;
    typedef typename Step::Format Format;
    static constexpr int M = Gemm::M, STAGES = Gemm::STAGES, WARPS = Step::DEALT / 32, OWN_N = Gemm::N / 8,
                         SHARERS = WARPS * 4;
    static constexpr int ROW_PITCH = gpucore_stream_mma_row_pitch(Gemm::K);
    static constexpr int ONE_STAGE =
        gpucore_stream_mma_stage_chunks(M, Gemm::N, Gemm::K, Step::BLOCK, Step::BLOCK_BYTES);
    static constexpr int STAGE_CHUNKS = STAGES * ONE_STAGE;

    static __device__ int own_column(int i) { return (int)(threadIdx.x % 32 / 4) + i * 8; }
    static __device__ int own_share() { return (int)(threadIdx.x / 32 * 4 + threadIdx.x % 4); }

    static __device__ void copy_step(const Problem &problem, const Inputs &inputs, const Work &work, Index k,
                                     int stage) {
#pragma unroll
        for (int i = 0; i < Step::OWN_B_CHUNKS; i++) {
            unsigned number = threadIdx.x + i * Step::DEALT;
            Source source = Step::b_source(problem, work, k, number);
            if (number < Step::B_CHUNKS)
                copy_chunk_async(shared_address(stage * ONE_STAGE + Step::b_place(number)),
                                 (const uint4 *)inputs.b + source.offset, source.exists);
        }
#pragma unroll
        for (int i = 0; i < Step::OWN_A_CHUNKS; i++) {
            unsigned number = threadIdx.x + i * Step::DEALT;
            Source source = Step::a_source(problem, work, k, number);
            int place = stage * ONE_STAGE + Step::A_START +
                        (int)(number / Step::ROW_CHUNKS * ROW_PITCH + number % Step::ROW_CHUNKS);
            if (number < Step::A_CHUNKS)
                copy_chunk_async(shared_address(place), (const uint4 *)((const half *)inputs.a + source.offset),
                                 source.exists);
        }
    }

    static __device__ void multiply_add(uint2 near, uint2 far, uint2 activations, float (&sums)[4]) {
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0}, {%1, %2, %3, %4}, {%5, %6}, {%0};"
            : "+f"(sums)
            : "r"(near.x), "r"(far.x), "r"(near.y), "r"(far.y), "r"(activations.x), "r"(activations.y));
    }

    static __device__ uint2 unpack_four(StagedBytes pair, unsigned at, unsigned run) {
        Quants quants = Format::quants(pair, at, run);
        return make_uint2(unpack_two<Format>(quants.bytes, quants.shift),
                          unpack_two<Format>(quants.bytes >> 8, quants.shift));
    }

    // The elements that share a Scale, from the pair's `first`. The lane's activations start at `row`, counted in
    // fours. `totals` has rows 2 t and 2 t + 1 of column g, then those of column g + 8.
    static __device__ void multiply_scaled(StagedBytes near, StagedBytes far, unsigned first, int row,
                                           float (&totals)[4]) {
        const uint2 ones = make_uint2(0x3c003c00, 0x3c003c00);
        unsigned at = first / Step::BLOCK * Step::BLOCK_BYTES, run = first % Step::BLOCK / RUN_ELEMENTS;
        float sums[4] = {}, activations_sums[4] = {};
#pragma unroll
        for (unsigned i = 0; i < Format::SCALE_ELEMENTS / RUN_ELEMENTS; i++) {
            uint2 activations = ((const uint2 *)shared_chunks)[row + (int)(first / 4 + 4 * i)];
            multiply_add(unpack_four(near, at, run + i), unpack_four(far, at, run + i), activations, sums);
            if (Format::HAS_OFFSET) multiply_add(ones, ones, activations, activations_sums);
        }
#pragma unroll
        for (int i = 0; i < 4; i++) {
            Scale scale = Format::scale(StagedBytes{i < 2 ? near.start : far.start}, at, run);
            totals[i] = __multiply_add(scale.factor, sums[i], totals[i]);
            if (Format::HAS_OFFSET) totals[i] = __multiply_add(scale.offset, activations_sums[i], totals[i]);
        }
    }

    static __device__ StagedBytes own_pair(int stage, int pair, int column) {
        return {(stage * ONE_STAGE + own_column(column % OWN_N) * Step::LINE_PITCH) * 4 + pair * Step::PAIR_WORDS};
    }

    static __device__ void multiply_pair(int stage, int pair, float (&totals)[4]) {
        int row = (stage * ONE_STAGE + Step::A_START + own_column(0) % M * ROW_PITCH) * 2 +
                  pair * (2 * Step::BLOCK / 4) + (int)(threadIdx.x % 4);
#pragma unroll
        for (unsigned first = 0; first < 2 * Step::BLOCK; first += Format::SCALE_ELEMENTS)
            multiply_scaled(own_pair(stage, pair, 0), own_pair(stage, pair, 1), first, row, totals);
    }

    static __device__ void multiply(const Problem &problem, const Inputs &inputs, const Work &work,
                                    float (&sums)[M][OWN_N]) {
        float totals[4] = {};
        int full = 0, vacant = 0;
#pragma unroll 1
        for (Index ahead = work.k; ahead < work.k_end + (STAGES - 1) * Gemm::K; ahead += Gemm::K) {
            bool is_primed = ahead >= work.k + (STAGES - 1) * Gemm::K;
            if (is_primed) {
                await_copies<STAGES - 2>();
                __shared_barrier();
            }
            if (ahead < work.k_end) copy_step(problem, inputs, work, ahead, vacant);
            commit_copies();
            vacant = vacant == STAGES - 1 ? 0 : vacant + 1;
            if (!is_primed) continue;
#pragma unroll
            for (int first = 0; first < Step::STEP_PAIRS; first += WARPS)
                multiply_pair(full, first + (int)(threadIdx.x / 32), totals);
            full = full == STAGES - 1 ? 0 : full + 1;
        }
#pragma unroll
        for (int m = 0; m < M; m++)
#pragma unroll
            for (int i = 0; i < OWN_N; i++) sums[m][i] = m / 2 == threadIdx.x % 4 ? totals[2 * i + m % 2] : 0.0f;
    }
};

template <typename Gemm> using Mainloop = Streaming<Gemm, TensorCoreStream<Gemm>>;
