/* The windows of a convolution or a pooling, for the references. Shapes end with -1. */
#ifndef TESTS_SUPPORT_WINDOWS_H
#define TESTS_SUPPORT_WINDOWS_H

#include "mirror.h"

typedef struct windows {
    int rank;
    const int64_t *x_shape, *w_shape;
    int64_t y_shape[GPUCORE_MAX_RANK];
    gpucore_conv_options options;
    int64_t inputs, taps, outputs; /* of one channel */
} windows;

windows windows_of(const int64_t *x_shape, const int64_t *w_shape, gpucore_conv_options options);

/* The input that an output reads through a tap, all counted row-major within a channel. -1 in the padding. */
int64_t window_input(const windows *shape, int64_t output, int64_t tap);

/* Fills in the shapes from axis 2 on. The padding may be wider than the filter. */
gpucore_conv_options random_windows(int axes, int64_t *x_shape, int64_t *w_shape);

#endif
