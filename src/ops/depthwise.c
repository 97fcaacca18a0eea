/* Convolutions with one channel in each group, through kernels/depthwise.cu and kernels/depthwise_gradient.cu. */
#include "src/ops/conv.h"

#include <string.h>

enum { GPUCORE_STAGED_WEIGHTS = 2048, GPUCORE_MOST_DEPTHWISE_FILTERS = 8 };

static const gpucore_template gpucore_depthwise_template = {"kernels/depthwise.cu", "depthwise"};
static const gpucore_template gpucore_depthwise_gradient_template = {"kernels/depthwise_gradient.cu",
                                                                     "depthwise_gradient"};

/* What one lane's weights take of shared memory. */
static int64_t gpucore_lane_weights(const gpucore_walk *walk, int run) {
    return walk->lines * ((walk->taps * run) | 1);
}

GPUCORE_INTERNAL int gpucore_conv_is_depthwise(const gpucore_convolution *conv) {
    if (conv->channels.extent != 1 || conv->filters.extent > GPUCORE_MOST_DEPTHWISE_FILTERS) return 0;
    gpucore_walk walk = gpucore_walk_of(conv, 0);
    return gpucore_lane_weights(&walk, 1) <= GPUCORE_STAGED_WEIGHTS;
}

/* Neighbouring outputs share their inputs only if the taps run forwards. */
static void gpucore_conv_face_forwards(gpucore_convolution *conv) {
    for (int i = 0; i < conv->axis_count; i++) {
        gpucore_window_axis *axis = &conv->axes[i];
        if (axis->dilation > 0) continue;
        gpucore_product_advance(&conv->product.tensors[GPUCORE_B], (axis->taps - 1) * axis->filter_stride);
        axis->padding -= (axis->taps - 1) * axis->dilation;
        axis->dilation = -axis->dilation;
        axis->filter_stride = -axis->filter_stride;
    }
}

GPUCORE_INTERNAL void gpucore_depthwise_step(const gpucore_device_info *info, const gpucore_convolution *conv,
                                             gpucore_step *step) {
    gpucore_convolution forwards = *conv;
    gpucore_conv_face_forwards(&forwards);
    gpucore_walk walk = gpucore_walk_of(&forwards, gpucore_streaming_threads(info));
    while (gpucore_lane_weights(&walk, walk.run) > GPUCORE_STAGED_WEIGHTS) walk.run /= 2;
    walk.most_lanes = gpucore_smaller(walk.most_lanes, GPUCORE_STAGED_WEIGHTS / gpucore_lane_weights(&walk, walk.run));

    const gpucore_product_tensor *tensors = forwards.product.tensors;
    gpucore_walk_step(&forwards, &walk, &gpucore_depthwise_template, step);
    gpucore_define_type(&step->instance, "W_TYPE", tensors[GPUCORE_B].type);
    gpucore_define_number(&step->instance, "STAGED_WEIGHTS", GPUCORE_STAGED_WEIGHTS);
    gpucore_define_finish(&step->instance, &forwards.product);
    gpucore_set_product_tensor(step, "x", &forwards.product, GPUCORE_A);
    gpucore_set_product_tensor(step, "w", &forwards.product, GPUCORE_B);
    gpucore_set_product_tensor(step, "y", &forwards.product, GPUCORE_C);
    gpucore_set_product_tensor(step, "bias", &forwards.product, GPUCORE_BIAS);
    gpucore_set_product_tensor(step, "residual", &forwards.product, GPUCORE_RESIDUAL);
    if (conv->product.statements) gpucore_set_epilogue_statements(step, &conv->product);
}

/* The forward pass's windows, with dy for their output. */
static gpucore_convolution gpucore_forward_windows(const gpucore_conv_call *call, const gpucore_product *gradient) {
    gpucore_convolution forward;
    gpucore_tensor absent;
    memset(&absent, 0, sizeof absent);
    memset(&forward.product, 0, sizeof forward.product);
    forward.product.tensors[GPUCORE_A] = gradient->tensors[GPUCORE_A];
    forward.product.tensors[GPUCORE_C] = gradient->tensors[GPUCORE_B];
    forward.product.is_wide = gradient->is_wide;
    gpucore_conv_describe(call, GPUCORE_Y, &absent, &forward);
    return forward;
}

GPUCORE_INTERNAL size_t gpucore_depthwise_gradient_steps(gpucore_hardware hardware, const gpucore_conv_call *call,
                                                         const gpucore_convolution *conv, size_t scratch_bytes,
                                                         gpucore_buffer *scratch, gpucore_step steps[2]) {
    const int blocks_per_unit = 8, most_thread_bytes = 112, threads = 128;
    if (conv->images.extent != 1 || conv->filters.extent != 1 || conv->channels.extent == 0) return 0;
    gpucore_product product = gpucore_conv_product(conv);
    gpucore_product_class problem = gpucore_product_classify(&product);
    int sum_size = gpucore_type_size(problem.accumulator_type);
    int64_t most_splits =
        ((int64_t)scratch_bytes - GPUCORE_WORKSPACE_BYTES) / sum_size / gpucore_part_elements(&problem);
    if (most_splits < 2) return 0;

    gpucore_convolution forward = gpucore_forward_windows(call, &conv->product);
    gpucore_walk walk =
        gpucore_walk_of(&forward, (int)gpucore_smaller(gpucore_streaming_threads(hardware.info), threads));
    walk.run = (int)gpucore_smaller(walk.run, gpucore_chunk_elements(forward.product.tensors[GPUCORE_C].type));
    while (walk.taps * walk.run * sum_size > most_thread_bytes) walk.run /= 2;
    int64_t stretches = gpucore_walk_step(&forward, &walk, &gpucore_depthwise_gradient_template, &steps[0]);
    int64_t split_blocks = steps[0].blocks / stretches * walk.lines;
    /* Enough parts to fill the device, and to keep each thread's chain of additions short. */
    int64_t filling = (int64_t)hardware.info->compute_units * blocks_per_unit / split_blocks;
    int64_t wanted = gpucore_larger(gpucore_smaller(filling, stretches), stretches / 256);

    gpucore_config config;
    memset(&config, 0, sizeof config);
    config.k = 1;
    config.splits = (int)gpucore_larger(gpucore_smaller(wanted, most_splits), 2);
    if (stretches / config.splits > GPUCORE_LONGEST_LOOP) return 0;
    gpucore_define_type(&steps[0].instance, "ACCUMULATOR_TYPE", problem.accumulator_type);
    gpucore_set_product_tensor(&steps[0], "x", &forward.product, GPUCORE_A);
    gpucore_set_product_tensor(&steps[0], "dy", &forward.product, GPUCORE_C);
    gpucore_set_buffer(&steps[0], "parts", scratch, GPUCORE_WORKSPACE_BYTES);
    gpucore_fields layout = gpucore_struct_parameter(&steps[0], "layout");
    gpucore_set_integer(layout, "splits", config.splits);
    gpucore_set_integer(layout, "channel_pitch", gpucore_part_elements(&problem) / problem.batches);
    steps[0].blocks = split_blocks * config.splits;
    gpucore_finish_step(hardware, &product, &problem, &config, scratch, &steps[1]);
    return gpucore_product_scratch_bytes(&problem, &config);
}
