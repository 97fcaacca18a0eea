// What happens to a sum before it is stored: alpha * sum + beta * c goes through the hook, with its bias and residual.
#pragma once
#include "kernels/gemm/problem.cuh"
#include "kernels/map/epilogue.cuh"

// A result's offsets in C, the residual and the bias, or the share of them that its row or its column gives.
struct Place {
    Index c, residual, bias;
};

template <typename Options> struct Epilogue {
    typedef typename Options::Sum Sum;
    typedef typename Options::Element Element;
    // The neighbours in a row of C that one access can move.
    static constexpr int RUN = Options::IS_ALIGNED ? 16 / (int)sizeof(Element) : 1;
    static constexpr bool READS =
        fused::Hook::READS || Options::ADDS_C || Options::ADDS_RESIDUAL || Options::BIAS_ALONG != ALONG_NEITHER;

    Element *c;
    const typename Options::Bias *bias;
    const typename Options::Residual *residual;
    fused::Hook hook;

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

    // Turns neighbouring sums of a row into results. Unless `is_inside`, the place is only borrowed for its reads.
    template <int COUNT>
    __device__ void finish(const Problem &problem, const Place &place, Sum (&run)[COUNT], bool is_inside = true) const {
        Sum row_bias = Options::BIAS_ALONG == ALONG_M ? convert<Sum>(bias[place.bias]) : (Sum)0;
        Sum biases[COUNT], residuals[COUNT] = {};
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            run[i] *= problem.alpha;
            biases[i] = row_bias;
        }
        if (Options::ADDS_C) add_run(c + place.c, problem.beta, run);
        if (Options::BIAS_ALONG == ALONG_N) load_run(bias + place.bias, biases);
        if (Options::ADDS_RESIDUAL) load_run(residual + place.residual, residuals);
        hook.finish(place.c, is_inside, run, biases, residuals);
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
