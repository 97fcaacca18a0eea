/* In a transposed convolution, tap t takes input i to the output at i * step + t * dilation - padding. So the outputs
 * of one phase, which are a step apart, all get the same few taps, and make a convolution with a step of 1. That way no
 * zeros are put between the inputs, and none are multiplied. */
#include "src/ops/conv.h"

static int64_t gpucore_axis_phases(const gpucore_window_axis *axis) {
    return gpucore_smaller(axis->step, axis->outputs);
}

GPUCORE_INTERNAL int64_t gpucore_conv_phase_count(const gpucore_convolution *conv) {
    int64_t count = 1;
    for (int i = 0; i < conv->axis_count; i++) count *= gpucore_axis_phases(&conv->axes[i]);
    return count;
}

/* Keeps the outputs from `phase` on, and the taps that reach them. */
static void gpucore_conv_keep_phase(gpucore_convolution *conv, gpucore_window_axis *axis, int64_t phase) {
    gpucore_product_tensor *tensors = conv->product.tensors;
    int64_t step = axis->step, common = gpucore_common_divisor(step, axis->dilation), tap_step = step / common;
    gpucore_product_advance(&tensors[GPUCORE_C], phase * axis->c_stride);
    gpucore_product_advance(&tensors[GPUCORE_RESIDUAL], phase * axis->residual_stride);
    axis->outputs = gpucore_divide_up(axis->outputs - phase, step);
    axis->c_stride *= axis->outputs > 1 ? step : 0;
    axis->residual_stride *= axis->outputs > 1 ? step : 0;
    axis->step = 1;

    int64_t tap = 0, tries = gpucore_smaller(axis->taps, tap_step);
    while (tap < tries && (tap * axis->dilation - axis->padding - phase) % step != 0) tap++;
    if (tap == tries) {
        conv->channels.extent = 0;
        return;
    }
    gpucore_product_advance(&tensors[GPUCORE_B], tap * axis->filter_stride);
    axis->taps = gpucore_divide_up(axis->taps - tap, tap_step);
    axis->filter_stride *= axis->taps > 1 ? tap_step : 0;
    axis->padding = (tap * axis->dilation - axis->padding - phase) / step;
    axis->dilation /= -common;
}

GPUCORE_INTERNAL gpucore_convolution gpucore_conv_phase(const gpucore_convolution *conv, int64_t number) {
    gpucore_convolution phase = *conv;
    for (int i = 0; i < conv->axis_count; i++) {
        int64_t phases = gpucore_axis_phases(&conv->axes[i]);
        gpucore_conv_keep_phase(&phase, &phase.axes[i], number % phases);
        number /= phases;
    }
    return phase;
}
