// From a thread's sums to dq, dk or dv, which are zero past a sequence's length.
#pragma once
#include "kernels/attention/row_writer.cuh"
#include "kernels/attention_gradient/share.cuh"

template <typename Gradient, typename Layout, bool IS_VALUE>
struct GradientResults
    : RowWriter<typename Gradient::Engine, Layout, typename Gradient::Result, Gradient::ARE_RESULTS_ALIGNED,
                IS_VALUE ? Gradient::VALUE_WIDTH : Gradient::WIDTH, Gradient::PIECES> {
    // The team's first token is `m` into the share.
    __device__ void start(const Call<Gradient> &call, const Share<Gradient> &share, int m) {
        const Problem &problem = call.problem;
        const Strides strides = IS_VALUE ? call.backward.value_sums : call.backward.key_sums;
        const Index extent = Gradient::OWNS_KEYS ? problem.keys : problem.queries * problem.group.value;
        this->y = IS_VALUE ? call.value_sums : call.key_sums;
        this->width = IS_VALUE ? problem.value_width : problem.width;
        this->stride = strides.width;
#pragma unroll
        for (int slot = 0; slot < Layout::ROWS; slot++) {
            const Index token = share.first_own + m + Layout::row(slot);
            const bool is_used = token < share.own_count();
            this->offsets[slot] = share.template offset<Gradient::OWNS_KEYS>(problem, strides, token);
            this->factors[slot] = !is_used ? 0 : IS_VALUE ? 1 : problem.scale;
            if (!is_used && token < extent && Layout::column(0) == 0) this->store_zeros(slot);
        }
    }
};
