/* From the tensors and options of a call to a convolution. */
#include "src/ops/conv.h"

static gpucore_status gpucore_conv_check_axis(const gpucore_conv_call *call, int spatial) {
    const gpucore_conv_options *options = call->options;
    if (options->stride[spatial] < 0 || options->dilation[spatial] < 0 || options->pad_before[spatial] < 0 ||
        options->pad_after[spatial] < 0)
        return GPUCORE_FAIL(
            GPUCORE_ERROR_INVALID,
            "spatial axis %d has stride %d, dilation %d and padding %d and %d, but none may be negative", spatial,
            options->stride[spatial], options->dilation[spatial], options->pad_before[spatial],
            options->pad_after[spatial]);

    int axis = spatial + 2;
    int64_t taps = call->tensors[GPUCORE_W].shape[axis], dilation = gpucore_larger(options->dilation[spatial], 1);
    int64_t padded = call->tensors[GPUCORE_X].shape[axis] + options->pad_before[spatial] + options->pad_after[spatial];
    if (taps <= 0 || taps > gpucore_divide_up(padded, dilation))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "%s has %lld taps on axis %d, but from 1 to %lld fit %s, with its padding and the dilation",
                            call->names[GPUCORE_W], (long long)taps, axis,
                            (long long)gpucore_divide_up(padded, dilation), call->names[GPUCORE_X]);
    int64_t expected = (padded - (taps - 1) * dilation - 1) / gpucore_larger(options->stride[spatial], 1) + 1;
    if (call->tensors[GPUCORE_Y].shape[axis] != expected)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but its extent on axis %d must be %lld, as %s is %s",
                            call->names[GPUCORE_Y], gpucore_shape_text_of(&call->tensors[GPUCORE_Y]).text, axis,
                            (long long)expected, call->names[GPUCORE_X],
                            gpucore_shape_text_of(&call->tensors[GPUCORE_X]).text);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_conv_check_shapes(const gpucore_conv_call *call) {
    const gpucore_tensor *x = &call->tensors[GPUCORE_X], *w = &call->tensors[GPUCORE_W], *y = &call->tensors[GPUCORE_Y];
    const char *x_name = call->names[GPUCORE_X], *w_name = call->names[GPUCORE_W], *y_name = call->names[GPUCORE_Y];
    if (x->rank < 3 || x->rank > 5 || w->rank != x->rank || y->rank != x->rank)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "%s, %s and %s have ranks %d, %d and %d, but must all have 3, 4 or 5", x_name, w_name,
                            y_name, x->rank, w->rank, y->rank);
    if (call->groups < 0 || x->shape[1] % call->groups != 0 || w->shape[0] % call->groups != 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "groups is %lld, but must divide %s's %lld channels and %s's %lld filters",
                            (long long)call->groups, x_name, (long long)x->shape[1], w_name, (long long)w->shape[0]);
    if (w->shape[1] != x->shape[1] / call->groups)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "%s is %s, but its extent on axis 1 must be %lld: %s's channels per group", w_name,
                            gpucore_shape_text_of(w).text, (long long)(x->shape[1] / call->groups), x_name);
    if (y->shape[0] != x->shape[0] || y->shape[1] != w->shape[0])
        return GPUCORE_FAIL(
            GPUCORE_ERROR_INVALID, "%s is %s, but must start with %s's %lld images and %s's %lld filters", y_name,
            gpucore_shape_text_of(y).text, x_name, (long long)x->shape[0], w_name, (long long)w->shape[0]);
    for (int spatial = 0; spatial < x->rank - 2; spatial++) GPUCORE_TRY(gpucore_conv_check_axis(call, spatial));
    return GPUCORE_OK;
}

/* A gradient sums over the filters or the images, so it has some tensors with their first two axes exchanged. */
static gpucore_tensor gpucore_first_group(gpucore_tensor tensor, int grouped_axis, int is_transposed, int64_t groups,
                                          int64_t *group_stride) {
    int64_t stride = gpucore_stride_of(&tensor, grouped_axis);
    tensor.shape[grouped_axis] /= groups;
    *group_stride = groups > 1 ? tensor.shape[grouped_axis] * stride : 0;
    return is_transposed ? gpucore_transpose(tensor, 0, 1) : tensor;
}

