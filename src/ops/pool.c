/* gpucore_pool, through kernels/pool.cu: a depthwise convolution's windows, with a reduction for a filter. */
#include "src/ops/conv.h"

#include <string.h>

#include "src/ops/rows.h"

/* A call's options are these, byte for byte. */
typedef struct gpucore_pooling {
    gpucore_pool_options options;
    gpucore_reduction how;
} gpucore_pooling;

static const gpucore_template gpucore_pool_template = {"kernels/pool.cu", "pool"};

/* Each channel is a group, and the filter has only a shape. The result points to `spacing`. */
static gpucore_conv_call gpucore_pool_as_conv(const gpucore_tensor *y, const gpucore_tensor *x,
                                              const gpucore_pool_options *options, gpucore_conv_options *spacing) {
    gpucore_tensor window;
    memset(spacing, 0, sizeof *spacing);
    memset(&window, 0, sizeof window);
    window.rank = x->rank;
    window.shape[0] = x->shape[1];
    window.shape[1] = gpucore_smaller(x->shape[1], 1);
    for (int i = 0; i < x->rank - 2; i++) {
        window.shape[2 + i] = options->window[i];
        spacing->stride[i] = options->stride[i] ? options->stride[i] : (int)gpucore_larger(options->window[i], 1);
        spacing->dilation[i] = options->dilation[i];
        spacing->pad_before[i] = options->pad_before[i];
        spacing->pad_after[i] = options->pad_after[i];
    }
    gpucore_conv_call call = {{*x, *y, window}, {"x", "y", "the window"}, spacing, gpucore_larger(x->shape[1], 1)};
    return call;
}

static gpucore_convolution gpucore_pool_windows(const gpucore_op_call *call, const gpucore_pool_options *options) {
    const gpucore_tensor *x = &call->tensors[GPUCORE_X], *y = &call->tensors[GPUCORE_Y];
    gpucore_conv_options spacing;
    gpucore_conv_call shapes = gpucore_pool_as_conv(y, x, options, &spacing);
    gpucore_convolution conv;
    memset(&conv.product, 0, sizeof conv.product);
    gpucore_product_hold(&conv.product, GPUCORE_A, x);
    gpucore_product_hold(&conv.product, GPUCORE_C, y);
    gpucore_conv_describe(&shapes, GPUCORE_Y, &spacing.epilogue.residual, &conv);
    return conv;
}

static int gpucore_pool_plan(gpucore_hardware hardware, const gpucore_op_call *call, const int *values,
                             size_t scratch_limit, gpucore_launches *launches) {
    const gpucore_tensor *x = &call->tensors[GPUCORE_X], *y = &call->tensors[GPUCORE_Y];
    gpucore_step *step = launches->steps;
    gpucore_pooling pooling;
    (void)values;
    (void)scratch_limit;
    memcpy(&pooling, call->options, sizeof pooling);
    gpucore_convolution conv = gpucore_pool_windows(call, &pooling.options);
    gpucore_walk walk = gpucore_walk_of(&conv, gpucore_streaming_threads(hardware.info));
    gpucore_walk_step(&conv, &walk, &gpucore_pool_template, step);
    gpucore_define_type(&step->instance, "VALUE_TYPE", gpucore_reduction_value_type(y->type, x->type, pooling.how));
    gpucore_define_number(&step->instance, "HOW", (int)pooling.how);
    gpucore_define_number(&step->instance, "COUNT_PADDING",
                          pooling.options.count_padding && pooling.how == GPUCORE_REDUCE_MEAN);
    gpucore_set_tensor(step, "x", x);
    gpucore_set_tensor(step, "y", y);
    return 1;
}

static gpucore_op_call gpucore_pool_call(const gpucore_tensor *y, const gpucore_tensor *x, gpucore_reduction how,
                                         const gpucore_pool_options *options) {
    static const gpucore_operation operation = {"pool", gpucore_pool_plan, NULL, 0, NULL};
    gpucore_pooling pooling = {*options, how};
    gpucore_op_call call = gpucore_call_of(&operation, y, x);
    memcpy(call.options, &pooling, sizeof pooling);
    return call;
}

static gpucore_status gpucore_pool_check(gpucore_queue *queue, const gpucore_tensor *y, const gpucore_tensor *x,
                                         gpucore_reduction how) {
    if (how != GPUCORE_REDUCE_MAX && how != GPUCORE_REDUCE_MIN && how != GPUCORE_REDUCE_MEAN &&
        how != GPUCORE_REDUCE_SUM)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "how is %d, but must be GPUCORE_REDUCE_MAX, _MIN, _MEAN or _SUM",
                            (int)how);
    GPUCORE_TRY(gpucore_check_plain_pair(queue, y, x));
    GPUCORE_TRY(gpucore_check_reduced_type(y->type, x->type, how));
    if (x->rank < 3 || x->rank > 5 || y->rank != x->rank || y->shape[0] != x->shape[0] || y->shape[1] != x->shape[1])
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "x is %s and y is %s, but both must have the same images and channels, then the same 1 to "
                            "3 spatial axes",
                            gpucore_shape_text_of(x).text, gpucore_shape_text_of(y).text);
    return gpucore_check_apart(y, "y", x, "x", 0);
}

static gpucore_status gpucore_pool_tensors(gpucore_queue *queue, const gpucore_tensor *y, const gpucore_tensor *x,
                                           gpucore_reduction how, const gpucore_pool_options *options) {
    if (!options) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "options is NULL, but must give the window");
    GPUCORE_TRY(gpucore_pool_check(queue, y, x, how));

    gpucore_conv_options spacing;
    gpucore_conv_call shapes = gpucore_pool_as_conv(y, x, options, &spacing);
    GPUCORE_TRY(gpucore_conv_check_shapes(&shapes));
    double taps = 1;
    for (int i = 0; i < x->rank - 2; i++) taps *= options->window[i];
    if (taps > INT32_MAX)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the window has more than 2^31 - 1 taps: use gpucore_reduce");
    if (gpucore_tensor_count(y) == 0) return GPUCORE_OK;
    gpucore_op_call call = gpucore_pool_call(y, x, how, options);
    return gpucore_call_queue(queue, &call);
}

GPUCORE_API gpucore_status gpucore_pool(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, gpucore_reduction how,
                                        const gpucore_pool_options *options) {
    GPUCORE_TRY(gpucore_operation_begin(queue, __func__));
    return gpucore_operation_end(__func__, gpucore_pool_tensors(queue, &y, &x, how, options));
}
