/* gpucore_convert to and from the quantised types, through kernels/quantise.cu. */
#include "src/ops/product.h"

enum { GPUCORE_BLOCK_RUN = 8 };

static const gpucore_template gpucore_quantise_template = {"kernels/quantise.cu", "quantise_blocks"};
static const gpucore_template gpucore_dequantise_template = {"kernels/quantise.cu", "dequantise_blocks"};

GPUCORE_INTERNAL void gpucore_define_format(gpucore_instance *instance, gpucore_type format) {
    gpucore_define_type(instance, "FORMAT", format);
    gpucore_define_number(instance, "FORMAT_ELEMENTS", gpucore_block_elements(format));
    gpucore_define_number(instance, "FORMAT_BYTES", gpucore_type_size(format));
}

GPUCORE_INTERNAL void gpucore_quantise_step(const gpucore_device_info *info, const gpucore_tensor *y,
                                            const gpucore_tensor *x, gpucore_step *step) {
    int packed = gpucore_type_is_quantised(y->type) ? GPUCORE_Y : GPUCORE_X, plain = 1 - packed;
    const gpucore_tensor *quantised = packed == GPUCORE_Y ? y : x;
    int block = gpucore_block_elements(quantised->type);
    gpucore_axes axes = gpucore_axes_of(x, y, ~0u);
    gpucore_axes_sort(&axes, packed);
    gpucore_axes_merge(&axes);
    int64_t plain_stride = axes.at[0].strides[plain];
    int has_runs = plain == GPUCORE_Y && gpucore_tensor_has_runs(y, &axes, GPUCORE_Y, GPUCORE_BLOCK_RUN);
    gpucore_axes_count_runs(&axes, block);
    for (int i = 0; i < axes.count; i++) axes.at[i].strides[packed] /= block;

    int threads = gpucore_streaming_threads(info);
    gpucore_step_begin(step, packed == GPUCORE_Y ? &gpucore_quantise_template : &gpucore_dequantise_template, threads,
                       gpucore_tensors_are_wide(x, y));
    gpucore_define_type(&step->instance, "PLAIN_TYPE", packed == GPUCORE_Y ? x->type : y->type);
    gpucore_define_format(&step->instance, quantised->type);
    gpucore_define_number(&step->instance, "AXES", axes.count);
    gpucore_define_number(&step->instance, "RUN", has_runs ? (int)GPUCORE_BLOCK_RUN : block);
    gpucore_set_tensor(step, "x", x);
    gpucore_set_tensor(step, "y", y);
    gpucore_fields problem = gpucore_struct_parameter(step, "problem");
    gpucore_set_integer(problem, "count", gpucore_axes_size(&axes));
    gpucore_set_integer(problem, "plain_stride", plain_stride);
    gpucore_set_axes(problem, "axes", &axes);
    int sharers = has_runs ? block / (int)GPUCORE_BLOCK_RUN : 1;
    step->blocks = gpucore_divide_up(gpucore_axes_size(&axes), threads / sharers);
}
