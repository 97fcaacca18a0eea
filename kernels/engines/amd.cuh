// What AMD's two engines share: a wave multiplies blocks of 16 by 16 of f16 or bf16. See docs/amd.md.
//
// The instructions want each lane to hold a run of K, and no instruction transposes. So a shared tile is [MN][K],
// whichever way it lay in global memory, and a lane always reads whole chunks. Which of K those are doesn't matter, as
// long as A and B agree.
//
// A wave's lanes come in groups of 16, and lane % 16 is a place along MN. An Instruction gives:
//   LANES, STEP_K
//   CHUNKS, chunk_of(group, i)   a lane's part of 16 by STEP_K: so many chunks, and which they are
//   Sums, multiply_add()         a lane's part of 16 by 16 sums: its i-th is at place_of(group, i) along the first
//                                operand, and lane % 16 along the second
#pragma once
#include "kernels/tile/blocks.cuh"
#include "kernels/tile/engine.cuh"

template <typename T, typename Instruction> struct Amd : EngineDefaults {
    typedef T Element;
    typedef float Sum;
    static constexpr int LANES = Instruction::LANES, STRIP_M = 16, STEP_K = Instruction::STEP_K;
    static constexpr bool IS_OPAQUE = true; // a row spans a wave of 64, which is beyond a shuffle

    static __device__ unsigned team() { return threadIdx.x / LANES; }
    static __device__ unsigned lane_group() { return threadIdx.x % LANES / 16; }

    // Or the compiler moves the next step's stores, and with them the wait for its loads, ahead of the multiplications.
    template <typename Sums> static __device__ void end_products(Sums &accumulator) {
        __native("__builtin_amdgcn_sched_barrier(0);");
    }

    template <typename Shape> struct SharedTile {
        static constexpr int CHUNKS = gpucore_swizzled_tile_chunks(Shape::MN, Shape::K, sizeof(T));

        int start;

        // The banks are 8 chunks wide. Chunks are permuted so that 8 neighbours along MN, which one read takes, cover
        // them all; and likewise 8 that are 8 apart, which one transposing store takes. Padding would cost a resident
        // block.
        static __device__ unsigned place(unsigned mn, unsigned chunk) {
            constexpr unsigned WIDTH = Shape::K / 8;
            unsigned for_reads = WIDTH >= 8 ? mn % 8 : mn * WIDTH / 8 % WIDTH;
            unsigned for_stores = Shape::K_MAJOR ? 0 : mn / 8 % 8;
            return (mn * WIDTH + chunk) ^ for_reads ^ for_stores;
        }

        __device__ uint4 *chunks() const { return shared_chunks + start; }
        __device__ void put(unsigned mn, unsigned k, T element) const {
            ((T *)chunks())[place(mn, k / 8) * 8 + k % 8] = element;
        }

        __device__ void put_chunk(int line, int chunk, uint4 elements) const {
            if constexpr (Shape::K_MAJOR) {
                chunks()[place(line, chunk)] = elements;
            } else {
#pragma unroll
                for (int i = 0; i < 8; i++) put(chunk * 8 + i, line, element_of<T>(elements, i));
            }
        }
    };

    struct OperandBlock {
        uint4 chunks[Instruction::CHUNKS];

        template <typename Tile> __device__ void load(Tile tile, int mn, int k) {
#pragma unroll
            for (int i = 0; i < Instruction::CHUNKS; i++)
                chunks[i] = tile.chunks()[Tile::place((unsigned)mn + threadIdx.x % 16,
                                                      (unsigned)k / 8 + Instruction::chunk_of(lane_group(), i))];
        }
    };

    struct SumBlock {
        static constexpr int COUNT = 16 * 16 / LANES;

        typename Instruction::Sums sums;

        static __device__ float &in_shared(int start, int pitch, int i) {
            return ((float *)shared_chunks)[(start + (int)(threadIdx.x % 16) * pitch) * 4 +
                                            Instruction::place_of(lane_group(), i)];
        }

        __device__ void clear() { __native("$0 = {};", sums); }

        // B goes first, so that a lane's sums lie in one row.
        __device__ void multiply_add(const OperandBlock &a, const OperandBlock &b) {
            Instruction::multiply_add(b, a, sums);
        }

        __device__ void load(int start, int pitch) {
#pragma unroll
            for (int i = 0; i < COUNT; i++) __native("$0[$1] = $2;", sums, i, in_shared(start, pitch, i));
        }

        __device__ void store(int start, int pitch) const {
#pragma unroll
            for (int i = 0; i < COUNT; i++) {
                float sum;
                __native("$0 = $1[$2];", sum, sums, i);
                in_shared(start, pitch, i) = sum;
            }
        }
    };

    template <int M, typename Tile> using AFragment = BlockFragment<OperandBlock, 16, M>;
    template <int N, typename Tile> using BFragment = LazyFragment<OperandBlock, 16, Tile>;
    template <int M, int N> using Accumulator = BlockAccumulator<SumBlock, 16, 16, M, N>;
};
