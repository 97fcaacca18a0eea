/* From a convolution to a product, whose rows are the output's pixels, whose columns are its filters, and whose K
 * runs through a window of the input. Groups are its batch. */
#include "src/ops/conv.h"

#include <string.h>

static const gpucore_axis gpucore_no_axis = {1, {0, 0, 0, 0, 0}};

/* Each output on this axis reads one input, so the axis is a plain stride of M or N. */
static int gpucore_window_axis_is_mn(const gpucore_window_axis *axis) {
    return axis->taps == 1 && axis->padding == 0 && (axis->outputs - 1) * axis->step < axis->inputs;
}

/* The one output on this axis reads no padding, so the axis is a plain stride of K. */
static int gpucore_window_axis_is_k(const gpucore_window_axis *axis) {
    return axis->outputs == 1 && axis->padding == 0 && axis->dilation > 0 &&
           (axis->taps - 1) * axis->dilation < axis->inputs;
}

static gpucore_window_axis gpucore_mn_axis(const gpucore_axis *axis) {
    gpucore_window_axis window = {axis->extent, 1, axis->extent, 1, 1, 0, 0, 0, 0, 0};
    window.input_stride = axis->strides[GPUCORE_A];
    window.c_stride = axis->strides[GPUCORE_C];
    window.residual_stride = axis->strides[GPUCORE_RESIDUAL];
    return window;
}

static gpucore_window_axis gpucore_k_axis(const gpucore_axis *axis) {
    gpucore_window_axis window = {1, axis->extent, axis->extent, 1, 1, 0, 0, 0, 0, 0};
    window.input_stride = axis->strides[GPUCORE_A];
    window.filter_stride = axis->strides[GPUCORE_B];
    return window;
}

/* Makes `inner` cover a plain axis outside it too, if one stride walks both. */
static int gpucore_window_axis_absorbs(gpucore_window_axis *inner, const gpucore_window_axis *outer) {
    if (!gpucore_window_axis_is_mn(inner) || !gpucore_window_axis_is_mn(outer)) return 0;
    if (outer->outputs > 1 && (outer->input_stride != inner->input_stride * inner->outputs ||
                               outer->c_stride != inner->c_stride * inner->outputs ||
                               outer->residual_stride != inner->residual_stride * inner->outputs))
        return 0;
    inner->inputs = inner->outputs *= outer->outputs;
    return 1;
}

static void gpucore_window_append(gpucore_product *product, gpucore_window_axis axis) {
    if (gpucore_window_axis_is_mn(&axis)) {
        if (axis.outputs > 1) axis.input_stride *= axis.step;
        axis.step = 1;
        axis.inputs = axis.outputs;
    }
    int count = product->window_axes;
    if (count == 0 || !gpucore_window_axis_absorbs(&product->window[count - 1], &axis))
        product->window[product->window_axes++] = axis;
}

/* With as few axes as describe it. A 1 x 1 convolution over channels-last data is left with none: a plain matrix.
 * The axes that belong to K alone go to `k` instead. */
static void gpucore_conv_describe_pixels(const gpucore_convolution *conv, const gpucore_axis *images,
                                         gpucore_product *product, gpucore_axes *k) {
    gpucore_dimension *pixels = &product->dimensions[GPUCORE_A];
    gpucore_window_axis outermost = gpucore_mn_axis(images);
    pixels->extent = images->extent;
    /* The images are neighbours in a weight gradient with channels last. */
    if (outermost.input_stride == 1) {
        gpucore_window_append(product, outermost);
        outermost = gpucore_mn_axis(&gpucore_no_axis);
    }
    for (int i = 0; i < conv->axis_count; i++) {
        const gpucore_window_axis *axis = &conv->axes[i];
        pixels->extent *= axis->outputs;
        if (!gpucore_window_axis_is_k(axis)) {
            gpucore_window_append(product, *axis);
        } else if (axis->taps > 1 && conv->channels.extent > 0) {
            gpucore_axis taps = {axis->taps, {axis->dilation * axis->input_stride, axis->filter_stride, 0, 0, 0}};
            k->at[k->count++] = taps;
        }
    }
    if (product->window_axes > 0 && gpucore_window_axis_absorbs(&product->window[product->window_axes - 1], &outermost))
        outermost = product->window[--product->window_axes];
    pixels->stride = outermost.input_stride;
    pixels->c_stride = outermost.c_stride;
    pixels->residual_stride = outermost.residual_stride;
    product->window_operand = GPUCORE_A;
}

