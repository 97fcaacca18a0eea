// Axes that run through all the tensors of a product or a convolution: A or the input, B or the filter, the output C,
// the residual and the bias.
#pragma once
#include "kernels/common/index.cuh"

struct BatchAxis {
    Divisor extent;
    Index a_stride, b_stride, c_stride, residual_stride, bias_stride;
};

// Output o reads, through tap t, the input at o * step + t * dilation - padding.
struct WindowAxis {
    Divisor outputs, taps;
    Index inputs, step, dilation, padding;
    Index input_stride, filter_stride, c_stride, residual_stride;
};

// Where one member of a batch starts, in each tensor.
struct Origins {
    Index a, b, c, residual, bias;
};

// The axes are listed innermost first.
template <int COUNT> __device__ Origins origins_in(const BatchAxis (&axes)[COUNT], Index member) {
    Origins origins = {0, 0, 0, 0, 0};
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        Index coordinate = i == COUNT - 1 ? member : peel(member, axes[i].extent);
        origins.a += coordinate * axes[i].a_stride;
        origins.b += coordinate * axes[i].b_stride;
        origins.c += coordinate * axes[i].c_stride;
        origins.residual += coordinate * axes[i].residual_stride;
        origins.bias += coordinate * axes[i].bias_stride;
    }
    return origins;
}
