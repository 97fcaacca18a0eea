// Cooperative matrices of 16 by 16 on NVIDIA, whose driver deals out their elements as mma.sync does. So the sums are a
// RegisterTile, and become an operand without passing through shared memory.
//
// No specification promises that layout, so it must pass a self-check on each device.
#pragma once
#include "kernels/engines/coopmat.cuh"
#include "kernels/engines/mma.cuh"

// The driver's number for the element that MmaLayout calls the i-th of a block.
constexpr int open_element(int i) { return i % 2 + i / 4 * 2 + i / 2 % 2 * 4; }

// An element's number must be a constant, so these count by recursion.
template <int I = 0, typename Block, int COUNT>
__device__ void insert_sums(Block &block, const float (&values)[COUNT], int first) {
    __native("$0 = CompositeInsert($2, $0, #1)", block.matrix, open_element(I), values[first + I]);
    if constexpr (I < 7) insert_sums<I + 1>(block, values, first);
}

template <int I = 0, typename Block, int COUNT>
__device__ void extract_sums(const Block &block, float (&values)[COUNT], int first) {
    __native("$0 = CompositeExtract($1, #2)", values[first + I], block.matrix, open_element(I));
    if constexpr (I < 7) extract_sums<I + 1>(block, values, first);
}

template <int I = 0, typename Block, int COUNT>
__device__ void insert_operand(Block &block, const float (&values)[COUNT], int first) {
    __native("$0 = CompositeInsert(FConvert<$3>($2), $0, #1)", block.matrix, open_element(I),
             values[first + I], typename Block::Scalar);
    if constexpr (I < 7) insert_operand<I + 1>(block, values, first);
}

template <typename T> struct OpenCoopmat : Coopmat<T, 32, 16, 16, 16> {
    static constexpr bool IS_OPAQUE = false, PACKS_OPERANDS = true;
    static constexpr int BLOCK_VALUES = 8;

    template <int M, int OPERAND_K> struct PackedOperand {
        typedef OperandMatrix<T, SUBGROUP_SCOPE, USE_A, 16, 16> Block;
        typedef BlockFragment<Block, 16, M> Fragment;
        static constexpr int K = OPERAND_K, SCRATCH_CHUNKS = 0, ACROSS = K / 16;

        Block blocks[M / 16 * ACROSS];

        template <int I = 0, typename Registers> __device__ void take(const Registers &sums, int scratch) {
            __native("$0 = CompositeConstruct(FConvert<$2>($1))", blocks[I].matrix, 0.0f, typename Block::Scalar);
            insert_operand(blocks[I], sums.values, I * BLOCK_VALUES);
            if constexpr (I + 1 < M / 16 * ACROSS) take<I + 1>(sums, scratch);
        }

        __device__ void read(int k, Fragment &fragment) const {
#pragma unroll
            for (int i = 0; i < M / 16; i++) fragment.blocks[i] = blocks[i * ACROSS + k / 16];
        }
    };

    template <int TILE_M, int TILE_N> struct Accumulator : RegisterTile<float, MmaLayout<TILE_M, TILE_N>> {
        static constexpr int M = TILE_M, N = TILE_N;

        template <typename A, typename B> __device__ void multiply_add_block(const A &a, const B &b, int first) {
            SumMatrix<float, SUBGROUP_SCOPE, 16, 16> block;
            block.clear();
            insert_sums(block, this->values, first);
            block.multiply_add(a, b);
            extract_sums(block, this->values, first);
        }

        template <typename A, typename B> __device__ void multiply_add(const A &a, const B &b) {
#pragma unroll
            for (int n = 0; n < N / 16; n++) {
                typename B::Block b_block;
                b.load_block(n, b_block);
#pragma unroll
                for (int m = 0; m < M / 16; m++)
                    multiply_add_block(a.blocks[m], b_block, (m * N / 16 + n) * BLOCK_VALUES);
            }
        }
    };
};
