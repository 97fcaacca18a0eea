// From a thread's weighted sums to y and the log-sum-exp.
#pragma once
#include "kernels/attention/problem.cuh"
#include "kernels/attention/softmax.cuh"

// A row that saw no key gets zeros, whatever its sums hold.
struct Normalised {
    __device__ float operator()(float sum, float inverse) const { return inverse == 0 ? 0 : sum * inverse; }
};

template <typename Attention, typename Layout> struct Results {
    static constexpr int ROWS = Layout::ROWS;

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

    template <int RUN>
    __device__ void put(const Problem &problem, typename Attention::Y *y, int slot, int column,
                        const float (&run)[RUN]) const {
        if (exist[slot] && column < problem.value_width)
            store_run(y + (offsets[slot] + (Attention::IS_Y_ALIGNED ? column : column * problem.y.width)), run);
    }

    // Under MmaLayout, two lanes swap pairs so that each has four neighbours, and a warp writes whole sectors.
    template <typename Tile>
    __device__ void store_group(const Problem &problem, typename Attention::Y *y, const Tile &sums, int first_column,
                                int first) const {
        typedef typename Tile::Layout Own;
        if constexpr (Attention::IS_Y_ALIGNED && Attention::Engine::PACKS_OPERANDS) {
            bool is_odd = threadIdx.x % 2 == 1;
#pragma unroll
            for (int i = first; i < first + 4; i += 2) {
                float run[4];
#pragma unroll
                for (int j = 0; j < 2; j++) {
                    float left = sums.values[i + j], right = sums.values[i + j + 4];
                    float swapped = __shfl_xor_sync(~0u, is_odd ? left : right, 1);
                    run[j] = is_odd ? swapped : left;
                    run[j + 2] = is_odd ? right : swapped;
                }
                put(problem, y, Own::row_slot(i), first_column + Own::column(i) + (is_odd ? 6 : 0), run);
            }
        } else {
            constexpr int RUN = Attention::IS_Y_ALIGNED ? 4 : 1;
#pragma unroll
            for (int i = first; i < smaller(first + 8, Own::COUNT); i += RUN) {
                float run[RUN];
#pragma unroll
                for (int j = 0; j < RUN; j++) run[j] = sums.values[i + j];
                put(problem, y, Own::row_slot(i), first_column + Own::column(i), run);
            }
        }
    }

    // By recursion, because NVIDIA's OpenCL compiler won't unroll one long loop.
    template <int FIRST = 0, typename Tile>
    __device__ void store(const Problem &problem, typename Attention::Y *y, Tile &sums, int first_column) const {
        if constexpr (FIRST == 0) sums.map_rows(Normalised(), inverses);
        store_group(problem, y, sums, first_column, FIRST);
        if constexpr (FIRST + 8 < Tile::COUNT) store<FIRST + 8>(problem, y, sums, first_column);
    }
};
