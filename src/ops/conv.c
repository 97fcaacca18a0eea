/* gpucore_conv: from a convolution to a product, whose rows are the output's pixels, whose columns are its channels,
 * and whose depth runs through a window of the input. Groups are its batch. */
#include "src/ops/product.h"

#include <string.h>

typedef struct gpucore_convolution {
    const gpucore_tensor *x, *w, *y, *residual;
    const gpucore_conv_options *options;
    int64_t groups;
} gpucore_convolution;

static gpucore_window_axis gpucore_conv_axis(const gpucore_convolution *conv, int spatial) {
    int axis = spatial + 2;
    gpucore_window_axis window;
    window.outputs = conv->y->shape[axis];
    window.taps = conv->w->shape[axis];
    window.inputs = conv->x->shape[axis];
    window.step = gpucore_larger(conv->options->stride[spatial], 1);
    window.dilation = gpucore_larger(conv->options->dilation[spatial], 1);
    window.padding = conv->options->pad_before[spatial];
    window.input_stride = gpucore_stride_of(conv->x, axis);
    window.filter_stride = gpucore_stride_of(conv->w, axis);
    window.c_stride = gpucore_stride_of(conv->y, axis);
    window.residual_stride = gpucore_stride_of(conv->residual, axis);
    return window;
}

static gpucore_status gpucore_conv_check_axis(const gpucore_convolution *conv, int spatial) {
    const gpucore_conv_options *options = conv->options;
    if (options->stride[spatial] < 0 || options->dilation[spatial] < 0 || options->pad_before[spatial] < 0 ||
        options->pad_after[spatial] < 0)
        return GPUCORE_FAIL(
            GPUCORE_ERROR_INVALID,
            "spatial axis %d has stride %d, dilation %d and padding %d and %d, but none may be negative", spatial,
            options->stride[spatial], options->dilation[spatial], options->pad_before[spatial],
            options->pad_after[spatial]);

    gpucore_window_axis axis = gpucore_conv_axis(conv, spatial);
    int64_t padded = axis.inputs + axis.padding + options->pad_after[spatial];
    if (axis.taps == 0 || axis.taps > gpucore_divide_up(padded, axis.dilation))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "w has %lld taps on axis %d, but from 1 to %lld fit x, with its padding and the dilation",
                            (long long)axis.taps, spatial + 2, (long long)gpucore_divide_up(padded, axis.dilation));
    int64_t expected = (padded - (axis.taps - 1) * axis.dilation - 1) / axis.step + 1;
    if (axis.outputs != expected)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "y is %s, but its extent on axis %d must be %lld",
                            gpucore_shape_text_of(conv->y).text, spatial + 2, (long long)expected);
    return GPUCORE_OK;
}

static gpucore_status gpucore_conv_check_shapes(const gpucore_convolution *conv) {
    const gpucore_tensor *x = conv->x, *w = conv->w, *y = conv->y;
    if (x->rank < 3 || x->rank > 5 || w->rank != x->rank || y->rank != x->rank)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "x, w and y have ranks %d, %d and %d, but must all have 3, 4 or 5",
                            x->rank, w->rank, y->rank);
    if (conv->groups < 0 || x->shape[1] % conv->groups != 0 || w->shape[0] % conv->groups != 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "groups is %lld, but must divide x's %lld channels and w's %lld filters",
                            (long long)conv->groups, (long long)x->shape[1], (long long)w->shape[0]);
    if (w->shape[1] != x->shape[1] / conv->groups)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "w is %s, but its extent on axis 1 must be %lld: x's channels per group",
                            gpucore_shape_text_of(w).text, (long long)(x->shape[1] / conv->groups));
    if (y->shape[0] != x->shape[0] || y->shape[1] != w->shape[0])
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "y is %s, but must start with x's %lld images and w's %lld filters",
                            gpucore_shape_text_of(y).text, (long long)x->shape[0], (long long)w->shape[0]);
    for (int spatial = 0; spatial < x->rank - 2; spatial++) GPUCORE_TRY(gpucore_conv_check_axis(conv, spatial));
    return GPUCORE_OK;
}

