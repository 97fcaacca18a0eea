/* A convolution: what gpucore_conv, its gradients and pooling all become. */
#ifndef GPUCORE_OPS_CONV_H
#define GPUCORE_OPS_CONV_H

#include "src/ops/product.h"

/* ---- A call, in the terms of the forward pass (conv_call.c) ---- */

enum { GPUCORE_W = GPUCORE_Y + 1 };

typedef struct gpucore_conv_call {
    gpucore_tensor tensors[3]; /* at GPUCORE_X, GPUCORE_Y and GPUCORE_W */
    const char *names[3];
    const gpucore_conv_options *options;
    int64_t groups;
} gpucore_conv_call;

/* The three shapes fit each other and the options. */
GPUCORE_INTERNAL gpucore_status gpucore_conv_check_shapes(const gpucore_conv_call *call);

/* Which of a call's tensors is the input (GPUCORE_A), the filter or the output, when it makes the tensor `made`. */
static inline int gpucore_conv_tensor_in_role(int made, int role) {
    if (role == GPUCORE_C) return made;
    int usual = role == GPUCORE_A ? (int)GPUCORE_X : (int)GPUCORE_W;
    return usual == made ? (int)GPUCORE_Y : usual;
}

/* The axis that the groups share out. */
static inline int gpucore_grouped_axis(int tensor) { return tensor == GPUCORE_W ? 0 : 1; }

/* An output is a sum over the channels and the taps. On each spatial axis, output o reads through tap t the input at
 * o * step + t * dilation - padding, or a zero if there is none. Dilation and padding may be negative. */
typedef struct gpucore_convolution {
    gpucore_product product; /* only its tensors and its epilogue: A is the input, B the filter, and C the output */
    gpucore_axis images, groups;
    gpucore_axis filters, channels; /* of one group */
    int axis_count;
    gpucore_window_axis axes[3]; /* innermost first */
} gpucore_convolution;

/* Fills in all but the product, which must be there. `residual` has the output's shape, or is all zero.
 * For the data gradient, the result has yet to be taken apart into phases. */
GPUCORE_INTERNAL void gpucore_conv_describe(const gpucore_conv_call *call, int made, const gpucore_tensor *residual,
                                            gpucore_convolution *conv);
GPUCORE_INTERNAL int gpucore_conv_is_wide(const gpucore_convolution *conv);

/* ---- A strided transposed convolution, as plain ones (conv_phases.c) ---- */

GPUCORE_INTERNAL int64_t gpucore_conv_phase_count(const gpucore_convolution *conv);
GPUCORE_INTERNAL gpucore_convolution gpucore_conv_phase(const gpucore_convolution *conv, int64_t number);

/* ---- As a product (conv_product.c) ---- */

GPUCORE_INTERNAL gpucore_product gpucore_conv_product(const gpucore_convolution *conv);

/* ---- On copies with their channels last (conv_repack.c) ---- */

/* Runs it as a product, on such copies where they pay. */
GPUCORE_INTERNAL gpucore_status gpucore_conv_multiply(gpucore_queue *queue, const gpucore_convolution *conv,
                                                      const gpucore_config *request, gpucore_pass pass);

/* ---- With one channel in each group (walk.c, depthwise.c, pool.c) ---- */

/* As in kernels/window/walk.cuh. A kernel may lower `run` and `most_lanes`, to fit its shared memory. */
typedef struct gpucore_walk {
    int axis_count;
    gpucore_window_axis axes[GPUCORE_MAX_WINDOW_AXES];
    int64_t lines, most_lanes;
    int threads, taps, step, span, run;
} gpucore_walk;

GPUCORE_INTERNAL gpucore_walk gpucore_walk_of(const gpucore_convolution *conv, int threads);
/* Begins a step that has a block for each stretch of spots and each block of channels. Returns the stretches. */
GPUCORE_INTERNAL int64_t gpucore_walk_step(const gpucore_convolution *conv, const gpucore_walk *walk,
                                           const gpucore_template *source, gpucore_step *step);

/* The checks of `how`, and of the window against the shapes of two valid views. */
GPUCORE_INTERNAL gpucore_status gpucore_pool_check_windows(const gpucore_tensor *y, const gpucore_tensor *x,
                                                           gpucore_reduction how, const gpucore_pool_options *options);

GPUCORE_INTERNAL int gpucore_conv_is_depthwise(const gpucore_convolution *conv);
GPUCORE_INTERNAL void gpucore_depthwise_step(const gpucore_device_info *info, const gpucore_convolution *conv,
                                             gpucore_step *step);
/* `conv` is the call's weight gradient. Returns the scratch bytes that the steps need: 0 if this way doesn't suit. */
GPUCORE_INTERNAL size_t gpucore_depthwise_gradient_steps(gpucore_hardware hardware, const gpucore_conv_call *call,
                                                         const gpucore_convolution *conv, size_t scratch_bytes,
                                                         gpucore_buffer *scratch, gpucore_step steps[2]);

#endif