/* Whether one stride walks the filter in the product's order of channels and taps. If so, it is K's. */
static int gpucore_filter_is_even(gpucore_product *product, int64_t channel_stride, int channels_innermost) {
    gpucore_axis channels = {product->channels, {channel_stride, 0, 0, 0, 0}};
    gpucore_axes axes;
    memset(&axes, 0, sizeof axes);
    if (channels_innermost && channels.extent > 1) axes.at[axes.count++] = channels;
    for (int i = 0; i < product->window_axes; i++) {
        gpucore_axis taps = {product->window[i].taps, {product->window[i].filter_stride, 0, 0, 0, 0}};
        if (taps.extent > 1) axes.at[axes.count++] = taps;
    }
    if (!channels_innermost && channels.extent > 1) axes.at[axes.count++] = channels;
    gpucore_axes_merge(&axes);
    product->channels_innermost = channels_innermost;
    product->dimensions[GPUCORE_B].k_stride = axes.count == 1 ? axes.at[0].strides[0] : channel_stride;
    return axes.count <= 1;
}

/* The finest of K's plain axes serves as the channels, and the others as taps. */
static void gpucore_conv_describe_k(gpucore_product *product, gpucore_axes *k) {
    gpucore_axes_sort(k, GPUCORE_A);
    gpucore_axes_merge(k);
    gpucore_axes_pad(k);
    for (int i = 1; i < k->count; i++) gpucore_window_append(product, gpucore_k_axis(&k->at[i]));
    const gpucore_axis *channels = &k->at[0];
    product->channels = product->k = channels->extent;
    for (int i = 0; i < product->window_axes; i++) product->k *= product->window[i].taps;
    product->dimensions[GPUCORE_A].k_stride = channels->strides[GPUCORE_A];

    /* The input decides the order where its channels are neighbours; otherwise an even filter does. */
    int64_t stride = channels->strides[GPUCORE_B];
    int are_neighbours = channels->strides[GPUCORE_A] == 1;
    if (gpucore_filter_is_even(product, stride, are_neighbours) || gpucore_filter_is_even(product, stride, 1)) return;
    product->channels_innermost = are_neighbours;
    product->filter_is_scattered = 1;
}

/* With channels first, a row of C breaks off after each image. Matrix units are quick enough to feel that, so large
 * 16-bit images are a batch instead, at the cost of a ragged tile in each. */
static int gpucore_images_are_batch(const gpucore_convolution *conv) {
    int64_t pixels = 1;
    for (int i = 0; i < conv->axis_count; i++) pixels *= conv->axes[i].outputs;
    return gpucore_type_is_16_bit(conv->product.tensors[GPUCORE_A].type) && conv->axes[0].c_stride == 1 &&
           conv->images.extent > 1 && pixels >= 512;
}

GPUCORE_INTERNAL gpucore_product gpucore_conv_product(const gpucore_convolution *conv) {
    gpucore_product product = conv->product;
    product.is_wide = gpucore_conv_is_wide(conv);
    gpucore_axes k;
    k.count = 0;
    if (conv->channels.extent != 1) k.at[k.count++] = conv->channels;
    int images_are_batch = gpucore_images_are_batch(conv);
    if (images_are_batch) product.batch.at[product.batch.count++] = conv->images;
    gpucore_conv_describe_pixels(conv, images_are_batch ? &gpucore_no_axis : &conv->images, &product, &k);
    gpucore_conv_describe_k(&product, &k);

    gpucore_dimension *filters = &product.dimensions[GPUCORE_B];
    filters->extent = conv->filters.extent;
    filters->stride = conv->filters.strides[GPUCORE_B];
    filters->c_stride = conv->filters.strides[GPUCORE_C];
    filters->residual_stride = conv->filters.strides[GPUCORE_RESIDUAL];
    if (conv->groups.extent > 1) product.batch.at[product.batch.count++] = conv->groups;

    /* The template stores along rows, so with channels first the pixels are its columns. */
    const gpucore_window_axis *finest = gpucore_finest_pixel_axis(&product);
    int64_t pixel_stride = finest ? finest->c_stride : product.dimensions[GPUCORE_A].c_stride;
    if (filters->extent == 1 || gpucore_stride_is_finer(pixel_stride, filters->c_stride))
        gpucore_product_swap(&product);
    return product;
}