/* Each output on this axis reads one input, so the axis is a plain stride. */
static int gpucore_window_axis_is_plain(const gpucore_window_axis *axis) {
    return axis->taps == 1 && axis->padding == 0 && (axis->outputs - 1) * axis->step < axis->inputs;
}

/* Makes `inner` cover a plain axis outside it too, if one stride walks both. */
static int gpucore_window_axis_absorbs(gpucore_window_axis *inner, const gpucore_window_axis *outer) {
    if (!gpucore_window_axis_is_plain(inner) || !gpucore_window_axis_is_plain(outer)) return 0;
    if (outer->outputs > 1 && (outer->input_stride != inner->input_stride * inner->outputs ||
                               outer->c_stride != inner->c_stride * inner->outputs ||
                               outer->residual_stride != inner->residual_stride * inner->outputs))
        return 0;
    inner->inputs = inner->outputs *= outer->outputs;
    return 1;
}

/* With as few axes as describe it. A 1 x 1 convolution over channels-last data is left with none: a plain matrix. */
static void gpucore_conv_describe_pixels(const gpucore_convolution *conv, gpucore_product *product) {
    gpucore_side *pixels = &product->sides[GPUCORE_A];
    gpucore_window_axis *window = product->window;
    int count = 0;
    pixels->extent = conv->y->shape[0];
    for (int spatial = conv->x->rank - 3; spatial >= 0; spatial--) {
        gpucore_window_axis axis = gpucore_conv_axis(conv, spatial);
        double padded = (double)axis.padding + (double)axis.inputs + conv->options->pad_after[spatial];
        product->is_wide |= padded * (double)gpucore_larger(axis.input_stride, 1) > 1 << 29;
        pixels->extent *= axis.outputs;
        if (gpucore_window_axis_is_plain(&axis)) {
            if (axis.outputs == 1) continue;
            axis.input_stride *= axis.step;
            axis.step = 1;
            axis.inputs = axis.outputs;
        }
        if (count == 0 || !gpucore_window_axis_absorbs(&window[count - 1], &axis)) window[count++] = axis;
    }

    gpucore_window_axis images = {conv->y->shape[0],
                                  1,
                                  conv->y->shape[0],
                                  1,
                                  1,
                                  0,
                                  gpucore_stride_of(conv->x, 0),
                                  0,
                                  gpucore_stride_of(conv->y, 0),
                                  gpucore_stride_of(conv->residual, 0)};
    if (count > 0 && gpucore_window_axis_absorbs(&window[count - 1], &images)) images = window[--count];
    pixels->stride = images.input_stride;
    pixels->c_stride = images.c_stride;
    pixels->residual_stride = images.residual_stride;
    product->window_axes = count;
    product->window_operand = GPUCORE_A;
}

/* Whether one stride walks the filter in the product's order of channels and taps. If so, it is the depth's. */
static int gpucore_filter_is_even(gpucore_product *product, int64_t channel_stride) {
    gpucore_axis channels = {product->channels, {channel_stride, 0, 0, 0, 0}};
    gpucore_axes axes;
    memset(&axes, 0, sizeof axes);
    if (product->channels_innermost && channels.extent > 1) axes.at[axes.count++] = channels;
    for (int i = 0; i < product->window_axes; i++) {
        gpucore_axis taps = {product->window[i].taps, {product->window[i].filter_stride, 0, 0, 0, 0}};
        if (taps.extent > 1) axes.at[axes.count++] = taps;
    }
    if (!product->channels_innermost && channels.extent > 1) axes.at[axes.count++] = channels;
    gpucore_axes_merge(&axes);
    product->sides[GPUCORE_B].depth_stride = axes.count == 1 ? axes.at[0].strides[0] : channel_stride;
    return axes.count <= 1;
}

