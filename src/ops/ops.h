/* What the operations share: checking tensors, and simplifying their axes. */
#ifndef GPUCORE_OPS_H
#define GPUCORE_OPS_H

#include "src/config/config.h"
#include "src/ops/step.h"

/* ---- Checks (checks.c, overlap.c). `name` is the tensor's, for the message. ---- */

/* Starts an operation: checks the queue and clears its plan. */
GPUCORE_INTERNAL gpucore_status gpucore_operation_begin(gpucore_queue *queue, const char *operation);
/* Ends one: puts its name before the message of a failure. */
GPUCORE_INTERNAL gpucore_status gpucore_operation_end(const char *operation, gpucore_status status);

/* The view is well formed, and inside its buffer or in the host's memory. */
GPUCORE_INTERNAL gpucore_status gpucore_check_tensor_anywhere(const gpucore_tensor *tensor, const char *name);
/* It is not read-only, and no two of its elements share a place. */
GPUCORE_INTERNAL gpucore_status gpucore_check_writable(const gpucore_tensor *tensor, const char *name);
/* The view is well formed, on the queue's device, and inside its buffer. */
GPUCORE_INTERNAL gpucore_status gpucore_check_tensor(gpucore_queue *queue, const gpucore_tensor *tensor,
                                                     const char *name);
/* Both of those. */
GPUCORE_INTERNAL gpucore_status gpucore_check_output(gpucore_queue *queue, const gpucore_tensor *tensor,
                                                     const char *name);
GPUCORE_INTERNAL gpucore_status gpucore_check_unquantised(const gpucore_tensor *tensor, const char *name);
/* For the few that take no negative strides. */
GPUCORE_INTERNAL gpucore_status gpucore_check_forwards(const gpucore_tensor *tensor, const char *name);
/* Neither quantised nor complex. */
GPUCORE_INTERNAL gpucore_status gpucore_check_real(const gpucore_tensor *tensor, const char *name);
/* An output y and an input x, both real. */
GPUCORE_INTERNAL gpucore_status gpucore_check_plain_pair(gpucore_queue *queue, const gpucore_tensor *y,
                                                         const gpucore_tensor *x);
/* It has a value for each place on an axis of the output, and lies apart from it. */
GPUCORE_INTERNAL gpucore_status gpucore_check_vector(gpucore_queue *queue, const gpucore_tensor *vector,
                                                     const char *name, const gpucore_tensor *output,
                                                     const char *output_name, int axis);
/* The output shares no element with the input. With `may_coincide`, it may instead be exactly that view. */
GPUCORE_INTERNAL int gpucore_tensors_are_apart(const gpucore_tensor *output, const gpucore_tensor *input,
                                               int may_coincide);
GPUCORE_INTERNAL gpucore_status gpucore_check_apart(const gpucore_tensor *output, const char *output_name,
                                                    const gpucore_tensor *input, const char *input_name,
                                                    int may_coincide);
/* Stretches a tensor to the target's shape as NumPy does, but for its last `own_axes`. */
GPUCORE_INTERNAL gpucore_status gpucore_broadcast(gpucore_tensor *tensor, const char *name,
                                                  const gpucore_tensor *target, const char *target_name, int own_axes);

GPUCORE_INTERNAL int gpucore_tensors_overlap(const gpucore_tensor *a, const gpucore_tensor *b);
GPUCORE_INTERNAL int gpucore_tensor_overlaps_itself(const gpucore_tensor *tensor);

