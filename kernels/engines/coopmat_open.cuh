// Cooperative matrices of 16 by 16 on NVIDIA, whose driver deals out their elements as mma.sync does. So the sums can
// be unpacked, and become an operand, without passing through shared memory.
//
// No specification promises that layout, so it must pass a self-check on each device. Elements are written as seldom as
// can be, since the driver often does that in local memory.
#pragma once
#include "kernels/engines/coopmat.cuh"
#include "kernels/engines/mma.cuh"
#include "kernels/tile/unpack.cuh"

typedef SumMatrix<float, SUBGROUP_SCOPE, 16, 16> SumBlock;
constexpr int BLOCK_VALUES = 8;

// The driver's number for the element that MmaLayout calls the i-th of a block.
constexpr int driver_element(int i) { return i % 2 + i / 4 * 2 + i / 2 % 2 * 4; }

// An element's number must be a constant, so these count by recursion.
template <int FIRST, int I = 0, int COUNT>
__device__ void extract_block(const SumBlock &block, float (&values)[COUNT]) {
    __native("$0 = CompositeExtract($1, #2)", values[FIRST + I], block.matrix, driver_element(I));
    if constexpr (I + 1 < BLOCK_VALUES) extract_block<FIRST, I + 1>(block, values);
}

template <int FIRST, int COUNT> __device__ void insert_block(SumBlock &block, const float (&values)[COUNT]) {
    static_assert(driver_element(2) == 4 && driver_element(4) == 2, "the text below has these numbers");
    __native("$0 = CompositeInsert($8, CompositeInsert($7, CompositeInsert($6, CompositeInsert($5, CompositeInsert($4, "
             "CompositeInsert($3, CompositeInsert($2, CompositeConstruct($1), 1), 4), 5), 2), 3), 6), 7)",
             block.matrix, values[FIRST], values[FIRST + 1], values[FIRST + 2], values[FIRST + 3], values[FIRST + 4],
             values[FIRST + 5], values[FIRST + 6], values[FIRST + 7]);
}

template <typename T> struct OpenCoopmat : Coopmat<T, 32, 16, 16, 16> {
    static constexpr bool IS_OPAQUE = false, PACKS_OPERANDS = true;

    template <int M, int OPERAND_K> struct PackedOperand {
        typedef OperandMatrix<T, SUBGROUP_SCOPE, USE_A, 16, 16> Block;
        typedef BlockFragment<Block, 16, M> Fragment;
        static constexpr int K = OPERAND_K, SCRATCH_CHUNKS = 0, ACROSS = K / 16;

        Block blocks[M / 16 * ACROSS];

        template <int I = 0, typename Registers> __device__ void take(const Registers &sums, int scratch) {
            SumBlock block;
            insert_block<I * BLOCK_VALUES>(block, sums.values);
            __native("Capability(CooperativeMatrixConversionsNV); $0 = FConvert($1)", blocks[I].matrix, block.matrix);
            if constexpr (I + 1 < M / 16 * ACROSS) take<I + 1>(sums, scratch);
        }

        __device__ void read(int k, Fragment &fragment) const {
#pragma unroll
            for (int i = 0; i < M / 16; i++) fragment.blocks[i] = blocks[i * ACROSS + k / 16];
        }
    };
};

template <typename T, int M, int N>
struct UnpackedTile<OpenCoopmat<T>, M, N, false> : RegisterTile<float, MmaLayout<M, N>> {
    typedef Accumulator<OpenCoopmat<T>, M, N> Sums;
    static constexpr int SCRATCH_CHUNKS = 0, ACROSS = N / 16, BLOCKS = M / 16 * ACROSS;

    template <int I = 0> __device__ void unpack(const Sums &sums, int scratch) {
        extract_block<I * BLOCK_VALUES>(sums.blocks[I / ACROSS][I % ACROSS], this->values);
        if constexpr (I + 1 < BLOCKS) unpack<I + 1>(sums, scratch);
    }

    template <int I = 0> __device__ void pack(Sums &sums, int scratch) const {
        insert_block<I * BLOCK_VALUES>(sums.blocks[I / ACROSS][I % ACROSS], this->values);
        if constexpr (I + 1 < BLOCKS) pack<I + 1>(sums, scratch);
    }
};

// One block of factors serves a whole strip.
template <typename T> struct RowScaler<OpenCoopmat<T>> {
    template <int STRIP = 0, typename Sums, int ROWS>
    static __device__ void scale(Sums &sums, const float (&factors)[ROWS], int scratch) {
        const float upper = factors[2 * STRIP], lower = factors[2 * STRIP + 1];
        const float spread[BLOCK_VALUES] = {upper, upper, lower, lower, upper, upper, lower, lower};
        SumBlock block;
        insert_block<0>(block, spread);
#pragma unroll
        for (int n = 0; n < Sums::ACROSS; n++)
            __native("$0 = FMul($0, $1)", sums.blocks[STRIP][n].matrix, block.matrix);
        if constexpr (STRIP + 1 < Sums::DOWN) scale<STRIP + 1>(sums, factors, scratch);
    }
};