static gpucore_window_axis gpucore_conv_axis(const gpucore_tensor group[4], const gpucore_conv_options *options,
                                             int spatial, int made) {
    int axis = spatial + 2, stride = options->stride[spatial], dilation = options->dilation[spatial];
    gpucore_window_axis window;
    window.outputs = group[GPUCORE_C].shape[axis];
    window.taps = group[GPUCORE_B].shape[axis];
    window.inputs = group[GPUCORE_A].shape[axis];
    /* In the weight gradient, taps and outputs change places, and so do their spacings. */
    window.step = gpucore_larger(made == GPUCORE_W ? dilation : stride, 1);
    window.dilation = gpucore_larger(made == GPUCORE_W ? stride : dilation, 1);
    window.padding = options->pad_before[spatial];
    window.input_stride = gpucore_stride_of(&group[GPUCORE_A], axis);
    window.filter_stride = gpucore_stride_of(&group[GPUCORE_B], axis);
    window.c_stride = gpucore_stride_of(&group[GPUCORE_C], axis);
    window.residual_stride = gpucore_stride_of(&group[GPUCORE_RESIDUAL], axis);
    return window;
}

GPUCORE_INTERNAL void gpucore_conv_describe(const gpucore_conv_call *call, int made, const gpucore_tensor *residual,
                                            gpucore_convolution *conv) {
    gpucore_tensor group[4];
    for (int which = GPUCORE_A; which <= GPUCORE_RESIDUAL; which++) {
        int role = which == GPUCORE_RESIDUAL ? (int)GPUCORE_C : which, tensor = gpucore_conv_tensor_in_role(made, role);
        int is_transposed = made == GPUCORE_W || (made == GPUCORE_X && role == GPUCORE_B);
        group[which] = gpucore_first_group(which == GPUCORE_RESIDUAL ? *residual : call->tensors[tensor],
                                           gpucore_grouped_axis(tensor), is_transposed, call->groups,
                                           &conv->groups.strides[which]);
    }
    const gpucore_tensor *input = &group[GPUCORE_A], *filter = &group[GPUCORE_B], *output = &group[GPUCORE_C];
    residual = &group[GPUCORE_RESIDUAL];
    gpucore_axis images = {
        output->shape[0],
        {gpucore_stride_of(input, 0), 0, gpucore_stride_of(output, 0), gpucore_stride_of(residual, 0), 0}};
    gpucore_axis filters = {output->shape[1],
                            {0, gpucore_stride_of(filter, 0), gpucore_stride_of(output, 1),
                             gpucore_stride_of(residual, 1), conv->product.bias_stride}};
    gpucore_axis channels = {input->shape[1], {gpucore_stride_of(input, 1), gpucore_stride_of(filter, 1), 0, 0, 0}};
    conv->images = images;
    conv->filters = filters;
    conv->channels = channels;
    conv->groups.extent = call->groups;
    conv->groups.strides[GPUCORE_BIAS] = call->groups > 1 ? filters.extent * conv->product.bias_stride : 0;
    conv->axis_count = output->rank - 2;
    for (int i = 0; i < conv->axis_count; i++)
        conv->axes[i] = gpucore_conv_axis(group, call->options, conv->axis_count - 1 - i, made);
}

/* Offsets are worked out for the padding too. */
GPUCORE_INTERNAL int gpucore_conv_is_wide(const gpucore_convolution *conv) {
    int is_wide = conv->product.is_wide;
    for (int i = 0; i < conv->axis_count; i++) {
        const gpucore_window_axis *axis = &conv->axes[i];
        double reach = (double)(axis->outputs - 1) * (double)axis->step +
                       (double)(axis->taps - 1) * (double)gpucore_absolute(axis->dilation) +
                       (double)gpucore_absolute(axis->padding);
        is_wide |= reach * (double)gpucore_larger(gpucore_absolute(axis->input_stride), 1) > 1 << 29;
    }
    return is_wide;
}