/* Why the view is malformed, or NULL. The next few need one that isn't. */
GPUCORE_INTERNAL const char *gpucore_tensor_fault(const gpucore_tensor *tensor);
GPUCORE_INTERNAL int gpucore_tensor_has_whole_blocks(const gpucore_tensor *tensor);
/* A quantised tensor with a block for an element; any other as it is. */
GPUCORE_INTERNAL gpucore_tensor gpucore_tensor_in_blocks(const gpucore_tensor *tensor);
/* The bytes that it spans on each side of its offset. Only negative strides lead before it. */
typedef struct gpucore_reach {
    uint64_t before, after;
} gpucore_reach;
GPUCORE_INTERNAL gpucore_reach gpucore_tensor_reach(const gpucore_tensor *tensor);
/* gpucore_tensor_in_blocks, with every stride made positive: the same bytes in another order. */
GPUCORE_INTERNAL gpucore_tensor gpucore_tensor_forwards(const gpucore_tensor *tensor);
GPUCORE_INTERNAL int64_t gpucore_tensor_count(const gpucore_tensor *tensor);
GPUCORE_INTERNAL int64_t gpucore_tensor_span(const gpucore_tensor *tensor); /* elements from its first to its last */
/* Whether indexing these tensors, with room to overshoot, takes more than 31 bits. */
GPUCORE_INTERNAL int gpucore_tensors_are_wide(const gpucore_tensor *x, const gpucore_tensor *y);

static inline uint64_t gpucore_tensor_bytes(const gpucore_tensor *tensor) {
    gpucore_reach reach = gpucore_tensor_reach(tensor);
    return reach.before + reach.after;
}

static inline int gpucore_reach_fits(gpucore_reach reach, uint64_t offset, uint64_t capacity) {
    return reach.before <= offset && reach.after <= capacity && offset <= capacity - reach.after;
}

/* Counted from the first; -1 if the tensor lacks it. */
GPUCORE_INTERNAL int gpucore_axis_number(const gpucore_tensor *tensor, int axis);

/* An optional tensor that the caller left all zero. */
static inline int gpucore_tensor_is_absent(const gpucore_tensor *tensor) {
    return !tensor->buffer && !tensor->error && (int)tensor->type == 0 && tensor->rank == 0;
}

/* The stride of an axis of one element means nothing, and may be anything. */
static inline int64_t gpucore_stride_of(const gpucore_tensor *tensor, int axis) {
    return tensor->shape[axis] > 1 ? tensor->strides[axis] : 0;
}

/* "[2, 3]" */
typedef struct gpucore_shape_text {
    char text[GPUCORE_MAX_RANK * 22 + 3];
} gpucore_shape_text;
GPUCORE_INTERNAL gpucore_shape_text gpucore_shape_text_of(const gpucore_tensor *tensor);

/* ---- Axes that several tensors share, innermost first (axes.c) ---- */

enum { GPUCORE_X, GPUCORE_Y, GPUCORE_AXIS_STRIDES = 5 };
typedef struct gpucore_axis {
    int64_t extent, strides[GPUCORE_AXIS_STRIDES];
} gpucore_axis;

typedef struct gpucore_axes {
    int count;
    gpucore_axis at[GPUCORE_MAX_RANK];
} gpucore_axes;

/* The first tensor's axes whose bits are set in `mask`, with each tensor's strides. Those of extent 1 are left out. */
GPUCORE_INTERNAL void gpucore_axes_gather(gpucore_axes *axes, const gpucore_tensor *tensors, int count, unsigned mask);
GPUCORE_INTERNAL gpucore_axes gpucore_axes_of(const gpucore_tensor *x, const gpucore_tensor *y, unsigned mask);
GPUCORE_INTERNAL void gpucore_axes_sort(gpucore_axes *axes, int tensor);
/* Joins neighbours that every tensor walks as one. */
GPUCORE_INTERNAL void gpucore_axes_merge(gpucore_axes *axes);
/* Kernels need at least one axis. */
GPUCORE_INTERNAL void gpucore_axes_pad(gpucore_axes *axes);
GPUCORE_INTERNAL int64_t gpucore_axes_size(const gpucore_axes *axes);
/* Whether this tensor's strides, from axis `first` on, are multiples of `run`. */
GPUCORE_INTERNAL int gpucore_axes_keep_runs(const gpucore_axes *axes, int first, int tensor, int run);
/* Whether the innermost axis is whole, aligned runs of this tensor. */
GPUCORE_INTERNAL int gpucore_axes_have_runs(const gpucore_axes *axes, int tensor, int run);
/* Makes the innermost axis count runs. */
GPUCORE_INTERNAL void gpucore_axes_count_runs(gpucore_axes *axes, int run);
/* Whether one stride is the better to run a warp along. A broadcast is the worst. */
GPUCORE_INTERNAL int gpucore_stride_is_finer(int64_t stride, int64_t than);
GPUCORE_INTERNAL int gpucore_offset_keeps_runs(size_t offset, gpucore_type type, int run);
/* gpucore_axes_have_runs, and the tensor starts on one. */
GPUCORE_INTERNAL int gpucore_tensor_has_runs(const gpucore_tensor *tensor, const gpucore_axes *axes, int which,
                                             int run);
