// What AMD's two engines share: a wave multiplies blocks of 16 by 16 of f16, bf16 or i8. See docs/amd.md.
//
// The instructions want each lane to hold a run of K, and no instruction transposes. So a shared tile is [MN][K],
// whichever way it lay in global memory, and a lane always reads whole chunks. Which of K those are doesn't matter, as
// long as A and B agree.
//
// A wave's lanes come in groups of 16, and lane % 16 is a place along MN. A Layout gives:
//   GENERATION, LANES
//   K_GROUPS, WORDS      so many groups share an instruction's K, and a lane has so many words of it
//   place_of(group, i)   where a lane's i-th sum lies along the first operand; it is at lane % 16 along the second
#pragma once
#include "kernels/engines/amd_instructions.cuh"
#include "kernels/engines/words.cuh"
#include "kernels/tile/blocks.cuh"
#include "kernels/tile/engine.cuh"

// The banks are 8 chunks wide. Chunks are permuted so that 8 neighbours along MN, which one read takes, cover them all;
// and likewise 8 that are a chunk apart, which one transposing store takes. Padding would cost a resident block.
template <typename Shape> struct AmdOrder {
    static constexpr int CHUNKS = gpucore_swizzled_tile_chunks(Shape::MN, Shape::K, sizeof(typename Shape::Element));
    static constexpr bool ALONG_K = true;

    static __device__ unsigned place(unsigned mn, unsigned word) {
        constexpr unsigned WIDTH = Shape::K / Shape::CHUNK;
        unsigned for_reads = WIDTH >= 8 ? mn % 8 : mn * WIDTH / 8 % WIDTH;
        unsigned for_stores = Shape::K_MAJOR ? 0 : mn / Shape::CHUNK % 8;
        // What isn't permuted stays apart, to become an offset in the instruction instead of one more register.
        return mn / 8 * 8 * WIDTH + word / 32 * 8 + ((mn % 8 * WIDTH + word / 4 % 8) ^ for_reads ^ for_stores);
    }
};

template <typename T, typename Layout> struct Amd : EngineDefaults {
    typedef T Element;
    typedef std::conditional_t<sizeof(T) == 1, int, float> Sum;
    static constexpr int WORDS = Layout::WORDS, LANE_CHUNKS = larger(WORDS / 4, 1), LINE_GROUP = 4 / (int)sizeof(T);
    static constexpr int LANES = Layout::LANES, STRIP_M = 16, STEP_K = Layout::K_GROUPS * LANE_CHUNKS * 4 * LINE_GROUP;
    static constexpr bool SPARES_TESTS = true;
    static constexpr bool IS_OPAQUE = true; // a row spans a wave of 64, which is beyond a shuffle

    static __device__ unsigned team() { return threadIdx.x / LANES; }
    static __device__ unsigned lane_group() { return threadIdx.x % LANES / 16; }

    // Or the compiler moves the next step's stores, and with them the wait for its loads, ahead of the multiplications.
    // It would even put off WMMA past a branch, and hold all of the fragments until then.
    template <typename Sums> static __device__ void end_products(Sums &accumulator) {
        if constexpr (LANES == 32) {
#pragma unroll
            for (int i = 0; i < Sums::DOWN * Sums::ACROSS; i++)
                accumulator.blocks[i / Sums::ACROSS][i % Sums::ACROSS].sums.settle();
        }
        scheduling_barrier();
    }

    template <typename Shape> using SharedTile = WordTile<Shape, AmdOrder<Shape>>;

    struct OperandBlock {
        uint4 chunks[LANE_CHUNKS];

        template <typename Tile> __device__ void load(Tile tile, int mn, int k) {
            unsigned word = (unsigned)k / LINE_GROUP + lane_group() % Layout::K_GROUPS * 4;
#pragma unroll
            for (int i = 0; i < LANE_CHUNKS; i++)
                chunks[i] = tile.chunk_at((unsigned)mn + threadIdx.x % 16, word + i * 4);
        }

        __device__ Words<WORDS> words_from(int first) const {
            Words<WORDS> part;
#pragma unroll
            for (int i = 0; i < WORDS; i++) part.words[i] = word_of(chunks[(first + i) / 4], (first + i) % 4);
            return part;
        }
    };

    struct SumBlock {
        static constexpr int COUNT = 16 * 16 / LANES;

        InstructionSums<Sum, COUNT> sums;

        static __device__ Sum &in_shared(int start, int pitch, int i) {
            return ((
                Sum *)shared_chunks)[(start + (int)(threadIdx.x % 16) * pitch) * 4 + Layout::place_of(lane_group(), i)];
        }

        __device__ void clear() {
#pragma unroll
            for (int i = 0; i < COUNT; i++) sums.set(i, 0);
        }

        // B goes first, so that a lane's sums lie in one row.
        __device__ void multiply_add(const OperandBlock &a, const OperandBlock &b) {
#pragma unroll
            for (int i = 0; i < LANE_CHUNKS * 4; i += WORDS)
                issue_matrix_instruction<T, Layout::GENERATION>(b.words_from(i), a.words_from(i), sums);
        }

        __device__ void load(int start, int pitch) {
#pragma unroll
            for (int i = 0; i < COUNT; i++) sums.set(i, in_shared(start, pitch, i));
        }

        __device__ void store(int start, int pitch) const {
#pragma unroll
            for (int i = 0; i < COUNT; i++) in_shared(start, pitch, i) = sums.get(i);
        }
    };

    template <int M, typename Tile> using AFragment = BlockFragment<OperandBlock, 16, M>;
    template <int N, typename Tile> using BFragment = LazyFragment<OperandBlock, 16, Tile>;
    template <int M, int N> using Accumulator = BlockAccumulator<SumBlock, 16, 16, M, N>;
};
