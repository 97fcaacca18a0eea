#include "windows.h"

static int at_least_one(int value) { return value ? value : 1; }

windows windows_of(const int64_t *x_shape, const int64_t *w_shape, gpucore_conv_options options) {
    windows shape = {2, x_shape, w_shape, {x_shape[0], w_shape[0], -1, -1, -1, -1}, options, 1, 1, 1};
    for (; x_shape[shape.rank] >= 0; shape.rank++) {
        int axis = shape.rank, i = axis - 2;
        int64_t padded = x_shape[axis] + options.pad_before[i] + options.pad_after[i];
        int64_t reach = (w_shape[axis] - 1) * at_least_one(options.dilation[i]) + 1;
        shape.y_shape[axis] = (padded - reach) / at_least_one(options.stride[i]) + 1;
        shape.inputs *= x_shape[axis];
        shape.taps *= w_shape[axis];
        shape.outputs *= shape.y_shape[axis];
    }
    return shape;
}

int64_t window_input(const windows *shape, int64_t output, int64_t tap) {
    int64_t input = 0, stride = 1;
    for (int axis = shape->rank - 1; axis >= 2; axis--) {
        int64_t at = output % shape->y_shape[axis] * at_least_one(shape->options.stride[axis - 2]) +
                     tap % shape->w_shape[axis] * at_least_one(shape->options.dilation[axis - 2]) -
                     shape->options.pad_before[axis - 2];
        if (at < 0 || at >= shape->x_shape[axis]) return -1;
        input += at * stride;
        stride *= shape->x_shape[axis];
        output /= shape->y_shape[axis];
        tap /= shape->w_shape[axis];
    }
    return input;
}

gpucore_conv_options random_windows(int axes, int64_t *x_shape, int64_t *w_shape) {
    gpucore_conv_options options = {0};
    for (int i = 0; i < axes; i++) {
        options.stride[i] = random_below(4);
        options.dilation[i] = random_below(3);
        options.pad_before[i] = random_below(2) * random_below(5);
        options.pad_after[i] = random_below(2) * random_below(5);
        w_shape[2 + i] = 1 + random_below(3);
        x_shape[2 + i] = 2 * w_shape[2 + i] - 1 + random_below(6);
    }
    x_shape[2 + axes] = w_shape[2 + axes] = -1;
    return options;
}
