// From a thread's sums to dq, dk or dv, which are zero past a sequence's length.
#pragma once
#include "kernels/attention_gradient/share.cuh"

template <typename Gradient, typename Layout, bool IS_VALUE> struct GradientResults {
    static constexpr int ROWS = Layout::ROWS, RUN = Gradient::ARE_RESULTS_ALIGNED ? 4 : 1;

    Index offsets[ROWS];
    bool exist[ROWS], are_used[ROWS];

    __device__ void start(const Call<Gradient> &call, const Share<Gradient> &share, int m) {
        const Problem &problem = call.problem;
        const Strides strides = IS_VALUE ? call.backward.value_sums : call.backward.key_sums;
#pragma unroll
        for (int slot = 0; slot < ROWS; slot++) {
            Index token = share.first_own + m + Layout::row(slot);
            exist[slot] = token < (Gradient::OWNS_KEYS ? problem.keys : problem.queries * problem.group.value);
            are_used[slot] = token < share.own_count();
            offsets[slot] = share.template offset<Gradient::OWNS_KEYS>(problem, strides, token);
        }
    }

    __device__ void put(const Call<Gradient> &call, int slot, int column, float (&run)[RUN]) const {
        Index stride = RUN > 1 ? 1 : IS_VALUE ? call.backward.value_sums.width : call.backward.key_sums.width;
#pragma unroll
        for (int i = 0; i < RUN; i++) run[i] = !are_used[slot] ? 0 : IS_VALUE ? run[i] : run[i] * call.problem.scale;
        if (exist[slot] && column < (IS_VALUE ? call.problem.value_width : call.problem.width))
            store_run((IS_VALUE ? call.value_sums : call.key_sums) + (offsets[slot] + column * stride), run);
    }

    // Under MmaLayout, two lanes swap pairs so that each has four neighbours.
    template <int FIRST = 0, typename Tile>
    __device__ void store(const Call<Gradient> &call, const Tile &sums, int first_column) const {
        typedef typename Tile::Layout Own;
        constexpr bool SWAPS = RUN > 1 && Gradient::Engine::PACKS_OPERANDS;
        bool is_odd = threadIdx.x % 2 == 1;
#pragma unroll
        for (int i = FIRST; i < smaller(FIRST + (SWAPS ? 4 : 8), Tile::COUNT); i += SWAPS ? 2 : RUN) {
            float run[RUN];
            if constexpr (SWAPS) {
#pragma unroll
                for (int j = 0; j < 2; j++) {
                    float left = sums.values[i + j], right = sums.values[i + j + 4];
                    float swapped = __shfl_xor_sync(~0u, is_odd ? left : right, 1);
                    run[j] = is_odd ? swapped : left;
                    run[j + 2] = is_odd ? right : swapped;
                }
            } else {
#pragma unroll
                for (int j = 0; j < RUN; j++) run[j] = sums.values[i + j];
            }
            put(call, Own::row_slot(i), first_column + Own::column(i) + (SWAPS && is_odd ? 6 : 0), run);
        }
        if constexpr (FIRST + 8 < Tile::COUNT) store<FIRST + 8>(call, sums, first_column);
    }
};
