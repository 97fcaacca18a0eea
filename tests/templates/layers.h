/* Convolutions in f16 with channels last, which have no buffers and need no device. */
#ifndef TESTS_TEMPLATES_LAYERS_H
#define TESTS_TEMPLATES_LAYERS_H

#include "gpucore.h"

static inline gpucore_tensor channels_last(int64_t count, int64_t channels, int64_t size) {
    gpucore_tensor stored = gpucore_view(NULL, GPUCORE_F16, 4, (int64_t[]){count, size, size, channels});
    return gpucore_permute(stored, (int[]){0, 3, 1, 2});
}

static inline gpucore_convolution making(int tensor, gpucore_conv_call call) {
    gpucore_convolution conv = {.product = {.alpha = 1, .bias_operand = GPUCORE_B}};
    for (int which = GPUCORE_A; which <= GPUCORE_C; which++) conv.product.tensors[which].type = GPUCORE_F16;
    gpucore_conv_describe(&call, tensor, &(gpucore_tensor){0}, &conv);
    return conv;
}

#endif
