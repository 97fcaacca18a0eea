// From a thread's weighted sums to y and the log-sum-exp.
#pragma once
#include "kernels/attention/problem.cuh"
#include "kernels/attention/softmax.cuh"

struct ZeroUnless {
    __device__ float operator()(float sum, float inverse) const { return inverse == 0 ? 0 : sum; }
};

template <typename Attention, typename Layout> struct Results {
    typedef typename Attention::Y Y;
    static constexpr int ROWS = Layout::ROWS;
    static constexpr bool SWAPS_PAIRS = Attention::IS_Y_ALIGNED && sizeof(Y) == 2 && !Attention::Engine::IS_OPAQUE &&
                                        Layout::LOW_FLIP == 1 && Layout::HIGH_FLIP == 2;

    Index offsets[ROWS];
    float inverses[ROWS];
    bool exist[ROWS];

    // Settles each row's denominator, and stores its logarithm. The team's first row is `m` rows into the work.
    __device__ void start(const Problem &problem, const Tensors<Attention> &tensors, const Work &work, int m,
                          OnlineSoftmax<ROWS> &softmax) {
        RegisterTile<float, Layout>::share_rows(Plus(), softmax.totals);
#pragma unroll
        for (int slot = 0; slot < ROWS; slot++) {
            Index number = work.first_row + m + Layout::row(slot);
            Row row = row_at(problem, work, number);
            exist[slot] = row.query < problem.queries;
            offsets[slot] = offset_of(problem.y, work, row) + work.split * problem.y_split_stride;

            float total = number < work.rows ? softmax.totals[slot] : 0;
            float scale = Attention::SCALES_FIRST ? 1 : problem.scale;
            float logarithm = total == 0 ? -INFINITY : softmax.highest[slot] * scale + __logf(total);
            inverses[slot] = total == 0 ? 0 : __fdividef(1, total);
            if (problem.has_sinks && work.split == 0 && number < work.rows)
                add_sink(tensors.sinks[row.head * problem.sink_stride], logarithm, inverses[slot]);
            if (problem.has_log_sum_exp && exist[slot] && Layout::column(0) == 0)
                tensors.log_sum_exp[offset_of(problem.log_sum_exp, work, row) +
                                    work.split * problem.log_sum_exp_split_stride] = logarithm;
        }
    }

    static __device__ void add_sink(float sink, float &logarithm, float &inverse) {
        float higher = fmaxf(fmaxf(sink, logarithm), -FLT_MAX);
        float keys = power_of_two((logarithm - higher) * LOG2_E), total = keys + power_of_two((sink - higher) * LOG2_E);
        if (total == 0) return;
        inverse *= __fdividef(keys, total);
        logarithm = higher + __logf(total);
    }

    // A row that saw no key gets zeros, whatever its sums hold.
    template <typename Tile> __device__ void normalise(Tile &sums) const {
        bool has_empty_row = false;
#pragma unroll
        for (int slot = 0; slot < ROWS; slot++) has_empty_row |= inverses[slot] == 0;
        if (has_empty_row) sums.map_rows(ZeroUnless(), inverses);
        sums.map_rows(Times(), inverses);
    }

    template <typename Tile> static __device__ unsigned pair_of(const Tile &sums, int i) {
        return bits_of(convert<Y>(sums.values[i])) | bits_of(convert<Y>(sums.values[i + 1])) << 16;
    }

    // Under MmaLayout a lane has pairs. Two lanes swap some so that each has four neighbours, and whole sectors are
    // written.
    template <typename Tile>
    __device__ void store_pairs(const Problem &problem, Y *y, const Tile &sums, int first_column, int i) const {
        const bool is_odd = threadIdx.x % 2 == 1;
        const int slot = Tile::Layout::row_slot(i), column = first_column + Tile::Layout::column(i) + (is_odd ? 6 : 0);
        unsigned left = pair_of(sums, i);
        unsigned right = pair_of(sums, i + 4);
        unsigned swapped = __shfl_xor_sync(~0u, is_odd ? left : right, 1);
        if (exist[slot] && column < problem.value_width)
            *(uint2 *)(y + offsets[slot] + column) = make_uint2(is_odd ? swapped : left, is_odd ? right : swapped);
    }

    template <int RUN, typename Tile>
    __device__ void store_run_at(const Problem &problem, Y *y, const Tile &sums, int first_column, int i) const {
        const int slot = Tile::Layout::row_slot(i), column = first_column + Tile::Layout::column(i);
        float run[RUN];
#pragma unroll
        for (int j = 0; j < RUN; j++) run[j] = sums.values[i + j];
        if (exist[slot] && column < problem.value_width)
            store_run(y + offsets[slot] + (RUN > 1 ? column : column * problem.y.width), run);
    }

    // By recursion, because NVIDIA's OpenCL compiler won't unroll one long loop.
    template <int FIRST = 0, typename Tile>
    __device__ void store(const Problem &problem, Y *y, Tile &sums, int first_column) const {
        constexpr int END = smaller(FIRST + 8, Tile::COUNT), RUN = Attention::IS_Y_ALIGNED ? 2 : 1;
        if constexpr (FIRST == 0) normalise(sums);
        if constexpr (SWAPS_PAIRS) {
            store_pairs(problem, y, sums, first_column, FIRST);
            store_pairs(problem, y, sums, first_column, FIRST + 2);
        } else {
#pragma unroll
            for (int i = FIRST; i < END; i += RUN) store_run_at<RUN>(problem, y, sums, first_column, i);
        }
        if constexpr (END < Tile::COUNT) store<END>(problem, y, sums, first_column);
    }
};
