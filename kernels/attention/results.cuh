// From a thread's weighted sums to y and the log-sum-exp.
#pragma once
#include "kernels/attention/problem.cuh"
#include "kernels/attention/softmax.cuh"

template <typename Attention, typename Layout> struct Results {
    typedef typename Attention::Y Y;
    static constexpr int ROWS = Layout::ROWS;
    static constexpr bool SWAPS_PAIRS = Attention::IS_Y_ALIGNED && sizeof(Y) == 2 && !Attention::Engine::IS_OPAQUE &&
                                        Layout::LOW_FLIP == 1 && Layout::HIGH_FLIP == 2;

    Index offsets[ROWS];
    float inverses[ROWS]; // 0 where there is nothing more to store

    // Padding is less than 32 columns a piece, so most columns need no test.
    static __device__ bool has_column(const Problem &problem, int column) {
        return column < Attention::VALUE_WIDTH - 32 * Attention::PIECES || column < problem.value_width;
    }

    static __device__ void store_zeros(const Problem &problem, Y *row) {
        const float zeros[Attention::IS_Y_ALIGNED ? 4 : 1] = {};
#pragma unroll 1
        for (Index column = 0; column < problem.value_width; column += Attention::IS_Y_ALIGNED ? 4 : 1)
            store_run(row + column * problem.y.width, zeros);
    }

    static __device__ void add_sink(float sink, float &logarithm, float &inverse) {
        float higher = fmaxf(fmaxf(sink, logarithm), -FLT_MAX);
        float keys = power_of_two((logarithm - higher) * LOG2_E), total = keys + power_of_two((sink - higher) * LOG2_E);
        if (total == 0) return;
        inverse *= __fdividef(keys, total);
        logarithm = higher + __logf(total);
    }

    // Settles each row's denominator, and stores its logarithm. A row that saw no key gets its zeros here, whatever its
    // sums hold. The team's first row is `m` rows into the work.
    __device__ void start(const Problem &problem, const Tensors<Attention> &tensors, const Work &work, int m,
                          OnlineSoftmax<ROWS> &softmax) {
        RegisterTile<float, Layout>::share_rows(Plus(), softmax.totals);
        if (Attention::Engine::IS_OPAQUE) RegisterTile<float, Layout>::share_rows(Plus(), softmax.roundings);
#pragma unroll
        for (int slot = 0; slot < ROWS; slot++) {
            const Index number = work.first_row + m + Layout::row(slot);
            const Row row = row_at(problem, work, number);
            const bool exists = row.query < problem.queries, leads = exists && Layout::column(0) == 0;
            const float total = number < work.rows ? softmax.totals[slot] : 0;
            const float rounded_total = Attention::Engine::IS_OPAQUE ? total + softmax.roundings[slot] : total;
            offsets[slot] = offset_of(problem.y, work, row) + work.split * problem.y_split_stride;
            inverses[slot] = total == 0 ? 0 : __fdividef(1, rounded_total);
            if (problem.has_sinks | problem.has_log_sum_exp) {
                float scale = Attention::SCALES_FIRST ? 1 : problem.scale;
                float logarithm = total == 0 ? -INFINITY : softmax.highest[slot] * scale + __logf(total);
                if (problem.has_sinks && work.split == 0 && number < work.rows)
                    add_sink(tensors.sinks[row.head * problem.sink_stride], logarithm, inverses[slot]);
                if (problem.has_log_sum_exp && leads)
                    tensors.log_sum_exp[offset_of(problem.log_sum_exp, work, row) +
                                        work.split * problem.log_sum_exp_split_stride] = logarithm;
            }
            if (leads && inverses[slot] == 0) store_zeros(problem, tensors.y + offsets[slot]);
        }
    }

    template <typename Tile> static __device__ unsigned pair_of(const Tile &sums, int i) {
        return bits_of(convert<Y>(sums.values[i])) | bits_of(convert<Y>(sums.values[i + 1])) << 16;
    }

    // Under MmaLayout a lane has pairs. Two lanes swap some so that each has four neighbours, and whole sectors are
    // written. Every swap comes before the first store, as a branch between them would make each wait for the last.
    template <typename Tile>
    __device__ void store_pairs(const Problem &problem, Y *y, const Tile &sums, int first_column) const {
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
            if (inverses[slot] == 0) continue;
            Y *start = y + (offsets[slot] + first_column + own_column);
#pragma unroll
            for (int run = 0; run < RUNS; run++)
                if (has_column(problem, first_column + run * 16 + own_column))
                    *(uint2 *)(start + run * 16) = runs[slot][run];
        }
    }

    // By recursion, because NVIDIA's OpenCL compiler won't unroll one long loop.
    template <int FIRST = 0, typename Tile>
    __device__ void store_runs(const Problem &problem, Y *y, const Tile &sums, int first_column) const {
        constexpr int END = smaller(FIRST + 8, Tile::COUNT), RUN = Attention::IS_Y_ALIGNED ? 2 : 1;
#pragma unroll
        for (int i = FIRST; i < END; i += RUN) {
            const int slot = Tile::Layout::row_slot(i), column = first_column + Tile::Layout::column(i);
            float run[RUN];
#pragma unroll
            for (int j = 0; j < RUN; j++) run[j] = sums.values[i + j];
            if (inverses[slot] != 0 && has_column(problem, column))
                store_run(y + offsets[slot] + (RUN > 1 ? column : column * problem.y.width), run);
        }
        if constexpr (END < Tile::COUNT) store_runs<END>(problem, y, sums, first_column);
    }

    template <typename Tile> __device__ void store(const Problem &problem, Y *y, Tile &sums, int first_column) const {
        sums.map_rows(Times(), inverses);
        if constexpr (SWAPS_PAIRS)
            store_pairs(problem, y, sums, first_column);
        else
            store_runs(problem, y, sums, first_column);
    }
};