/* The most elements that are one access in both. */
GPUCORE_INTERNAL int gpucore_shared_run(const gpucore_tensor *x, const gpucore_tensor *y);
/* A Divisor, and an array of Axis, of kernels/common/index.cuh. */
GPUCORE_INTERNAL void gpucore_set_divisor_element(gpucore_fields fields, const char *name, int element, int64_t value);
static inline void gpucore_set_divisor(gpucore_fields fields, const char *name, int64_t value) {
    gpucore_set_divisor_element(fields, name, 0, value);
}
GPUCORE_INTERNAL void gpucore_set_axes(gpucore_fields fields, const char *name, const gpucore_axes *axes);

/* ---- The queue and its device ---- */

static inline gpucore_hardware gpucore_hardware_of(const gpucore_device *device) {
    gpucore_hardware hardware = {gpucore_device_describe(device), gpucore_device_traits_of(device)};
    return hardware;
}

/* The threads of the templates that are bound by memory. */
static inline int gpucore_streaming_threads(const gpucore_device_info *info) {
    int threads = 256;
    while (threads > info->max_threads && threads > 32) threads /= 2;
    return threads;
}

/* Past this many rounds of a thread's loop, the work is dealt out to more threads where it can be. A longer chain of
 * additions loses accuracy, and old lavapipe ends a thread's loops after 65,535 rounds in all. */
enum { GPUCORE_LONGEST_LOOP = 2048 };

/* The tuner listens to a queue's operations through this, which starts the state of the queue's attachment. */
struct gpucore_planned_product;
struct gpucore_op_call;
typedef struct gpucore_watcher {
    int is_dry; /* operations are planned, and neither compiled nor queued */
    /* These hear of what was queued. Any may be NULL. */
    void (*see_product)(struct gpucore_watcher *watcher, const struct gpucore_planned_product *planned);
    void (*see_traffic)(struct gpucore_watcher *watcher, int launches, double bytes);
    void (*see_call)(struct gpucore_watcher *watcher, const struct gpucore_op_call *call);
} gpucore_watcher;
static inline gpucore_watcher *gpucore_queue_watcher(gpucore_queue *queue) {
    return (gpucore_watcher *)gpucore_queue_attachment(queue)->state;
}

/* Names the plan of an operation that is bound by moving these bytes, and tells the watcher. */
GPUCORE_INTERNAL void gpucore_operation_report(gpucore_queue *queue, const char *name, int launches, double bytes);

/* ---- Steps that other operations borrow (convert.c, quantise.c) ---- */

/* x has y's shape. */
GPUCORE_INTERNAL void gpucore_convert_step(const gpucore_device_info *info, const gpucore_tensor *y,
                                           const gpucore_tensor *x, gpucore_step *step);
/* Likewise, where one of them is quantised. */
GPUCORE_INTERNAL void gpucore_quantise_step(const gpucore_device_info *info, const gpucore_tensor *y,
                                            const gpucore_tensor *x, gpucore_step *step);

#endif
