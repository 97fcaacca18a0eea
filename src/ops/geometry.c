/* Setting the structs of kernels/common/geometry.cuh. */
#include "src/ops/product.h"

GPUCORE_INTERNAL void gpucore_set_batch_axes(gpucore_fields fields, const char *name, const gpucore_axis *axes,
                                             int count) {
    for (int i = 0; i < count; i++) {
        gpucore_fields axis = gpucore_struct_field(fields, name, i);
        gpucore_set_divisor(axis, "extent", axes[i].extent);
        gpucore_set_integer(axis, "a_stride", axes[i].strides[GPUCORE_A]);
        gpucore_set_integer(axis, "b_stride", axes[i].strides[GPUCORE_B]);
        gpucore_set_integer(axis, "c_stride", axes[i].strides[GPUCORE_C]);
        gpucore_set_integer(axis, "residual_stride", axes[i].strides[GPUCORE_RESIDUAL]);
        gpucore_set_integer(axis, "bias_stride", axes[i].strides[GPUCORE_BIAS]);
    }
}

GPUCORE_INTERNAL void gpucore_set_window_axes(gpucore_fields fields, const char *name, const gpucore_window_axis *axes,
                                              int count) {
    for (int i = 0; i < count; i++) {
        gpucore_fields axis = gpucore_struct_field(fields, name, i);
        gpucore_set_divisor(axis, "outputs", axes[i].outputs);
        gpucore_set_divisor(axis, "taps", axes[i].taps);
        gpucore_set_integer(axis, "inputs", axes[i].inputs);
        gpucore_set_integer(axis, "step", axes[i].step);
        gpucore_set_integer(axis, "dilation", axes[i].dilation);
        gpucore_set_integer(axis, "padding", axes[i].padding);
        gpucore_set_integer(axis, "input_stride", axes[i].input_stride);
        gpucore_set_integer(axis, "filter_stride", axes[i].filter_stride);
        gpucore_set_integer(axis, "c_stride", axes[i].c_stride);
        gpucore_set_integer(axis, "residual_stride", axes[i].residual_stride);
    }
}
