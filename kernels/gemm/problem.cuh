// The sizes of a product. src/ops/product_steps.c writes these fields in this order.
#pragma once
#include "kernels/common/elements.cuh"
#include "kernels/common/index.cuh"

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

struct BatchAxis {
    Divisor extent;
    Index a_stride, b_stride, c_stride, residual_stride, bias_stride;
};

struct WindowAxis {
    Divisor outputs, taps;
    Index inputs, step, dilation, padding;
    Index input_stride, filter_stride, c_stride, residual_stride;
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

// Where one matrix of the batch starts, in each tensor.
struct Origins {
    Index a, b, c, residual, bias;
};

__device__ Origins origins_of(const Problem &problem, Index batch) {
    Origins origins = {0, 0, 0, 0, 0};
#if BATCH_AXES
#pragma unroll
    for (int i = 0; i < BATCH_AXES; i++) {
        Index coordinate = i == BATCH_AXES - 1 ? batch : peel(batch, problem.batch[i].extent);
        origins.a += coordinate * problem.batch[i].a_stride;
        origins.b += coordinate * problem.batch[i].b_stride;
        origins.c += coordinate * problem.batch[i].c_stride;
        origins.residual += coordinate * problem.batch[i].residual_stride;
        origins.bias += coordinate * problem.batch[i].bias_stride;
    }
#endif
    return origins;
}
