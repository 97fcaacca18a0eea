// What happens to a sum before it is stored: activation(alpha * sum + beta * c + bias + residual).
#pragma once
#include "kernels/common/finish.cuh"
#include "kernels/gemm/problem.cuh"

// A result's offsets in C, the residual and the bias, or the share of them that its row or its column gives.
struct Place {
    Index c, residual, bias;
};

template <typename Options> struct Epilogue {
    typedef typename Options::Sum Sum;
    typedef typename Options::Element Element;
    // The neighbours in a row of C that one access can move.
    static constexpr int RUN = Options::IS_ALIGNED ? 16 / (int)sizeof(Element) : 1;
    static constexpr bool READS = Options::ADDS_C || Options::ADDS_RESIDUAL || Options::BIAS_ALONG != ALONG_NEITHER;

    Element *c;
    const typename Options::Bias *bias;
    const typename Options::Residual *residual;

    template <int ALONG, typename Sizes> static __device__ Place place_along(const Sizes &problem, Index index) {
        Place place = {0, 0, ALONG == Options::BIAS_ALONG ? index * problem.bias_stride : 0};
        if constexpr (ALONG == Options::SCATTERED_ALONG) {
#pragma unroll
            for (int i = 0; i < WINDOW_RANK; i++) {
                Index output = peel(index, problem.window.axes[i].outputs);
                place.c += output * problem.window.axes[i].c_stride;
                place.residual += output * problem.window.axes[i].residual_stride;
            }
        }
        Dimension dimension = dimension_of<ALONG>(problem);
        place.c += index * dimension.c_stride;
        place.residual += index * dimension.residual_stride;
        return place;
    }

    static __device__ Place place_of(const Problem &problem, const Origins &origins, Index m, Index n) {
        Place down = place_along<ALONG_M>(problem, m), across = place_along<ALONG_N>(problem, n);
        return {origins.c + down.c + across.c, origins.residual + down.residual + across.residual,
                origins.bias + down.bias + across.bias};
    }

    // Turns neighbouring sums of a row into results.
    template <int COUNT> __device__ void finish(const Problem &problem, const Place &place, Sum (&run)[COUNT]) const {
        constexpr bool HAS_ROW_BIAS = Options::BIAS_ALONG == ALONG_M;
        Sum row_bias = HAS_ROW_BIAS ? convert<Sum>(bias[place.bias]) : (Sum)0;
#pragma unroll
        for (int i = 0; i < COUNT; i++) run[i] *= problem.alpha;
        if (Options::ADDS_C) add_run(c + place.c, problem.beta, run);
        if (Options::BIAS_ALONG == ALONG_N) add_run(bias + place.bias, (Sum)1, run);
        if (Options::ADDS_RESIDUAL) add_run(residual + place.residual, (Sum)1, run);
#pragma unroll
        for (int i = 0; i < COUNT; i++) run[i] = activate<Options::FUNCTION>(HAS_ROW_BIAS ? run[i] + row_bias : run[i]);
    }

    // Finishes and stores them, unless they lie past C's edge.
    template <int COUNT>
    __device__ void store(const Problem &problem, const Origins &origins, Index m, Index n, Sum (&run)[COUNT]) const {
        if (m >= problem.m.extent || n >= problem.n.extent) return;
        Place place = place_of(problem, origins, m, n);
        finish(problem, place, run);
        store_run(c + place.c, run);
    }
};
