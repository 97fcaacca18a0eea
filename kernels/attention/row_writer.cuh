// Storing a thread's part of a team's sums to rows of a tensor, each row times a factor.
#pragma once
#include "kernels/tile/registers.cuh"

// Aligned rows are whole, aligned runs of 4. The sums are PADDED to this width, in so many PIECES.
template <typename Engine, typename Layout, typename Y, bool IS_ALIGNED, int PADDED, int PIECES> struct RowWriter {
    static constexpr int ROWS = Layout::ROWS;
    static constexpr bool SWAPS_PAIRS =
        IS_ALIGNED && sizeof(Y) == 2 && !Engine::IS_OPAQUE && Layout::LOW_FLIP == 1 && Layout::HIGH_FLIP == 2;

    Y *y;
    Index width, stride; // of a row's elements
    Index offsets[ROWS];
    float factors[ROWS]; // 0 where there is nothing more to store

    // Padding is less than 32 columns a piece, so most columns need no test.
    __device__ bool has_column(int column) const { return column < PADDED - 32 * PIECES || column < width; }

    // The whole row, by one thread.
    __device__ void store_zeros(int slot) const {
        const float zeros[IS_ALIGNED ? 4 : 1] = {};
#pragma unroll 1
        for (Index column = 0; column < width; column += IS_ALIGNED ? 4 : 1)
            store_run(y + (offsets[slot] + column * stride), zeros);
    }

    template <typename Tile> static __device__ unsigned pair_of(const Tile &sums, int i) {
        return bits_of(convert<Y>(sums.values[i])) | bits_of(convert<Y>(sums.values[i + 1])) << 16;
    }

    // Under MmaLayout a lane has pairs. Two lanes swap some so that each has four neighbours, and whole sectors are
    // written. Every swap comes before the first store, as a branch between them would make each wait for the last.
    template <typename Tile> __device__ void store_pairs(const Tile &sums, int first_column) const {
        typedef typename Tile::Layout Own;
        constexpr int RUNS = Own::COUNT / ROWS / 4;
        const bool is_odd = threadIdx.x % 2 == 1;
        uint2 runs[ROWS][RUNS];
#pragma unroll
        for (int run = 0; run < ROWS * RUNS; run++) {
            const int i = run / 2 * 8 + run % 2 * 2;
            const unsigned left = pair_of(sums, i), right = pair_of(sums, i + 4);
            const unsigned swapped = __shfl_xor_sync(~0u, is_odd ? left : right, 1);
            runs[Own::row_slot(i)][run / 2 % RUNS] = make_uint2(is_odd ? swapped : left, is_odd ? right : swapped);
        }
        const int own_column = (int)(threadIdx.x % 2 * 8 + threadIdx.x / 2 % 2 * 4);
#pragma unroll
        for (int slot = 0; slot < ROWS; slot++) {
            if (factors[slot] == 0) continue;
            Y *start = y + (offsets[slot] + first_column + own_column);
#pragma unroll
            for (int run = 0; run < RUNS; run++)
                if (has_column(first_column + run * 16 + own_column)) *(uint2 *)(start + run * 16) = runs[slot][run];
        }
    }

    // By recursion, because NVIDIA's OpenCL compiler won't unroll one long loop.
    template <int FIRST = 0, typename Tile> __device__ void store_runs(const Tile &sums, int first_column) const {
        constexpr int END = smaller(FIRST + 8, Tile::COUNT), RUN = IS_ALIGNED ? 2 : 1;
#pragma unroll
        for (int i = FIRST; i < END; i += RUN) {
            const int slot = Tile::Layout::row_slot(i), column = first_column + Tile::Layout::column(i);
            float run[RUN];
#pragma unroll
            for (int j = 0; j < RUN; j++) run[j] = sums.values[i + j];
            if (factors[slot] != 0 && has_column(column))
                store_run(y + offsets[slot] + (RUN > 1 ? column : column * stride), run);
        }
        if constexpr (END < Tile::COUNT) store_runs<END>(sums, first_column);
    }

    template <typename Tile> __device__ void store(Tile &sums, int first_column) const {
        sums.map_rows(Times(), factors);
        if constexpr (SWAPS_PAIRS)
            store_pairs(sums, first_column);
        else
            store_runs(sums, first_column);
    }
};
