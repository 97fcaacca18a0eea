// From a thread's weighted sums to y and the log-sum-exp.
#pragma once
#include "kernels/attention/problem.cuh"
#include "kernels/attention/row_writer.cuh"
#include "kernels/attention/softmax.cuh"

template <typename Attention, typename Layout>
struct Results : RowWriter<typename Attention::Engine, Layout, typename Attention::Y, Attention::IS_Y_ALIGNED,
                           Attention::VALUE_WIDTH, Attention::PIECES> {
    static constexpr int ROWS = Layout::ROWS;

    static __device__ void add_sink(float sink, float &logarithm, float &inverse) {
        float higher = fmaxf(fmaxf(sink, logarithm), -FLT_MAX);
        float keys = power_of_two((logarithm - higher) * LOG2_E), total = keys + power_of_two((sink - higher) * LOG2_E);
        if (total == 0) return;
        inverse *= __fdividef(keys, total);
        logarithm = higher + __logf(total);
    }

    // By recursion, because Mesa won't unroll a loop around that of store_zeros, and would move the sums to memory.
    template <int SLOT = 0>
    __device__ void settle(const Problem &problem, const Tensors<Attention> &tensors, const Work &work, int m,
                           const OnlineSoftmax<ROWS> &softmax) {
        const Index number = work.first_row + m + Layout::row(SLOT);
        const Row row = row_at(problem, work, number);
        const bool exists = row.query < problem.queries, leads = exists && Layout::column(0) == 0;
        const float total = number < work.rows ? softmax.totals[SLOT] : 0;
        const float rounded_total = Attention::Engine::IS_OPAQUE ? total + softmax.roundings[SLOT] : total;
        this->offsets[SLOT] = offset_of(problem.y, work, row) + work.split * problem.y_split_stride;
        this->factors[SLOT] = total == 0 ? 0 : __fdividef(1, rounded_total);
        if (problem.has_sinks | problem.has_log_sum_exp) {
            float scale = Attention::SCALES_FIRST ? 1 : problem.scale;
            float logarithm = total == 0 ? -INFINITY : softmax.highest[SLOT] * scale + __logf(total);
            if (problem.has_sinks && work.split == 0 && number < work.rows)
                add_sink(tensors.sinks[row.head * problem.sink_stride], logarithm, this->factors[SLOT]);
            if (problem.has_log_sum_exp && leads)
                tensors.log_sum_exp[offset_of(problem.log_sum_exp, work, row) +
                                    work.split * problem.log_sum_exp_split_stride] = logarithm;
        }
        if (leads && this->factors[SLOT] == 0) this->store_zeros(SLOT);
        if constexpr (SLOT + 1 < ROWS) settle<SLOT + 1>(problem, tensors, work, m, softmax);
    }

    // Settles each row's denominator, and stores its logarithm. A row that saw no key gets its zeros here, whatever its
    // sums hold. The team's first row is `m` rows into the work.
    __device__ void start(const Problem &problem, const Tensors<Attention> &tensors, const Work &work, int m,
                          OnlineSoftmax<ROWS> &softmax) {
        this->y = tensors.y;
        this->width = problem.value_width;
        this->stride = problem.y.width;
        RegisterTile<float, Layout>::share_rows(Plus(), softmax.totals);
        if (Attention::Engine::IS_OPAQUE) RegisterTile<float, Layout>::share_rows(Plus(), softmax.roundings);
        settle(problem, tensors, work, m, softmax);
    }
};
