/* gpucore_pool, through kernels/pool.cu: a depthwise convolution's windows, with a reduction for a filter. */
#include "src/ops/conv.h"

#include <string.h>

#include "src/ops/proof.h"
#include "src/ops/rows.h"

/* A call's options are these, byte for byte. */
typedef struct gpucore_pooling {
    gpucore_pool_options options;
    gpucore_reduction how;
} gpucore_pooling;

/* A thread takes up to this many taps for one output, and up to this many for all of its own. */
enum { GPUCORE_MOST_SMALL_WINDOW = 4096, GPUCORE_MOST_THREAD_TAPS = 32768 };
/* As in kernels/pool.cu. */
enum { GPUCORE_TAPS_IN_FLIGHT = 8 };

static const gpucore_template gpucore_pool_template = {"kernels/pool.cu", "pool"};
static const gpucore_template gpucore_pool_large_template = {"kernels/pool.cu", "pool_large"};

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

static void gpucore_pool_windows(const gpucore_op_call *call, const gpucore_pool_options *options,
                                 gpucore_convolution *conv) {
    const gpucore_tensor *x = &call->tensors[GPUCORE_X], *y = &call->tensors[GPUCORE_Y];
    gpucore_conv_options spacing;
    gpucore_conv_call shapes = gpucore_pool_as_conv(y, x, options, &spacing);
    memset(&conv->product, 0, sizeof conv->product);
    gpucore_product_hold(&conv->product, GPUCORE_A, x);
    gpucore_product_hold(&conv->product, GPUCORE_C, y);
    gpucore_conv_describe(&shapes, GPUCORE_Y, &spacing.epilogue.residual, conv);
}

static void gpucore_define_pool_teams(gpucore_step *step, int lanes, int lanes_adjacent) {
    gpucore_define_number(&step->instance, "LANES", lanes);
    gpucore_define_number(&step->instance, "LANES_ADJACENT", lanes_adjacent);
}

/* Neighbouring threads take neighbouring taps or, where the channels are the finer axis, neighbouring channels. */
static void gpucore_pool_large_step(gpucore_convolution *conv, gpucore_walk *walk, int64_t taps, int64_t outputs,
                                    gpucore_step *step) {
    int lanes_adjacent = !gpucore_stride_is_finer(conv->groups.strides[GPUCORE_A], conv->axes[0].input_stride);
    int lanes = lanes_adjacent ? walk->threads : walk->threads / 16;
    while (lanes < walk->threads && taps / GPUCORE_TAPS_IN_FLIGHT / lanes > GPUCORE_LONGEST_LOOP) lanes *= 2;
    conv->product.is_wide |= taps > 1 << 30;
    walk->span = walk->run = 1;
    walk->step = 0;
    walk->most_lanes = 1;
    gpucore_walk_step(conv, walk, &gpucore_pool_large_template, step);
    gpucore_define_pool_teams(step, lanes, lanes_adjacent);
    step->blocks = gpucore_divide_up(outputs, walk->threads / lanes);
    step->loop_rounds = taps / GPUCORE_TAPS_IN_FLIGHT / lanes;
}

/* Returns whether a window passes the end of what a mean counts. */
static int gpucore_set_window_ends(gpucore_fields windows, const gpucore_walk *walk, const int *pad_after, int axes) {
    int overhangs = 0;
    for (int i = 0; i < walk->axis_count; i++) {
        const gpucore_window_axis *axis = &walk->axes[i];
        int64_t reach = (axis->outputs - 1) * axis->step + (axis->taps - 1) * axis->dilation - axis->padding + 1;
        int64_t end = axis->inputs + (i < axes ? pad_after[axes - 1 - i] : 0);
        gpucore_set_element(windows, "ends", i, gpucore_smaller(end, reach));
        overhangs |= reach > end;
    }
    return overhangs;
}

static int gpucore_pool_plan(gpucore_hardware hardware, const gpucore_op_call *call, const int *values,
                             size_t scratch_limit, gpucore_launches *launches) {
    const gpucore_tensor *x = &call->tensors[GPUCORE_X], *y = &call->tensors[GPUCORE_Y];
    gpucore_step *step = launches->steps;
    gpucore_pooling pooling;
    (void)values;
    (void)scratch_limit;
    memcpy(&pooling, call->options, sizeof pooling);
    gpucore_convolution conv;
    gpucore_pool_windows(call, &pooling.options, &conv);
    gpucore_walk walk = gpucore_walk_of(&conv, gpucore_streaming_threads(hardware.info));
    int64_t taps = walk.lines * walk.taps;
    if (taps > GPUCORE_MOST_SMALL_WINDOW || taps * walk.span * walk.run > GPUCORE_MOST_THREAD_TAPS) {
        gpucore_pool_large_step(&conv, &walk, taps, gpucore_tensor_count(y), step);
    } else {
        gpucore_walk_step(&conv, &walk, &gpucore_pool_template, step);
        gpucore_define_pool_teams(step, 1, 1);
    }

    int counts_padding = pooling.options.count_padding && pooling.how == GPUCORE_REDUCE_MEAN;
    gpucore_set_tensor(step, "x", x);
    gpucore_set_tensor(step, "y", y);
    gpucore_fields windows = gpucore_struct_parameter(step, "windows");
    gpucore_set_integer(windows, "taps", taps);
    int overhangs =
        gpucore_set_window_ends(windows, &walk, pooling.options.pad_after, counts_padding ? conv.axis_count : 0);
    gpucore_reducer reducer = {y->type, x->type, pooling.how, 0, 0};
    gpucore_define_reducer(step, &reducer);
    gpucore_define_number(&step->instance, "COUNT_PADDING", counts_padding);
    gpucore_define_number(&step->instance, "OVERHANGS", counts_padding && overhangs);
    return 1;
}

