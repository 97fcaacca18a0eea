// The sizes of a product. It has only the axes that it needs, because Vulkan may take as few as 128 bytes of arguments.
#pragma once
#include "kernels/common/geometry.cuh"

constexpr int BATCH_RANK = GEMM_BATCH_AXES, WINDOW_RANK = GEMM_WINDOW_AXES;

// M, which A has, or N, which B has.
struct Dimension {
    Index extent;
    Index stride, k_stride; // of its operand; of a convolution's input, between images and between channels
    Index c_stride, residual_stride;
};

struct Window {
    Divisor channels;
    WindowAxis axes[larger(WINDOW_RANK, 1)]; // innermost first
};

struct Problem {
    ACCUMULATOR_TYPE alpha, beta;
    Dimension m, n;
    Index k, bias_stride;
    Index batches;
    Index splits, split_k, split_stride; // each part of a split K is summed into its own copy of C
#if GEMM_BATCH_AXES
    BatchAxis batch[BATCH_RANK]; // innermost first
#endif
#if GEMM_WINDOW_AXES
    Window window;
#endif
};

// Which of the two a template argument speaks of.
constexpr int ALONG_NEITHER = -1, ALONG_M = 0, ALONG_N = 1;

template <int ALONG> __device__ Dimension dimension_of(const Problem &problem) {
    if constexpr (ALONG == ALONG_M)
        return problem.m;
    else
        return problem.n;
}

template <typename Sizes> __device__ Origins origins_of(const Sizes &problem, Index batch) {
    if constexpr (BATCH_RANK > 0)
        return origins_in(problem.batch, batch);
    else
        return {0, 0, 0, 0, 0};
}
