// Cooperative matrices of 16 by 16 on NVIDIA, whose driver deals out their elements as mma.sync does. So the sums are a
// RegisterTile, and become an operand without passing through shared memory.
//
// No specification promises that layout, so it must pass a self-check on each device.
#pragma once
#include "kernels/engines/coopmat.cuh"
#include "kernels/engines/mma.cuh"

template <typename T> struct OpenCoopmat : Coopmat<T, 32, 16, 16, 16> {
    static constexpr bool IS_OPAQUE = false, PACKS_OPERANDS = true;
    static constexpr int BLOCK_VALUES = 8;

    template <int M, int OPERAND_K> struct PackedOperand {
        typedef OperandMatrix<T, SUBGROUP_SCOPE, USE_A, 16, 16> Block;
        typedef BlockFragment<Block, 16, M> Fragment;
        static constexpr int K = OPERAND_K, SCRATCH_CHUNKS = 0, ACROSS = K / 16;

        Block blocks[M / 16 * ACROSS];

        template <typename Registers> __device__ void take(const Registers &sums, int scratch) {
#pragma unroll
            for (int i = 0; i < Registers::COUNT; i++)
                __native("$0[$1] = $2($3);", blocks[i / BLOCK_VALUES].matrix, i % BLOCK_VALUES, typename Block::Scalar,
                         sums.values[i]);
        }

        __device__ void read(int k, Fragment &fragment) const {
#pragma unroll
            for (int i = 0; i < M / 16; i++) fragment.blocks[i] = blocks[i * ACROSS + k / 16];
        }
    };

    template <int TILE_M, int TILE_N> struct Accumulator : RegisterTile<float, MmaLayout<TILE_M, TILE_N>> {
        static constexpr int M = TILE_M, N = TILE_N;

        template <typename A, typename B> __device__ void multiply_add_block(const A &a, const B &b, int first) {
            SumMatrix<SUBGROUP_SCOPE, 16, 16> block;
            block.clear();
#pragma unroll
            for (int i = 0; i < BLOCK_VALUES; i++) __native("$0[$1] = $2;", block.matrix, i, this->values[first + i]);
            block.multiply_add(a, b);
#pragma unroll
            for (int i = 0; i < BLOCK_VALUES; i++) __native("$0 = $1[$2];", this->values[first + i], block.matrix, i);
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
