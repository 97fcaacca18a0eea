/* How kernels/window/walk.cuh shares out a convolution that has one channel in each group. */
#include "src/ops/conv.h"

#include <string.h>

enum { GPUCORE_MOST_SLID_TAPS = 7, GPUCORE_SLID_OUTPUTS = 4, GPUCORE_MOST_CHANNEL_LANES = 24 };

static void gpucore_walk_choose_slide(const gpucore_convolution *conv, gpucore_walk *walk) {
    const gpucore_window_axis none = {1, 1, 1, 1, 1, 0, 0, 0, 0, 0};
    walk->axis_count = conv->axis_count;
    memcpy(walk->axes, conv->axes, sizeof conv->axes);
    /* More taps wouldn't fit the registers, so then all the axes go by lines. */
    if (walk->axes[walk->axis_count - 1].taps > GPUCORE_MOST_SLID_TAPS) walk->axes[walk->axis_count++] = none;

    const gpucore_window_axis *slid = &walk->axes[walk->axis_count - 1];
    int shares_inputs = (slid->dilation == 1 || slid->taps == 1) && slid->step <= 2;
    walk->taps = (int)slid->taps;
    walk->span = shares_inputs && slid->outputs >= GPUCORE_SLID_OUTPUTS ? (int)GPUCORE_SLID_OUTPUTS : 1;
    walk->step = walk->span > 1 ? (int)slid->step : 0;
    walk->lines = 1;
    for (int i = 0; i < walk->axis_count - 1; i++) walk->lines *= walk->axes[i].taps;
}

static int gpucore_channels_have_runs(const gpucore_convolution *conv, int which, int run) {
    const gpucore_product_tensor *tensor = &conv->product.tensors[which];
    if (which > GPUCORE_C && !tensor->buffer) return 1;
    int has_runs = conv->filters.extent == 1 && conv->groups.strides[which] == 1 && conv->groups.extent % run == 0 &&
                   conv->images.strides[which] % run == 0 &&
                   gpucore_offset_keeps_runs(tensor->offset, tensor->type, run);
    for (int i = 0; i < conv->axis_count; i++) {
        const gpucore_window_axis *axis = &conv->axes[i];
        const int64_t strides[GPUCORE_PRODUCT_TENSORS] = {axis->input_stride, 0, axis->c_stride, axis->residual_stride,
                                                          0};
        has_runs &= strides[which] % run == 0;
    }
    return has_runs;
}

static int gpucore_walk_run(const gpucore_convolution *conv) {
    int run = (int)gpucore_smaller(gpucore_chunk_elements(conv->product.tensors[GPUCORE_A].type), 8);
    for (int which = GPUCORE_A; which < GPUCORE_PRODUCT_TENSORS; which++)
        while (which != GPUCORE_B && run > 1 && !gpucore_channels_have_runs(conv, which, run)) run /= 2;
    return run;
}

/* A block's threads go across the channels only where those are neighbours. They share them out evenly, in pairs, which
 * fill the memory's sectors. */
static int gpucore_walk_lanes(const gpucore_convolution *conv, int run, int64_t most) {
    const gpucore_axis *channels = conv->filters.extent > 1 ? &conv->filters : &conv->groups;
    if (!gpucore_stride_is_finer(channels->strides[GPUCORE_C], conv->axes[0].c_stride)) return 1;
    int64_t runs = conv->filters.extent * conv->groups.extent / run;
    if (runs <= most || most == 1) return (int)gpucore_smaller(runs, most);
    int64_t pairs = gpucore_divide_up(runs, 2);
    return 2 * (int)gpucore_divide_up(pairs, gpucore_divide_up(pairs, most / 2));
}

GPUCORE_INTERNAL gpucore_walk gpucore_walk_of(const gpucore_convolution *conv, int threads) {
    gpucore_walk walk;
    gpucore_walk_choose_slide(conv, &walk);
    walk.threads = threads;
    walk.run = gpucore_walk_run(conv);
    walk.most_lanes = GPUCORE_MOST_CHANNEL_LANES;
    return walk;
}

GPUCORE_INTERNAL int64_t gpucore_walk_step(const gpucore_convolution *conv, const gpucore_walk *walk,
                                           const gpucore_template *source, gpucore_step *step) {
    int lanes = gpucore_walk_lanes(conv, walk->run, walk->most_lanes);
    int64_t channels = conv->filters.extent * conv->groups.extent;
    int64_t channel_blocks = gpucore_divide_up(channels / walk->run, lanes);
    int64_t spans = gpucore_divide_up(walk->axes[walk->axis_count - 1].outputs, walk->span);
    int64_t spots = conv->images.extent * spans;
    for (int i = 0; i < walk->axis_count - 1; i++) spots *= walk->axes[i].outputs;

    gpucore_step_begin(step, source, walk->threads, gpucore_conv_is_wide(conv));
    gpucore_define_type(&step->instance, "X_TYPE", conv->product.tensors[GPUCORE_A].type);
    gpucore_define_type(&step->instance, "Y_TYPE", conv->product.tensors[GPUCORE_C].type);
    gpucore_define_number(&step->instance, "AXES", walk->axis_count);
    gpucore_define_number(&step->instance, "TAPS", walk->taps);
    gpucore_define_number(&step->instance, "SPAN", walk->span);
    gpucore_define_number(&step->instance, "STEP", walk->step);
    gpucore_define_number(&step->instance, "RUN", walk->run);

    const gpucore_axis channel_axes[2] = {conv->filters, conv->groups};
    gpucore_fields problem = gpucore_struct_parameter(step, "problem");
    gpucore_set_divisor(problem, "lanes", lanes);
    gpucore_set_divisor(problem, "channel_blocks", channel_blocks);
    gpucore_set_divisor(problem, "spans", spans);
    gpucore_set_integer(problem, "channel_count", channels);
    gpucore_set_integer(problem, "spots", spots);
    gpucore_set_integer(problem, "lines", walk->lines);
    gpucore_set_batch_axes(problem, "channels", channel_axes, 2);
    gpucore_set_batch_axes(problem, "images", &conv->images, 1);
    gpucore_set_window_axes(problem, "axes", walk->axes, walk->axis_count);
    int64_t stretches = gpucore_divide_up(spots, walk->threads / lanes);
    step->blocks = stretches * channel_blocks;
    step->work = (uint64_t)(spots * walk->span * channels) / 4096 * (uint64_t)(walk->lines * walk->taps);
    return stretches;
}