/* The input decides the order where its channels are neighbours; otherwise the filter does. */
static void gpucore_conv_describe_depth(const gpucore_convolution *conv, gpucore_product *product) {
    product->channels = product->depth = conv->w->shape[1];
    for (int i = 0; i < product->window_axes; i++) product->depth *= product->window[i].taps;
    product->sides[GPUCORE_A].depth_stride = gpucore_stride_of(conv->x, 1);

    int64_t channel_stride = gpucore_stride_of(conv->w, 1);
    product->channels_innermost = product->sides[GPUCORE_A].depth_stride == 1 && product->channels > 1;
    if (gpucore_filter_is_even(product, channel_stride)) return;
    product->channels_innermost = 1;
    product->filter_is_scattered = !gpucore_filter_is_even(product, channel_stride);
}

static void gpucore_conv_describe_channels(const gpucore_convolution *conv, gpucore_product *product) {
    gpucore_side *channels = &product->sides[GPUCORE_B];
    channels->extent = conv->w->shape[0] / conv->groups;
    channels->stride = gpucore_stride_of(conv->w, 0);
    channels->c_stride = gpucore_stride_of(conv->y, 1);
    channels->residual_stride = gpucore_stride_of(conv->residual, 1);
    if (conv->groups == 1) return;

    gpucore_axis groups = {conv->groups,
                           {conv->w->shape[1] * gpucore_stride_of(conv->x, 1), channels->extent * channels->stride,
                            channels->extent * channels->c_stride, channels->extent * channels->residual_stride,
                            channels->extent * product->bias_stride}};
    product->batch.at[product->batch.count++] = groups;
}

static gpucore_status gpucore_conv_tensors(gpucore_queue *queue, const gpucore_tensor *y, const gpucore_tensor *x,
                                           const gpucore_tensor *w, const gpucore_conv_options *options) {
    static const char *const names[3] = {"x", "w", "y"};
    const gpucore_tensor *const tensors[3] = {x, w, y};
    gpucore_tensor residual;
    gpucore_config request;
    gpucore_product product;
    memset(&residual, 0, sizeof residual);
    gpucore_convolution conv = {x, w, y, &residual, options, options->groups ? options->groups : 1};
    GPUCORE_TRY(gpucore_check_output(queue, y, "y"));
    GPUCORE_TRY(gpucore_check_tensor(queue, x, "x"));
    GPUCORE_TRY(gpucore_check_tensor(queue, w, "w"));
    GPUCORE_TRY(gpucore_check_unquantised(x, "x"));
    GPUCORE_TRY(gpucore_check_unquantised(w, "w"));
    GPUCORE_TRY(gpucore_conv_check_shapes(&conv));
    GPUCORE_TRY(gpucore_product_begin(queue, tensors, names, &options->epilogue, 1, &product, &residual));
    GPUCORE_TRY(gpucore_config_parse(options->config, &request));
    if (gpucore_tensor_count(y) == 0) return GPUCORE_OK;

    product.allows_tf32 = options->allow_tf32;
    gpucore_conv_describe_pixels(&conv, &product);
    gpucore_conv_describe_depth(&conv, &product);
    gpucore_conv_describe_channels(&conv, &product);

    /* The template stores along rows, so with channels first the pixels are its columns. */
    int64_t pixel_stride = product.window_axes > 0 ? product.window[0].c_stride : product.sides[GPUCORE_A].c_stride;
    if (product.sides[GPUCORE_B].extent == 1 ||
        gpucore_stride_is_finer(pixel_stride, product.sides[GPUCORE_B].c_stride))
        gpucore_product_swap(&product);
    return gpucore_product_run(queue, &product, &request, GPUCORE_PASS_QUEUE);
}

GPUCORE_API gpucore_status gpucore_conv(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, gpucore_tensor w,
                                        const gpucore_conv_options *options) {
    gpucore_conv_options defaults;
    if (!options) options = (const gpucore_conv_options *)memset(&defaults, 0, sizeof defaults);
    GPUCORE_TRY(gpucore_operation_begin(queue, "gpucore_conv"));
    return gpucore_operation_end("gpucore_conv", gpucore_conv_tensors(queue, &y, &x, &w, options));
}
