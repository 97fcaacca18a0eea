// The sizes of a product. src/ops/product_steps.c writes these fields in this order.
#pragma once
#include "kernels/common/finish.cuh"
#include "kernels/common/geometry.cuh"

typedef C_TYPE CElement;
typedef BIAS_TYPE Bias;
typedef RESIDUAL_TYPE Residual;
typedef SUM_TYPE Sum;

// The operands are treated alike. Each has a side (A the rows, B the columns) and the depth.
constexpr int A = 0, B = 1;

struct Side {
    Index extent;
    Index stride, depth_stride; // of its operand; of a convolution's input, between images and between channels
    Index c_stride, residual_stride;
};

struct Problem {
    Sum alpha, beta;
    Side sides[2];
    Index depth, bias_stride;
    Index batches;
    Index splits, split_depth, split_stride; // each part of a split depth is summed into its own copy of C
#if BATCH_AXES
    BatchAxis batch[BATCH_AXES]; // innermost first
#endif
#if WINDOW_AXES
    Divisor channels;
    WindowAxis window[WINDOW_AXES]; // innermost first
#endif
};

__device__ Origins origins_of(const Problem &problem, Index batch) {
#if BATCH_AXES
    return origins_in(problem.batch, batch);
#else
    Origins origins = {0, 0, 0, 0, 0};
    return origins;
#endif
}
