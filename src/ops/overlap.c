/* Whether views share a byte. That is whether a sum of strides, each taken a bounded number of times, can reach a
 * target: hard in general, and immediate for slices of one array. Past a bounded search, the answer is "they may". */
#include "src/ops/ops.h"

typedef struct gpucore_term {
    int64_t stride, most; /* taken from 0 to `most` times */
} gpucore_term;

typedef struct gpucore_sum {
    int count;
    gpucore_term terms[2 * GPUCORE_MAX_RANK + 1]; /* the largest stride first */
    int steps_left;
} gpucore_sum;

enum { GPUCORE_OVERLAP_STEPS = 1 << 20 };

static void gpucore_sum_add(gpucore_sum *sum, int64_t stride, int64_t most) {
    if (stride == 0 || most == 0) return;
    int place = 0;
    while (place < sum->count && sum->terms[place].stride > stride) place++;
    if (place < sum->count && sum->terms[place].stride == stride) {
        sum->terms[place].most += most;
        return;
    }
    for (int i = sum->count++; i > place; i--) sum->terms[i] = sum->terms[i - 1];
    sum->terms[place].stride = stride;
    sum->terms[place].most = most;
}

/* Whether the terms from `first` on can add up to something from `low` to `high`. */
static int gpucore_sum_reaches(gpucore_sum *sum, int first, int64_t low, int64_t high) {
    if (high < 0) return 0;
    if (low <= 0) return 1;
    if (first == sum->count) return 0;

    gpucore_term term = sum->terms[first];
    int64_t rest = 0, divisor = term.stride;
    for (int i = first + 1; i < sum->count; i++) {
        rest += sum->terms[i].stride * sum->terms[i].most;
        divisor = gpucore_common_divisor(sum->terms[i].stride, divisor);
    }
    if (gpucore_round_up(low, divisor) > high) return 0;

    int64_t times = gpucore_divide_up(gpucore_larger(low - rest, 0), term.stride);
    for (; times <= gpucore_smaller(term.most, high / term.stride); times++)
        if (--sum->steps_left < 0 ||
            gpucore_sum_reaches(sum, first + 1, low - times * term.stride, high - times * term.stride))
            return 1;
    return 0;
}

static void gpucore_sum_add_tensor(gpucore_sum *sum, const gpucore_tensor *tensor) {
    for (int i = 0; i < tensor->rank; i++)
        if (tensor->shape[i] > 1)
            gpucore_sum_add(sum, tensor->strides[i] * gpucore_type_size(tensor->type), tensor->shape[i] - 1);
}

static int gpucore_forward_tensors_overlap(const gpucore_tensor *a, const gpucore_tensor *b) {
    int a_size = gpucore_type_size(a->type), b_size = gpucore_type_size(b->type);
    gpucore_sum sum = {0, {{0, 0}}, GPUCORE_OVERLAP_STEPS};
    gpucore_sum_add_tensor(&sum, a);
    gpucore_sum_add_tensor(&sum, b);

    /* Walk forwards from a's first element, and backwards from b's last. */
    int64_t distance = (int64_t)b->offset + (gpucore_tensor_span(b) - 1) * b_size - (int64_t)a->offset;
    return gpucore_sum_reaches(&sum, 0, distance - (a_size - 1), distance + (b_size - 1));
}

GPUCORE_INTERNAL int gpucore_tensors_overlap(const gpucore_tensor *a, const gpucore_tensor *b) {
    gpucore_reach a_reach = gpucore_tensor_reach(a), b_reach = gpucore_tensor_reach(b);
    if (a_reach.after == 0 || b_reach.after == 0) return 0;
    if (a->offset + a_reach.after <= b->offset - b_reach.before ||
        b->offset + b_reach.after <= a->offset - a_reach.before)
        return 0;
    gpucore_tensor a_forwards = gpucore_tensor_forwards(a), b_forwards = gpucore_tensor_forwards(b);
    return gpucore_forward_tensors_overlap(&a_forwards, &b_forwards);
}

/* Most outputs are row-major, or slices of that. */
static int gpucore_tensor_ascends(const gpucore_tensor *tensor) {
    int64_t inner_reach = 0;
    for (int i = tensor->rank - 1; i >= 0; i--) {
        if (tensor->shape[i] <= 1) continue;
        if (tensor->strides[i] <= inner_reach) return 0;
        inner_reach += tensor->strides[i] * (tensor->shape[i] - 1);
    }
    return 1;
}

GPUCORE_INTERNAL int gpucore_tensor_overlaps_itself(const gpucore_tensor *tensor) {
    if (gpucore_tensor_ascends(tensor) || gpucore_tensor_count(tensor) == 0) return 0;
    gpucore_tensor forwards = gpucore_tensor_forwards(tensor);
    gpucore_axes axes = gpucore_axes_of(&forwards, &forwards, ~0u);
    gpucore_axes_sort(&axes, GPUCORE_X);

    /* Two elements collide if steps along the outermost axis on which they differ undo steps along the inner ones. */
    int64_t inner_reach = 0;
    for (int outer = 0; outer < axes.count; outer++) {
        int64_t stride = axes.at[outer].strides[GPUCORE_X], extent = axes.at[outer].extent;
        if (stride <= inner_reach) {
            gpucore_sum sum = {0, {{0, 0}}, GPUCORE_OVERLAP_STEPS};
            gpucore_sum_add(&sum, stride, extent - 2);
            for (int i = 0; i < outer; i++)
                gpucore_sum_add(&sum, axes.at[i].strides[GPUCORE_X], 2 * (axes.at[i].extent - 1));
            if (stride == 0 || gpucore_sum_reaches(&sum, 0, inner_reach - stride, inner_reach - stride)) return 1;
        }
        inner_reach += stride * (extent - 1);
    }
    return 0;
}