static void gpucore_pool_call(gpucore_op_call *call, const gpucore_tensor *y, const gpucore_tensor *x,
                              gpucore_reduction how, const gpucore_pool_options *options) {
    static const gpucore_operation operation = {"pool", gpucore_pool_plan, NULL, 0, NULL};
    gpucore_pooling pooling = {*options, how};
    gpucore_call_begin(call, &operation, y, x);
    memcpy(call->options, &pooling, sizeof pooling);
}

static gpucore_status gpucore_pool_check(const gpucore_tensor *y, const gpucore_tensor *x, gpucore_reduction how) {
    if (how != GPUCORE_REDUCE_MAX && how != GPUCORE_REDUCE_MIN && how != GPUCORE_REDUCE_MEAN &&
        how != GPUCORE_REDUCE_SUM)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "how is %d, but must be GPUCORE_REDUCE_MAX, _MIN, _MEAN or _SUM",
                            (int)how);
    if (x->rank < 3 || x->rank > 5 || y->rank != x->rank || y->shape[0] != x->shape[0] || y->shape[1] != x->shape[1])
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "x is %s and y is %s, but both must have the same images and channels, then the same 1 to "
                            "3 spatial axes",
                            gpucore_shape_text_of(x).text, gpucore_shape_text_of(y).text);
    return GPUCORE_OK;
}

/* Rounding up adds a last window, unless that would start past x's end. For the shapes, its overhang is padding. */
static gpucore_status gpucore_pool_add_overhang(const gpucore_conv_call *shapes, gpucore_conv_options *spacing) {
    const gpucore_tensor *x = &shapes->tensors[GPUCORE_X];
    for (int i = 0; i < x->rank - 2; i++) {
        int64_t stride = spacing->stride[i], before_end = x->shape[2 + i] + spacing->pad_before[i];
        int64_t span = (shapes->tensors[GPUCORE_W].shape[2 + i] - 1) * gpucore_larger(spacing->dilation[i], 1) + 1;
        int64_t room = before_end + spacing->pad_after[i] - span;
        if (stride < 0 || spacing->pad_after[i] < 0 || room <= -stride) continue; /* these are refused later */
        int64_t last_start = room < 0 ? 0 : gpucore_round_up(room, stride);
        if (last_start >= before_end) continue;
        if (last_start - room > INT32_MAX - spacing->pad_after[i])
            return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "the last window passes x's end by more than 2^31 - 1");
        spacing->pad_after[i] += (int)(last_start - room);
    }
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_pool_check_windows(const gpucore_tensor *y, const gpucore_tensor *x,
                                                           gpucore_reduction how, const gpucore_pool_options *options) {
    if (!options) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "options is NULL, but must give the window");
    GPUCORE_TRY(gpucore_pool_check(y, x, how));

    gpucore_conv_options spacing;
    gpucore_conv_call shapes = gpucore_pool_as_conv(y, x, options, &spacing);
    if (options->ceil_mode) GPUCORE_TRY(gpucore_pool_add_overhang(&shapes, &spacing));
    GPUCORE_TRY(gpucore_conv_check_shapes(&shapes));
    double taps = 1;
    for (int i = 0; i < x->rank - 2; i++) taps *= options->window[i];
    if (taps > INT32_MAX)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the window has more than 2^31 - 1 taps: use gpucore_reduce");
    return GPUCORE_OK;
}

static gpucore_status gpucore_pool_tensors(gpucore_queue *queue, const gpucore_tensor *y, const gpucore_tensor *x,
                                           gpucore_reduction how, const gpucore_pool_options *options) {
    GPUCORE_TRY(gpucore_check_plain_pair(queue, y, x));
    GPUCORE_TRY(gpucore_pool_check_windows(y, x, how, options));
    GPUCORE_TRY(gpucore_check_reduced_type(y->type, "y", x->type, how));
    GPUCORE_TRY(gpucore_check_apart(y, "y", x, "x", 0));
    if (gpucore_tensor_count(y) == 0) return GPUCORE_OK;
    gpucore_op_call call;
    gpucore_pool_call(&call, y, x, how, options);
    return gpucore_call_queue(queue, &call);
}

GPUCORE_API gpucore_status gpucore_pool(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, gpucore_reduction how,
                                        const gpucore_pool_options *options) {
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_pool_proof, x.type));
    return gpucore_operation_end(__func__, gpucore_pool_tensors(queue, &y, &x, how, options));
}
